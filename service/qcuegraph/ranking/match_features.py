"""How each line of a page, and the lines around it, match a question.

Each term of the question is a bit. The *mask* of a word or a line has the bits of the terms that it matches. What a
row and a column match between them is then one OR, and the share of the question that this covers is one look-up in
a table. A mask has three parts, from its lowest bits up:

    said    the terms that the text says, as `term_matches` defines it
    meant   the terms that it means
    key     one bit: the line is a key of the kind that the question's cues expect, such as "Date:"
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

import numpy as np

from qcuegraph.graph.boxes import Bools, Floats, Ints
from qcuegraph.graph.page import Page
from qcuegraph.question.cues import expectation_of
from qcuegraph.question.lexicon import DIMENSIONS, Lexicon
from qcuegraph.question.request import Field, Term
from qcuegraph.ranking import features
from qcuegraph.ranking.line_features import LineWords, PreparedPage
from qcuegraph.ranking.neighbourhoods import IN_CONTEXT, NEIGHBOURHOODS
from qcuegraph.ranking.term_matches import match_terms, with_compounds_split
from qcuegraph.ranking.term_weights import SAID_IF_ANSWERED, TermWeigher

TERM_BITS = 10  # only this many terms, the most telling, get a bit. The table of shares doubles with each
ONLY_MEANT_WEIGHT = 0.5  # of a term that the page does not say, beside 1 for one that it does

# These only bring a feature near the range 0 to 1.
MANY_IN_ORDER = 3
LOG_MANY_TERMS = 2
LOG_GREAT_WEIGHT = 3
GREAT_SURPRISE = 4
_ALL_BUT_ROUNDING = 0.99
_TINY = 1e-6  # in place of zero, in a division

_ALL_TERMS = (1 << TERM_BITS) - 1
_KEY_BIT = 1 << 2 * TERM_BITS
# It matches nothing, and stands in for the terms of a question that has none.
_NO_TERM = Term("\0", is_qualifier=False, is_capitalised=False, is_quoted=False, may_be_framing=False)
_IN_CONTEXT = NEIGHBOURHOODS.index(IN_CONTEXT)
_ITSELF = NEIGHBOURHOODS.index("itself")
_WITH_KEYS = np.array([NEIGHBOURHOODS.index(name) for name in features.NEIGHBOURHOODS_WITH_KEYS])

# By the number of terms: the (masks, terms) table of which terms each mask holds, and the bits of the terms, first
# as said and then as meant. They are floats, since numpy multiplies matrices of those far quicker.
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
    share_found: float  # of the question's terms, that are said somewhere on the page
    masks: list[int]  # for each of the m lines
    relevance: Ints  # (m,) bit sets of the terms that each line means, with one more bit for an expected key
    context_masks: Ints  # (m,) of each line together with its row or block, headers, section and heading
    terms: list[Term]  # by bit
    surprises: list[float]  # by bit: minus the log of the chance that a page with the answer lacks the term
    doubts: list[float]  # by bit: minus the log of the chance that a page without the term has the answer
    said_on_page: int  # a bit set of terms
    meant_on_page: int

    def mask_of(self, nodes: Iterable[int]) -> int:
        """Of some lines together."""
        return reduce(or_, map(self.masks.__getitem__, nodes), 0)

    def lines_saying(self, bit: int) -> list[int]:
        return [node for node, mask in enumerate(self.masks) if mask >> bit & 1]


def said_and_meant(mask: int) -> tuple[int, int]:
    """The two bit sets of terms in a mask."""
    return mask & _ALL_TERMS, mask >> TERM_BITS & _ALL_TERMS


def terms_outside(term_sets: list[int], term_count: int) -> Floats:
    """(sets, terms): 1 for each term that a bit set lacks."""
    return 1 - _TERMS_IN_MASK[term_count].take(term_sets, axis=0)


def match(page: Page, prepared: PreparedPage, field: Field, lexicon: Lexicon, weigher: TermWeigher) -> Matches:
    """Works out the match features and the question features of one field on one page."""
    field, rows, both_chances = _with_telling_terms(with_compounds_split(field, lexicon), lexicon, weigher)
    chances = both_chances[:, SAID_IF_ANSWERED].tolist()
    count, expected = len(rows), expectation_of(field.cues)
    hits = match_terms(page, prepared, field, rows)
    times_said, times_meant = (hits @ prepared.word_counts).tolist()
    weights = _weigh(chances, times_said, times_meant, len(page))
    total_weight = sum(weights) or 1.0
    shares_and_chances = np.array([weights, chances], np.float32) / np.array(
        [[total_weight], [sum(chances)]], np.float32
    )
    meaning = shares_and_chances[1] @ field.vectors

    word_masks = (_BITS_OF_TERMS[count] @ hits.reshape(2 * count, -1)).astype(np.int32)
    masks_along_lines = word_masks.take(prepared.line_words.ids)
    line_masks = np.bitwise_or.reduceat(masks_along_lines, prepared.line_words.starts)
    if expected.key_kinds:
        line_masks[(prepared.kinds & expected.key_kinds).nonzero()] |= _KEY_BIT
    neighbourhood_masks = prepared.neighbourhoods.unite(line_masks)

    out = np.zeros((len(features.MATCH_FEATURES), len(line_masks)), np.float32)
    share_by_mask = _TERMS_IN_MASK[count] @ shares_and_chances[0]
    best_shares = _write_shares(out, neighbourhood_masks, share_by_mask, means_more=times_meant != times_said)
    _write_wording(out, prepared.line_words, word_masks, masks_along_lines & _ALL_TERMS)
    out[features.WORDING_OF_LABELS] = out[features.WORDING].take(prepared.labels, axis=1).reshape(-1, len(line_masks))
    np.matmul(prepared.line_vectors, meaning, out=out[features.LIKENESS].reshape(-1))
    if expected.value_kinds:
        _write_expected_values(out, (prepared.kinds & expected.value_kinds) != 0)
    if expected.key_kinds:
        out[features.KEY_NEARBY] = _has_key(neighbourhood_masks.take(_WITH_KEYS, axis=0))

    found = count - times_said.count(0)
    surprises, doubts = (-np.log1p(-both_chances)).T.tolist()
    question_features = np.empty(len(features.QUESTION_FEATURES), np.float32)
    question_features[features.CUES] = expected.flags
    question_features[features.SHARE_FOUND] = found / count
    question_features[features.TERMS_FOUND] = math.log1p(found) / LOG_MANY_TERMS
    question_features[features.TOTAL_WEIGHT] = math.log1p(total_weight) / LOG_GREAT_WEIGHT
    question_features[features.MEANING] = meaning
    question_features[features.MISSING] = [_surprise_of_missing(surprises, each) for each in (times_said, times_meant)]
    question_features[features.HAS_QUOTATION] = any(term.is_quoted for term in field.terms)
    question_features[features.BEST_LINE_SHARE] = best_shares.item(_ITSELF)
    context_masks = neighbourhood_masks[_IN_CONTEXT]
    on_page = said_and_meant(int(np.bitwise_or.reduce(word_masks)))
    return Matches(
        out,
        question_features,
        found / count,
        line_masks.tolist(),
        line_masks >> TERM_BITS,
        context_masks,
        field.terms,
        surprises,
        doubts,
        *on_page,
    )


def _with_telling_terms(field: Field, lexicon: Lexicon, weigher: TermWeigher) -> tuple[Field, list[int], Floats]:
    """The field with at least one term and at most TERM_BITS, then their rows in the lexicon, and their chances."""
    if not field.terms:
        field = replace(field, terms=[_NO_TERM], vectors=np.zeros((1, DIMENSIONS), np.float32))
    rows = lexicon.rows(field.words)
    chances = weigher.chances(field, rows)
    if len(rows) <= TERM_BITS:
        return field, rows, chances
    kept = sorted(sorted(range(len(rows)), key=lambda place: chances[place, SAID_IF_ANSWERED])[-TERM_BITS:])
    return field.keeping(kept), [rows[place] for place in kept], chances[kept]


def _weigh(chances: list[float], times_said: list[float], times_meant: list[float], line_count: int) -> list[float]:
    """Rare terms weigh most, and one that the page does not even mean weighs nothing."""
    weights = []
    for chance, said, meant in zip(chances, times_said, times_meant, strict=True):
        if said:
            weights.append(chance * math.log1p(line_count / said))
        elif meant:
            weights.append(chance * math.log1p(line_count / meant) * ONLY_MEANT_WEIGHT)
        else:
            weights.append(0.0)
    return weights


def _surprise_of_missing(surprises: list[float], times_found: list[float]) -> float:
    return sum(surprise for surprise, times in zip(surprises, times_found, strict=True) if not times) / GREAT_SURPRISE


def _write_shares(out: Floats, neighbourhood_masks: Ints, share_by_mask: Floats, *, means_more: bool) -> Floats:
    """How much of the question each neighbourhood covers. Returns the most that any line's says, for each.

    `means_more` is whether any of the page's words means a term without saying it.
    """
    said, meant, said_over_best = out[features.SAID], out[features.MEANT], out[features.SAID_OVER_BEST]
    # No mask is out of range, but with "clip" numpy writes straight to `out`.
    share_by_mask.take(neighbourhood_masks & _ALL_TERMS, out=said, mode="clip")
    if means_more:
        share_by_mask.take((neighbourhood_masks >> TERM_BITS) & _ALL_TERMS, out=meant, mode="clip")
    else:
        meant[:] = said
    best_shares: Floats = np.maximum.reduce(said, axis=1, keepdims=True)
    np.divide(said, best_shares + _TINY, out=said_over_best)
    np.square(said_over_best, out=said_over_best)
    return best_shares


def _write_wording(out: Floats, line_words: LineWords, word_masks: Ints, said_along_lines: Ints) -> None:
    """A key matches whole, a key with its value matches at its start, and a phrase matches in the question's order."""
    follows_previous_term = np.zeros(len(said_along_lines), bool)
    follows_previous_term[1:] = (said_along_lines[:-1] << 1) & said_along_lines[1:]
    follows_previous_term[line_words.starts] = False
    share_matched = out[features.SHARE_OF_LINE_MATCHED]
    share_matched[:] = np.add.reduceat(said_along_lines > 0, line_words.starts) * line_words.one_over_count
    out[features.MATCHES_IN_ORDER] = np.add.reduceat(follows_previous_term, line_words.starts) / MANY_IN_ORDER
    both_shares = share_matched * out[features.SAID.start + _ITSELF]
    out[features.BEST_WORDED] = np.square(both_shares / (both_shares.max() + _TINY))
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
