"""Scores a document's pages for a request, mostly by BM25 over the graph's index.

The scores are log odds, and the weights below make them so: doubling them all would keep the order of the pages, and
make their chances too sure.
"""

from itertools import pairwise

import numpy as np

from qcuegraph.graph import index
from qcuegraph.graph.boxes import Floats
from qcuegraph.graph.index import PageIndex
from qcuegraph.graph.word_lists import CAPTION_WORDS
from qcuegraph.question import report_terms
from qcuegraph.question.request import Request
from qcuegraph.question.word_lists import FRAMING_FOR_PAGES

# The weights of the index's terms.
WORD_WEIGHT, HEADING_WEIGHT, PAIR_WEIGHT = 1.6, 0.7, 1.45
LABEL_WEIGHT = 0.5  # times the square root of its number of words
PRINTED_WORD_WEIGHT, PRINTED_PAIR_WEIGHT = 2.5, 1.0  # of what a report prints for a question's word, such as "capex"
FRAMING_SHARE, DOUBTFUL_SHARE = 0.2, 0.6  # of those, for a framing word, and for one that may be no part of the request
LENGTH_POWER = 0.4  # they are divided by this power of the number of words, since a long question says less in each
MIN_LENGTH = 2
CAPTION_WEIGHT = 2.0
MAX_PAGES_OF_RARE_TERM = 2

# What is added for a page.
ANY_WORD_BONUS = 2.0
ALL_WORDS_BONUS = 3.0  # times the square of the share of the question's words that it holds
STATEMENT_BONUS = 5.8  # for the title of a financial statement from which the answer is worked out
FIRST_PAGE_BONUS = 0.25
DEPTH_PENALTY, DEPTH_START = 0.5, 5  # times the logarithm of its place after this many. Appendices are asked about less


def page_scores(pages: PageIndex, request: Request) -> Floats:
    stems, shares = _stems_with_shares(request)
    length = max(MIN_LENGTH, len(shares)) ** LENGTH_POWER
    terms = {term: weight / length for term, weight in (_printed_terms(request) | _own_terms(stems, shares)).items()}
    for word, number in pairwise(request.words):
        if word in CAPTION_WORDS:
            terms[index.caption_term(word, number)] = CAPTION_WEIGHT

    held = pages.share_held(shares)
    scores: Floats = pages.score(terms) + ANY_WORD_BONUS * (held > 0) + ALL_WORDS_BONUS * held**2
    if titles := report_terms.meant_by(request.words, report_terms.TITLES):
        pairs = (pair for title in titles for pair in index.stems_and_pairs(title)[1])
        scores += STATEMENT_BONUS * pages.strongest(map(index.heading_term, pairs))
    scores -= DEPTH_PENALTY * np.log(np.arange(len(pages)) + DEPTH_START)
    scores[0] += FIRST_PAGE_BONUS
    return scores


def pages_with_rare_wording(pages: PageIndex, request: Request) -> set[int]:
    """Those that are almost alone in holding one of the question's words, or a pair of them, whatever they score."""
    stems, _ = _stems_with_shares(request)
    return pages.pages_with_rare([*stems, *index.pair_terms(stems)], MAX_PAGES_OF_RARE_TERM)


def sought_stems(request: Request) -> tuple[dict[str, float], list[str]]:
    """The stems of a question's own words with how much each counts, and those of the words that a report prints."""
    return _stems_with_shares(request)[1], [term for term in _printed_terms(request) if " " not in term]


def _stems_with_shares(request: Request) -> tuple[list[str], dict[str, float]]:
    """The stems of a question's content words in order, and how much each counts."""
    terms = {term.word: term for term in request.whole.terms}
    words = [word for word in request.words if word in terms]
    stems = index.stems(words)
    shares = {
        stem: FRAMING_SHARE if word in FRAMING_FOR_PAGES else DOUBTFUL_SHARE if terms[word].may_be_framing else 1.0
        for word, stem in zip(words, stems, strict=True)
    }
    return stems, shares


def _own_terms(stems: list[str], shares: dict[str, float]) -> dict[str, float]:
    """Every term of the index that the question's own words could be."""
    weights: dict[str, float] = {}
    for stem, share in shares.items():
        weights[stem], weights[index.heading_term(stem)] = WORD_WEIGHT * share, HEADING_WEIGHT * share
    for pair, (first, second) in zip(index.pair_terms(stems), pairwise(stems), strict=True):
        weights[pair] = PAIR_WEIGHT * min(shares[first], shares[second])
    for length in range(1, index.MAX_LABEL_WORDS + 1):
        for start in range(len(stems) - length + 1):
            label = stems[start : start + length]
            weights[index.label_term(label)] = LABEL_WEIGHT * length**0.5 * min(map(shares.__getitem__, label))
    return weights


def _printed_terms(request: Request) -> dict[str, float]:
    weights: dict[str, float] = {}
    for phrase in report_terms.meant_by(request.words, report_terms.PRINTED_WORDS):
        stems, pairs = index.stems_and_pairs(phrase)
        weights |= dict.fromkeys(stems, PRINTED_WORD_WEIGHT) | dict.fromkeys(pairs, PRINTED_PAIR_WEIGHT)
    return weights
