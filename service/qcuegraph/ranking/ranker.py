"""Gives each line of a page its probability of being the evidence."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from qcuegraph.graph.boxes import Floats
from qcuegraph.graph.page import Page
from qcuegraph.question.lexicon import Lexicon
from qcuegraph.question.request import Field
from qcuegraph.ranking import features, network
from qcuegraph.ranking.line_features import PreparedPage, prepare
from qcuegraph.ranking.match_features import Matches, match
from qcuegraph.ranking.term_weights import TermWeigher
from qcuegraph.ranking.user_scorer import UserScorer

MAX_BEST_LINES = 12


@dataclass(frozen=True, slots=True)
class LineRanking:
    """The ranker's result for one field on one page."""

    page: Page
    probabilities: Floats  # (n,)
    matches: Matches
    prepared: PreparedPage
    cues: int  # of the field
    best_lines: list[int]  # the likeliest first
    none_probability: float  # that no line is the evidence

    @property
    def best_line(self) -> int:
        return self.best_lines[0]


class Ranker:
    """The fitted network with its lexicon and, if there is one, a user's own scorer on top."""

    def __init__(
        self, weights: Mapping[str, np.ndarray], lexicon: Lexicon, user_scorer: UserScorer | None = None
    ) -> None:
        """Raises OtherFeatures for weights that were not fitted for this version's features."""
        features.check_names(weights)
        self.lexicon = lexicon
        self._weights = weights
        self._weigher = TermWeigher(weights)
        self._user_scorer = user_scorer

    def rank(self, page: Page, field: Field) -> LineRanking:
        """Scores every line of the page for one field."""
        prepared, lines = self._prepared(page)
        matches = match(page, prepared, field, self.lexicon, self._weigher)
        question = network.embed_question(self._weights, matches.question_features[None])
        states = network.join(self._weights, lines, question, matches.match_features.T)
        logits = network.score_lines(self._weights, states, states.take(prepared.message_senders, axis=0))
        odds = np.exp(logits - np.maximum.reduce(logits))
        odds /= np.add.reduce(odds)
        probabilities = odds[: len(page)]
        if self._user_scorer and len(page):
            probabilities = self._user_scorer.reorder(probabilities, matches, prepared)
        best_lines = (-probabilities).argsort()[:MAX_BEST_LINES].tolist()
        return LineRanking(page, probabilities, matches, prepared, field.cues, best_lines, odds.item(-1))

    def _prepared(self, page: Page) -> tuple[PreparedPage, Floats]:
        """What does not depend on the question, with the lines' embeddings. It is kept for as long as the page is."""
        if self not in page.derived:
            prepared = prepare(page, self.lexicon)
            page.derived[self] = prepared, network.embed_lines(self._weights, prepared.line_features)
        found: tuple[PreparedPage, Floats] = page.derived[self]
        return found
