"""Which words and phrases stand on which pages of a long document, with their BM25 weights.

A *term* is the hash of a stem, of two stems in a row, of a whole short line, or of the label of a caption.
"""

import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from qcuegraph.graph.boxes import Floats
from qcuegraph.graph.kinds import Kind
from qcuegraph.graph.page import Page

STEM_LETTERS = 6
MAX_LABEL_WORDS = 5
SATURATION, LENGTH_WEIGHT = 1.2, 0.5  # BM25's k1 and b
_GLUE = frozenset("the of a an and to in for on by".split())


def stems(words: Iterable[str]) -> list[str]:
    """Cutting words short stems them well enough, in any language that inflects at the end."""
    return [_stem(word) for word in words if word and word not in _GLUE]


def _stem(word: str) -> str:
    if not word.isalpha():
        return word
    bare = word.removesuffix("ing").removesuffix("ed").removesuffix("e") if len(word) > 4 else word
    return bare[:STEM_LETTERS]


def pairs(run: Sequence[str]) -> list[str]:
    return [f"{first} {second}" for first, second in pairwise(run)]


def label(run: Sequence[str]) -> str:
    return "=" + " ".join(run)


def caption(kind: str, number: str) -> str:
    return f"#{kind[:3]} {number}"


def _hashed(terms: Iterable[str]) -> np.ndarray:
    return np.array([zlib.crc32(term.encode()) for term in terms], np.uint32)


def _terms(page: Page) -> Counter[str]:
    stemmed = [stems([word]) for word in page.vocabulary.words]
    terms: Counter[str] = Counter()
    tokens = page.tokens.tolist()
    for (start, end), kinds in zip(pairwise([*page.starts.tolist(), len(tokens)]), page.kinds.tolist(), strict=True):
        run = [stem for token in tokens[start:end] for stem in stemmed[token]]
        terms.update(run + pairs(run))
        if 0 < len(run) <= MAX_LABEL_WORDS and run[-1].isalpha():
            terms[label(run)] += 1
        if kinds >> Kind.CAPTION & 1 and len(run) > 1:
            terms[caption(run[0], run[1])] += 1
    return terms


def build_index(pages: Iterable[Page]) -> dict[str, np.ndarray]:
    counted = [(_hashed(terms), np.array(list(terms.values()), np.float32)) for terms in map(_terms, pages)]
    lengths = np.array([counts.sum() for _, counts in counted])
    norms = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * lengths / max(lengths.mean(), 1))
    terms, counts = (np.concatenate(parts) for parts in zip(*counted, strict=True))
    owners = np.repeat(np.arange(len(counted), dtype=np.int32), [len(part) for part, _ in counted])
    order = np.argsort(terms, kind="stable")
    weights = (counts / (counts + norms[owners])).astype(np.float16)
    return {"terms": terms[order], "owners": owners[order], "weights": weights[order]}


class PageIndex:
    def __init__(self, arrays: Mapping[str, np.ndarray], pages: int) -> None:
        self._terms, self._owners, self._weights = arrays["terms"], arrays["owners"], arrays["weights"]
        self._pages = pages

    def score(self, terms: Mapping[str, float]) -> Floats:
        """(pages,) sums over weighted terms. Rarity is counted over the document."""
        hashes = _hashed(terms)
        starts = self._terms.searchsorted(hashes)
        counts = self._terms.searchsorted(hashes, "right") - starts
        rarity = np.log1p((self._pages - counts + 0.5) / (counts + 0.5)) * np.fromiter(terms.values(), np.float64)
        postings = np.repeat(starts - counts.cumsum() + counts, counts) + np.arange(counts.sum())
        weights = self._weights[postings] * np.repeat(rarity, counts)
        return np.bincount(self._owners[postings], weights, self._pages).astype(np.float64)
