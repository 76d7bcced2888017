"""Operations on masks: arrays of uint8 that are 1 where something is, and 0 elsewhere."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from qcuegraph.graph.boxes import Bools, Ints
from qcuegraph.graph.layout import Span

Mask = NDArray[np.uint8]

TOUCHING_PX = 3  # boxes that are nearer than this touch
EDGE_GROWTH_PX = 2  # a shape that is found by its edges is this much larger than it was drawn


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


def without(mask: Mask, unwanted: Mask) -> Mask:
    return (mask > unwanted).view(np.uint8)


def boxes_of(mask: Mask) -> Ints:
    """The (n, 4) boxes of its connected parts."""
    count, labels = cv2.connectedComponents(mask)
    # OpenCV's own boxes visit every pixel. It is several times quicker to visit only the ends of each run along a row.
    height, width = mask.shape
    padded = cv2.copyMakeBorder(mask, 0, 0, 1, 1, cv2.BORDER_CONSTANT, value=0).ravel()
    changes = np.flatnonzero(padded[1:] != padded[:-1])
    rows, starts = np.divmod(changes[::2], width + 2)
    ends = starts + changes[1::2] - changes[::2]
    parts = cast(Ints, labels[rows, starts] - 1)  # label 0 is the ground
    x0, y0, x1, y1 = np.repeat([[width], [height], [0], [0]], count - 1, axis=1)
    np.minimum.at(x0, parts, starts)
    np.minimum.at(y0, parts, rows)
    np.maximum.at(x1, parts, ends)
    np.maximum.at(y1, parts, rows + 1)
    return np.column_stack([x0, y0, x1, y1])


def transposed_boxes(boxes: Ints) -> Ints:
    """Where (n, 4) boxes are once their page is transposed."""
    return boxes[:, [1, 0, 3, 2]]


def touching(boxes: Ints, others: Ints) -> Bools:
    """(boxes, others): which touch which."""
    starts, ends = boxes[:, None, :2] - TOUCHING_PX, boxes[:, None, 2:] + TOUCHING_PX
    return np.asarray(((starts < others[:, 2:]) & (ends > others[:, :2])).all(axis=2))


def painted(boxes: Ints, shape: tuple[int, ...]) -> Mask:
    """The mask of these boxes."""
    mask = np.zeros(shape, np.uint8)
    for x0, y0, x1, y1 in np.maximum(boxes, 0).tolist():
        mask[y0:y1, x0:x1] = 1
    return mask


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
    breaks = np.flatnonzero(np.diff(places) > max(1, min_gap))
    starts, ends = places[np.append(0, breaks + 1)], places[np.append(breaks, -1)] + 1
    return list(zip(starts.tolist(), ends.tolist(), strict=True))


def _block(across: float, down: float) -> Mask:
    return np.ones((2 * round(down) + 1, 2 * round(across) + 1), np.uint8)
