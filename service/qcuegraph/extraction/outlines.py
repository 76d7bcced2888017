"""Finds the small squares and circles on a page, and measures what tells them from letters."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from qcuegraph.extraction.surroundings import MAX_STROKE, is_cell, mean_side, text_beside
from qcuegraph.extraction.tracing import Tracing, edges_in, patches_and_holes, right_angledness
from qcuegraph.graph.boxes import Bools, Box, Floats, Ints, as_boxes, gap, sizes, spans_middle

Shape = Literal["square", "circle"]

# In text heights.
MIN_SIDE, MAX_SIDE = 0.42, 2.6
MIN_STRAIGHT_STROKE = 0.36
CORNER_BRIDGE = 0.14  # by which straight strokes are lengthened, to meet across a round or broken corner

MIN_SIDE_PX = {"square": 7, "circle": 11}
MIN_CLEARANCE_PX = 1.5  # to the middle of the second pixel outside it
MAX_ASPECT = {"square": 1.45, "circle": 1.06}  # the longer side over the shorter, give or take a pixel

# In sides of the outline.
STROKE_DEPTHS = (-0.04, 0, 0.04, 0.08, 0.12)  # inside its edge, at which its stroke is sought
CORNER_LENGTH = 0.13  # at each end of a square's side, which may be round
CLEARANCE = 0.12  # outside its edge, where there must be paper
MIN_HOLE = 0.5  # the length of the largest part that a tick or a cross leaves of the inside

# Shares of the points along an outline's path.
POINTS_PER_SIDE = 10
MIN_INKED_SHARE = 0.7  # on each side or quarter,
MIN_MEAN_INKED_SHARE = 0.87  # and on the whole
MIN_CLEAR_SHARE = 0.6  # of those just outside it

CRISP = 0.58  # more squareness than any letter has that stands apart
MIN_FACING = 0.4  # the cosine by which an outer edge faces the middle. The edges of a cross do not
MIN_SQUARENESS = 0.3  # of a square. A circle has less
MIN_LIKENESS = 0.93  # the share of an empty outline's stroke that is inked in another like it

# These bound the work on a page of patterns.
MAX_CANDIDATES = 1500
MAX_SEARCHED_HOLES = 100


@dataclass(frozen=True)
class Outline:
    """A square or a circle, with or without anything in it."""

    box: Box  # in the tracing
    shape: Shape
    squareness: float  # of its edge: about 0.8 for a square, 0.5 with round corners, 0.4 for a "D" and 0 for a circle
    gap_to_text: float  # in sides, to the nearest ink on its left or right
    over_letters: float  # its height over that of the capitals beside it

    @property
    def side(self) -> float:
        return mean_side(self.box)

    @property
    def size(self) -> tuple[int, int]:
        return self.box[2] - self.box[0], self.box[3] - self.box[1]


def find_outlines(tracing: Tracing) -> list[Outline]:
    """An outline is either a blob, or a hole among straight strokes, which finds it under a tick or against a rule.

    Some are letters, and a circle's dot is one of its own.
    """
    holes = _fitting(patches_and_holes(_straight_strokes(tracing))[1], "square", tracing)
    around_holes = np.array([_around_stroke(hole, tracing) for hole in as_boxes(holes)], np.int32).reshape(-1, 4)
    candidates: list[tuple[Ints, Shape]] = [
        (_fitting(tracing.blobs, "circle", tracing), "circle"),
        (around_holes, "square"),
        (_fitting(tracing.blobs, "square", tracing), "square"),
    ]
    found: list[Outline] = []
    is_taken = np.zeros(tracing.ink.shape, bool)
    for boxes, shape in candidates:
        for box in as_boxes(boxes[_is_clear_around(boxes, shape, tracing)]):
            within = is_taken[box[1] : box[3], box[0] : box[2]]
            if np.count_nonzero(within) > within.size / 2:
                continue
            squareness = _squareness(box, tracing)
            if is_of_shape(squareness, shape) and not (shape == "square" and is_cell(box, tracing)):
                found.append(Outline(box, shape, squareness, *text_beside(box, tracing)))
                within[:] = True
    return found


def is_of_shape(squareness: float, shape: Shape) -> bool:
    return (squareness >= MIN_SQUARENESS) == (shape == "square")


def find_overrun(empty: list[Outline], known: list[Outline], tracing: Tracing) -> list[Outline]:
    """The outlines whose shape a large tick hides. Each looks like the nearest empty one in its row or column."""
    if not empty:
        return []
    boxes = np.array([each.box for each in empty[:MAX_SEARCHED_HOLES]])
    holes = tracing.holes[sizes(tracing.holes).max(axis=1) >= MIN_HOLE * sizes(boxes).min()][:MAX_CANDIDATES]
    share = (sizes(holes)[:, None] / sizes(boxes)).max(axis=2)  # by hole and empty outline
    could_be_part = (share >= MIN_HOLE) & (share <= 1) & spans_middle(boxes, holes).any(axis=2).T
    distances = np.where(could_be_part, np.abs(holes[:, None] - boxes).sum(axis=2), np.inf)
    is_known = spans_middle(np.array([each.box for each in known]), holes).all(axis=2).any(axis=0)
    searched = np.flatnonzero(could_be_part.any(axis=1) & ~is_known)
    found: list[Outline] = []
    for hole in searched[np.argsort(distances[searched].min(axis=1))[:MAX_SEARCHED_HOLES]]:
        like = empty[distances[hole].argmin()]
        box = _find_like(like, tuple(holes[hole].tolist()), tracing)
        if box is None or any(gap(box, other.box) < 0 for other in known + found):
            continue
        if _is_clear_around(np.array([box]), like.shape, tracing).all() and not is_cell(box, tracing):
            found.append(Outline(box, like.shape, _squareness(box, tracing), *text_beside(box, tracing)))
    return found


def _find_like(outline: Outline, hole: Box, tracing: Tracing) -> Box | None:
    """Where all of the outline's stroke is inked around the hole, give or take a pixel."""
    width, height = outline.size
    left, top = max(0, hole[2] - width - 1), max(0, hole[3] - height - 1)
    stroke, ink = tracing.ink_in(*outline.box), tracing.ink_in(left, top, hole[0] + width + 1, hole[1] + height + 1)
    if ink.shape[0] < height or ink.shape[1] < width:  # at the page's edge
        return None
    thickened = cv2.dilate(ink, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    *_, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(ink + thickened, stroke, cv2.TM_CCORR))
    if thickened[y : y + height, x : x + width][stroke > 0].mean() < MIN_LIKENESS:
        return None
    return left + x, top + y, left + x + width, top + y + height


