"""Which words and phrases stand on which pages of a long document, with their BM25 weights.

The index holds four kinds of *term*. The line "Table 2 Operating costs" gives:

    stems      tabl, 2, oper, cost
    pairs      each two of those stems in a row
    a label    all of the stems together, since the line is short enough to be a heading or a row's label
    a caption  "table 2"
"""

import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import Stemmer

from qcuegraph.graph.boxes import Floats
from qcuegraph.graph.kinds import Kind, bits
from qcuegraph.graph.page import Page

STEM_LETTERS = 6  # to which a stem is cut. That serves the languages whose endings the English stemmer leaves on
MAX_LABEL_WORDS = 5
CAPTION_LETTERS = 3  # that are kept of a caption's first word, so that "Fig. 2" is "Figure 2"
SATURATION = 1.2  # BM25's k1: how soon more uses of a term on a page stop counting
LENGTH_WEIGHT = 0.5  # BM25's b: how much less a use counts on a page with many words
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


def pair_term(first_stem: str, second_stem: str) -> str:
    return f"{first_stem} {second_stem}"


def label_term(line_stems: Sequence[str]) -> str:
    """The term for a whole short line."""
    return "=" + " ".join(line_stems)


def caption_term(caption_word: str, number: str) -> str:
    """The term for the start of a caption, such as "Table 2"."""
    return f"#{caption_word[:CAPTION_LETTERS]} {number}"


def build_index(pages: Iterable[Page]) -> dict[str, np.ndarray]:
    """The arrays of a `PageIndex`: an entry for each term on each page, sorted by the term's hash."""
    hashes_by_page, counts_by_page = [], []
    for terms in map(_count_terms, pages):
        hashes_by_page.append(_hashes(terms))
        counts_by_page.append(np.array(list(terms.values()), np.float32))
    lengths = np.array([counts.sum() for counts in counts_by_page])
    damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * lengths / max(lengths.mean(), 1))

    hashes, counts = np.concatenate(hashes_by_page), np.concatenate(counts_by_page)
    entry_pages = np.repeat(np.arange(len(lengths), dtype=np.int32), list(map(len, hashes_by_page)))
    weights = (counts / (counts + damping[entry_pages])).astype(np.float16)
    order = np.argsort(hashes, kind="stable")
    return {"hashes": hashes[order], "entry_pages": entry_pages[order], "weights": weights[order]}


class PageIndex:
    """Scores a document's pages by BM25."""

    def __init__(self, arrays: Mapping[str, np.ndarray], page_count: int) -> None:
        self._hashes, self._entry_pages, self._weights = arrays["hashes"], arrays["entry_pages"], arrays["weights"]
        self._page_count = page_count

    def score(self, terms: Mapping[str, float]) -> Floats:
        """A score for each page, from terms with their weights. A term counts more the fewer pages hold it."""
        hashes = _hashes(terms)
        first_entries = self._hashes.searchsorted(hashes)
        pages_holding = self._hashes.searchsorted(hashes, "right") - first_entries
        rarity = np.log1p((self._page_count - pages_holding + 0.5) / (pages_holding + 0.5))
        term_weights = rarity * np.fromiter(terms.values(), np.float64)
        entries = _joined_ranges(first_entries, pages_holding)
        weights = self._weights[entries] * np.repeat(term_weights, pages_holding)
        return np.bincount(self._entry_pages[entries], weights, self._page_count).astype(np.float64)


def _count_terms(page: Page) -> Counter[str]:
    stem_of = dict(zip(page.vocabulary.words, stems(page.vocabulary.words), strict=True))
    terms: Counter[str] = Counter()
    for node, kinds in enumerate(page.kinds.tolist()):
        line = [stem_of[word] for word in page.words_of(node) if word not in _NOT_INDEXED]
        terms.update(line)
        terms.update(map(pair_term, line, line[1:]))
        if 0 < len(line) <= MAX_LABEL_WORDS and line[-1].isalpha():
            terms[label_term(line)] += 1
        if kinds & _CAPTION and len(line) > 1:
            terms[caption_term(line[0], line[1])] += 1
    return terms


def _hashes(terms: Iterable[str]) -> np.ndarray:
    return np.array([zlib.crc32(term.encode()) for term in terms], np.uint32)


def _joined_ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Starts of [3, 10] with lengths of [2, 3] give [3, 4, 10, 11, 12]."""
    lengths_before = lengths.cumsum() - lengths
    return np.asarray(np.repeat(starts - lengths_before, lengths) + np.arange(lengths.sum()))
