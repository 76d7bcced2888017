"""The one box convention: `[x0, y0, x1, y1]` in whole pixels from the top left, right and bottom edges outside.

A few boxes are handled as tuples, which is several times quicker than numpy at that size; a page's boxes as (n, 4).
A *quad* is a box that may be tilted: its four corners, clockwise from the top left.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Box = tuple[int, int, int, int]
Rectangle = tuple[float, float, float, float]  # a box that is not rounded to whole pixels
Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]
Coordinate = TypeVar("Coordinate", int, float)

LINE_MARGIN = 0.2  # of a line box's shorter side: the margin that OCR leaves around the letters
SIDEWAYS_ASPECT = 2  # a line whose box is this many times as tall as it is wide runs up or down the page


def area(box: Box) -> int:
    return max(0, box[2] - box[0]) * max(0, box[3] - box[1])


def union(
    boxes: Iterable[tuple[Coordinate, Coordinate, Coordinate, Coordinate]],
) -> tuple[Coordinate, Coordinate, Coordinate, Coordinate]:
    """The smallest box that holds all of them."""
    x0, y0, x1, y1 = zip(*boxes, strict=True)
    return min(x0), min(y0), max(x1), max(y1)


def intersection(a: Box, b: Box) -> Box:
    """The part that two boxes share. It has no area where they are apart."""
    return max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])


def gap(a: Box, b: Box) -> int:
    """The wider of the spaces between two boxes, across and down. It is negative where they overlap."""
    left, top, right, bottom = intersection(a, b)
    return max(left - right, top - bottom)


def contains(outer: Box, inner: Box) -> bool:
    return intersection(outer, inner) == inner


def iou(a: Box, b: Box) -> float:
    """Intersection over union: 0 for boxes that are apart, and 1 for equal ones."""
    if a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]:  # as most are
        return 0.0
    shared = area(intersection(a, b))
    return shared / (area(a) + area(b) - shared)


def pad(box: Box, dx: int, dy: int, width: int, height: int) -> Box:
    """Grows a box on every side, but not past a page of this width and height."""
    return max(0, box[0] - dx), max(0, box[1] - dy), min(width, box[2] + dx), min(height, box[3] + dy)


def as_boxes(array: Ints) -> list[Box]:
    """An (n, 4) array as a list of tuples."""
    return list(map(tuple, array.tolist()))


def sizes(boxes: Ints | Floats) -> NDArray[Any]:
    """The (n, 2) widths and heights of (n, 4) boxes."""
    return np.asarray(boxes[:, 2:] - boxes[:, :2])


def sides(quads: Floats) -> tuple[Floats, Floats]:
    """The widths and the heights of (n, 4, 2) quads, along their own edges."""
    top_left, top_right, _, bottom_left = quads.transpose(1, 0, 2)
    return np.linalg.norm(top_right - top_left, axis=1), np.linalg.norm(bottom_left - top_left, axis=1)


def spans_middle(boxes: Ints | Floats, others: Ints | Floats) -> Bools:
    """(boxes, others, 2) whether a box reaches over the other's middle, across the page and down it."""
    middles = (others[:, :2] + others[:, 2:]) / 2
    return np.asarray((boxes[:, None, :2] < middles) & (middles < boxes[:, None, 2:]))


def letter_heights(boxes: Ints | Floats) -> NDArray[Any]:
    """The height of each of (n, 4) line boxes, or its width where the text runs sideways."""
    return _across_the_text(*sizes(boxes).T)


def quad_thicknesses(quads: Floats) -> Floats:
    """The same for (n, 4, 2) quads, along their own sides, so that a tilt adds nothing."""
    return _across_the_text(*sides(quads))


def _across_the_text(width: NDArray[Any], height: NDArray[Any]) -> NDArray[Any]:
    return np.where(height > SIDEWAYS_ASPECT * width, width, height)


def without_margins(boxes: Ints, thicknesses: Ints | None = None) -> Ints:
    """(n, 4) line boxes, cut down to where the letters are. A line that is thinner than its box has less margin."""
    shorter_sides = sizes(boxes).min(axis=1)
    if thicknesses is not None:
        shorter_sides = np.minimum(shorter_sides, thicknesses)
    margin = (shorter_sides[:, None] * LINE_MARGIN).astype(boxes.dtype)
    return np.hstack([boxes[:, :2] + margin, boxes[:, 2:] - margin])


def as_quads(boxes: Ints | Floats) -> Floats:
    """(n, 4) boxes as (n, 4, 2) quads."""
    return boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2).astype(np.float32)


def enclose(quads: Floats, width: int, height: int) -> Ints:
    """(n, 4, 2) quads as (n, 4) boxes that lie on the page and are at least a pixel each way."""
    size = np.array([width, height])
    start = np.clip(np.rint(quads.min(axis=1)), 0, size - 1)
    end = np.clip(np.rint(quads.max(axis=1)), start + 1, size)
    return np.hstack([start, end]).astype(np.int32)


def transformed(points: Floats, affine: NDArray[Any]) -> Floats:
    """(..., 2) points moved by a (2, 3) affine map."""
    return np.asarray(points @ affine[:, :2].T + affine[:, 2])


@dataclass(frozen=True, slots=True)
class Frame:
    """A page as a viewer shows it, and the rotation that sets its text upright."""

    width: int
    height: int
    angle: float = 0.0  # degrees clockwise from upright at which the text stands

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def box(self) -> Box:
        return 0, 0, self.width, self.height

    @property
    def turned_only(self) -> "Frame":
        """The same page with its angle rounded to a quarter turn."""
        return Frame(self.width, self.height, round(self.angle / 90) % 4 * 90)

    @property
    def upright_size(self) -> tuple[int, int]:
        """The width and height that hold the whole page once it is rotated upright."""
        cos, sin = abs(math.cos(math.radians(self.angle))), abs(math.sin(math.radians(self.angle)))
        return round(self.width * cos + self.height * sin), round(self.width * sin + self.height * cos)

    @property
    def to_upright(self) -> Floats:
        """The (2, 3) affine map from page to upright coordinates."""
        cos, sin = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        rotation = np.array([[cos, sin], [-sin, cos]])
        shift = (np.array(self.upright_size) - rotation @ (self.width, self.height)) / 2
        return np.column_stack([rotation, shift])

    def upright_boxes(self, quads: Floats) -> Ints:
        """(n, 4, 2) quads on the page as (n, 4) boxes on the upright page."""
        return enclose(transformed(quads, self.to_upright), *self.upright_size)

    def box_on_page(self, upright_box: Box) -> Box:
        """The box of the page that holds this box of the upright page."""
        if not self.angle:
            return upright_box
        rotation, shift = self.to_upright[:, :2], self.to_upright[:, 2]
        return as_boxes(enclose((as_quads(np.array([upright_box])) - shift) @ rotation, self.width, self.height))[0]

    def upright_box(self, box: Box) -> Box:
        """The box on the upright page that holds this box of the page."""
        if not self.angle:
            return box
        return as_boxes(self.upright_boxes(as_quads(np.array([box]))))[0]
