"""How each line of a page, and the lines around it, match a question.

Each term of the question is a bit. The *mask* of a word or a line has the bits of the terms that it matches. What a
row and a column match between them is then one OR, and the share of the question that this covers is one look-up in
a table. A mask has three parts, from its lowest bits up:

    spelled   the terms that the text spells, slips of OCR aside
    meant     those, and the terms that it has a word of much the same meaning for
    key       one bit: the line is a key of the kind that the question's cues expect, such as "Date:"
"""

import math
from dataclasses import dataclass

import numpy as np

from qcuegraph.graph.boxes import Bools, Floats, Ints
from qcuegraph.graph.page import Page
from qcuegraph.question.cues import expectation_of
from qcuegraph.question.request import Request
from qcuegraph.question.word_lists import FRAMING_FOR_LINES
from qcuegraph.ranking import features
from qcuegraph.ranking.lexicon import Lexicon
from qcuegraph.ranking.line_features import LineWords, PreparedPage
from qcuegraph.ranking.neighbourhoods import NEIGHBOURHOODS

TERM_BITS = 10  # only this many terms, the weightiest, get a bit. The table of shares doubles with each
MIN_SPELLING_STRENGTH = 0.7  # above which two spellings are one word
MIN_COSINE = 0.45  # above which two words mean much the same

# A term's weight, beside 1 for an ordinary one that the page spells.
QUOTED_WEIGHT = 1.5
FRAMING_WEIGHT = 0.4
ONLY_MEANT_WEIGHT = 0.5

# These only bring a feature near the range 0 to 1.
MANY_IN_ORDER = 3
LOG_MANY_TERMS = 2
LOG_GREAT_WEIGHT = 3
_ALL_BUT_ROUNDING = 0.99
_TINY = 1e-6  # in place of zero, in a division

_ALL_TERMS = (1 << TERM_BITS) - 1
_KEY_BIT = 1 << 2 * TERM_BITS
_NO_TERM = "\0"  # matches nothing. It stands in for the terms of a question that has none
_ITSELF = NEIGHBOURHOODS.index("itself")
_WITH_KEYS = np.array([NEIGHBOURHOODS.index(name) for name in features.NEIGHBOURHOODS_WITH_KEYS])

# By the number of terms: the (masks, terms) table of which terms each mask holds, and the bits of the terms, first
# as spelled and then as meant. They are floats, since numpy multiplies matrices of those far quicker.
_TERMS_IN_MASK = [
    ((np.arange(1 << count)[:, None] >> np.arange(count)) & 1).astype(np.float32) for count in range(TERM_BITS + 1)
]
_BITS_OF_TERMS = [
    np.array([1 << (part + term) for part in (0, TERM_BITS) for term in range(count)], np.float32)
    for count in range(TERM_BITS + 1)
]


@dataclass(frozen=True, slots=True)
class Matches:
    """How a question matches the m lines of a page."""

    match_features: Floats  # (MATCH_FEATURES, m)
    question_features: Floats  # (QUESTION_FEATURES,)
    share_found: float  # of the question's terms, that are spelled somewhere on the page
    masks: Ints  # (m,)

    def spelled_masks(self) -> list[int]:
        """For each line, a bit set of the terms that it spells."""
        spelled: list[int] = (self.masks & _ALL_TERMS).tolist()
        return spelled

    def relevance_masks(self) -> list[int]:
        """For each line, a bit set of the terms that it spells or means, with one more bit for an expected key."""
        relevance: list[int] = (self.masks >> TERM_BITS).tolist()
        return relevance


@dataclass(frozen=True, slots=True)
class _TermMatches:
    word_masks: Ints  # for each word of the page's vocabulary
    share_by_mask: Floats  # the share of the question's weight that each set of terms has
    meaning: Floats  # the terms' vectors, averaged by weight
    total_weight: float
    found: int  # terms that the page spells


def match(page: Page, prepared: PreparedPage, request: Request, lexicon: Lexicon) -> Matches:
    """Works out the match features and the question features of one request on one page."""
    terms = request.terms or [_NO_TERM]
    matched = _match_terms(page, prepared, terms, request, lexicon)
    expected = expectation_of(request.cues)
    masks_along_lines = matched.word_masks.take(prepared.line_words.ids)
    line_masks = np.bitwise_or.reduceat(masks_along_lines, prepared.line_words.starts)
    if expected.key_kinds:
        line_masks[(prepared.kinds & expected.key_kinds).nonzero()] |= _KEY_BIT
    neighbourhood_masks = prepared.neighbourhoods.unite(line_masks)

    out = np.zeros((len(features.MATCH_FEATURES), len(line_masks)), np.float32)
    best_shares = _write_shares(out, neighbourhood_masks, matched.share_by_mask)
    _write_wording(out, prepared.line_words, matched.word_masks, masks_along_lines & _ALL_TERMS)
    np.matmul(prepared.line_vectors, matched.meaning, out=out[features.LIKENESS])
    if expected.value_kinds:
        _write_expected_values(out, (prepared.kinds & expected.value_kinds) != 0)
    if expected.key_kinds:
        out[features.KEY_NEARBY] = _has_key(neighbourhood_masks.take(_WITH_KEYS, axis=0))

    share_found = matched.found / len(terms)
    question_features = np.empty(len(features.QUESTION_FEATURES), np.float32)
    question_features[features.CUES] = expected.flags
    question_features[features.SHARE_FOUND] = share_found
    question_features[features.TERMS_FOUND] = math.log1p(matched.found) / LOG_MANY_TERMS
    question_features[features.TOTAL_WEIGHT] = math.log1p(matched.total_weight) / LOG_GREAT_WEIGHT
    question_features[features.HAS_QUOTATION] = bool(request.quoted)
    question_features[features.BEST_LINE_SHARE] = best_shares.item(_ITSELF)
    return Matches(out, question_features, share_found, line_masks)


