"""Works out each line's neighbours by row, column and paragraph, from the lines' upright boxes.

Lines are compared a batch at a time, so memory grows with their number and not with its square.
"""

from collections.abc import Iterator

import numpy as np

from qcuegraph.graph.boxes import Bools, Floats, Ints, sizes
from qcuegraph.graph.relations import Relation, Relations

BATCH_LINES = 128  # that are compared with all others at once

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
        _link_rows_and_columns(lines, is_bare_number, relations)
        _link_paragraphs(lines, is_bare_number, relations)
        _link_column_headers(lines, relations)
        _link_headings(lines, is_bare_number, relations)
    return relations


def batches(line_count: int) -> Iterator[slice]:
    """The ids of a page's lines, BATCH_LINES at a time."""
    for start in range(0, line_count, BATCH_LINES):
        yield slice(start, min(line_count, start + BATCH_LINES))


def overlaps(some: Floats | Ints, others: Floats | Ints, axis: int) -> Floats:
    """(some, others) pixels that each two boxes share along x (0) or y (1). Negative where there is a gap."""
    first_end = np.minimum(some[:, axis + 2, None], others[:, axis + 2])
    last_start = np.maximum(some[:, axis, None], others[:, axis])
    return np.asarray(first_end - last_start, np.float32)


def _nearest(distances: Floats, allowed: Bools, count: int) -> Ints:
    """From (batch, candidates) distances, the (count, batch) nearest allowed. Past the last candidate means none."""
    remaining = np.where(allowed, distances, np.inf)
    batch_size, candidate_count = remaining.shape
    rows = np.arange(batch_size)
    found = np.empty((count, batch_size), np.int32)
    for rank in range(count):
        best = remaining.argmin(axis=1)
        found[rank] = np.where(np.isfinite(remaining[rows, best]), best, candidate_count)
        remaining[rows, best] = np.inf
    return found


def _link_rows_and_columns(lines: Floats, is_bare_number: Bools, relations: Relations) -> None:
    """Inside the loop, an array has a row for each line of the batch and a column for each line of the page."""
    width, height = sizes(lines).T
    left = lines[:, 0]
    middle_x, middle_y = ((lines[:, 2:] + lines[:, :2]) / 2).T
    for batch in batches(len(lines)):
        shared_x, shared_y = overlaps(lines[batch], lines, axis=0), overlaps(lines[batch], lines, axis=1)
        dx, dy = middle_x - middle_x[batch, None], middle_y - middle_y[batch, None]
        own_height = height[batch, None]
        lesser_width = np.minimum(width[batch, None], width)

        in_row = shared_y > ROW_OVERLAP * np.minimum(own_height, height)
        in_row &= shared_x < MAX_OVERLAP_IN_ROW * lesser_width
        in_row &= height < MAX_HEIGHT_IN_ROW * own_height
        in_column = (shared_x > COLUMN_OVERLAP * lesser_width) & ~in_row

        off_level = OFF_LEVEL_COST * np.abs(dy)
        along_row = off_level - shared_x
        along_column = np.abs(dy) + np.abs(left - left[batch, None]) / TIE_BREAK_PX
        apart = np.hypot(np.minimum(shared_x, 0) / NEAR_ACROSS_DISCOUNT, np.minimum(shared_y, 0))
        for relation, distances, allowed in (
            (Relation.LEFT, along_row, in_row & (dx < 0)),
            (Relation.ROW_LABEL, left + off_level, in_row & (dx < 0) & ~is_bare_number),
            (Relation.RIGHT, along_row, in_row & (dx > 0)),
            (Relation.ABOVE, along_column, in_column & (dy < 0)),
            (Relation.BELOW, along_column, in_column & (dy > 0)),
            (Relation.COLUMN_LABEL, along_column, in_column & (dy < 0) & ~is_bare_number),
            (Relation.NEAR, apart, (apart < NEAR_REACH * own_height) & ((dx != 0) | (dy != 0))),
        ):
            relations.of_all(relation)[:, batch] = _nearest(distances, allowed, relation.max_neighbours)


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
    if not len(headings):
        return
    left, top, right, bottom = lines.T
    for batch in batches(len(lines)):
        rise = top[batch, None] - top[headings]
        gap_across = np.maximum(-overlaps(lines[batch], lines[headings], axis=0), 0)
        is_above = rise > MIN_HEADING_RISE * (bottom - top)[batch, None]
        starts_before = left[headings] < right[batch, None]
        (nearest,) = _nearest(rise + gap_across / HEADING_ACROSS_DISCOUNT, is_above & starts_before, count=1)
        relations.nearest_of_all(Relation.HEADING)[batch] = np.append(headings, relations.no_line)[nearest]


def _find_headings(lines: Floats, is_bare_number: Bools, relations: Relations) -> Ints:
    """A heading is short, has no number beside it, and starts a paragraph or is taller than the text under it."""
    width, height = sizes(lines).T
    has_number_beside = np.append(is_bare_number, False)[relations.nearest_of_all(Relation.RIGHT)]
    height_below = np.append(height, 0)[relations.nearest_of_all(Relation.BELOW)]
    is_short = width < MAX_HEADING_ASPECT * height
    stands_out = ~relations.has(Relation.PREVIOUS) | (height > TALL_HEADING * height_below)
    return np.flatnonzero(~is_bare_number & ~has_number_beside & is_short & stands_out)
