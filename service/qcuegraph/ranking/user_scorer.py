"""A user's own scorer, made by `qcuegraph train`: boosted trees that reorder the ranker's best lines."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from qcuegraph.graph.boxes import Floats, Ints
from qcuegraph.ranking import features
from qcuegraph.ranking.line_features import PreparedPage
from qcuegraph.ranking.match_features import Matches

MAX_CANDIDATES = 12
INPUTS = 1 + len(features.FEATURE_NAMES)
LOG_ODDS = 0  # the input that holds the ranker's log odds. The match, line and question features follow it
_TINY = 1e-6  # keeps log odds finite


@dataclass(frozen=True, slots=True)
class Candidates:
    """The ranker's best lines, best first, with what the trees see of each."""

    nodes: Ints
    inputs: Floats  # (nodes, INPUTS)


def candidates(probabilities: Floats, matches: Matches, prepared: PreparedPage) -> Candidates:
    """The lines that a scorer may reorder, both when it is trained and when it is used."""
    nodes = np.argsort(-probabilities)[:MAX_CANDIDATES]
    probability = probabilities[nodes].clip(_TINY, 1 - _TINY)
    inputs = [
        np.log(probability / (1 - probability)),
        matches.match_features.T[nodes],
        prepared.features_of(nodes),
        np.tile(matches.question_features, (len(nodes), 1)),
    ]
    return Candidates(nodes, np.column_stack(inputs))


class UserScorer:
    """Full binary trees, stored breadth first: `inputs` and `thresholds` for each fork, then `leaves`."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Raises OtherFeatures for trees that were not fitted for this version's features."""
        self._inputs, self._thresholds, self._leaves = arrays["inputs"], arrays["thresholds"], arrays["leaves"]
        features.check_names(arrays)

    def corrections(self, inputs: Floats) -> Floats:
        """What the trees add to the log odds of each candidate. All candidates go down all trees at once."""
        tree_count, fork_count = self._inputs.shape
        trees, rows = np.arange(tree_count), np.arange(len(inputs))[:, None]
        reached = np.zeros((len(inputs), tree_count), np.intp)
        for _level in range(fork_count.bit_length()):
            goes_right = inputs[rows, self._inputs[trees, reached]] > self._thresholds[trees, reached]
            reached = 2 * reached + 1 + goes_right
        return np.asarray(self._leaves[trees, reached - fork_count].sum(axis=1))

    def reorder(self, probabilities: Floats, matches: Matches, prepared: PreparedPage) -> Floats:
        """Shares out the best lines' probability anew. Their sum, and every other line's, stay as they were."""
        best = candidates(probabilities, matches, prepared)
        utility = 1 / (1 + np.exp(-best.inputs[:, LOG_ODDS] - self.corrections(best.inputs)))
        reordered = probabilities.copy()
        reordered[best.nodes] = utility * (probabilities[best.nodes].sum() / utility.sum())
        return reordered