def _match_terms(
    page: Page, prepared: PreparedPage, terms: list[str], request: Request, lexicon: Lexicon
) -> _TermMatches:
    term_vectors = lexicon.vectors(lexicon.rows(terms))
    hits = np.empty((2, len(terms), len(prepared.word_counts)), np.float32)  # 1 where a term matches a word
    spelled, meant = hits[0], hits[1]
    np.greater(page.vocabulary.match(terms), MIN_SPELLING_STRENGTH, out=spelled)
    np.maximum(term_vectors @ prepared.word_vectors > MIN_COSINE, spelled, out=meant)
    times_spelled, times_meant = (hits @ prepared.word_counts).tolist()
    weights = _weigh(terms, request, times_spelled, times_meant, len(page))

    kept: slice | list[int] = slice(None)
    total_weight = sum(weights) or 1.0
    if len(terms) > TERM_BITS:
        kept = sorted(sorted(range(len(terms)), key=weights.__getitem__)[-TERM_BITS:])
        total_weight = sum(weights[term] for term in kept) or 1.0
    count = min(len(terms), TERM_BITS)
    shares = np.array(weights, np.float32) / total_weight
    return _TermMatches(
        word_masks=(_BITS_OF_TERMS[count] @ hits[:, kept].reshape(2 * count, -1)).astype(np.int32),
        share_by_mask=_TERMS_IN_MASK[count] @ shares[kept],
        meaning=shares @ term_vectors,
        total_weight=total_weight,
        found=len(terms) - times_spelled.count(0),
    )


def _weigh(
    terms: list[str], request: Request, times_spelled: list[float], times_meant: list[float], line_count: int
) -> list[float]:
    """Rare terms weigh most, and one that the page neither spells nor means weighs nothing."""
    weights = []
    for term, spelled, meant in zip(terms, times_spelled, times_meant, strict=True):
        if spelled:
            weight = math.log1p(line_count / spelled)
        elif meant:
            weight = math.log1p(line_count / meant) * ONLY_MEANT_WEIGHT
        else:
            weight = 0.0
        if term in request.quoted:
            weight *= QUOTED_WEIGHT
        elif term in FRAMING_FOR_LINES:
            weight *= FRAMING_WEIGHT
        weights.append(weight)
    return weights


def _write_shares(out: Floats, neighbourhood_masks: Ints, share_by_mask: Floats) -> Floats:
    """How much of the question each neighbourhood covers. Returns the most that any line's spells, for each."""
    spelled = out[features.SPELLED]
    # No mask is out of range, but with "clip" numpy writes straight to `out`.
    share_by_mask.take(neighbourhood_masks & _ALL_TERMS, out=spelled, mode="clip")
    share_by_mask.take((neighbourhood_masks >> TERM_BITS) & _ALL_TERMS, out=out[features.MEANT], mode="clip")
    best_shares: Floats = np.maximum.reduce(spelled, axis=1, keepdims=True)
    np.square(spelled / (best_shares + _TINY), out=out[features.SPELLED_OVER_BEST])
    return best_shares


def _write_wording(out: Floats, line_words: LineWords, word_masks: Ints, spelled_along_lines: Ints) -> None:
    """A key matches whole, a key with its value matches at its start, and a phrase matches in the question's order."""
    follows_previous_term = np.zeros(len(spelled_along_lines), bool)
    follows_previous_term[1:] = (spelled_along_lines[:-1] << 1) & spelled_along_lines[1:]
    follows_previous_term[line_words.starts] = False
    share_matched = out[features.SHARE_OF_LINE_MATCHED]
    share_matched[:] = np.add.reduceat(spelled_along_lines > 0, line_words.starts) * line_words.one_over_count
    out[features.MATCHES_IN_ORDER] = np.add.reduceat(follows_previous_term, line_words.starts) / MANY_IN_ORDER
    out[features.ENDS_MATCH] = word_masks.take(line_words.first_and_last) > 0
    out[features.WHOLE_LINE_MATCHES] = share_matched > _ALL_BUT_ROUNDING


def _write_expected_values(out: Floats, is_expected: Bools) -> None:
    """The date of a letter tends to be its first date, and the total of a bill its last sum."""
    count_so_far = is_expected.cumsum()
    out[features.IS_EXPECTED_VALUE] = is_expected
    out[features.NEAR_FIRST_VALUE] = is_expected / np.maximum(count_so_far, 1)
    out[features.NEAR_LAST_VALUE] = is_expected / (count_so_far.item(-1) + 1 - count_so_far)


def _has_key(masks: Ints) -> Bools:
    return masks >= _KEY_BIT  # it is the highest bit
