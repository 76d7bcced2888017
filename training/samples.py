"""Pages and questions, as the features that the ranker is fitted on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from qcuegraph.graph.page import Page, build_page
from qcuegraph.question.parser import RequestParser
from qcuegraph.question.request import Field
from qcuegraph.ranking.line_features import prepare
from qcuegraph.ranking.match_features import match
from qcuegraph.ranking.term_weights import TermWeigher
from training.drawing import DrawnDocument, nodes_at
from training.pages.layouts import lay_out_page
from training.pages.values import Values

QUESTIONS_PER_PAGE = 6
STRAY_QUESTION_CHANCE = 0.08  # that a page also gets another page's question, whose answer is "none of these lines"


@dataclass(frozen=True, slots=True)
class LabelledField:
    """A field with the lines that answer it. With none, the page does not say."""

    field: Field
    place: list[int]  # these hold the answer together
    repeats: list[int]  # each of these holds it too


@dataclass(frozen=True, slots=True)
class LabelledPage:
    name: str  # of its written document. Empty for a generated page
    page: Page
    fields: list[LabelledField]


@dataclass(frozen=True, slots=True)
class Sample:
    """One field on a page of m lines. The large arrays are in 16 bits, so that all samples fit in memory."""

    name: str
    line_features: np.ndarray  # (m, LINE_FEATURES)
    message_senders: np.ndarray  # (m, MESSAGE_PATHS)
    match_features: np.ndarray  # (m, MATCH_FEATURES)
    question_features: np.ndarray  # (QUESTION_FEATURES,)
    place: list[int]  # the lines that hold the answer together, or else `no_line`
    repeats: list[int]


def generated_pages(values: Values, parser: RequestParser, pages: Iterable[object]) -> Iterator[LabelledPage]:
    """Lays out a page for each item of `pages`, which may show progress."""
    for _ in pages:
        page, questions = lay_out_page(values).finish(QUESTIONS_PER_PAGE)
        fields = [LabelledField(parser.understand(text).whole, place, repeats) for text, place, repeats in questions]
        if values.chance(STRAY_QUESTION_CHANCE):
            _, strays = lay_out_page(values).finish(1)
            fields += [LabelledField(parser.understand(stray.text).whole, [], []) for stray in strays]
        yield LabelledPage("", page, fields)


def written_page(document: DrawnDocument, parser: RequestParser) -> LabelledPage:
    """A question for several values counts only where the parser finds as many fields, which are taken in order."""
    page, fields = build_page(document.page), []
    for question in document.questions:
        request = parser.understand(question.text)
        places = [nodes_at(page, place) for place in question.values]
        repeats = [node for place in question.repeats for node in nodes_at(page, place)]
        if len(request.fields) == len(places) and all(places):
            fields += [LabelledField(*pair, repeats) for pair in zip(request.fields, places, strict=True)]
        elif len(request.fields) == 1 and all(places):
            fields.append(LabelledField(request.whole, sorted(set().union(*places)), []))
    return LabelledPage(document.name, page, fields)


def samples_of(pages: Iterable[LabelledPage], parser: RequestParser, weigher: TermWeigher) -> Iterator[Sample]:
    for labelled in pages:
        page = labelled.page
        prepared = prepare(page, parser.lexicon)
        line_features = prepared.line_features.astype(np.float16)
        for field in labelled.fields:
            matches = match(page, prepared, field.field, parser.lexicon, weigher)
            yield Sample(
                name=labelled.name,
                line_features=line_features,
                message_senders=prepared.message_senders,
                match_features=matches.match_features.T.astype(np.float16),
                question_features=matches.question_features,
                place=field.place or [page.relations.no_line],
                repeats=field.repeats,
            )
