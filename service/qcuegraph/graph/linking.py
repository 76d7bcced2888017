"""Works out each line's neighbours by row, column and paragraph, from the lines' upright boxes.

Lines are compared a batch at a time, and only with those that `nearby` finds in reach of the batch.
"""

import math
from collections.abc import Iterator

import numpy as np

from qcuegraph.graph.boxes import Bools, Floats, Ints, sizes
from qcuegraph.graph.nearby import Nearby, batches, overlaps, with_lowest
from qcuegraph.graph.relations import Relation, Relations

# Rows and columns.
ROW_OVERLAP = 0.45  # of the lower height, that two lines share down the page to be in one row
MAX_OVERLAP_IN_ROW = 0.5  # of the lesser width, that they may share across it
MAX_HEIGHT_IN_ROW = 4  # times a line's height: a logo or sideways text beside a row is not a cell of it
COLUMN_OVERLAP = 0.2  # of the lesser width, that two lines share to be in one column
OFF_LEVEL_COST = 4  # for each pixel of height between two lines of a row, so that the level one is the neighbour
TIE_BREAK_PX = 100  # between two left edges count as one pixel down a column, so that the aligned line wins a tie
NEAR_REACH = 6  # text heights
NEAR_ACROSS_DISCOUNT = 2  # a gap across the page separates lines this many times less than one down it

# Paragraphs, in heights of the lower of two lines.
MAX_PARAGRAPH_GAP = 0.9
MAX_PARAGRAPH_HEIGHT_RATIO = 1.7
MAX_INDENT = 3
MAX_CENTRE_OFFSET = 2

# Tables and headings.
MAX_CELL_GAP = 4.0  # text heights between two cells of one column
MAX_HEADING_ASPECT = 22  # width over height
TALL_HEADING = 1.2  # times the height of the line below
MIN_HEADING_RISE = 0.5  # text heights between the top of a line and the top of its heading
HEADING_ACROSS_DISCOUNT = 4  # as NEAR_ACROSS_DISCOUNT, between a line and its heading


def link_lines(boxes: Ints, is_bare_number: Bools) -> Relations:
    """The relations among (n, 4) upright line boxes."""
    relations = Relations.unlinked(len(boxes))
    if len(boxes):
        lines = boxes.astype(np.float32)
        _link_neighbours(lines, is_bare_number, relations)
        _link_paragraphs(lines, is_bare_number, relations)
        _link_column_headers(lines, relations)
        _link_headings(lines, is_bare_number, relations)
    return relations


class _Pairs:
    """Each line of a batch with each of some other lines. An array has a row for the first, a column for the second."""

    def __init__(self, lines: Floats, batch: Ints, others: Ints) -> None:
        self.batch, self.others = batch, others
        self._own_boxes, self._other_boxes = lines.take(batch, axis=0), lines.take(others, axis=0)
        self.shared_x, self.shared_y = (overlaps(self._own_boxes, self._other_boxes, axis) for axis in (0, 1))
        self.own_left, self.other_left = self._own_boxes[:, :1], self._other_boxes[:, 0].copy()
        self.own_width, self.own_height = sizes(self._own_boxes).T[:, :, None]
        self.other_width, self.other_height = sizes(self._other_boxes).T.copy()

    def offsets(self, axis: int) -> Floats:
        """From the line's middle to the other's, along x (0) or y (1)."""
        own, other = ((boxes[:, axis] + boxes[:, axis + 2]) / 2 for boxes in (self._own_boxes, self._other_boxes))
        return np.asarray(other - own[:, None])

    def are_in_row(self) -> Bools:
        in_row = self.shared_y > np.minimum(ROW_OVERLAP * self.own_height, ROW_OVERLAP * self.other_height)
        in_row &= self.shared_x < np.minimum(MAX_OVERLAP_IN_ROW * self.own_width, MAX_OVERLAP_IN_ROW * self.other_width)
        in_row &= self.other_height < MAX_HEIGHT_IN_ROW * self.own_height
        return np.asarray(in_row)

    def are_in_column(self) -> Bools:
        least_shared = np.minimum(COLUMN_OVERLAP * self.own_width, COLUMN_OVERLAP * self.other_width)
        return np.asarray((self.shared_x > least_shared) & ~self.are_in_row())

    def link(self, relations: Relations, relation: Relation, distances: Floats, allowed: Bools) -> None:
        """Gives each line of the batch the nearest of the others that are allowed."""
        remaining, rows = np.where(allowed, distances, np.inf), np.arange(len(self.batch))
        for neighbours in relations.of_all(relation):
            best = remaining.argmin(axis=1)
            neighbours[self.batch] = np.where(np.isfinite(remaining[rows, best]), self.others[best], relations.no_line)
            remaining[rows, best] = np.inf


