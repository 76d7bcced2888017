"""The one box convention: `[x0, y0, x1, y1]` in whole pixels from the top left, right and bottom edges outside.

A few boxes are handled as tuples, which is several times quicker than numpy at that size; a page's boxes as (n, 4).
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Box = tuple[int, int, int, int]
Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]

CORE_TRIM = 0.2  # of a line box's shorter side: the margin that OCR leaves around the letters


def area(box: Box) -> int:
    return max(0, box[2] - box[0]) * max(0, box[3] - box[1])


def union(boxes: Iterable[Box]) -> Box:
    x0, y0, x1, y1 = zip(*boxes, strict=True)
    return min(x0), min(y0), max(x1), max(y1)


def intersection(a: Box, b: Box) -> Box:
    """Has no area where the two are apart."""
    return max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])


def iou(a: Box, b: Box) -> float:
    shared = area(intersection(a, b))
    return shared / (area(a) + area(b) - shared)


def pad(box: Box, dx: int, dy: int, width: int, height: int) -> Box:
    """Grow a box on every side, but not past the page."""
    return max(0, box[0] - dx), max(0, box[1] - dy), min(width, box[2] + dx), min(height, box[3] + dy)


def as_boxes(array: Ints) -> list[Box]:
    return list(map(tuple, array.tolist()))


def cores(boxes: Ints) -> Ints:
    """(n, 4) line boxes without their margins: where the letters are."""
    trim = ((boxes[:, 2:] - boxes[:, :2]).min(axis=1, keepdims=True) * CORE_TRIM).astype(boxes.dtype)
    return np.hstack([boxes[:, :2] + trim, boxes[:, 2:] - trim])


def corners(boxes: Ints | Floats) -> Floats:
    """(n, 4) boxes as (n, 4, 2) corners, clockwise from the top left."""
    return boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2).astype(np.float32)


def enclose(quads: Floats, width: int, height: int) -> Ints:
    """(n, 4, 2) corners as (n, 4) boxes that lie on the page and are at least a pixel each way."""
    size = np.array([width, height])
    start = np.clip(np.rint(quads.min(axis=1)), 0, size - 1)
    return np.hstack([start, np.clip(np.rint(quads.max(axis=1)), start + 1, size)]).astype(np.int32)


@dataclass(frozen=True, slots=True)
class Frame:
    """A page as a viewer shows it, and the turn that sets its text upright."""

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
    def upright_size(self) -> tuple[int, int]:
        cos, sin = abs(math.cos(math.radians(self.angle))), abs(math.sin(math.radians(self.angle)))
        return round(self.width * cos + self.height * sin), round(self.width * sin + self.height * cos)

    @property
    def to_upright(self) -> Floats:
        """The (2, 3) affine map from page to upright coordinates."""
        cos, sin = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        turn = np.array([[cos, sin], [-sin, cos]])
        shift = (np.array(self.upright_size) - turn @ (self.width, self.height)) / 2
        return np.column_stack([turn, shift])

    def upright(self, quads: Floats) -> Ints:
        """(n, 4, 2) corners on the page as (n, 4) boxes on the upright page."""
        matrix = self.to_upright
        return enclose(quads @ matrix[:, :2].T + matrix[:, 2], *self.upright_size)

    def upright_box(self, box: Box) -> Box:
        return as_boxes(self.upright(corners(np.array([box]))))[0] if self.angle else box
