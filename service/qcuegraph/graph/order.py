"""Reading order: down each column of prose, and along each row of everything else."""

import numpy as np

from qcuegraph.graph.boxes import Bools, Floats, Ints, sizes

PROSE_ASPECT = 7  # median width over height of lines that are prose, not table cells
MIN_COLUMN_LINES = 3
WIDE_GAP = 0.9  # of the widest gap between rows: the page is cut at every gap this wide
MAX_CUT_DEPTH = 128  # of parts within parts. It bounds the work where each cut takes off only a few lines


def reading_order(boxes: Ints) -> list[int]:
    """Cuts (n, 4) upright boxes at gutters and at the widest gaps between rows, until only rows are left."""
    order: list[int] = []
    pending = [(np.arange(len(boxes)), 0)]
    while pending:
        group, depth = pending.pop()
        lines = boxes[group]
        could_hold_columns = len(group) >= 2 * MIN_COLUMN_LINES and depth < MAX_CUT_DEPTH
        parts = (_cut_at_gutter(lines) or _cut_into_bands(lines)) if could_hold_columns else []
        if parts:
            pending += [(group[part], depth + 1) for part in reversed(parts)]
        else:
            order += group[_row_by_row(lines)].tolist()
    return order


def _gaps(lines: Ints, axis: int) -> tuple[Ints, Ints]:
    """The lines in order along x (0) or y (1), and the clear space before each but the first."""
    starts, ends = lines[:, axis], lines[:, axis + 2]
    order = np.argsort(starts, kind="stable")
    return order, starts[order[1:]] - np.maximum.accumulate(ends[order])[:-1]


def _cut_at_gutter(lines: Ints) -> list[Ints]:
    """The lines left and right of the first gutter that has prose on both sides, or nothing."""
    order, gaps = _gaps(lines, axis=0)
    cuts = np.flatnonzero(gaps > 0) + 1
    cuts = cuts[(cuts >= MIN_COLUMN_LINES) & (cuts <= len(lines) - MIN_COLUMN_LINES)]
    if not len(cuts):
        return []
    width, height = sizes(lines).T
    aspects = (width / height)[order]
    cuts = cuts[_is_prose_so_far(aspects)[cuts - 1] & _is_prose_so_far(aspects[::-1])[::-1][cuts]]
    return np.split(order, cuts[:1]) if len(cuts) else []


def _is_prose_so_far(aspects: Floats) -> Bools:
    """For each line, whether the median aspect of it and the lines before it is that of prose."""
    is_long = aspects >= PROSE_ASPECT
    lead_of_long_lines = np.where(is_long, 1, -1).cumsum()
    # With as many long lines as short ones, the median is halfway between the two that are most alike.
    least_long = np.minimum.accumulate(np.where(is_long, aspects, np.inf))
    least_short = np.maximum.accumulate(np.where(is_long, 0, aspects))
    wins_tie = (least_long + least_short) / 2 >= PROSE_ASPECT
    return np.asarray((lead_of_long_lines > 0) | ((lead_of_long_lines == 0) & wins_tie))


def _cut_into_bands(lines: Ints) -> list[Ints]:
    order, gaps = _gaps(lines, axis=1)
    if gaps.max() <= 0:
        return []
    return np.split(order, np.flatnonzero(gaps >= WIDE_GAP * gaps.max()) + 1)


def _row_by_row(lines: Ints) -> list[int]:
    """A row takes in every line whose middle lies above the bottom of the row's first line."""
    top_down = sorted(((y0 + y1) / 2, x0, y1, line, x1) for line, (x0, y0, x1, y1) in enumerate(lines.tolist()))
    rows: list[list[tuple[int, int]]] = []
    row_bottom = -1.0
    for middle, x0, y1, line, x1 in top_down:
        if middle > row_bottom:
            rows.append([])
            row_bottom = middle + min(y1 - middle, (x1 - x0) / 2)  # a line that runs sideways makes no tall row
        rows[-1].append((x0, line))
    return [line for row in rows for _, line in sorted(row)]
