"""How much it matters whether a page says each term of a question.

A page that gives "the amount of the late fee" may not say "amount", but is nearly sure to say "late". And where a page
does not say "due", a question about the due date often has no answer there. Both are learned, for every word.
"""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from qcuegraph.graph.boxes import Floats
from qcuegraph.question.lexicon import UNKNOWN_WORD
from qcuegraph.question.request import Field

# The two chances that each term has.
SAID_IF_ANSWERED = 0  # that a page which answers the question says it
ABSENT_IF_UNSAID = 1  # that a page which does not say it does not answer the question

TRAITS = ("any", "qualifier", "capitalised", "quoted", "may be framing", "number", "unknown", "alone")
PAIR_BUCKETS = 65_521  # pairs of words are hashed to this many, which is a prime
_PAIR_MULTIPLIER = 40_503


def pairs_of(rows: list[int]) -> list[int]:
    """For each term, the bucket of its word with the next, since "due" matters in "due date" more than in "due"."""
    return [(row * _PAIR_MULTIPLIER + following) % PAIR_BUCKETS for row, following in pairwise([*rows, UNKNOWN_WORD])]


def traits_of(field: Field, rows: list[int]) -> Floats:
    """(terms, TRAITS). `rows` are the terms' in the lexicon."""
    traits = []
    for term, row in zip(field.terms, rows, strict=True):
        is_number = term.word[0].isdigit()
        of_term = term.is_qualifier, term.is_capitalised, term.is_quoted, term.may_be_framing
        traits.append((True, *of_term, is_number, row == UNKNOWN_WORD and not is_number, len(rows) == 1))
    return np.array(traits, np.float32)


class TermWeigher:
    """Two logistic regressions on a term's word, the next term's, and its traits."""

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self._by_word, self._by_trait = weights["log_odds_by_word"], weights["log_odds_by_trait"]
        self._by_pair = weights["log_odds_by_pair"]

    def chances(self, field: Field, rows: list[int]) -> Floats:
        """(terms, 2)."""
        log_odds = traits_of(field, rows) @ self._by_trait
        log_odds += self._by_word.take(rows, axis=0) + self._by_pair.take(pairs_of(rows), axis=0)
        return np.asarray(1 / (1 + np.exp(-log_odds)))
