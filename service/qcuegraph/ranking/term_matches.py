"""Which of a page's words match each term of a question.

A word *says* a term if it is the same word, another form of it, a misreading, its initials or a sure synonym. It
*means* the term if it says it, or is only of like meaning, as "cost" is to "price".
"""

from dataclasses import replace

import numpy as np

from qcuegraph.graph.boxes import Floats
from qcuegraph.graph.index import whole_stems
from qcuegraph.graph.page import Page
from qcuegraph.question.cues import cues_of
from qcuegraph.question.lexicon import UNKNOWN_WORD, Lexicon
from qcuegraph.question.request import Field
from qcuegraph.ranking.line_features import INITIALS_LETTERS, PreparedPage

MIN_SAID_COSINE, MIN_MEANT_COSINE = 0.8, 0.45
SAID, MEANT = 0, 1


def with_compounds_split(field: Field, lexicon: Lexicon) -> Field:
    """So that "Rechnungsnummer" is found as "Invoice no"."""
    split = [lexicon.parts(term.word) for term in field.terms]
    if not any(split):
        return field
    terms = {
        word: replace(term, word=word)
        for term, parts in zip(field.terms, split, strict=True)
        for word in parts or [term.word]
    }
    return Field(list(terms.values()), lexicon.vectors(list(terms)), field.cues | cues_of(list(terms)))


def match_terms(page: Page, prepared: PreparedPage, field: Field, rows: list[int]) -> Floats:
    """(2, terms, words of the page): 1 where a word says a term, then where it means it. `rows` are the lexicon's."""
    terms = field.words
    strengths, cosines = page.vocabulary.match(terms), prepared.word_meanings.cosines(field.vectors)
    hits = np.empty((2, *strengths.shape), np.float32)
    said = hits[SAID]
    # Two real words that are spelled nearly alike are still two words, as "employer" and "employee" are.
    least_strengths = prepared.least_strengths.take([row == UNKNOWN_WORD for row in rows], axis=0)
    np.logical_or(strengths > least_strengths, cosines > MIN_SAID_COSINE, out=said)
    for place, stem in enumerate(whole_stems(terms)):
        for word_id in prepared.words_by_stem.get(stem, ()):
            said[place, word_id] = 1
    _match_initials(prepared, field, said)
    np.maximum(cosines > MIN_MEANT_COSINE, said, out=hits[MEANT])
    return hits


def _match_initials(prepared: PreparedPage, field: Field, said: Floats) -> None:
    """The word "PO" says "purchase order", whichever of the two the page prints."""
    initials = "".join(term.word[0] for term in field.terms)
    for abbreviation, word_id in prepared.abbreviations:
        if (start := initials.find(abbreviation)) >= 0:
            said[start : start + len(abbreviation), word_id] = 1
    for place, term in enumerate(field.terms):
        may_be_initials = term.is_capitalised and len(term.word) in INITIALS_LETTERS and not said[place].any()
        if may_be_initials and (start := prepared.initials.find(term.word)) >= 0:
            said[place, prepared.words_of_initials[start : start + len(term.word)]] = 1
