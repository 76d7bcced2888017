"""Checks how a long PDF's skim has ranked its pages, against what a few of them really show."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from qcuegraph.graph.document import Graph
from qcuegraph.graph.index import CountingIndex, stems
from qcuegraph.graph.page import Page
from qcuegraph.question.request import Request
from qcuegraph.retrieval.scores import sought_stems

# The skim's best page must hold this share of a question's words, or this many. With less, the evidence may well be
# on a line whose embedded text is wrong. Stricter makes more questions wait until all the pages are read.
MIN_HELD_SHARE, MIN_HELD_WORDS = 0.9, 3
SHARED_LETTERS = 2  # that a word and its stem start with. Other words need not be stemmed
MAX_RARE_SHARE = 0.1  # of the pages. A word that is on no more of them lifts a page by itself


def is_borne_out(graph: Graph, skim: CountingIndex, request: Request, ranked: Sequence[int], *, is_named: bool) -> bool:
    """False where a page may owe its rank to words that it hides, or the skim may lack the words that matter.

    `ranked` are the numbers of the best pages. `is_named` says that the question asks for the first by its number.
    Raises NotRead for the pages that must be checked, until they are read.
    """
    own, printed = sought_stems(request)
    weights = dict.fromkeys(printed, 1.0) | own
    sought = list(weights)
    counts = skim.counts(sought)
    counts_by_page = {number: counts[number - 1] for number in ranked}
    is_on_best_page = counts_by_page[ranked[0]] > 0
    weight_on_best_page = np.array(list(weights.values())) @ is_on_best_page
    if not is_named and weight_on_best_page < min(MIN_HELD_WORDS, MIN_HELD_SHARE * sum(own.values())):
        return False

    # The best page is checked, and so is the first runner-up with each rare word that the best page lacks. One that is
    # listed for a blacked-out name would give the name away.
    checked = {ranked[0]}
    is_rare = np.count_nonzero(counts, axis=0) <= MAX_RARE_SHARE * len(skim)
    for word in np.flatnonzero(is_rare & ~is_on_best_page):
        pages_with_word = [number for number in ranked if counts_by_page[number][word]]
        checked.update(pages_with_word[:1])
    graph.require(sorted(checked))
    return all((counts_by_page[number] <= _counts_on(graph.page(number), sought)).all() for number in checked)


def _counts_on(page: Page, sought: list[str]) -> list[int]:
    """How often the page shows each of these stems."""
    starts = {stem[:SHARED_LETTERS] for stem in sought}
    alike = {word: word_id for word_id, word in enumerate(page.vocabulary.words) if word[:SHARED_LETTERS] in starts}
    uses, counts = np.bincount(page.word_ids), Counter[str]()
    for stem, word_id in zip(stems(list(alike)), alike.values(), strict=True):
        counts[stem] += uses.item(word_id)
    return [counts[stem] for stem in sought]
