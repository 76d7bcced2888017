"""What must be shown together with a line: lines that run into it, and unread ink beside it."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from qcuegraph.graph.boxes import Bools, Box, Floats, Ints, sizes, without_margins
from qcuegraph.graph.linking import batches, overlaps
from qcuegraph.graph.relations import Relation, Relations
from qcuegraph.graph.text import EMPTY_BOX, TICKED_BOX

# How far from a line, in text heights, a mark may belong to it.
MARK_REACH_LEFT = 2.5  # a tick box
MARK_REACH_RIGHT = 12.0  # a value filled in by hand
MARK_REACH_UP_AND_DOWN = 1.2  # a signature

# In text heights: how large a mark may be to count as a tick box, and how far its right edge may be from the line.
MAX_TICK_BOX_SIDE = 1.8
MAX_TICK_BOX_GAP = 1.5
MAX_TICK_BOX_OVERLAP = 0.5
_TICK_BOX_AS_TEXT = re.compile(rf"[■◻◼○●◯⊗区口✓✔] ?[A-Za-z0-9]|[\[(] ?[xX✓]? ?[\])]|.*[{EMPTY_BOX}{TICKED_BOX}☒□⊠]")


def clusters(boxes: Ints) -> Ints:
    """For each line, the lowest id among those whose letters touch it, directly or through others."""
    letters = without_margins(boxes)
    pairs = (
        (batch.start + row, earlier)
        for batch in batches(len(boxes))
        for row, earlier in np.argwhere(np.tril(_touching(letters[batch], letters), batch.start - 1)).tolist()
    )
    return np.array(connected(len(boxes), pairs), np.int32)


def connected(line_count: int, pairs: Iterable[tuple[int, int]]) -> list[int]:
    """For each line, the lowest id among those that the pairs join it to, directly or through others."""
    parents = list(range(line_count))  # a union-find forest
    for first, second in pairs:
        low, high = sorted((_root(parents, first), _root(parents, second)))
        parents[high] = low
    return [_root(parents, line) for line in range(line_count)]


def marks_beside(boxes: Ints, relations: Relations, marks: Ints) -> Ints:
    """(pairs, 2) a line, and a mark that it may refer to. A mark past the row's next line belongs to that one."""
    lines = boxes.astype(np.float32)
    left, top, right, bottom = lines.T
    height = sizes(lines).min(axis=1)
    next_line_left = np.append(left, np.inf)[relations.nearest_of_all(Relation.RIGHT)]

    row_reach, column_reach = lines.copy(), lines.copy()
    row_reach[:, 0] = left - MARK_REACH_LEFT * height
    row_reach[:, 2] = np.maximum(right, np.minimum(right + MARK_REACH_RIGHT * height, next_line_left))
    column_reach[:, 1] = top - MARK_REACH_UP_AND_DOWN * height
    column_reach[:, 3] = bottom + MARK_REACH_UP_AND_DOWN * height

    pairs = [np.empty((0, 2), np.intp)]
    for batch in batches(len(boxes)):
        is_beside = _touching(row_reach[batch], marks) | _touching(column_reach[batch], marks)
        pairs.append(np.argwhere(is_beside) + np.array([batch.start, 0]))
    return np.concatenate(pairs).astype(np.int32)


def nodes_with_tick_box(texts: Sequence[str], boxes: Sequence[Box], marks_by_line: Ints) -> set[int]:
    """The lines that have a tick box, as a character or as a mark. `boxes` are by piece id."""
    found = {node for node, text in enumerate(texts) if _TICK_BOX_AS_TEXT.match(text)}
    return found | {node for node, mark in marks_by_line.tolist() if _is_tick_box(boxes[mark], boxes[node])}


def _is_tick_box(mark: Box, line: Box) -> bool:
    left, top, right, bottom = mark
    line_left, line_top, _, line_bottom = line
    height = line_bottom - line_top
    is_small = max(right - left, bottom - top) < MAX_TICK_BOX_SIDE * height
    is_level = top < (line_top + line_bottom) / 2 < bottom
    is_just_before = -MAX_TICK_BOX_OVERLAP * height < line_left - right < MAX_TICK_BOX_GAP * height
    return is_small and is_level and is_just_before


def _touching(some: Floats | Ints, others: Floats | Ints) -> Bools:
    return (overlaps(some, others, axis=0) > 0) & (overlaps(some, others, axis=1) > 0)


def _root(parents: list[int], line: int) -> int:
    while parents[line] != line:
        parents[line] = parents[parents[line]]  # shortens the way for next time
        line = parents[line]
    return line
