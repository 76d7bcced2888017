"""What must be shown together with a line: lines that run into it, and unread ink beside it."""

import numpy as np

from qcuegraph.graph.boxes import Bools, Floats, Ints, sizes, without_margins
from qcuegraph.graph.linking import batches, overlaps
from qcuegraph.graph.relations import Relation, Relations

# How far from a line, in text heights, a mark may belong to it.
MARK_REACH_LEFT = 2.5  # a tick box
MARK_REACH_RIGHT = 12.0  # a value filled in by hand
MARK_REACH_UP_AND_DOWN = 1.2  # a signature


def clusters(boxes: Ints) -> Ints:
    """For each line, the lowest id among those whose letters touch it, directly or through others."""
    letters = without_margins(boxes)
    parents = list(range(len(boxes)))  # a union-find forest
    for batch in batches(len(boxes)):
        touches_earlier_line = np.tril(_touching(letters[batch], letters), batch.start - 1)
        for row, earlier in np.argwhere(touches_earlier_line).tolist():
            low, high = sorted((_root(parents, batch.start + row), _root(parents, earlier)))
            parents[high] = low
    return np.array([_root(parents, line) for line in range(len(boxes))], np.int32)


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


def _touching(some: Floats | Ints, others: Floats | Ints) -> Bools:
    return (overlaps(some, others, axis=0) > 0) & (overlaps(some, others, axis=1) > 0)


def _root(parents: list[int], line: int) -> int:
    while parents[line] != line:
        parents[line] = parents[parents[line]]  # shortens the way for next time
        line = parents[line]
    return line
