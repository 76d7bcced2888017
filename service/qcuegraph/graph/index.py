"""Which words and phrases stand on which pages of a long document, with their BM25 weights.

The index holds five kinds of *term*. The line "Table 2 Operating costs" gives:

    stems      tabl, 2, oper, cost
    pairs      each two of those stems in a row
    a label    all of the stems together, since the line is short enough to be a heading or a row's label
    a caption  "table 2"
    headings   its stems and pairs once more, since it is a caption
"""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import Stemmer

from qcuegraph.graph.boxes import Floats
from qcuegraph.graph.headings import Heading
from qcuegraph.graph.kinds import Kind, bits
from qcuegraph.graph.outline import PageSketch
from qcuegraph.graph.page import Page
from qcuegraph.graph.page_numbers import printed_numbers
from qcuegraph.graph.text import words as words_of

STEM_LETTERS = 6  # to which a stem is cut. That serves the languages whose endings the English stemmer leaves on
MAX_LABEL_WORDS = 5
CAPTION_LETTERS = 3  # that are kept of a caption's first word, so that "Fig. 2" is "Figure 2"
SATURATION = 1.2  # BM25's k1: how soon more uses of a term on a page stop counting
LENGTH_WEIGHT = 0.5  # BM25's b: how much less a use counts on a page with many words
MAX_COUNT = 255  # of a term on a page, as far as it is stored
FULL_PROMINENCE = 2.3  # that of a caption. The terms of a heading that has less count for less
_NOT_INDEXED = frozenset("the of a an and to in for on by".split())
_CAPTION = bits(Kind.CAPTION)
_ENGLISH = Stemmer.Stemmer("english", maxCacheSize=0)  # its cache would keep callers' words, and is not for threads


def whole_stems(words: Sequence[str]) -> list[str]:
    """The English stem of each word."""
    found: list[str] = _ENGLISH.stemWords(words)
    return found


def stems(words: Sequence[str]) -> list[str]:
    """A stem for each word. Numbers stay whole."""
    return [stem[:STEM_LETTERS] if stem.isalpha() else stem for stem in whole_stems(words)]


def pair_terms(stems_in_order: Sequence[str]) -> Iterator[str]:
    """A term for each two stems in a row."""
    return map(" ".join, pairwise(stems_in_order))


def label_term(line_stems: Sequence[str]) -> str:
    """The term for a whole short line."""
    return "=" + " ".join(line_stems)


def caption_term(caption_word: str, number: str) -> str:
    """The term for the start of a caption, such as "Table 2"."""
    return f"#{caption_word[:CAPTION_LETTERS]} {number}"


def heading_term(term: str) -> str:
    """The term for a stem or a pair that stands in a heading."""
    return f"^{term}"


def stems_by_word(page: Page) -> dict[str, str]:
    return dict(zip(page.vocabulary.words, stems(page.vocabulary.words), strict=True))


def indexed_stems(words: Sequence[str]) -> list[str]:
    """The stems of all but the commonest words."""
    return stems([word for word in words if word not in _NOT_INDEXED])


