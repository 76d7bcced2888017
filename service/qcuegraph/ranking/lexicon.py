"""Static word vectors, so that "vendor" can find "supplier" without running a model."""

from collections.abc import Mapping, Sequence

import numpy as np

from qcuegraph.graph.boxes import Floats

KINDS_OF_NAME = ("person", "place", "organisation")
UNIT_LENGTH = 127  # of a vector as it is stored, in 8 bits
UNKNOWN_WORD = 0  # the row of every word that the lexicon lacks. Its vector is all zeros


class Lexicon:
    """English words, commonest first, each with a unit vector."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.words = arrays["words"].tobytes().decode().split("\n")
        self.prototypes: Floats = arrays["prototypes"]  # a vector for each of KINDS_OF_NAME
        self._rows = {word: row for row, word in enumerate(self.words)}
        self._vectors = arrays["vectors"]

    def rows(self, words: Sequence[str]) -> list[int]:
        """Where each word is in the lexicon, or UNKNOWN_WORD."""
        return [self._rows.get(word, UNKNOWN_WORD) for word in words]

    def vectors(self, rows: Sequence[int]) -> Floats:
        """(rows, dimensions)."""
        return np.asarray(self._vectors.take(rows, axis=0) * np.float32(1 / UNIT_LENGTH))