def _square_path() -> tuple[Floats, Floats]:
    along, zeros = np.linspace(CORNER_LENGTH, 1 - CORNER_LENGTH, POINTS_PER_SIDE), np.zeros(POINTS_PER_SIDE)
    points = np.array([(along, zeros), (zeros + 1, along), (along, zeros + 1), (zeros, along)]).transpose(0, 2, 1)
    return points, np.broadcast_to(np.array([(0, 1), (-1, 0), (0, -1), (1, 0)])[:, None], points.shape)


def _circle_path() -> tuple[Floats, Floats]:
    angles = np.linspace(0, 2 * np.pi, 4 * POINTS_PER_SIDE, endpoint=False).reshape(4, -1)
    outward = np.stack([np.cos(angles), np.sin(angles)], axis=2)
    return (1 + outward) / 2, -outward


# For each shape, (4, points, 2) points along its edge in a unit box, and the directions that lead inward from them.
_PATHS: dict[Shape, tuple[Floats, Floats]] = {"square": _square_path(), "circle": _circle_path()}


def _ink_along(boxes: Ints, shape: Shape, depths_px: Floats, tracing: Tracing) -> Bools:
    """(..., boxes, 4, points) whether there is ink along the shape in each box, at (..., boxes) depths inside it."""
    points, inward = _PATHS[shape]
    height, width = tracing.ink.shape
    x, y = (
        (
            boxes[:, axis, None, None]
            + points[..., axis] * sizes(boxes)[:, axis, None, None]
            + inward[..., axis] * depths_px[..., None, None]
        ).astype(np.intp)
        for axis in (0, 1)
    )
    return np.asarray(tracing.ink.take(y.clip(0, height - 1) * width + x.clip(0, width - 1)) > 0)


