"""Operations on masks: arrays of uint8 that are 1 where something is, and 0 elsewhere.

A grey image has the same type. The boxes of a mask's parts, and the spans of its rows and columns, are here too.
"""

import math
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from qcuegraph.graph.boxes import Bools, Ints
from qcuegraph.graph.layout import Span

Mask = NDArray[np.uint8]

TOUCHING_PX = 3  # boxes that are nearer than this touch
EDGE_GROWTH_PX = 2  # a shape that is found by its edges is this much larger than it was drawn
PIXELS_PER_PAINTED_BOX = 1000  # that take as long to sum as one box takes to paint by itself
PIXELS_PER_COUNTED_BOX = 3000  # likewise, to count by itself


def grown(mask: Mask, across: float, down: float) -> Mask:
    """By this many pixels on each side. It works on grey levels too."""
    return cast(Mask, cv2.dilate(mask, _block(across, down)))


def shrunk(mask: Mask, across: float, down: float) -> Mask:
    return cast(Mask, cv2.erode(mask, _block(across, down), borderValue=(0,)))


def at_least(mask: Mask, width: float, height: float) -> Mask:
    """The parts in which a rectangle of about this size fits."""
    return grown(shrunk(mask, width // 2, height // 2), width // 2, height // 2)


def bridged(mask: Mask, across: float, down: float) -> Mask:
    """With gaps of up to about this many pixels filled."""
    return mask | shrunk(grown(mask, across / 2, down / 2), across / 2, down / 2)


def transposed(mask: Mask) -> Mask:
    return cast(Mask, cv2.transpose(mask))


def exceeds(levels: Mask, others: Mask) -> Mask:
    """Where one array of grey levels is greater than another."""
    return (levels > others).view(np.uint8)


def without(mask: Mask, unwanted: Mask) -> Mask:
    return exceeds(mask, unwanted)


def boxes_of(mask: Mask) -> Ints:
    """The (n, 4) boxes of its connected parts.

    The margins are not searched, and nor is a row that repeats the one above, as most in a mask of rules do.
    """
    rows = np.flatnonzero(np.append(True, (mask[1:] != mask[:-1]).any(axis=1)))
    distinct = mask[rows]
    columns = np.flatnonzero(columns_of(distinct))
    if not len(columns):
        return np.empty((0, 4), int)
    boxes = _boxes_of_parts(distinct[:, columns[0] : columns[-1] + 1])
    boxes[:, ::2] += columns[0]
    boxes[:, 1::2] = np.append(rows, len(mask))[boxes[:, 1::2]]
    return boxes


def _boxes_of_parts(mask: Mask) -> Ints:
    # OpenCV's own boxes visit every pixel. It is several times quicker to visit only the ends of each run along a row.
    height, width = mask.shape
    padded = cv2.copyMakeBorder(mask, 0, 0, 1, 1, cv2.BORDER_CONSTANT, value=0).ravel()
    changes = np.flatnonzero(padded[1:] != padded[:-1])
    rows = changes[::2] // (width + 2)
    starts, ends = changes[::2] - rows * (width + 2), changes[1::2] - rows * (width + 2)
    count, labels = cv2.connectedComponents(mask)
    parts = labels.take(rows * width + starts).astype(int) - 1  # label 0 is the ground
    x0, y0, x1, y1 = np.repeat([[width], [height], [0], [0]], count - 1, axis=1)
    np.minimum.at(x0, parts, starts)
    np.minimum.at(y0, parts, rows)
    np.maximum.at(x1, parts, ends)
    np.maximum.at(y1, parts, rows + 1)
    return np.column_stack([x0, y0, x1, y1])


def transposed_boxes(boxes: Ints) -> Ints:
    """Where (n, 4) boxes are once their page is transposed."""
    return boxes[:, [1, 0, 3, 2]]


def padded(boxes: Ints, across: float, down: float) -> Ints:
    """A box, or (n, 4) boxes, grown by this many pixels on each side."""
    return np.asarray(boxes + np.array([-round(across), -round(down), round(across), round(down)]))


def box_around(boxes: Ints) -> Ints:
    return np.array([*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0)])


def touching(boxes: Ints, others: Ints) -> Bools:
    """(boxes, others): which touch which."""
    x0, y0, x1, y1 = np.ascontiguousarray(padded(boxes, TOUCHING_PX, TOUCHING_PX).T, np.int32)[:, :, None]
    left, top, right, bottom = np.ascontiguousarray(others.T, np.int32)
    return np.asarray((x0 < right) & (x1 > left) & (y0 < bottom) & (y1 > top))


def painted(boxes: Ints, shape: tuple[int, ...]) -> Mask:
    """The mask of these boxes."""
    if len(boxes) * PIXELS_PER_PAINTED_BOX > math.prod(shape):
        return _painted_at_once(boxes, shape)
    mask = np.zeros(shape, np.uint8)
    for x0, y0, x1, y1 in np.maximum(boxes, 0).tolist():
        mask[y0:y1, x0:x1] = 1
    return mask


def _painted_at_once(boxes: Ints, shape: tuple[int, ...]) -> Mask:
    """Corners add or take away one, so that the sum above and left of a pixel counts the boxes that it lies in."""
    height, width = shape
    x0, y0, x1, y1 = boxes.clip(0, [width, height, width, height]).T
    corners = np.zeros((height + 1, width + 1), np.float32)
    for rows, columns, change in (y0, x0, 1), (y0, x1, -1), (y1, x0, -1), (y1, x1, 1):
        np.add.at(corners.reshape(-1), rows * (width + 1) + columns, np.float32(change))
    return cast(Mask, (cv2.integral(corners, sdepth=cv2.CV_32F)[1:-1, 1:-1] > 0).view(np.uint8))


def counts_within(boxes: Ints, mask: Mask) -> Ints:
    """How many of the mask's pixels are set in each box."""
    if len(boxes) * PIXELS_PER_COUNTED_BOX < mask.size:
        return np.array([np.count_nonzero(mask[y0:y1, x0:x1]) for x0, y0, x1, y1 in boxes.tolist()], int)
    sums, (x0, y0, x1, y1) = cv2.integral(mask), boxes.T
    return np.asarray(sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0], int)


