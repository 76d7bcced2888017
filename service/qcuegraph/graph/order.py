"""Reading order: down each column of prose, and along each row of everything else."""

import numpy as np

from qcuegraph.graph.boxes import Ints

PROSE_ASPECT = 7  # median width over height of lines that are prose, not table cells
PROSE_LINES = 3  # fewer make no column


def reading_order(boxes: Ints) -> list[int]:
    """Cuts (n, 4) upright boxes at gutters and at the widest gaps between rows, until only rows are left."""
    order: list[int] = []
    pending = [np.arange(len(boxes))]
    while pending:
        group = pending.pop()
        lines = boxes[group]
        parts = (_columns(lines) or _bands(lines)) if len(group) >= 2 * PROSE_LINES else []
        if parts:
            pending += [group[part] for part in reversed(parts)]
        else:
            order += group[_by_rows(lines)].tolist()
    return order


def _gaps(lines: Ints, axis: int) -> tuple[Ints, Ints]:
    """The lines in order along an axis, and the clear space before each but the first."""
    order = np.argsort(lines[:, axis], kind="stable")
    return order, lines[order[1:], axis] - np.maximum.accumulate(lines[order, axis + 2])[:-1]


def _columns(lines: Ints) -> list[Ints]:
    order, gaps = _gaps(lines, 0)
    aspect = (lines[:, 2] - lines[:, 0]) / (lines[:, 3] - lines[:, 1])
    for cut in np.flatnonzero(gaps > 0) + 1:
        sides = [order[:cut], order[cut:]]
        if all(len(side) >= PROSE_LINES and np.median(aspect[side]) >= PROSE_ASPECT for side in sides):
            return sides
    return []


def _bands(lines: Ints) -> list[Ints]:
    order, gaps = _gaps(lines, 1)
    return np.split(order, np.flatnonzero(gaps >= 0.9 * gaps.max()) + 1) if gaps.max() > 0 else []


def _by_rows(lines: Ints) -> list[int]:
    rows: list[list[tuple[int, int]]] = []
    row_end = -1.0
    for middle, x0, y1, at in sorted(((y0 + y1) / 2, x0, y1, at) for at, (x0, y0, _, y1) in enumerate(lines.tolist())):
        if middle > row_end:
            rows.append([])
            row_end = middle + min(y1 - middle, (lines[at, 2] - x0) / 2)
        rows[-1].append((x0, at))
    return [at for row in rows for _, at in sorted(row)]