def _link_neighbours(lines: Floats, is_bare_number: Bools, relations: Relations) -> None:
    for batch in batches(lines):
        if len(batch) == len(lines):
            in_rows = in_columns = near = _Pairs(lines, batch, batch)
        else:
            in_rows, in_columns, near = _pairs_in_reach(lines, batch, is_bare_number)
        _link_rows(in_rows, is_bare_number[in_rows.others], relations)
        _link_columns(in_columns, is_bare_number[in_columns.others], relations)
        _link_near(near, relations)


def _pairs_in_reach(lines: Floats, batch: Ints, is_bare_number: Bools) -> Iterator[_Pairs]:
    """The batch with the lines in its rows, then with those in its columns, then with those around it.

    A label may be far away, behind many numbers, so the first labels of the rows and columns are always among them.
    """
    left, top, _, bottom = lines.T
    nearby = Nearby(lines[batch], lines)
    for in_line, starts in (nearby.all_within(across=math.inf), left), (nearby.all_within(down=math.inf), top):
        labels = in_line[~is_bare_number[in_line]]
        chosen = [nearby.closest(in_line), nearby.closest(labels), with_lowest(starts[labels], labels)]
        yield _Pairs(lines, batch, np.unique(np.concatenate(chosen)))
    reach = NEAR_REACH * (bottom[batch] - top[batch]).max()
    yield _Pairs(lines, batch, nearby.within(NEAR_ACROSS_DISCOUNT * reach, reach))


def _link_rows(pairs: _Pairs, other_is_number: Bools, relations: Relations) -> None:
    in_row, dx = pairs.are_in_row(), pairs.offsets(axis=0)
    off_level = OFF_LEVEL_COST * np.abs(pairs.offsets(axis=1))
    along_row, is_left = off_level - pairs.shared_x, in_row & (dx < 0)
    pairs.link(relations, Relation.LEFT, along_row, is_left)
    pairs.link(relations, Relation.ROW_LABEL, pairs.other_left + off_level, is_left & ~other_is_number)
    pairs.link(relations, Relation.RIGHT, along_row, in_row & (dx > 0))


def _link_columns(pairs: _Pairs, other_is_number: Bools, relations: Relations) -> None:
    in_column, dy = pairs.are_in_column(), pairs.offsets(axis=1)
    along_column = np.abs(dy) + np.abs(pairs.other_left - pairs.own_left) / TIE_BREAK_PX
    is_above = in_column & (dy < 0)
    pairs.link(relations, Relation.ABOVE, along_column, is_above)
    pairs.link(relations, Relation.COLUMN_LABEL, along_column, is_above & ~other_is_number)
    pairs.link(relations, Relation.BELOW, along_column, in_column & (dy > 0))


def _link_near(pairs: _Pairs, relations: Relations) -> None:
    apart = np.hypot(np.minimum(pairs.shared_x, 0) / NEAR_ACROSS_DISCOUNT, np.minimum(pairs.shared_y, 0))
    is_elsewhere = (pairs.offsets(axis=0) != 0) | (pairs.offsets(axis=1) != 0)
    pairs.link(relations, Relation.NEAR, apart, (apart < NEAR_REACH * pairs.own_height) & is_elsewhere)