def _fitting(boxes: Ints, shape: Shape, tracing: Tracing) -> Ints:
    """The boxes of a likely size that have ink all along the shape."""
    shorter, longer = np.sort(sizes(boxes), axis=1).T
    is_likely = (shorter >= max(MIN_SIDE_PX[shape], MIN_SIDE * tracing.text_px)) & (
        shorter <= MAX_SIDE * tracing.text_px
    )
    is_likely &= longer <= MAX_ASPECT[shape] * shorter + 1
    boxes, side = boxes[is_likely], shorter[is_likely]
    depths_px = 0.5 + np.array(STROKE_DEPTHS)[:, None] * side
    is_inked = _ink_along(boxes, shape, depths_px, tracing).any(axis=0)
    if shape == "circle":  # where it runs diagonally, a thin stroke's pixels touch only at their corners
        is_inked |= _ink_along(boxes + np.array([1, 0, 1, 0]), shape, depths_px[1:3], tracing).any(axis=0)
    shares = is_inked.mean(axis=2)
    fits = (shares.min(axis=1) >= MIN_INKED_SHARE) & (shares.mean(axis=1) >= MIN_MEAN_INKED_SHARE)
    return np.asarray(boxes[fits][:MAX_CANDIDATES])


def _is_clear_around(boxes: Ints, shape: Shape, tracing: Tracing) -> Bools:
    clearance_px = np.maximum(MIN_CLEARANCE_PX, CLEARANCE * sizes(boxes).mean(axis=1))
    return np.asarray(1 - _ink_along(boxes, shape, -clearance_px, tracing).mean(axis=(1, 2)) >= MIN_CLEAR_SHARE)


def _straight_strokes(tracing: Tracing) -> np.ndarray:
    """A mask of the level and upright strokes, which leaves out a tick or a cross."""
    length = int(MIN_STRAIGHT_STROKE * tracing.text_px) | 1
    lengthened = length + 2 * round(CORNER_BRIDGE * tracing.text_px)
    masks = []
    for rows, columns in ((1, -1), (-1, 1)):
        gap_kernel, kept_kernel, grown_kernel = (
            np.ones(px, np.uint8).reshape(rows, columns) for px in (3, length, lengthened)
        )
        mended = cv2.morphologyEx(tracing.ink, cv2.MORPH_CLOSE, gap_kernel)  # where a fax broke a stroke
        masks.append(cv2.dilate(cv2.erode(mended, kept_kernel), grown_kernel))
    return cv2.max(*masks)


def _around_stroke(hole: Box, tracing: Tracing) -> Box:
    """A hole's box, grown to the outer edge of the stroke around it."""
    left, top, right, bottom = hole
    reach = max(1, MAX_STROKE * mean_side(hole))
    outward = (  # what lies past each side, nearest row first
        tracing.ink_in(left - reach, top, left, bottom).T[::-1],
        tracing.ink_in(left, top - reach, right, top)[::-1],
        tracing.ink_in(right, top, right + reach, bottom).T,
        tracing.ink_in(left, bottom, right, bottom + reach),
    )
    west, north, east, south = (int(np.cumprod(2 * rows.sum(axis=1) > rows.shape[1]).sum()) for rows in outward)
    return left - west, top - north, right + east, bottom + south


def _squareness(box: Box, tracing: Tracing) -> float:
    """How much of the outer edge runs in two directions at a right angle. Shades tell this even in a few pixels."""
    left, top, right, bottom = box
    first_x, first_y = max(0, left - 2), max(0, top - 2)
    edges = edges_in(tracing.contrast[first_y : bottom + 2, first_x : right + 2])
    x = np.arange(edges.shape[1]) + (first_x + 0.5 - (left + right) / 2)
    y = np.arange(edges.shape[0])[:, None] + (first_y + 0.5 - (top + bottom) / 2)
    depth = np.minimum((right - left) / 2 - np.abs(x), (bottom - top) / 2 - np.abs(y))
    faces_middle = edges.real * x + edges.imag * y < -MIN_FACING * np.abs(edges) * np.hypot(x, y)
    is_outer_edge = (depth > -1) & (depth < MAX_STROKE * mean_side(box)) & faces_middle
    return abs(right_angledness(edges[is_outer_edge]))
