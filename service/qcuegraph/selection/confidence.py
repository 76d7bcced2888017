"""The chance that a view is complete: that the page answers the request, and the view holds all that a reader needs.

A small network gives it for each field, from its `facts`. `python -m training` fits it on pages that the ranker,
whose opinion is among those facts, was not fitted on.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from qcuegraph.graph.kinds import Kind, bits
from qcuegraph.question.cues import expectation_of, says_what_or_where
from qcuegraph.ranking.match_features import said_and_meant
from qcuegraph.ranking.network import Array, Weights
from qcuegraph.ranking.ranker import LineRanking
from qcuegraph.ranking.request_ranking import RequestRanking
from qcuegraph.selection.cuttings import TooMuchToCut
from qcuegraph.selection.evidence import TextEvidence
from qcuegraph.selection.facts import facts_of

# A third of the questions that the network is fitted on have no answer, which makes it keen to notice that. This is
# added to its log odds, so that it is true where about one in seven has none.
LOG_ODDS_SHIFT = 0.8

MAX_FOR_GUESS = 0.5
SURE_LOOKUP = 0.85  # the parser gives few plain lookups much more, so only a doubt beyond this lowers the confidence


def log_odds_of(weights: Weights, facts: Array) -> Array:
    """From (fields, facts). It uses only what numpy and PyTorch share, so that fitting runs this very function."""
    scaled = (facts - weights["mean"]) / weights["spread"]
    hidden = scaled @ weights["hidden"] + weights["hidden_bias"]
    return hidden / (1 + abs(hidden)) @ weights["out"] + scaled @ weights["skip"] + weights["bias"]


class Confidence:
    """The fitted network."""

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self._weights = weights

    def judged(self, ranking: RequestRanking, evidence: TextEvidence) -> TextEvidence:
        """The evidence with its probability: that of every field being complete."""
        if evidence.is_whole_page:
            return evidence
        try:
            facts = facts_of(ranking, evidence)
        except TooMuchToCut:  # the evidence is a few lines of something vast
            return replace(evidence, probability=0.0)
        probability = min(1, ranking.request.lookup_probability / SURE_LOOKUP)
        for log_odds in log_odds_of(self._weights, facts).tolist():
            probability /= 1 + math.exp(-log_odds - LOG_ODDS_SHIFT)
        if any(_is_guess(field) or _passes_over_key(field, evidence) for field in ranking.by_field):
            probability = min(probability, MAX_FOR_GUESS)
        return replace(evidence, probability=probability)


def _is_guess(ranking: LineRanking) -> bool:
    """Whether nothing speaks for the best line: the page means no term, and the line is not of the kind asked for."""
    if ranking.matches.meant_on_page:
        return False
    expected_kinds = expectation_of(ranking.cues).value_kinds
    if expected_kinds:
        return not expected_kinds & ranking.page.kinds.item(ranking.best_line)
    return not says_what_or_where(ranking.cues)


def _passes_over_key(ranking: LineRanking, evidence: TextEvidence) -> bool:
    """Whether a key names the field and the view does not, as where that key's value is blank or blacked out."""
    matches, page = ranking.matches, ranking.page
    every_term = (1 << len(matches.terms)) - 1
    if matches.said_on_page != every_term or said_and_meant(matches.mask_of(evidence.roles))[0] == every_term:
        return False
    keys = np.flatnonzero(page.kinds & bits(Kind.KEY)).tolist()
    return any(said_and_meant(matches.masks[key])[0] == every_term for key in keys)
