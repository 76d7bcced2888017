"""The edges of the graph, by name: `page.relations.nearest(node, Relation.RIGHT)`.

Only this module knows how they are laid out in the stored table. `linking` works them out.
"""

from collections.abc import Sequence
from enum import Enum
from typing import Self

import numpy as np

from qcuegraph.graph.boxes import Bools, Ints


class Relation(Enum):
    """A kind of neighbour. Its value is its rows in the stored table: one for each neighbour, nearest first."""

    LEFT = range(0, 4)
    ROW_LABEL = range(4, 5)  # the leftmost line of the row that is not a bare number
    RIGHT = range(5, 8)
    ABOVE = range(8, 11)
    BELOW = range(11, 13)
    COLUMN_LABEL = range(13, 16)  # lines above that are not bare numbers
    COLUMN_HEADER = range(16, 19)  # the top cell of the table's column, then the cells under it
    NEAR = range(19, 25)  # in any direction
    PREVIOUS = range(25, 26)  # in the paragraph
    NEXT = range(26, 27)
    HEADING = range(27, 28)  # the nearest line above that starts a section

    def __init__(self, rows: range) -> None:
        self.max_neighbours = len(rows)
        self._rows = slice(rows.start, rows.stop)
        self._nearest_row = rows.start


DIRECTIONS = (Relation.LEFT, Relation.RIGHT, Relation.ABOVE, Relation.BELOW)
_TABLE_ROWS = sum(relation.max_neighbours for relation in Relation)

Path = tuple[int, ...]
"""A way from any line to one other, for `Relations.follow`. Make one with `to_nearest` or `to_every`."""

TO_ITSELF: Path = ()


def to_nearest(*relations: Relation) -> Path:
    """A step for each relation: `to_nearest(ABOVE, LEFT)` leads to the line left of the line above."""
    return tuple(relation._nearest_row for relation in relations)


def to_every(relation: Relation) -> list[Path]:
    """A path to each neighbour that a line can have by this relation."""
    return [(row,) for row in relation.value]


class Surroundings:
    """A choice of neighbours, for `Relations.surroundings`: every one by some relations, then the nearest by others."""

    def __init__(self, every: Sequence[Relation], nearest: Sequence[Relation] = ()) -> None:
        rows = [row for relation in every for row in relation.value] + [relation._nearest_row for relation in nearest]
        self._rows = np.array(rows)


class Relations:
    """The neighbours of a page's n lines.

    Methods about one line give node ids or None. In what the others give, `no_line`, which is n, stands for a
    missing neighbour. A list or an array with one more item at its end can therefore be indexed by it.
    """

    def __init__(self, table: Ints) -> None:
        self.table = table
        self.no_line: int = table.shape[1]

    @classmethod
    def unlinked(cls, line_count: int) -> Self:
        """Lines without neighbours, to be filled in through `of_all` and `nearest_of_all`."""
        return cls(np.full((_TABLE_ROWS, line_count), line_count, np.int32))

    def nearest(self, node: int, relation: Relation) -> int | None:
        """A line's nearest neighbour by this relation, if it has one."""
        neighbour: int = self.table.item(relation._nearest_row, node)
        return None if neighbour == self.no_line else neighbour

    def nearest_by_each(self, node: int, *relations: Relation) -> list[int]:
        """A line's nearest neighbour by each of the relations in which it has one."""
        found = []
        for relation in relations:
            neighbour = self.table.item(relation._nearest_row, node)
            if neighbour != self.no_line:
                found.append(neighbour)
        return found

    def neighbours(self, node: int, *relations: Relation) -> list[int]:
        """All of a line's neighbours, relation by relation, nearest first."""
        column, no_line = self.table[:, node].tolist(), self.no_line
        return [neighbour for relation in relations for neighbour in column[relation._rows] if neighbour != no_line]

    def surroundings(self, nodes: Sequence[int], which: Surroundings) -> list[list[int]]:
        """Those neighbours of each of the lines. It is several times quicker than asking line by line."""
        found: list[list[int]] = self.table.take(nodes, axis=1).take(which._rows, axis=0).T.tolist()
        return found

    def of_all(self, relation: Relation) -> Ints:
        """The (max_neighbours, n) neighbours of all lines. Writing to it changes the table."""
        return self.table[relation._rows]

    def nearest_of_all(self, relation: Relation) -> Ints:
        """The (n,) nearest neighbours of all lines. Writing to it changes the table."""
        nearest: Ints = self.table[relation._nearest_row]
        return nearest

    def has(self, relation: Relation) -> Bools:
        """(n,) whether each line has a neighbour by this relation."""
        return np.asarray(self.nearest_of_all(relation) != self.no_line)

    def follow(self, paths: Sequence[Path]) -> Ints:
        """(paths, n + 1): where each path leads from each line, and from `no_line`, which leads only to itself."""
        table = np.column_stack([self.table, np.full(_TABLE_ROWS, self.no_line, np.intp)])
        every_line = np.arange(self.no_line + 1)
        ends = []
        for path in paths:
            reached = table[path[0]] if path else every_line
            for row in path[1:]:
                reached = table[row].take(reached)
            ends.append(reached)
        return np.array(ends)
