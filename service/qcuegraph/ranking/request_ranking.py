"""A page's lines, ranked for every field of a request."""

from dataclasses import dataclass
from typing import Self

from qcuegraph.graph.boxes import Floats
from qcuegraph.graph.continuation import TableStart
from qcuegraph.graph.page import Page
from qcuegraph.question.request import Field, Request
from qcuegraph.ranking.ranker import LineRanking, Ranker


@dataclass(frozen=True, slots=True)
class RequestRanking:
    request: Request
    page: Page
    by_field: list[LineRanking]
    probabilities: Floats  # (n,) each line's chance of being the evidence, in the mean over the fields
    relevance: list[int]  # for each line, a bit set of what it matches of the request
    table_start: TableStart | None  # of the page's first table, where that runs on from an earlier page

    @classmethod
    def of(cls, request: Request, by_field: list[LineRanking], table_start: TableStart | None = None) -> Self:
        first, *others = by_field
        probabilities, relevance = first.probabilities, first.matches.relevance
        for other in others:
            probabilities, relevance = probabilities + other.probabilities, relevance | other.matches.relevance
        return cls(request, first.page, by_field, probabilities / len(by_field), relevance.tolist(), table_start)

    @property
    def has_anchor(self) -> bool:
        """Whether the page says any of the request's terms."""
        return any(ranking.matches.share_found for ranking in self.by_field)


def rank_request(ranker: Ranker, page: Page, request: Request, table_start: TableStart | None = None) -> RequestRanking:
    """In a table that runs on from an earlier page, the terms that its headers say there are not sought here."""
    by_field = []
    for field in request.fields:
        ranking = ranker.rank(page, field)
        if table_start and ranking.best_line in page.structure.tables[0].nodes:
            ranking = ranker.rank(page, _without_headers(field, table_start))
        by_field.append(ranking)
    return RequestRanking.of(request, by_field, table_start)


def _without_headers(field: Field, start: TableStart) -> Field:
    said = {word for node in start.table.head + start.table.caption for word in start.page.words_of(node)}
    return field.keeping([place for place, term in enumerate(field.terms) if term.word not in said])
