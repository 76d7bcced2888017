"""How likely a page that answers a question is to print each of its terms, in some form.

A page that gives "the amount of the late fee" may not print "amount", but is nearly sure to print "late". So a term
with a high chance weighs more in ranking, and one that is missing says that the page does not have the answer.
"""

import math
from collections.abc import Mapping
from itertools import compress

import numpy as np

from qcuegraph.question.lexicon import UNKNOWN_WORD
from qcuegraph.question.request import Field, Term

TRAITS = ("any", "qualifier", "capitalised", "quoted", "may be framing", "number", "unknown", "alone")


def traits_of(term: Term, row: int, term_count: int) -> tuple[bool, ...]:
    """In the order of TRAITS. `row` is the term's in the lexicon."""
    is_number = term.word[0].isdigit()
    is_unknown = row == UNKNOWN_WORD and not is_number
    of_term = term.is_qualifier, term.is_capitalised, term.is_quoted, term.may_be_framing
    return True, *of_term, is_number, is_unknown, term_count == 1


class TermChances:
    """A logistic regression on a term's word and its traits."""

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self._by_word: np.ndarray = weights["chance_by_word"]  # log odds, by row of the lexicon
        self._by_trait: list[float] = weights["chance_by_trait"].tolist()

    def of(self, field: Field, rows: list[int]) -> list[float]:
        chances = []
        for term, row in zip(field.terms, rows, strict=True):
            log_odds = self._by_word.item(row) + sum(compress(self._by_trait, traits_of(term, row, len(rows))))
            chances.append(1 / (1 + math.exp(-log_odds)))
        return chances
