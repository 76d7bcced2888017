"""What must be shown together with a line: lines that run into it, and unread ink beside it."""

import re
from collections.abc import Sequence

import numpy as np

from qcuegraph.graph.boxes import Bools, Ints, sizes, without_margins
from qcuegraph.graph.nearby import Nearby, batches, touching
from qcuegraph.graph.relations import Relation, Relations
from qcuegraph.graph.text import EMPTY_BOX, TICKED_BOX

# How far from a line, in text heights, a mark may belong to it.
MARK_REACH_LEFT = 2.5  # a tick box
MARK_REACH_RIGHT = 12.0  # a value filled in by hand
MARK_REACH_UP_AND_DOWN = 1.2  # a signature
MAX_MARKS_BESIDE = 64  # one line. Of more, only the outermost on each side are kept, which span the same box

# In text heights: how large a mark may be to count as a tick box, and how far its right edge may be from the line.
MAX_TICK_BOX_SIDE = 1.8
MAX_TICK_BOX_GAP = 1.5
MAX_TICK_BOX_OVERLAP = 0.5
_TICK_BOX_AS_TEXT = re.compile(rf"[■◻◼○●◯⊗区口✓✔] ?[A-Za-z0-9]|[\[(] ?[xX✓]? ?[\])]|.*[{EMPTY_BOX}{TICKED_BOX}☒□⊠]")


def clusters(boxes: Ints) -> Ints:
    """For each line, the lowest id among those whose letters touch it, directly or through others."""
    letters = without_margins(boxes)
    lowest_ids: Ints = np.arange(len(boxes), dtype=np.int32)
    for batch in batches(letters):
        others = Nearby(letters[batch], letters).within()
        is_new_tie = touching(letters[batch], letters[others]) & (lowest_ids[batch, None] != lowest_ids[others])
        lowest_ids = _joined(lowest_ids, _pairs_where(is_new_tie, batch, others))
    return lowest_ids


def connected(line_count: int, pairs: Sequence[tuple[int, int]]) -> list[int]:
    """For each line, the lowest id among those that the pairs join it to, directly or through others."""
    lowest_ids: list[int] = _joined(np.arange(line_count), np.array(pairs, np.intp).reshape(-1, 2)).tolist()
    return lowest_ids


def marks_beside(boxes: Ints, relations: Relations, marks: Ints) -> Ints:
    """(pairs, 2) a line and a mark that it may refer to, by line. A mark past the row's next line is that one's."""
    lines = boxes.astype(np.float32)
    left, top, right, bottom = lines.T
    height = sizes(lines).min(axis=1)
    next_line_left = np.append(left, np.float64(np.inf))[relations.nearest_of_all(Relation.RIGHT)]

    row_reach, column_reach = lines.copy(), lines.copy()
    row_reach[:, 0] = left - MARK_REACH_LEFT * height
    row_reach[:, 2] = np.maximum(right, np.minimum(right + MARK_REACH_RIGHT * height, next_line_left))
    column_reach[:, 1] = top - MARK_REACH_UP_AND_DOWN * height
    column_reach[:, 3] = bottom + MARK_REACH_UP_AND_DOWN * height

    pairs: list[Ints] = [np.empty((0, 2), np.intp)]
    for batch in batches(boxes) if len(marks) else ():
        others = Nearby(np.vstack([row_reach[batch], column_reach[batch]]), marks).within()
        is_beside = touching(row_reach[batch], marks[others]) | touching(column_reach[batch], marks[others])
        pairs.append(_pairs_where(_without_inner_marks(is_beside, marks[others]), batch, others))
    found = np.concatenate(pairs).astype(np.int32)
    return np.asarray(found[found[:, 0].argsort(kind="stable")])


def nodes_with_tick_box(texts: Sequence[str], boxes: Ints, marks_by_line: Ints) -> set[int]:
    """The lines that have a tick box, as a character or as a mark. `boxes` are by piece id."""
    found = {node for node, text in enumerate(texts) if _TICK_BOX_AS_TEXT.match(text)}
    nodes, marks = marks_by_line.T
    return found.union(nodes[_are_tick_boxes(boxes[marks], boxes[nodes])].tolist())


def _are_tick_boxes(marks: Ints, lines: Ints) -> Bools:
    """Whether each mark is the tick box of the line that it is paired with."""
    _, top, right, bottom = marks.T
    line_left, line_top, _, line_bottom = lines.T
    height, line_middle, gap = line_bottom - line_top, (line_top + line_bottom) / 2, line_left - right
    is_small = sizes(marks).max(axis=1) < MAX_TICK_BOX_SIDE * height
    is_level = (top < line_middle) & (line_middle < bottom)
    is_just_before = (-MAX_TICK_BOX_OVERLAP * height < gap) & (gap < MAX_TICK_BOX_GAP * height)
    return np.asarray(is_small & is_level & is_just_before)


def _without_inner_marks(is_beside: Bools, marks: Ints) -> Bools:
    """`is_beside` is (lines, marks). A line with more than MAX_MARKS_BESIDE keeps only the outermost."""
    crowded = np.flatnonzero(is_beside.sum(axis=1) > MAX_MARKS_BESIDE)
    if not len(crowded):
        return is_beside
    kept = is_beside.copy()
    kept[crowded] = False
    left, top, right, bottom = marks.T
    for outwards in -left, -top, right, bottom:
        kept[crowded, np.where(is_beside[crowded], outwards, -np.inf).argmax(axis=1)] = True
    return kept


def _pairs_where(is_pair: Bools, batch: Ints, others: Ints) -> Ints:
    """(pairs, 2) ids, from a (batch, others) array."""
    rows, columns = is_pair.nonzero()
    return np.column_stack([batch[rows], others[columns]])


def _joined(lowest_ids: Ints, pairs: Ints) -> Ints:
    """`lowest_ids` names each line's group by its lowest id. This gives the same once (pairs, 2) lines are joined."""
    first, second = pairs.T
    while (are_apart := lowest_ids[first] != lowest_ids[second]).any():
        first, second = lowest_ids[first[are_apart]], lowest_ids[second[are_apart]]
        lowest_ids = lowest_ids.copy()
        np.minimum.at(lowest_ids, np.maximum(first, second), np.minimum(first, second))
        # A group's name may now belong to a group with a lower one, and so on. Each step halves those chains.
        while not np.array_equal(further := lowest_ids.take(lowest_ids), lowest_ids):
            lowest_ids = further
    return lowest_ids