def stems_and_pairs(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The terms that a phrase has in the index."""
    found = indexed_stems(words)
    return found, list(pair_terms(found))


class PageTerms(NamedTuple):
    """The hash of each term on a page, and how often it stands there."""

    hashes: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, page: Page) -> "PageTerms":
        stem_of = stems_by_word(page)
        lines = [[stem_of[w] for w in page.words_of(node) if w not in _NOT_INDEXED] for node in range(len(page))]
        return cls.of_lines(lines, captions=[lines[node] for node in np.flatnonzero(page.kinds & _CAPTION).tolist()])

    @classmethod
    def of_lines(cls, lines: Sequence[list[str]], captions: Sequence[list[str]]) -> "PageTerms":
        """Each line is its stems. `captions` are those of the lines that start as "Table 2" does."""
        terms = [caption_term(line[0], line[1]) for line in captions if len(line) > 1]
        for line in lines:
            terms += line
            if len(line) > 1:
                terms += pair_terms(line)
            if 0 < len(line) <= MAX_LABEL_WORDS and line[-1].isalpha():
                terms.append(label_term(line))
        return cls(*np.unique(_hashes(terms), return_counts=True))


class IndexedPage(NamedTuple):
    """All that an index needs of one page."""

    terms: PageTerms
    heading_weights: dict[str, float]  # by the terms of its headings
    possible_numbers: set[int]  # of which one may be printed as its own

    @classmethod
    def of(cls, page: Page, sketch: PageSketch) -> "IndexedPage":
        return cls(PageTerms.of(page), weigh_heading_terms(sketch.headings), sketch.possible_numbers)


def build_index(pages: Sequence[IndexedPage], *, with_counts: bool = False) -> dict[str, np.ndarray]:
    """The arrays of a `PageIndex`: an entry for each term on each page, sorted by the term's hash.

    Running heads count as headings here. Otherwise the first of two like pages would seem far the likelier.
    """
    lengths = np.array([page.terms.counts.sum() for page in pages])
    dampings = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * lengths / max(lengths.mean(), 1))
    hashes_by_page, weights_by_page, counts_by_page = [], [], []
    for (terms, in_headings, _), damping in zip(pages, dampings, strict=True):
        hashes_by_page.append(np.concatenate([terms.hashes, _hashes(in_headings)]))
        weights_by_page.append(np.concatenate([terms.counts / (terms.counts + damping), list(in_headings.values())]))
        counts_by_page.append(np.concatenate([terms.counts, np.ones(len(in_headings), int)]))

    hashes, weights = np.concatenate(hashes_by_page), np.concatenate(weights_by_page).astype(np.float16)
    entry_pages = np.repeat(np.arange(len(pages), dtype=np.int32), list(map(len, hashes_by_page)))
    order = _stable_order(hashes)
    printed = printed_numbers([page.possible_numbers for page in pages])
    arrays = {
        "hashes": hashes[order],
        "entry_pages": entry_pages[order],
        "weights": weights[order],
        "printed_numbers": np.array([number or 0 for number in printed], np.int32),
    }
    if with_counts:
        arrays["counts"] = np.concatenate(counts_by_page).clip(max=MAX_COUNT).astype(np.uint8)[order]
    return arrays


class PageIndex:
    """Scores a document's pages by BM25. Its length is their number."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._hashes, self._entry_pages, self._weights = arrays["hashes"], arrays["entry_pages"], arrays["weights"]
        self._printed_numbers = arrays["printed_numbers"]  # 0 for a page that has none
        self._page_count = len(self._printed_numbers)

    def __len__(self) -> int:
        return self._page_count

    def pages_printed_as(self, number: int) -> list[int]:
        """The pages that have this number printed on them."""
        found: list[int] = (np.flatnonzero(self._printed_numbers == number) + 1).tolist()
        return found if number else []

    def score(self, terms: Mapping[str, float]) -> Floats:
        """A score for each page, from terms with their weights. A term counts more the fewer pages hold it."""
        entries, pages_holding = self._entries_of(terms)
        rarity = np.log1p((self._page_count - pages_holding + 0.5) / (pages_holding + 0.5))
        term_weights = rarity * np.fromiter(terms.values(), np.float64)
        return self._sum_by_page(entries, self._weights[entries] * np.repeat(term_weights, pages_holding))

    def share_held(self, terms: Mapping[str, float]) -> Floats:
        """For each page, the share of the terms that it holds at all, by their weights."""
        entries, pages_holding = self._entries_of(terms)
        shares = np.fromiter(terms.values(), np.float64) / (sum(terms.values()) or 1)
        return self._sum_by_page(entries, np.repeat(shares, pages_holding))

    def strongest(self, terms: Iterable[str]) -> Floats:
        """For each page, the most that any one of the terms counts for there, from 0 to 1."""
        entries, _ = self._entries_of(terms)
        found = np.zeros(self._page_count)
        np.maximum.at(found, self._entry_pages[entries], self._weights[entries])
        return found

    def pages_with_rare(self, terms: Iterable[str], max_pages: int) -> set[int]:
        """The numbers of the pages that hold any term that at most `max_pages` hold."""
        entries, pages_holding = self._entries_of(terms)
        is_rare = np.repeat(pages_holding <= max_pages, pages_holding)
        return {place + 1 for place in self._entry_pages[entries[is_rare]].tolist()}

    def _entries_of(self, terms: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
        """The entries of one term after another, and how many each has."""
        hashes = _hashes(terms)
        first_entries = self._hashes.searchsorted(hashes)
        pages_holding = self._hashes.searchsorted(hashes, "right") - first_entries
        return _joined_ranges(first_entries, pages_holding), pages_holding

    def _sum_by_page(self, entries: np.ndarray, weights: Floats) -> Floats:
        return np.bincount(self._entry_pages[entries], weights, self._page_count).astype(np.float64)


class CountingIndex(PageIndex):
    """One that was built `with_counts`, as a skim is."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        super().__init__(arrays)
        self._counts = arrays["counts"]

    def counts(self, terms: Sequence[str]) -> np.ndarray:
        """(pages, terms) how often each page holds each term."""
        entries, pages_holding = self._entries_of(terms)
        counts = np.zeros((self._page_count, len(terms)), np.uint8)
        counts[self._entry_pages[entries], np.repeat(np.arange(len(terms)), pages_holding)] = self._counts[entries]
        return counts


def weigh_heading_terms(headings: Sequence[Heading]) -> dict[str, float]:
    """Each term of a page's headings, with a weight from 0 to 1 by the most prominent one that has it."""
    weights: dict[str, float] = {}
    for heading in sorted(headings, key=lambda each: each.prominence):
        own_stems, pairs = stems_and_pairs(words_of(heading.text))
        weights |= dict.fromkeys(map(heading_term, own_stems + pairs), min(1, heading.prominence / FULL_PROMINENCE))
    return weights


def _hashes(terms: Iterable[str]) -> np.ndarray:
    return np.fromiter(map(zlib.crc32, map(str.encode, terms)), np.uint32)


def _stable_order(hashes: np.ndarray) -> np.ndarray:
    """As a stable `argsort`, several times faster: each hash is sorted with its place in the 32 bits below it."""
    with_places = hashes.astype(np.uint64) << np.uint64(32) | np.arange(len(hashes), dtype=np.uint64)
    return np.sort(with_places).astype(np.uint32)


def _joined_ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Starts of [3, 10] with lengths of [2, 3] give [3, 4, 10, 11, 12]."""
    lengths_before = lengths.cumsum() - lengths
    return np.asarray(np.repeat(starts - lengths_before, lengths) + np.arange(lengths.sum()))
