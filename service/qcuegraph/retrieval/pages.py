"""Gives each page of a document its chance of holding a request's evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from qcuegraph.graph.boxes import Floats
from qcuegraph.graph.document import Graph
from qcuegraph.graph.index import PageIndex
from qcuegraph.graph.page import Page
from qcuegraph.question.pages import named_pages
from qcuegraph.question.request import Request
from qcuegraph.retrieval.scores import page_scores
from qcuegraph.retrieval.skim_check import is_borne_out

MAX_RANKED_PAGES = 10
# The evidence may be worded partly in other terms than the question, so that scores say half as much, or wholly so.
CHANCE_OF_SOME_OTHER_WORDS, CHANCE_OF_ALL_OTHER_WORDS = 0.1, 0.005
CHANCE_OF_NAMED = 0.98  # that it is on a page that the question names
PRINTED_NUMBER_BONUS = 1.0  # in log odds, for the page that prints a named number, over the one at that place
MAX_PAGES_WITH_NUMBER = 3  # where the numbering starts again, as it does in a report's exhibits


class PageProbability(NamedTuple):
    number: int  # from 1
    probability: float  # that it holds the evidence


@dataclass(frozen=True, slots=True)
class RetrievedPages:
    """The page to look at, and its runners-up."""

    page: Page
    ranked: list[PageProbability]  # `page` first. It is the only one where the caller chose it
    page_count: int  # of the whole document
    named: Sequence[int] = ()  # the pages that the question may mean by a number, or by words such as "the cover"

    @property
    def best(self) -> PageProbability:
        return self.ranked[0]

    @property
    def runners_up(self) -> list[PageProbability]:
        return self.ranked[1:]


def retrieve(graph: Graph, request: Request, chosen_page: int | None = None) -> RetrievedPages:
    """`chosen_page` is the caller's own choice, which is taken as right."""
    if chosen_page or len(graph) == 1:
        return RetrievedPages(graph.page(chosen_page or 1), [PageProbability(chosen_page or 1, 1.0)], len(graph))
    ranked, named = _ranked_and_named(graph, request, MAX_RANKED_PAGES)
    return RetrievedPages(graph.page(ranked[0].number), ranked, len(graph), named)


def rank_pages(graph: Graph, request: Request, count: int) -> list[PageProbability]:
    """This many of the likeliest pages of a document of several."""
    return _ranked_and_named(graph, request, count)[0]


def _ranked_and_named(graph: Graph, request: Request, count: int) -> tuple[list[PageProbability], list[int]]:
    """By the skim, if there is one and the pages bear it out. How many of them have been read never plays a part."""
    if graph.skim is not None:
        ranked, named = _ranked_by(graph.skim, request, count)
        best = [page.number for page in ranked[:MAX_RANKED_PAGES]]
        if is_borne_out(graph, graph.skim, request, best, is_named=bool(named)):
            return ranked, named
    return _ranked_by(graph.index, request, count)


def _ranked_by(index: PageIndex, request: Request, count: int) -> tuple[list[PageProbability], list[int]]:
    named = _bonuses_of_named_pages(index, request)
    return _best_first(_probabilities(index, request, named), count), list(named)


def _best_first(probabilities: Floats, count: int) -> list[PageProbability]:
    places = np.argsort(-probabilities, kind="stable")[:count]
    return list(map(PageProbability, (places + 1).tolist(), probabilities[places].tolist()))


def _probabilities(index: PageIndex, request: Request, named: dict[int, float]) -> Floats:
    scores = page_scores(index, request)
    probabilities = (1 - CHANCE_OF_SOME_OTHER_WORDS - CHANCE_OF_ALL_OTHER_WORDS) * _softmax(scores)
    probabilities += CHANCE_OF_SOME_OTHER_WORDS * _softmax(scores / 2) + CHANCE_OF_ALL_OTHER_WORDS / len(index)
    if named:
        places = [number - 1 for number in named]
        probabilities *= 1 - CHANCE_OF_NAMED
        probabilities[places] += CHANCE_OF_NAMED * _softmax(scores[places] + list(named.values()))
    return probabilities


def _bonuses_of_named_pages(index: PageIndex, request: Request) -> dict[int, float]:
    """By page. "Page 7" may be the one that prints a 7, or the file's seventh."""
    bonuses: dict[int, float] = {}
    for number, may_be_printed in named_pages(request, len(index)):
        if 1 <= number <= len(index):
            bonuses.setdefault(number, 0.0)
        if may_be_printed:
            bonuses |= dict.fromkeys(index.pages_printed_as(number)[:MAX_PAGES_WITH_NUMBER], PRINTED_NUMBER_BONUS)
    return bonuses


def _softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max())
    return np.asarray(odds / odds.sum())
