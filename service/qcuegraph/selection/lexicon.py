"""Static word vectors, so that "vendor" can find "supplier" without running a model."""

from collections.abc import Mapping, Sequence

import numpy as np

from qcuegraph.graph.boxes import Floats


class Lexicon:
    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        """`vectors` holds a unit vector times 127 for each line of `words`, commonest first. Row 0 is all zeros."""
        self.words = arrays["words"].tobytes().decode().split("\n")
        self._rows = {word: row for row, word in enumerate(self.words)}
        self._vectors = arrays["vectors"]
        self.prototypes: Floats = arrays["prototypes"]  # (kinds of name, dimensions)

    def rows(self, words: Sequence[str]) -> list[int]:
        """0 for a word that it does not know."""
        find = self._rows.get
        return [find(word, 0) for word in words]

    def vectors(self, rows: Sequence[int]) -> Floats:
        return np.asarray(self._vectors.take(rows, axis=0) * np.float32(1 / 127))
