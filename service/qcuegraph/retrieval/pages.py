"""Ranks a document's pages for a request, by BM25 over the graph's index."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from qcuegraph.graph import index
from qcuegraph.graph.boxes import Floats
from qcuegraph.graph.document import Graph
from qcuegraph.graph.page import Page
from qcuegraph.graph.word_lists import CAPTION_WORDS
from qcuegraph.question.pages import named_page
from qcuegraph.question.request import Request
from qcuegraph.question.word_lists import FRAMING_FOR_PAGES

MAX_RANKED_PAGES = 10

# The weights of the index's terms, beside 1 for an ordinary word.
FRAMING_WEIGHT = 0.2
PAIR_WEIGHT = 0.4
LABEL_WEIGHT = 0.6  # times the square root of its number of words
CAPTION_WEIGHT = 4.0

FIRST_PAGE_BONUS = 0.3  # the first page wins a tie, and a question that matches nothing
UNMATCHED_PENALTY = 8  # for a runner-up with none of the terms, which BM25 would leave too likely
LEAD_KEPT = 0.6  # of the best page's log odds, where it is likelier than not. BM25 alone is too sure of a clear lead

# The chance of a page that the question names. In a long document, the number printed on a page is often not its place.
MAX_SHORT_PAGES = 8
NAMED_IN_SHORT, NAMED_IN_LONG = 0.98, 0.55


class PageProbability(NamedTuple):
    number: int  # from 1
    probability: float  # that it holds the evidence


@dataclass(frozen=True, slots=True)
class RetrievedPages:
    """The page to look at, and its runners-up."""

    page: Page
    ranked: list[PageProbability]  # `page` first. It is the only one where the caller chose it
    page_count: int  # of the whole document

    @property
    def best(self) -> PageProbability:
        return self.ranked[0]

    @property
    def runners_up(self) -> list[PageProbability]:
        return self.ranked[1:]


def retrieve(graph: Graph, request: Request, chosen_page: int | None = None) -> RetrievedPages:
    """`chosen_page` is the caller's own choice, which is taken as right."""
    page_count = len(graph)
    if chosen_page or page_count == 1:
        ranked = [PageProbability(chosen_page or 1, 1.0)]
    else:
        probabilities = _page_probabilities(graph, request)
        best_first = np.argsort(-probabilities, kind="stable")[:MAX_RANKED_PAGES]
        ranked = list(map(PageProbability, (best_first + 1).tolist(), probabilities[best_first].tolist()))
    return RetrievedPages(graph.page(ranked[0].number), ranked, page_count)


def _page_probabilities(graph: Graph, request: Request) -> Floats:
    """The best page's chance, and the rest shared out by the softmax of the others' scores."""
    scores = graph.index.score(_weighted_terms(request))
    is_unmatched = (scores == 0) & scores.any()
    scores[0] += FIRST_PAGE_BONUS
    named = named_page(request, len(graph))
    best = named - 1 if named else int(scores.argmax())
    own_score, scores[best] = scores[best], -np.inf
    scores[is_unmatched] -= UNMATCHED_PENALTY
    runner_up_score = scores.max()
    others = np.exp(scores - runner_up_score)
    if named:
        probability = NAMED_IN_SHORT if len(graph) <= MAX_SHORT_PAGES else NAMED_IN_LONG
    else:
        log_odds = own_score - runner_up_score - math.log(others.sum())
        probability = 1 / (1 + math.exp(-min(log_odds, LEAD_KEPT * log_odds)))
    probabilities: Floats = others * ((1 - probability) / others.sum())
    probabilities[best] = probability
    return probabilities


def _weighted_terms(request: Request) -> dict[str, float]:
    """Every term of the index that a question could be asking about."""
    terms = set(request.whole.words)
    content_words = [word for word in request.words if word in terms]
    stems = index.stems(content_words)
    weights = {
        stem: FRAMING_WEIGHT if word in FRAMING_FOR_PAGES else 1.0
        for word, stem in zip(content_words, stems, strict=True)
    }
    for first, second in pairwise(stems):
        weights[index.pair_term(first, second)] = PAIR_WEIGHT * min(weights[first], weights[second])
    for length in range(1, index.MAX_LABEL_WORDS + 1):
        weight = LABEL_WEIGHT * length**0.5
        for start in range(len(stems) - length + 1):
            weights[index.label_term(stems[start : start + length])] = weight
    for word, number in pairwise(request.words):
        if word in CAPTION_WORDS:
            weights[index.caption_term(word, number)] = CAPTION_WEIGHT
    return weights
