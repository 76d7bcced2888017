"""Chooses which boxes of a page to compare, so that the work grows with their number and not with its square.

Boxes are taken in batches that lie close together, and each batch is compared only with the boxes in its reach. Where
more than MAX_COMPARED are in reach, the closest are taken. So on a page with no more than that, nothing is missed.
"""

from collections.abc import Iterator

import numpy as np

from qcuegraph.graph.boxes import Bools, Floats, Ints

BATCH_BOXES = 128
MAX_COMPARED = 1024  # boxes, with one batch


def batches(boxes: Floats | Ints) -> Iterator[Ints]:
    """The ids of (n, 4) boxes, in batches that lie close together. A group that is too large is halved by place."""
    middles = _middles(boxes)
    pending = [np.arange(len(boxes))] if len(boxes) else []
    while pending:
        group = pending.pop()
        if len(group) <= BATCH_BOXES:
            yield group
        else:
            longer_axis = np.ptp(middles[group], axis=0).argmax()
            pending += np.array_split(group[middles[group, longer_axis].argsort(kind="stable")], 2)


class Nearby:
    """Finds those of some (n, 4) `others` that lie near a batch of boxes."""

    def __init__(self, batch: Floats | Ints, others: Floats | Ints) -> None:
        self._batch, self._others = batch, others
        self._gap_across, self._gap_down = _gaps(batch[:, :2].min(axis=0), batch[:, 2:].max(axis=0), others)

    def all_within(self, across: float = 0, down: float = 0) -> Ints:
        """The ids of the others that are no more than these many pixels from the box around the batch."""
        return np.flatnonzero((self._gap_across <= across) & (self._gap_down <= down))

    def within(self, across: float = 0, down: float = 0) -> Ints:
        """The closest of those."""
        return self.closest(self.all_within(across, down))

    def closest(self, ids: Ints) -> Ints:
        """The MAX_COMPARED of these others that are closest to the middles of the batch's boxes."""
        if len(ids) <= MAX_COMPARED:
            return ids
        middles = _middles(self._batch)
        across, down = _gaps(middles.min(axis=0), middles.max(axis=0), self._others.take(ids, axis=0))
        return with_lowest(np.maximum(across, 0) + np.maximum(down, 0), ids)


def with_lowest(costs: Floats | Ints, ids: Ints) -> Ints:
    """The MAX_COMPARED ids that cost least, in the order given. Of equals, the first are taken."""
    if len(ids) <= MAX_COMPARED:
        return ids
    highest = np.partition(costs, MAX_COMPARED - 1)[MAX_COMPARED - 1]
    is_taken = costs < highest
    is_taken[np.flatnonzero(costs == highest)[: MAX_COMPARED - np.count_nonzero(is_taken)]] = True
    return np.asarray(ids[is_taken])


def overlaps(some: Floats | Ints, others: Floats | Ints, axis: int) -> Floats:
    """(some, others) pixels that each two boxes share along x (0) or y (1). Negative where there is a gap."""
    first_end = np.minimum(some[:, axis + 2, None], others[:, axis + 2].copy())  # numpy is quicker without strides
    first_end -= np.maximum(some[:, axis, None], others[:, axis].copy())
    return np.asarray(first_end, np.float32)


def touching(some: Floats | Ints, others: Floats | Ints) -> Bools:
    """(some, others) whether each two boxes share any area."""
    return (overlaps(some, others, axis=0) > 0) & (overlaps(some, others, axis=1) > 0)


def _middles(boxes: Floats | Ints) -> Floats:
    return np.asarray((boxes[:, :2] + boxes[:, 2:]) / 2)


def _gaps(top_left: Floats | Ints, bottom_right: Floats | Ints, others: Floats | Ints) -> tuple[Floats, Floats]:
    """Between one rectangle and each of the others, across and down. Negative where they overlap."""
    across, down = (
        np.maximum(others[:, axis] - bottom_right[axis], top_left[axis] - others[:, axis + 2]) for axis in (0, 1)
    )
    return across, down
