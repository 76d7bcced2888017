"""The edges of the graph: for each line, its neighbours by row, column and paragraph.

Lines are compared a strip at a time, so memory grows with their number and not with its square.
Distances are in text heights. A page of n lines uses n itself for "no such neighbour".
"""

from collections.abc import Iterator
from enum import IntEnum

import numpy as np

from qcuegraph.graph.boxes import Bools, Floats, Ints

STRIP = 128  # lines compared with all others at once
ROW_OVERLAP = 0.45  # of the lower height, for two lines to share a row
COLUMN_OVERLAP = 0.2  # of the lesser width, for two lines to share a column
PARAGRAPH_GAP = 0.9  # heights between two lines of one paragraph
TABLE_GAP = 4.0  # heights between two cells of one table column


class Edge(IntEnum):
    """The first row of each relation in a page's (EDGE_ROWS, n) table. Within a relation, nearest comes first."""

    LEFT = 0
    ROW_START = 4
    RIGHT = 5
    ABOVE = 8
    BELOW = 11
    LABEL = 13  # lines above that are not bare numbers
    HEADER = 16  # the top of the table column, then the cells under it
    NEAR = 19
    PREVIOUS = 25  # in the paragraph
    NEXT = 26
    HEADING = 27  # the nearest line above that starts a section

    @property
    def rows(self) -> slice:
        return slice(self.value, min((edge.value for edge in Edge if edge > self), default=EDGE_ROWS))


EDGE_ROWS = 28


def relate(boxes: Ints, numeric: Bools) -> Ints:
    """The (EDGE_ROWS, n) edge table of (n, 4) upright boxes. `numeric` marks the lines that are bare numbers."""
    n = len(boxes)
    edges = np.full((EDGE_ROWS, n), n, np.int32)
    if n:
        lines = boxes.astype(np.float32)
        _link_neighbours(lines, numeric, edges)
        _link_paragraphs(lines, numeric, edges)
        _link_headers(lines, edges)
        _link_headings(lines, numeric, edges)
    return edges


def strips(n: int) -> Iterator[slice]:
    return (slice(start, min(n, start + STRIP)) for start in range(0, n, STRIP))


def overlaps(some: Floats | Ints, others: Floats | Ints, axis: int) -> Floats:
    """(len(some), len(others)) pixels shared along x (0) or y (1); negative where there is a gap."""
    shared = np.minimum(some[:, axis + 2, None], others[:, axis + 2]) - np.maximum(some[:, axis, None], others[:, axis])
    return np.asarray(shared, np.float32)


def _nearest(distances: Floats, allowed: Bools, count: int) -> Ints:
    """(count, strip) nearest allowed lines."""
    left = np.where(allowed, distances, np.inf)
    rows = np.arange(len(left))
    found = np.empty((count, len(left)), np.int32)
    for rank in range(count):
        best = left.argmin(axis=1)
        found[rank] = np.where(np.isfinite(left[rows, best]), best, left.shape[1])
        left[rows, best] = np.inf
    return found


def _link_neighbours(lines: Floats, numeric: Bools, edges: Ints) -> None:
    width, height = (lines[:, 2:] - lines[:, :2]).T
    mid_x, mid_y = ((lines[:, 2:] + lines[:, :2]) / 2).T
    for strip in strips(len(lines)):
        shared_x, shared_y = overlaps(lines[strip], lines, 0), overlaps(lines[strip], lines, 1)
        dx, dy = mid_x - mid_x[strip, None], mid_y - mid_y[strip, None]
        narrower = np.minimum(width[strip, None], width)
        in_row = (shared_y > ROW_OVERLAP * np.minimum(height[strip, None], height)) & (shared_x < narrower / 2)
        in_row &= height < 4 * height[strip, None]  # a logo or sideways text beside a row is not a cell of it
        in_column = (shared_x > COLUMN_OVERLAP * narrower) & ~in_row
        along_row = 4 * np.abs(dy) - shared_x  # of two lines that reach into a row, the level one is the neighbour
        along_column = np.abs(dy) + np.abs(lines[:, 0] - lines[strip, 0, None]) / 100
        apart = np.hypot(np.minimum(shared_x, 0) / 2, np.minimum(shared_y, 0))
        for edge, distances, allowed in (
            (Edge.LEFT, along_row, in_row & (dx < 0)),
            (Edge.ROW_START, lines[:, 0] + 4 * np.abs(dy), in_row & (dx < 0) & ~numeric),
            (Edge.RIGHT, along_row, in_row & (dx > 0)),
            (Edge.ABOVE, along_column, in_column & (dy < 0)),
            (Edge.BELOW, along_column, in_column & (dy > 0)),
            (Edge.LABEL, along_column, in_column & (dy < 0) & ~numeric),
            (Edge.NEAR, apart, (apart < 6 * height[strip, None]) & ((dx != 0) | (dy != 0))),
        ):
            rows = edge.rows
            edges[rows, strip] = _nearest(distances, allowed, rows.stop - rows.start)