def rows_of(mask: Mask) -> Bools:
    """Whether each row has anything in it."""
    return np.asarray(mask.max(axis=1) > 0)


def columns_of(mask: Mask) -> Bools:
    return np.asarray(mask.max(axis=0) > 0)


def runs(flags: Bools, min_gap: float = 0) -> list[Span]:
    """The spans in which a row of flags is set. Those less than `min_gap` apart count as one."""
    (places,) = np.nonzero(flags)
    if not len(places):
        return []
    (breaks,) = np.nonzero(places[1:] - places[:-1] > max(1, min_gap))
    starts, lasts = [int(places[0]), *places[breaks + 1].tolist()], [*places[breaks].tolist(), int(places[-1])]
    return [(start, last + 1) for start, last in zip(starts, lasts, strict=True)]


def strokes_crossed(is_ink: Bools) -> Ints:
    """How many separate strokes each row meets."""
    return np.asarray(is_ink[:, 0] + (is_ink[:, 1:] > is_ink[:, :-1]).sum(axis=1))


def contrast_with_paper(patch: Mask, paper: Mask) -> NDArray[np.int16]:
    """In grey levels, whichever is the darker. `paper` is any pixels that are mostly bare."""
    shades = np.sort(paper, axis=None, kind="stable")  # for so few pixels, several times as quick as `np.median`
    return abs(patch.astype(np.int16) - int(shades[len(shades) // 2]))


def _block(across: float, down: float) -> Mask:
    return np.ones((2 * round(down) + 1, 2 * round(across) + 1), np.uint8)
