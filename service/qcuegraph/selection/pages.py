"""Finds a question's page in a document of many."""

import re

import numpy as np

from qcuegraph.graph import index
from qcuegraph.graph.boxes import Floats
from qcuegraph.graph.document import Graph
from qcuegraph.graph.text import words
from qcuegraph.selection.question import STOP_WORDS, Question
from qcuegraph.selection.scope import named_page

MAX_WORDS = 60
# Weights beside a single word's 1.
PAIR, LABEL, CAPTION, FRAMING = 0.4, 0.6, 4.0, 0.2
FRONT = 0.3  # the first page wins a tie, and a question that matches nothing
TEMPERATURE = 1.0  # of scores, as they become chances

# How to answer says nothing of where the answer is.
_INSTRUCTION = re.compile(
    r"(?<=[?.!]) ?(?:please )?(?:answer|write|give|return|round|format|respond|reply|the answer|your answer"
    r"|list (?:all )?the (?:answer|page))\b.*"
)
_FRAMING = frozenset(
    words("report paper article slide page figure table chart list name number based use used using describe type")
    + words(
        "fiscal year ending ended fy january february march april june july august september october november december"
    )
)
_CAPTIONED = ("table", "figure", "fig", "exhibit", "chart", "appendix", "schedule", "attachment")


def rank_pages(graph: Graph, question: Question) -> Floats:
    """(pages,) chances of holding the evidence."""
    scores = graph.index.score(_weighted_terms(words(_INSTRUCTION.sub("", question.folded))[:MAX_WORDS]))
    scores[0] += FRONT
    if named := named_page(question, len(graph)):
        scores[named - 1] = scores.max() + 3 * TEMPERATURE + np.log(len(graph))
    odds = np.exp((scores - scores.max()) / TEMPERATURE)
    return np.asarray(odds / odds.sum())


def _weighted_terms(asked: list[str]) -> dict[str, float]:
    content = [word for word in asked if word not in STOP_WORDS]
    terms = {stem: FRAMING if word in _FRAMING else 1.0 for word in content for stem in index.stems([word])}
    run = index.stems(content)
    terms |= {pair: PAIR * min(terms[stem] for stem in pair.split(" ")) for pair in index.pairs(run)}
    for length in range(1, index.MAX_LABEL_WORDS + 1):
        terms |= {index.label(run[at : at + length]): LABEL * length**0.5 for at in range(len(run) - length + 1)}
    return terms | {
        index.caption(word, asked[at + 1]): CAPTION for at, word in enumerate(asked[:-1]) if word in _CAPTIONED
    }
