"""What must be shown together with a line: lines that run into it, and unread ink beside it."""

import numpy as np

from qcuegraph.graph.boxes import Ints, cores
from qcuegraph.graph.relations import Edge, overlaps, strips

MARK_BEFORE = 2.5  # text heights to the left of a line: a tick box
MARK_AFTER = 12.0  # and to its right: a value filled in by hand
MARK_OVER_UNDER = 1.2  # and above or below: a signature


def clusters(boxes: Ints) -> Ints:
    """For each line, the lowest id among those whose letters touch it, directly or through others."""
    letters = cores(boxes)
    parent = list(range(len(boxes)))

    def root(line: int) -> int:
        while parent[line] != line:
            parent[line] = line = parent[parent[line]]
        return line

    for strip in strips(len(boxes)):
        touching = (overlaps(letters[strip], letters, 0) > 0) & (overlaps(letters[strip], letters, 1) > 0)
        for row, other in np.argwhere(np.tril(touching, strip.start - 1)).tolist():
            low, high = sorted((root(strip.start + row), root(other)))
            parent[high] = low
    return np.array([root(line) for line in range(len(boxes))], np.int32)


def marks_beside(boxes: Ints, edges: Ints, marks: Ints) -> Ints:
    """(k, 2) pairs of a line and a mark that it may refer to. A mark past the row's next line belongs to that one."""
    lines = boxes.astype(np.float32)
    height = (lines[:, 2:] - lines[:, :2]).min(axis=1)
    next_start = np.append(lines[:, 0], np.inf)[edges[Edge.RIGHT]]
    along, across = lines.copy(), lines.copy()
    along[:, 0] -= MARK_BEFORE * height
    along[:, 2] = np.maximum(lines[:, 2], np.minimum(lines[:, 2] + MARK_AFTER * height, next_start))
    across[:, 1] -= MARK_OVER_UNDER * height
    across[:, 3] += MARK_OVER_UNDER * height
    pairs = [np.empty((0, 2), np.int32)]
    for strip in strips(len(boxes)):
        beside = np.zeros((strip.stop - strip.start, len(marks)), bool)
        for reach in along[strip], across[strip]:
            beside |= (overlaps(reach, marks, 0) > 0) & (overlaps(reach, marks, 1) > 0)
        pairs.append((np.argwhere(beside) + np.array([strip.start, 0])).astype(np.int32))
    return np.concatenate(pairs)
