"""Closes the empty rows and columns between boxes. Order and alignment stay, and no box is cut."""

from collections.abc import Sequence

from qcuegraph.graph.boxes import Box

COLUMN_GAP = 1.5  # text heights left between columns: too wide to be read as a space within a word or number
ROW_GAP = 0.3  # and between rows


def pack(boxes: Sequence[Box], text_height: int) -> tuple[list[tuple[int, int]], tuple[int, int]]:
    """Where each box's top left corner goes, and the size of the whole. `text_height` is the tallest line's."""
    x0, y0, x1, y1 = zip(*boxes, strict=True)
    xs, width = _close(x0, x1, round(COLUMN_GAP * text_height))
    ys, height = _close(y0, y1, round(ROW_GAP * text_height) + 1)
    return list(zip(xs, ys, strict=True)), (width, height)


def _close(starts: Sequence[int], ends: Sequence[int], gap: int) -> tuple[list[int], int]:
    """Spans along one axis, with every gap wider than `gap` narrowed to it."""
    moved = [0] * len(starts)
    reach = shift = min(starts)
    for at in sorted(range(len(starts)), key=starts.__getitem__):
        start = starts[at]
        if start - reach > gap:
            shift += start - reach - gap
        moved[at] = start - shift
        if ends[at] > reach:
            reach = ends[at]
    return moved, reach - shift
