"""Static word vectors, so that "vendor" can find "supplier" or "Lieferant" without running a model."""

from collections.abc import Container, Mapping, Sequence

import numpy as np

from qcuegraph.graph.boxes import Floats

KINDS_OF_NAME = ("person", "place", "organisation")
DIMENSIONS = 128
UNIT_LENGTH = 127  # of a vector as it is stored, in 8 bits
UNKNOWN_WORD = 0  # the row of every word that the lexicon lacks. Its vector is all zeros
MIN_PART_LETTERS, MAX_PART_LETTERS = 4, 20  # of a compound


class Lexicon:
    """Words as `text.words` gives them, each with a unit vector. The English ones come first, commonest first."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.words = arrays["words"].tobytes().decode().split("\n")
        self.prototypes: Floats = arrays["prototypes"]  # a vector for each of KINDS_OF_NAME
        self._rows = {word: row for row, word in enumerate(self.words)}
        self._vectors = arrays["vectors"]
        self.english_count: int = arrays["english_count"].item()  # of the first rows

    def rows(self, words: Sequence[str]) -> list[int]:
        """Where each word is in the lexicon, or UNKNOWN_WORD."""
        return [self._rows.get(word, UNKNOWN_WORD) for word in words]

    def is_english(self, word: str) -> bool:
        return UNKNOWN_WORD < self._rows.get(word, UNKNOWN_WORD) < self.english_count

    def parts(self, word: str) -> list[str]:
        """The two words of a compound such as "rechnungsnummer". An English word is never taken apart."""
        return [] if self.is_english(word) else parts_of(word, self._rows)

    def vectors(self, words: Sequence[str]) -> Floats:
        """(words, dimensions). A compound that the lexicon lacks lies between its two parts."""
        rows = self.rows(words)
        vectors: Floats = self._vectors.take(rows, axis=0) * np.float32(1 / UNIT_LENGTH)
        for place, word in enumerate(words):
            if rows[place] == UNKNOWN_WORD and (parts := parts_of(word, self._rows)):
                joined = self._vectors.take(self.rows(parts), axis=0).sum(axis=0, dtype=np.float32)
                vectors[place] = joined / np.sqrt(joined @ joined)
        return vectors


def parts_of(word: str, known: Container[str]) -> list[str]:
    """The two known words that make a compound, perhaps with a letter between: "rechnungsnummer". Else none."""
    if not 2 * MIN_PART_LETTERS <= len(word) <= 2 * MAX_PART_LETTERS or not word.isalpha():
        return []
    for cut in range(MIN_PART_LETTERS, len(word) - MIN_PART_LETTERS + 1):
        if word[cut:] in known:
            for first in word[:cut], word[: cut - 1]:
                if len(first) >= MIN_PART_LETTERS and first in known:
                    return [first, word[cut:]]
    return []
