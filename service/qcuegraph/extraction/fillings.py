"""Tells what is inside a small square or circle: nothing, a tick, a dot, a character."""

from dataclasses import dataclass
from enum import Enum, auto

import cv2
import numpy as np

from qcuegraph.extraction.outlines import CRISP, Outline
from qcuegraph.extraction.surroundings import MAX_STROKE
from qcuegraph.extraction.tracing import Tracing, edges_in, right_angledness
from qcuegraph.graph.boxes import Bools, Floats

# In sides of the outline.
CORNER_RADIUS = {"square": 0.25, "circle": 0.5}
STROKE_MARGIN = 0.06  # inside the stroke, that its blur and ragged edge may reach
MIN_DOT_WIDTH = 0.26
MAX_DOT_OFFSET = 0.12  # from the middle

# Shares of the inside that are inked.
MAX_EMPTY_SHARE = 0.012
MIN_MARK_SHARE = 0.07
MIN_SOLID_SHARE = 0.9

MAX_TICK_STROKES = 2  # that do not touch. More are a number or a hatching
MIN_STROKE_OF_LARGEST = 0.4  # in area. A smaller patch is a speck
TURNED_GRID = 4  # cells each way
MAX_TURNED_DIFFERENCE = 0.26  # as a share of all its ink
CROSS_GRID = 5  # cells each way
MAX_WEDGE_DARKNESS = 0.8  # over that of a cross's diagonals
MIN_STROKE_SHARE = 0.45  # of a ring inside the edge that is inked, for it to be part of the stroke
MIN_STROKE_MARGIN_PX = 0.6
MIN_TINTED_SIDE_PX = 12  # in fewer, a blurred cross looks like a tint
MAX_EMPTY_RANGE_OF_STROKE = 0.35  # on a dim page
MAX_TINT_OF_STROKE = 0.6
MAX_DOT_ASPECT = 4 / 3
MIN_DOT_DARKNESS = 0.55  # over that of the outline. A paler one is the filling of a swatch
MIN_DOT_SOLIDITY = 0.62  # of a dot's box that is inked

# In grey levels.
MAX_EMPTY_RANGE = 30  # between the lightest and darkest parts of the inside. More may be a tick in pencil
MAX_TINT = 55  # of an empty box's own paper, as a screen may draw it
MIN_OVER_TINT = 20  # for ink on that paper
MIN_SOLID_CONTRAST = 110  # a paler filling is a shade, as in a chart's legend

# How the edges inside run: 1 if all are diagonal, -1 if all are level or upright, and about 0 in round letters.
MIN_TICK_SLANT = 0.2
MIN_SCRIBBLE_SLANT = -0.3


class Filling(Enum):
    """What is inside an outline."""

    NOTHING = auto()
    TICK = auto()  # or a cross
    CUT_OUT_TICK = auto()  # in a solid shape, as a screen draws it
    DOT = auto()  # a solid shape with paper around it
    SOLID = auto()
    SHADE = auto()
    SCRIBBLE = auto()  # strokes of no clear kind that run into the outline
    TRACE = auto()  # too small or faint to tell from dust
    CHARACTER = auto()  # or any other figure


@dataclass(frozen=True)
class _Patch:
    """The pixels in an outline's box. All the arrays have its shape."""

    grey: np.ndarray
    contrast: np.ndarray
    ink: Bools
    inside: Bools  # clear of the outline's stroke,
    core: Bools  # and a pixel further in
    has_stroke: bool  # as a solid shape has not


def filling_of(outline: Outline, tracing: Tracing) -> Filling:
    patch = _patch_of(outline, tracing)
    if not patch.inside.any():
        return Filling.CHARACTER
    share = patch.ink[patch.inside].mean()
    if share <= MAX_EMPTY_SHARE:
        return _filling_without_ink(patch, outline)
    if share < MIN_MARK_SHARE:
        return Filling.TRACE
    if share >= MIN_SOLID_SHARE and not patch.has_stroke:
        return Filling.SOLID if np.median(patch.contrast[patch.inside]) >= MIN_SOLID_CONTRAST else Filling.SHADE
    return _filling_with_ink(patch, outline)


def _patch_of(outline: Outline, tracing: Tracing) -> _Patch:
    left, top, right, bottom = outline.box
    within = np.s_[top:bottom, left:right]
    contrast, ink = tracing.contrast[within], tracing.ink[within] > 0
    depths = _depths(ink.shape, CORNER_RADIUS[outline.shape])
    tint = float(np.median(contrast[depths > MAX_STROKE * min(ink.shape)]))
    if outline.side >= MIN_TINTED_SIDE_PX and tint <= min(MAX_TINT, MAX_TINT_OF_STROKE * contrast.max()):
        ink &= contrast > tint + MIN_OVER_TINT
    stroke_px = _stroke_px(ink, depths, outline.side)
    inner_edge = (stroke_px or MAX_STROKE * outline.side / 2) + max(MIN_STROKE_MARGIN_PX, STROKE_MARGIN * outline.side)
    inside, core = depths > inner_edge, depths > inner_edge + 1
    if stroke_px:
        is_clear = ~_heavy_sides(ink, depths, outline.side)
        if (core & is_clear).any():
            inside, core = inside & is_clear, core & is_clear
    return _Patch(tracing.grey[within], contrast, ink, inside, core, stroke_px is not None)


