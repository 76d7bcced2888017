"""Each line's probability of being the evidence, from a small network that passes one message along the graph."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from qcuegraph.graph.boxes import Floats
from qcuegraph.graph.page import Page
from qcuegraph.selection.features import NEIGHBOUR_ROWS, Features, Layout, describe, lay_out
from qcuegraph.selection.lexicon import Lexicon
from qcuegraph.selection.question import Question
from qcuegraph.selection.refinement import Refinement

TEMPERATURE = 1.25  # the network is fitted on generated pages, and is surer there than real ones allow


def forward(weights: Mapping[str, Any], fixed: Any, asked: Any, overall: Any, neighbours: Any) -> Any:
    """Logits for m lines. It uses only what numpy and PyTorch share, so that fitting runs this very function.

    fixed: (m, width) projected page features; asked: (m, ASKED); overall: (m or 1, 2 * width) projected question
    features, which scale and shift the page's; neighbours: (m, 5) line ids.
    """
    width = fixed.shape[1]
    own = fixed * overall[:, :width] + overall[:, width:] + asked @ weights["asked"]
    own = own * (own > 0)
    mixed = own[neighbours].reshape(len(own), -1) @ weights["neighbours"] + weights["bias"]
    return (mixed * (mixed > 0)) @ weights["out"] + own @ weights["skip"]


@dataclass(frozen=True, slots=True)
class Ranking:
    chances: Floats  # (n,) they sum to one less the chance that no line is the evidence
    features: Features
    layout: Layout


class Ranker:
    def __init__(
        self, weights: Mapping[str, np.ndarray], lexicon: Lexicon, refinement: Refinement | None = None
    ) -> None:
        self.lexicon = lexicon
        self._weights = weights
        self._refinement = refinement

    def rank(self, page: Page, question: Question) -> Ranking:
        weights = self._weights
        if self not in page.memo:
            layout = lay_out(page, self.lexicon)
            page.memo[self] = layout, layout.fixed @ weights["fixed"], layout.gather[NEIGHBOUR_ROWS].T.copy()
        layout, fixed, neighbours = page.memo[self]
        features = describe(page, layout, question, self.lexicon)
        overall = features.overall[None] @ weights["overall"] + weights["overall_bias"]
        logits = forward(weights, fixed, features.asked.T, overall, neighbours)
        odds = np.exp((logits - logits.max()) / TEMPERATURE)
        chances = odds[:-1] / odds.sum()
        if self._refinement:
            chances = self._refinement.refine(chances, features, layout)
        return Ranking(chances, features, layout)