def _link_paragraphs(lines: Floats, is_bare_number: Bools, relations: Relations) -> None:
    """A line runs on into the one below when each is the other's nearest, and they are close, alike and aligned."""
    left, top, right, bottom = lines.T
    height = bottom - top
    upper = np.flatnonzero(relations.has(Relation.BELOW))
    lower = relations.nearest_of_all(Relation.BELOW)[upper]
    lesser_height, greater_height = np.sort([height[upper], height[lower]], axis=0)
    indent = left[upper] - left[lower]
    centre_offset = (indent + right[upper] - right[lower]) / 2

    runs_on = relations.nearest_of_all(Relation.ABOVE)[lower] == upper
    runs_on &= top[lower] - bottom[upper] < MAX_PARAGRAPH_GAP * lesser_height
    runs_on &= greater_height < MAX_PARAGRAPH_HEIGHT_RATIO * lesser_height
    runs_on &= (abs(indent) < MAX_INDENT * lesser_height) | (abs(centre_offset) < MAX_CENTRE_OFFSET * lesser_height)
    runs_on &= ~is_bare_number[upper] & ~is_bare_number[lower]
    relations.nearest_of_all(Relation.NEXT)[upper[runs_on]] = lower[runs_on]
    relations.nearest_of_all(Relation.PREVIOUS)[lower[runs_on]] = upper[runs_on]


def _link_column_headers(lines: Floats, relations: Relations) -> None:
    """Goes down each column for as long as its cells are close and stand in rows, handing the top cells on."""
    is_in_row = (relations.has(Relation.LEFT) | relations.has(Relation.RIGHT)).tolist()
    tops, bottoms = lines[:, 1].tolist(), lines[:, 3].tolist()
    kept = Relation.COLUMN_HEADER.max_neighbours
    headers: list[list[int]] = [[] for _ in tops]
    for line in np.argsort(lines[:, 1] + lines[:, 3]).tolist():
        above = relations.nearest(line, Relation.ABOVE)
        if above is None or not is_in_row[line]:
            continue
        is_close = tops[line] - bottoms[above] < MAX_CELL_GAP * (bottoms[line] - tops[line])
        if is_close and is_in_row[above]:
            headers[line] = [*headers[above], above][:kept]
    padded = [found + [relations.no_line] * (kept - len(found)) for found in headers]
    relations.of_all(Relation.COLUMN_HEADER)[:] = np.transpose(padded)


def _link_headings(lines: Floats, is_bare_number: Bools, relations: Relations) -> None:
    headings = _find_headings(lines, is_bare_number, relations)
    left, top, right, _ = lines.T
    for batch in batches(lines):
        may_head_batch = (top[headings] < top[batch].max()) & (left[headings] < right[batch].max())
        others = Nearby(lines[batch], lines).closest(headings[may_head_batch])
        if len(others):
            pairs, rise = _Pairs(lines, batch, others), top[batch, None] - top[others]
            is_above = rise > MIN_HEADING_RISE * pairs.own_height
            starts_before = pairs.other_left < right[batch, None]
            distances = rise + np.maximum(-pairs.shared_x, 0) / HEADING_ACROSS_DISCOUNT
            pairs.link(relations, Relation.HEADING, distances, is_above & starts_before)


def _find_headings(lines: Floats, is_bare_number: Bools, relations: Relations) -> Ints:
    """A heading is short, has no number beside it, and starts a paragraph or is taller than the text under it."""
    width, height = sizes(lines).T
    has_number_beside = np.append(is_bare_number, False)[relations.nearest_of_all(Relation.RIGHT)]
    height_below = np.append(height, np.float64(0))[relations.nearest_of_all(Relation.BELOW)]
    is_short = width < MAX_HEADING_ASPECT * height
    stands_out = ~relations.has(Relation.PREVIOUS) | (height > TALL_HEADING * height_below)
    return np.flatnonzero(~is_bare_number & ~has_number_beside & is_short & stands_out)