def _filling_without_ink(patch: _Patch, outline: Outline) -> Filling:
    if not patch.has_stroke or (outline.squareness < CRISP and not _is_same_when_turned(patch.contrast)):
        return Filling.CHARACTER
    shades = cv2.blur(patch.contrast, (2, 2))[patch.core]
    max_range = min(MAX_EMPTY_RANGE, MAX_EMPTY_RANGE_OF_STROKE * patch.contrast.max())
    return Filling.TRACE if shades.size and np.ptp(shades) > max_range else Filling.NOTHING


def _filling_with_ink(patch: _Patch, outline: Outline) -> Filling:
    mark = patch.ink & patch.inside
    strokes = _strokes(mark)
    if len(strokes) > MAX_TICK_STROKES:
        return Filling.CHARACTER
    if patch.has_stroke and len(strokes) == 1 and _is_dot(strokes[0], outline.side):
        is_dark = np.median(patch.contrast[mark]) >= MIN_DOT_DARKNESS * max(MIN_SOLID_CONTRAST, patch.contrast.max())
        return Filling.DOT if is_dark else Filling.SHADE
    slant = -right_angledness(edges_in(patch.grey)[patch.core if patch.core.any() else patch.inside]).real
    if slant >= MIN_TICK_SLANT or _is_cross(patch.contrast, mark):
        return Filling.TICK if patch.has_stroke else Filling.CUT_OUT_TICK
    touches_stroke = (mark & ~patch.core).any()
    return Filling.SCRIBBLE if touches_stroke and slant >= MIN_SCRIBBLE_SLANT else Filling.CHARACTER


def _depths(shape: tuple[int, ...], corner_radius: float) -> Floats:
    """How many pixels deep each pixel lies in a box with round corners."""
    height, width = shape
    radius = corner_radius * min(shape)
    x = np.abs(np.arange(width) + 0.5 - width / 2) - (width / 2 - radius)
    y = np.abs(np.arange(height) + 0.5 - height / 2)[:, None] - (height / 2 - radius)
    return np.asarray(radius - np.hypot(np.maximum(x, 0), np.maximum(y, 0)) - np.minimum(np.maximum(x, y), 0))


def _stroke_px(ink: Bools, depths: Floats, side: float) -> int | None:
    """How deep the outline's stroke goes. None if no paper follows it."""
    rings = depths.clip(0).astype(np.intp).ravel()
    shares = np.bincount(rings, ink.ravel()) / np.bincount(rings).clip(1)
    for depth in range(1, min(len(shares), round(MAX_STROKE * side) + 2)):
        if shares[depth] < MIN_STROKE_SHARE:
            return depth
    return None


def _heavy_sides(ink: Bools, depths: Floats, side: float) -> Bools:
    """A mask of the sides that are thicker than the others, where a box has a shadow or stands on a rule."""
    is_full = (ink.mean(axis=1, keepdims=True) > MIN_SOLID_SHARE) | (ink.mean(axis=0) > MIN_SOLID_SHARE)
    is_side = is_full & (depths <= MAX_STROKE * side + 1)
    return np.asarray(cv2.dilate(is_side.view(np.uint8), np.ones((3, 3), np.uint8)) > 0)


def _is_same_when_turned(contrast: np.ndarray) -> bool:
    """A square or a circle is, and a "D" or an "O" with thick and thin strokes is not."""
    grid = cv2.resize(contrast, (TURNED_GRID, TURNED_GRID), interpolation=cv2.INTER_AREA).astype(np.float32)
    return bool(np.abs(grid - np.rot90(grid)).sum() <= MAX_TURNED_DIFFERENCE * grid.sum())


def _strokes(ink: Bools) -> list[Bools]:
    """A mask of each patch of ink that is no speck."""
    _, labels = cv2.connectedComponents(ink.view(np.uint8))
    areas = np.bincount(np.asarray(labels[ink], np.intp))
    return [labels == label for label in np.flatnonzero(areas >= MIN_STROKE_OF_LARGEST * areas.max())]


def _is_cross(contrast: np.ndarray, ink: Bools) -> bool:
    """Whether both diagonals are darker than all four wedges between them. It tells a cross too small to have edges."""
    left, top, width, height = cv2.boundingRect(ink.view(np.uint8))
    grid = cv2.resize(
        contrast[top : top + height, left : left + width], (CROSS_GRID, CROSS_GRID), interpolation=cv2.INTER_AREA
    )
    middle = CROSS_GRID // 2
    wedges = grid[[0, middle, middle, -1], [middle, 0, -1, middle]]
    return bool(wedges.max() < MAX_WEDGE_DARKNESS * min(grid.diagonal().mean(), grid[::-1].diagonal().mean()))


def _is_dot(ink: Bools, side: float) -> bool:
    left, top, width, height = cv2.boundingRect(ink.view(np.uint8))
    offset = max(abs(left + width / 2 - ink.shape[1] / 2), abs(top + height / 2 - ink.shape[0] / 2))
    is_round = min(width, height) >= max(MIN_DOT_WIDTH * side, max(width, height) / MAX_DOT_ASPECT)
    middle = ink[top + height // 4 : top + height - height // 4, left + width // 4 : left + width - width // 4]
    is_solid = ink.sum() >= MIN_DOT_SOLIDITY * width * height and middle.all()
    return bool(is_round and is_solid and offset <= max(1, MAX_DOT_OFFSET * side))
