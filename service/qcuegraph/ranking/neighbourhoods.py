"""A line's *neighbourhoods*: named sets of lines around it, in which the question's words are sought.

For "What is the revenue of West?", the right cell matches no word itself, but its row and column match them all.
"""

import numpy as np

from qcuegraph.graph.boxes import Ints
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
    "wrapped row label": [
        to_nearest(Relation.ROW_LABEL),
        to_nearest(Relation.ROW_LABEL, Relation.PREVIOUS),
        to_nearest(Relation.ROW_LABEL, Relation.NEXT),
    ],
    "column labels": to_every(Relation.COLUMN_LABEL),
    "column headers": [to_nearest(Relation.COLUMN_LABEL), *to_every(Relation.COLUMN_HEADER)],
    "lines above": [*to_every(Relation.ABOVE), to_nearest(Relation.ABOVE, Relation.LEFT)],
    "near": to_every(Relation.NEAR),
    "sentence": [TO_ITSELF, to_nearest(Relation.PREVIOUS), to_nearest(Relation.NEXT)],
    "paragraph before": [to_nearest(Relation.PREVIOUS), to_nearest(Relation.PREVIOUS, Relation.PREVIOUS)],
    "paragraph after": [to_nearest(Relation.NEXT), to_nearest(Relation.NEXT, Relation.NEXT)],
}
_COMBINED = [
    ["itself", "left"],
    ["itself", "above"],
    ["itself", "row before", "row after"],
    ["row before", "column headers"],
    ["itself", "row before", "row after", "wrapped row label", "column headers", "column labels"],
    ["row before", "wrapped row label", "column headers", "column labels", "heading"],
    ["sentence", "paragraph before", "paragraph after", "heading"],
    ["itself", "near", "heading"],
]
NEIGHBOURHOODS = [*_SIMPLE, *(" + ".join(parts) for parts in _COMBINED)]


def _as_columns(sets: list[list[int]]) -> Ints:
    """(largest, sets) with a set in each column. A smaller set repeats its first member, which changes no union."""
    largest = max(map(len, sets))
    return np.array([members + members[:1] * (largest - len(members)) for members in sets]).T.copy()


_PATHS = list(dict.fromkeys(path for paths in _SIMPLE.values() for path in paths))
_PATHS_OF_SIMPLE = _as_columns([[_PATHS.index(path) for path in paths] for paths in _SIMPLE.values()])
_PARTS_OF_COMBINED = _as_columns([[NEIGHBOURHOODS.index(name) for name in parts] for parts in _COMBINED])


class Neighbourhoods:
    """The neighbourhoods of every line of one page."""

    def __init__(self, relations: Relations) -> None:
        self._members = relations.follow(_PATHS)

    def unite(self, masks: Ints) -> Ints:
        """From a bit set for each of m lines, the (neighbourhoods, m) unions of those in each line's neighbourhoods."""
        unions = np.empty((len(NEIGHBOURHOODS), len(masks)), masks.dtype)
        simple, combined = unions[: len(_SIMPLE)], unions[len(_SIMPLE) :]
        np.bitwise_or.reduce(masks.take(self._members).take(_PATHS_OF_SIMPLE, axis=0), out=simple)
        np.bitwise_or.reduce(simple.take(_PARTS_OF_COMBINED, axis=0), out=combined)
        return unions
