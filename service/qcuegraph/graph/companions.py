"""The pieces without which a line cannot be shown: the lines that it touches, and the marks beside it."""

from collections.abc import Iterable

import numpy as np

from qcuegraph.graph.boxes import Ints


class Companions:
    """Lines that touch share one list, so memory grows only with their number."""

    def __init__(self, clusters: Ints, marks_beside: Ints) -> None:
        """Both are as `Page` has them."""
        self._cluster_of: dict[int, list[int]] = {}
        for node in np.flatnonzero(clusters != np.arange(len(clusters))).tolist():
            first = clusters.item(node)
            self._cluster_of[node] = self._cluster_of.setdefault(first, [first])
            self._cluster_of[node].append(node)
        nodes_with_marks, self._marks = marks_beside.T
        self._mark_starts = nodes_with_marks.searchsorted(np.arange(len(clusters) + 1))
        self._nodes = {*self._cluster_of, *np.flatnonzero(np.diff(self._mark_starts)).tolist()}

    def of(self, nodes: Iterable[int]) -> set[int]:
        """Those of these nodes together."""
        pieces: set[int] = set()
        for node in self._nodes.intersection(nodes):
            if node not in pieces:  # or else its cluster is there already
                pieces.update(self._cluster_of.get(node, ()))
            pieces.update(self._marks[self._mark_starts.item(node) : self._mark_starts.item(node + 1)].tolist())
        return pieces
