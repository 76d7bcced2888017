"""A user's own utility scorer: boosted trees that reorder the ranker's best lines."""

from collections.abc import Mapping

import numpy as np

from qcuegraph.graph.boxes import Floats, Ints
from qcuegraph.selection.features import ASKED, FIXED, GLOBAL, Features, Layout

CANDIDATES = 12
INPUTS = 1 + ASKED + FIXED + GLOBAL


def candidates(chances: Floats, features: Features, layout: Layout) -> tuple[Ints, Floats]:
    """The best lines, and (lines, INPUTS) of what is known of each. The first input is the ranker's log odds."""
    best = np.argsort(-chances)[:CANDIDATES]
    chance = chances[best].clip(1e-6, 1 - 1e-6)
    overall = np.broadcast_to(features.overall, (len(best), GLOBAL))
    return best, np.column_stack([np.log(chance / (1 - chance)), features.asked.T[best], layout.fixed[best], overall])


class Refinement:
    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Full binary trees, breadth first: (trees, forks) `inputs` and `thresholds`, (trees, forks + 1) `leaves`."""
        if arrays["shape"].tolist() != [INPUTS]:
            raise ValueError("it was fitted for other features")
        self._inputs, self._thresholds, self._leaves = arrays["inputs"], arrays["thresholds"], arrays["leaves"]

    def offsets(self, inputs: Floats) -> Floats:
        """What the trees add to each line's log odds."""
        count, forks = self._inputs.shape
        trees, rows = np.arange(count), np.arange(len(inputs))[:, None]
        at = np.zeros((len(inputs), count), np.intp)
        for _ in range(forks.bit_length()):
            at = 2 * at + 1 + (inputs[rows, self._inputs[trees, at]] > self._thresholds[trees, at])
        return np.asarray(self._leaves[trees, at - forks].sum(axis=1))

    def refine(self, chances: Floats, features: Features, layout: Layout) -> Floats:
        """Shares out the best lines' probability anew. The rest, and so the gate's doubt, stays as it was."""
        best, inputs = candidates(chances, features, layout)
        utility = 1 / (1 + np.exp(-inputs[:, 0] - self.offsets(inputs)))
        refined = chances.copy()
        refined[best] = utility * (chances[best].sum() / utility.sum())
        return refined
