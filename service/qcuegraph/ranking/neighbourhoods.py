"""A line's *neighbourhoods*: named sets of lines around it, in which the question's words are sought.

For "What is the revenue of West?", the right cell matches no word itself, but its row and column match them all.
"""

import numpy as np

from qcuegraph.graph.boxes import Ints
from qcuegraph.graph.page import Page
from qcuegraph.graph.relations import TO_ITSELF, Path, Relation, Relations, to_every, to_nearest

_SIMPLE: dict[str, list[Path]] = {
    "itself": [TO_ITSELF],
    "left": [to_nearest(Relation.LEFT)],
    "above": [to_nearest(Relation.ABOVE)],
    "right": [to_nearest(Relation.RIGHT)],
    "below": [to_nearest(Relation.BELOW)],
    "row label": [to_nearest(Relation.ROW_LABEL)],
    "heading": [to_nearest(Relation.HEADING)],
    "row before": [*to_every(Relation.LEFT), to_nearest(Relation.ROW_LABEL)],
    "row after": to_every(Relation.RIGHT),
    "column headers": [*to_every(Relation.COLUMN_LABEL), *to_every(Relation.COLUMN_HEADER)],
    "lines above": [*to_every(Relation.ABOVE), to_nearest(Relation.ABOVE, Relation.LEFT)],
    "near": to_every(Relation.NEAR),
    "sentence": [TO_ITSELF, to_nearest(Relation.PREVIOUS), to_nearest(Relation.NEXT)],
}
_OF_STRUCTURE = ["cell or block", "row or block", "table headers", "section", "caption or heading"]
IN_CONTEXT = "row or block + table headers + section + caption or heading"
_COMBINED = [
    ["itself", "left"],
    ["itself", "above"],
    ["itself", "row before", "row after"],
    ["row before", "column headers"],
    ["row or block", "table headers"],
    ["row or block", "table headers", "section"],
    IN_CONTEXT.split(" + "),
    ["row or block", "row before", "table headers", "column headers", "section", "caption or heading", "heading"],
    ["itself", "near", "heading"],
]
NEIGHBOURHOODS = [*_SIMPLE, *_OF_STRUCTURE, *(" + ".join(parts) for parts in _COMBINED)]


def _as_columns(sets: list[list[int]]) -> Ints:
    """(largest, sets) with a set in each column. A smaller set repeats its first member, which changes no union."""
    largest = max(map(len, sets))
    return np.array([members + members[:1] * (largest - len(members)) for members in sets]).T.copy()


_PATHS = list(dict.fromkeys(path for paths in _SIMPLE.values() for path in paths))
_PATHS_OF_SIMPLE = _as_columns([[_PATHS.index(path) for path in paths] for paths in _SIMPLE.values()])
_PARTS_OF_COMBINED = _as_columns([[NEIGHBOURHOODS.index(name) for name in parts] for parts in _COMBINED])


def structure_around(page: Page) -> dict[int, list[list[int]]]:
    """By node, the lines of each neighbourhood in _OF_STRUCTURE. A table's head and its sections' labels have none."""
    around = {
        node: [block.nodes, block.nodes, [], [], block.heading]
        for block in page.structure.blocks
        for node in block.nodes
    }
    for table in page.structure.tables:
        # What stands over the first column, such as "Year ended May 31", is said of every column.
        headers = [table.headers[0] * (column > 0) + own for column, own in enumerate(table.headers)]
        title = table.caption + table.unit
        for row in table.rows:
            row_nodes = row.nodes
            for cell, over in zip(row.cells, headers, strict=True):
                for node in cell:
                    around[node] = [cell, row_nodes, over, row.section, title]
    return around


class Neighbourhoods:
    """The neighbourhoods of every line of one page."""

    def __init__(self, relations: Relations, structure: dict[int, list[list[int]]]) -> None:
        self._members = relations.follow(_PATHS)
        # Many lines share a row or a block, so each such set of lines is listed, and later united, only once.
        no_line = relations.no_line
        sets: dict[int, tuple[int, list[int]]] = {}  # by identity, its number and its lines
        nothing: list[list[int]] = [[]] * len(_OF_STRUCTURE)
        set_numbers = [
            [sets.setdefault(id(lines), (len(sets), lines or [no_line]))[0] for lines in structure.get(node, nothing)]
            for node in range(no_line + 1)
        ]
        self._set_numbers = np.array(set_numbers).T.copy()
        self._set_lines = np.array([line for _, lines in sets.values() for line in lines])
        self._set_starts = np.cumsum([0, *(len(lines) for _, lines in sets.values())])[:-1]

    def unite(self, masks: Ints) -> Ints:
        """From a bit set for each of m lines, the (neighbourhoods, m) unions of those in each line's neighbourhoods."""
        unions = np.empty((len(NEIGHBOURHOODS), len(masks)), masks.dtype)
        simple, of_structure, combined = (
            unions[: len(_SIMPLE)],
            unions[len(_SIMPLE) : -len(_COMBINED)],
            unions[-len(_COMBINED) :],
        )
        np.bitwise_or.reduce(masks.take(self._members).take(_PATHS_OF_SIMPLE, axis=0), out=simple)
        of_structure[:] = np.bitwise_or.reduceat(masks.take(self._set_lines), self._set_starts).take(self._set_numbers)
        np.bitwise_or.reduce(unions.take(_PARTS_OF_COMBINED, axis=0), out=combined)
        return unions
