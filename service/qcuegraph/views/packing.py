"""Closes the empty rows and columns between boxes. Order and alignment stay, and no box is cut."""

from collections.abc import Sequence
from typing import NamedTuple

from qcuegraph.graph.boxes import Box

COLUMN_GAP = 1.5  # text heights left between columns: too wide to be read as a space within a word or number
ROW_GAP = 0.3  # and between rows


class Packing(NamedTuple):
    positions: list[tuple[int, int]]  # where each box's top left corner goes
    size: tuple[int, int]  # of the whole


def pack(boxes: Sequence[Box], text_height: int) -> Packing:
    """`text_height` is that of the taller lines, and sets the gaps."""
    x0, y0, x1, y1 = zip(*boxes, strict=True)
    xs, width = _close_gaps(x0, x1, round(COLUMN_GAP * text_height))
    ys, height = _close_gaps(y0, y1, round(ROW_GAP * text_height) + 1)
    return Packing(list(zip(xs, ys, strict=True)), (width, height))


def _close_gaps(starts: Sequence[int], ends: Sequence[int], max_gap: int) -> tuple[list[int], int]:
    """The new starts of spans along one axis, once every wider gap is narrowed to `max_gap`, and their whole length."""
    new_starts = [0] * len(starts)
    covered_to = removed = min(starts)
    for span in sorted(range(len(starts)), key=starts.__getitem__):
        gap = starts[span] - covered_to
        if gap > max_gap:
            removed += gap - max_gap
        new_starts[span] = starts[span] - removed
        if ends[span] > covered_to:
            covered_to = ends[span]
    return new_starts, covered_to - removed