def _link_paragraphs(lines: Floats, numeric: Bools, edges: Ints) -> None:
    """A line runs on into the one below when each is the other's nearest, and they are close, alike and aligned."""
    n = len(lines)
    upper = np.flatnonzero(edges[Edge.BELOW] < n)
    lower = edges[Edge.BELOW, upper]
    a, b = lines[upper], lines[lower]
    low, high = np.sort([a[:, 3] - a[:, 1], b[:, 3] - b[:, 1]], axis=0)
    shift = a[:, [0, 2]] - b[:, [0, 2]]
    aligned = (np.abs(shift[:, 0]) < 3 * low) | (np.abs(shift.mean(axis=1)) < 2 * low)
    runs_on = (edges[Edge.ABOVE, lower] == upper) & (b[:, 1] - a[:, 3] < PARAGRAPH_GAP * low) & (high < 1.7 * low)
    runs_on &= aligned & ~numeric[upper] & ~numeric[lower]
    edges[Edge.NEXT, upper[runs_on]] = lower[runs_on]
    edges[Edge.PREVIOUS, lower[runs_on]] = upper[runs_on]


def _link_headers(lines: Floats, edges: Ints) -> None:
    """Follow each column upward for as long as its cells are close and stand in rows of their own."""
    n = len(lines)
    in_table = ((edges[Edge.LEFT] < n) | (edges[Edge.RIGHT] < n)).tolist()
    above, boxes = edges[Edge.ABOVE].tolist(), lines.tolist()
    tops: list[tuple[int, ...]] = [()] * n
    for line in np.argsort(lines[:, 1] + lines[:, 3]).tolist():
        over = above[line]
        if over < n and in_table[line]:
            close = boxes[line][1] - boxes[over][3] < TABLE_GAP * (boxes[line][3] - boxes[line][1])
            if close and (in_table[over] or tops[over]):
                tops[line] = (*tops[over], over)[:3]
    edges[Edge.HEADER.rows] = np.array([(*top, n, n, n)[:3] for top in tops]).T


def _link_headings(lines: Floats, numeric: Bools, edges: Ints) -> None:
    """A heading has no number beside it, and is set apart above, or taller than the text under it."""
    n = len(lines)
    height = lines[:, 3] - lines[:, 1]
    alone = ~numeric & ~np.append(numeric, False)[edges[Edge.RIGHT]]
    short = lines[:, 2] - lines[:, 0] < 22 * height
    stands_out = (edges[Edge.PREVIOUS] == n) | (height > 1.2 * np.append(height, 0)[edges[Edge.BELOW]])
    headings = np.flatnonzero(alone & short & stands_out)
    if not len(headings):
        return
    for strip in strips(n):
        rise = lines[strip, 1, None] - lines[headings, 1]
        sideways = np.maximum(-overlaps(lines[strip], lines[headings], 0), 0)
        starts_before = lines[headings, 0] < lines[strip, 2, None]
        nearest = _nearest(rise + sideways / 4, (rise > height[strip, None] / 2) & starts_before, 1)[0]
        edges[Edge.HEADING, strip] = np.append(headings, n)[nearest]
