"""Checks the page that a long PDF's skim has ranked first against what the pages really show."""

from itertools import compress

import numpy as np

from qcuegraph.graph.boxes import Bools
from qcuegraph.graph.document import Graph
from qcuegraph.graph.index import PageTerms
from qcuegraph.graph.skim import Skim
from qcuegraph.question.request import Request
from qcuegraph.retrieval.scores import sought_stems

MIN_TRUE_SHARE = 0.5  # of the terms that the skim gives a page. With fewer, its embedded text is not what it shows

# Shares of a question's words, by their weights. Stricter ones make more questions wait for pages to be read.
MAX_UNKNOWN_SHARE = 0.33  # on no page at all. With more, they may be where the embedded text is wrong
MIN_HELD_SHARE = 0.9  # on the best page. With fewer, the pages with pictures are read, and searched for them


def is_borne_out(graph: Graph, skim: Skim, request: Request, best: int, *, is_named: bool) -> bool:
    """False where the skim may have chosen its best page for words that are hidden, or missed words that are shown.

    `is_named` says that the question asks for this page by its number or place.
    """
    shares, printed_stems = sought_stems(request)
    unknown = _share_of(shares, skim.index.page_counts(shares) == 0)
    if unknown > MAX_UNKNOWN_SHARE and not (is_named or printed_stems):
        return False
    shown = graph.terms_of(best)
    if not _shows_what_is_embedded(skim.terms_of(best), shown, [*shares, *printed_stems]):
        return False
    held = _share_of(shares, shown.counts_of(shares) > 0)
    return is_named or held >= MIN_HELD_SHARE or not _has_rival_in_picture(graph, skim, shares, best, held)


def _shows_what_is_embedded(embedded: PageTerms, shown: PageTerms, stems: list[str]) -> bool:
    """These stems every time, and most of its other terms."""
    true_count = len(np.intersect1d(embedded.hashes, shown.hashes, assume_unique=True))
    hides_a_stem = any(embedded.counts_of(stems) > shown.counts_of(stems))
    return true_count >= MIN_TRUE_SHARE * len(embedded.hashes) and not hides_a_stem


def _has_rival_in_picture(graph: Graph, skim: Skim, shares: dict[str, float], best: int, held: float) -> bool:
    """Whether another page, with the help of its pictures, holds as many of the words as the best one."""
    graph.require(skim.pictured_pages)
    for number in set(skim.pictured_pages) - {best}:
        has_word = graph.terms_of(number).counts_of(shares) > 0
        is_only_in_picture = has_word & (skim.terms_of(number).counts_of(shares) == 0)
        if is_only_in_picture.any() and _share_of(shares, has_word) >= held:
            return True
    return False


def _share_of(shares: dict[str, float], is_counted: Bools) -> float:
    """0 for a question without words."""
    return sum(compress(shares.values(), is_counted)) / (sum(shares.values()) or 1)
