"""Generated pages and questions, as the features that the ranker is fitted on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from qcuegraph.question.request import understand
from qcuegraph.ranking.lexicon import Lexicon
from qcuegraph.ranking.line_features import prepare
from qcuegraph.ranking.match_features import match
from training.pages.layouts import lay_out_page
from training.pages.sheet import LabelledQuestion
from training.pages.values import Values

QUESTIONS_PER_PAGE = 6
STRAY_QUESTION_CHANCE = 0.08  # that a page also gets another page's question, whose answer is "none of these lines"


@dataclass(frozen=True, slots=True)
class Sample:
    """One question on a page of m lines. The large arrays are in 16 bits, so that all samples fit in memory."""

    line_features: np.ndarray  # (m, LINE_FEATURES)
    message_senders: np.ndarray  # (m, MESSAGE_PATHS)
    match_features: np.ndarray  # (m, MATCH_FEATURES)
    question_features: np.ndarray  # (QUESTION_FEATURES,)
    place: list[int]  # the lines that hold the answer together, or else `no_line`
    repeats: list[int]  # lines that each hold it too


def generate_samples(values: Values, lexicon: Lexicon, pages: Iterable[object]) -> Iterator[Sample]:
    """Lays out a page for each item of `pages`, which may show progress."""
    for _ in pages:
        page, questions = lay_out_page(values).finish(QUESTIONS_PER_PAGE)
        prepared = prepare(page, lexicon)
        line_features = prepared.line_features.astype(np.float16)
        if values.chance(STRAY_QUESTION_CHANCE):
            _, strays = lay_out_page(values).finish(1)
            questions += [LabelledQuestion(stray.text, place=[], repeats=[]) for stray in strays]
        for question in questions:
            matches = match(page, prepared, understand(question.text), lexicon)
            yield Sample(
                line_features=line_features,
                message_senders=prepared.message_senders,
                match_features=matches.match_features.T.astype(np.float16),
                question_features=matches.question_features,
                place=question.place or [page.relations.no_line],
                repeats=question.repeats,
            )
