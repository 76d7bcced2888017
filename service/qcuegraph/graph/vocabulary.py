"""The distinct words of a page or a document, and how closely a question's word matches each."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np
from rapidfuzz import fuzz, process

from qcuegraph.graph.boxes import Floats
from qcuegraph.graph.text import is_unspaced

FUZZY_RATIO = 80  # out of 100: one slip in five letters. Lower lets "date" match "rate"
MIN_PART = 4  # letters that a word needs before it is sought inside another; shorter ones are there by chance
AT_EDGE = 0.8  # strength of a word that starts or ends another: "total" in "totalrevenue"
INSIDE = 0.6  # and of one in the middle of another
SPLIT = 0.9  # and of two words that make up the question's one: "sub total" for "subtotal"


class Vocabulary:
    def __init__(self, joined: str) -> None:
        """`joined` is the words, a line each."""
        self.joined = joined
        self.words = joined.split("\n")
        self.ids = {word: at for at, word in enumerate(self.words)}
        self._starts = [0, *accumulate(len(word) + 1 for word in self.words)]

    def match(self, terms: Sequence[str]) -> Floats:
        """(terms, words) strengths from 0 to 1. Numbers match only exactly."""
        strengths: Floats = process.cdist(terms, self.words, scorer=fuzz.ratio, score_cutoff=FUZZY_RATIO)
        strengths *= 0.01
        for at, term in enumerate(terms):
            if len(term) < MIN_PART or not term.isalpha():
                strengths[at] = 0
            for word, strength in self.spellings(term):
                if strength > strengths[at, word]:
                    strengths[at, word] = strength
            if at and (glued := self.ids.get(terms[at - 1] + term)) is not None and term.isalpha():
                strengths[at - 1 : at + 1, glued] = 1
        return strengths

    def spellings(self, term: str) -> Iterator[tuple[int, float]]:
        """The words that are `term`, hold it, or are its two halves, each with a strength."""
        exact = self.ids.get(term)
        if exact is not None:
            yield exact, 1.0
        if (len(term) >= MIN_PART and term.isalpha()) or (len(term) == 1 and is_unspaced(term)):
            yield from self._holding(term)
        if exact is None and term.isalpha():
            for cut in range(2, len(term) - 1):
                if term[:cut] in self.ids and term[cut:] in self.ids:
                    yield self.ids[max(term[:cut], term[cut:], key=len)], SPLIT

    def _holding(self, term: str) -> Iterator[tuple[int, float]]:
        found = self.joined.find(term)
        while found >= 0:
            at = bisect_right(self._starts, found) - 1
            word = self.words[at]
            if word.startswith(term) or (word.endswith(term) and len(word) - len(term) != 1):
                yield at, AT_EDGE
            elif len(term) > MIN_PART:
                yield at, INSIDE
            found = self.joined.find(term, self._starts[at + 1])


def index_words(lines: Sequence[Sequence[str]]) -> tuple[Vocabulary, np.ndarray, np.ndarray]:
    """The vocabulary, every line's word ids end to end, and where each line starts among them.

    Word 0 is the empty word. It stands in for a line without any, so that no line's run is empty.
    """
    ids = {"": 0}
    tokens = [ids.setdefault(word, len(ids)) for line in lines for word in line or [""]]
    starts = [0, *accumulate(len(line) or 1 for line in lines)][:-1]
    return Vocabulary("\n".join(ids)), np.array(tokens, np.int32), np.array(starts, np.int32)
