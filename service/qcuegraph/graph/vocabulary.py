"""The distinct words of a page, and how closely a question's word matches each."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np
from rapidfuzz import fuzz, process

from qcuegraph.graph.boxes import Floats, Ints
from qcuegraph.graph.text import is_unspaced

MIN_FUZZY_RATIO = 80  # out of 100: one slip in five letters. Lower lets "date" match "rate"
MIN_INEXACT_LETTERS = 4  # a shorter word is near another, or inside it, by chance
MIN_HALF_LETTERS = 2

# The strength of a match that is not exact.
STARTS_OR_ENDS_WORD = 0.8  # "total" in "totalrevenue"
INSIDE_WORD = 0.6  # "total" in "nettotalrevenue"
SPLIT_IN_TWO = 0.9  # "subtotal" in "sub total"

EMPTY_WORD = 0  # the id of the word that stands in for a line without any, so that every line has one


class Vocabulary:
    """A word's id is its place in `words`."""

    def __init__(self, joined: str) -> None:
        """`joined` is the words, a line each."""
        self.joined = joined
        self.words = joined.split("\n")
        self._ids = {word: word_id for word_id, word in enumerate(self.words)}
        self._starts = [0, *accumulate(len(word) + 1 for word in self.words)]
        self._spelled_words = [word for word in self.words if not word.isdigit()]  # a table's words are mostly numbers
        self._spelled_ids = np.array([self._ids[word] for word in self._spelled_words])

    def match(self, terms: Sequence[str]) -> Floats:
        """(terms, words) strengths from 0 to 1. Numbers match only exactly."""
        ratios = process.cdist(terms, self._spelled_words, scorer=fuzz.ratio, score_cutoff=MIN_FUZZY_RATIO)
        strengths: Floats = np.zeros((len(terms), len(self.words)), np.float32)
        strengths[:, self._spelled_ids] = ratios * np.float32(0.01)
        for row, term in enumerate(terms):
            if len(term) < MIN_INEXACT_LETTERS or not term.isalpha():
                strengths[row] = 0
            for word_id, strength in self._spellings(term):
                if strength > strengths[row, word_id]:
                    strengths[row, word_id] = strength
            if row and term.isalpha():
                run_together = self._ids.get(terms[row - 1] + term)  # "sub" and "total" in "subtotal"
                if run_together is not None:
                    strengths[row - 1 : row + 1, run_together] = 1
        return strengths

    def _spellings(self, term: str) -> Iterator[tuple[int, float]]:
        """The words that are `term`, hold it, or are the longer of its two halves, each with a strength."""
        exact = self._ids.get(term)
        if exact is not None:
            yield exact, 1.0
        if (len(term) >= MIN_INEXACT_LETTERS and term.isalpha()) or (len(term) == 1 and is_unspaced(term)):
            yield from self._words_holding(term)
        if exact is None and term.isalpha():
            for cut in range(MIN_HALF_LETTERS, len(term) - MIN_HALF_LETTERS + 1):
                if term[:cut] in self._ids and term[cut:] in self._ids:
                    yield self._ids[max(term[:cut], term[cut:], key=len)], SPLIT_IN_TWO

    def _words_holding(self, term: str) -> Iterator[tuple[int, float]]:
        position = self.joined.find(term)
        while position >= 0:
            word_id = bisect_right(self._starts, position) - 1
            word = self.words[word_id]
            is_one_letter_longer = len(word) == len(term) + 1  # "prate" does not end in the word "rate"
            if word.startswith(term) or (word.endswith(term) and not is_one_letter_longer):
                yield word_id, STARTS_OR_ENDS_WORD
            elif len(term) > MIN_INEXACT_LETTERS:
                yield word_id, INSIDE_WORD
            position = self.joined.find(term, self._starts[word_id + 1])


def index_words(lines: Sequence[Sequence[str]]) -> tuple[Vocabulary, Ints, Ints]:
    """From each line's words: the vocabulary, all the word ids end to end, and where each line starts among them."""
    ids = {"": EMPTY_WORD}
    word_ids, starts = list[int](), []
    for line in lines:
        starts.append(len(word_ids))
        word_ids += [ids.setdefault(word, len(ids)) for word in line] or [EMPTY_WORD]
    return Vocabulary("\n".join(ids)), np.array(word_ids, np.int32), np.array(starts, np.int32)
