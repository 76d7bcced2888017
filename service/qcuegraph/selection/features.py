"""What the ranker sees of each line.

A question's words are bits. A line's *mask* has the bits of the words that it matches, so what a row and a column
match between them is one OR, and the share of the question that this covers is one table look-up.
Every array has a last, empty line. It is the "no neighbour" of the edge table, and the ranker's "none of these".
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from qcuegraph.graph.boxes import Floats, Ints
from qcuegraph.graph.kinds import Kind
from qcuegraph.graph.page import Page
from qcuegraph.graph.relations import EDGE_ROWS, Edge
from qcuegraph.graph.traits import TRAITS
from qcuegraph.selection.cues import KEYS, VALUES, Cue
from qcuegraph.selection.lexicon import Lexicon
from qcuegraph.selection.question import STOP_WORDS, Question

BITS = 10  # the weightiest words of a question that get a bit
MATCHED = 0.7  # strength from which two spellings are one word
RELATED = 0.45  # cosine from which two words mean much the same
QUOTED_WEIGHT = 1.5
FRAMING_WEIGHT = 0.4
# Words that more often frame a question than name its subject.
FRAMING = frozenset(
    "name value number no page top bottom left right corner side text table column row first second last type kind "
    "title heading letter form full based present printed provided picture amount field under below above".split()
)

# The masks that are gathered for a line: its edges, then itself, then some neighbours of neighbours.
_SELF, _PREVIOUS_2, _NEXT_2, _OVER_ROW_START, _UNDER_ROW_START, _BESIDE_ABOVE = range(EDGE_ROWS, EDGE_ROWS + 6)
_TWO_HOPS = (
    (Edge.PREVIOUS, Edge.PREVIOUS),
    (Edge.NEXT, Edge.NEXT),
    (Edge.ROW_START, Edge.PREVIOUS),
    (Edge.ROW_START, Edge.NEXT),
    (Edge.ABOVE, Edge.LEFT),
)
_GROUPS: dict[str, list[int]] = {
    "self": [_SELF],
    "left": [Edge.LEFT],
    "above": [Edge.ABOVE],
    "right": [Edge.RIGHT],
    "below": [Edge.BELOW],
    "row start": [Edge.ROW_START],
    "heading": [Edge.HEADING],
    "row before": list(range(Edge.LEFT, Edge.RIGHT)),
    "row after": list(range(Edge.RIGHT, Edge.ABOVE)),
    "row label": [Edge.ROW_START, _OVER_ROW_START, _UNDER_ROW_START],
    "labels": list(range(Edge.LABEL, Edge.HEADER)),
    "headers": [Edge.LABEL, *range(Edge.HEADER, Edge.NEAR)],
    "lines above": [*range(Edge.ABOVE, Edge.BELOW), _BESIDE_ABOVE],
    "near": list(range(Edge.NEAR, Edge.PREVIOUS)),
    "sentence": [_SELF, Edge.PREVIOUS, Edge.NEXT],
    "before": [Edge.PREVIOUS, _PREVIOUS_2],
    "after": [Edge.NEXT, _NEXT_2],
}
_UNIONS = (
    ("self", "left"),
    ("self", "above"),
    ("self", "row before", "row after"),
    ("row before", "headers"),
    ("self", "row before", "row after", "row label", "headers", "labels"),
    ("row before", "row label", "headers", "labels", "heading"),
    ("sentence", "before", "after", "heading"),
    ("self", "near", "heading"),
)
_WIDEST = 6
_GROUP_ROWS = np.array([(rows * _WIDEST)[:_WIDEST] for rows in _GROUPS.values()]).T.copy()
_UNION_ROWS = np.array(
    [[list(_GROUPS).index(name) for name in (names * _WIDEST)[:_WIDEST]] for names in _UNIONS]
).T.copy()
_KEY_ROWS = np.array([list(_GROUPS).index(name) for name in ("self", "row before", "lines above", "headers")])
_VIEWS = len(_GROUPS) + len(_UNIONS)
NEIGHBOUR_ROWS = [_SELF, Edge.LEFT, Edge.RIGHT, Edge.ABOVE, Edge.BELOW]

_WORD_BITS = (1 << BITS) - 1
_UNTYPED = 1 << Cue.WHICH | 1 << Cue.NAME | 1 << Cue.REASON
_KEY_BIT = 1 << 2 * BITS
_SHIFTS = np.array([0, BITS], np.int32).reshape(2, 1, 1)
# For each number of words: which of them each mask holds, and what each adds to a mask by spelling and by meaning.
_HAS_BIT = [((np.arange(1 << bits)[:, None] >> np.arange(bits)) & 1).astype(np.float32) for bits in range(BITS + 1)]
_BIT_VALUES = [(1 << (np.arange(bits) + _SHIFTS).ravel()).astype(np.float32) for bits in range(BITS + 1)]

FIXED = TRAITS + len(Kind) + 5  # three kinds of name, unknown words, and being the empty line
ASKED = 3 * _VIEWS + len(_KEY_ROWS) + 9
GLOBAL = len(Cue) + 5


@dataclass(frozen=True, slots=True)
class Layout:
    """What the features need of a page, worked out once. There are m = n + 1 lines."""

    gather: Ints  # (rows, m)
    fixed: Floats  # (m, FIXED)
    kinds: Ints  # (m,)
    word_vectors: Floats  # (dimensions, words)
    line_vectors: Floats  # (m, dimensions)
    line_counts: Floats  # (words,) about how many lines hold each word
    tokens: Ints  # the words that are not stop words, with the empty one for a line that has none
    starts: Ints  # (m,)
    ends: Ints  # (2, m) each line's first and last word
    per_word: Floats  # (m,) one over the number of words


@dataclass(frozen=True, slots=True)
class Features:
    asked: Floats  # (ASKED, m)
    overall: Floats  # (GLOBAL,)
    masks: list[int]  # for each line, the question's words that it matches or is related to, and whether it is a key
    spelled: Ints  # (m,) the question's words that a line matches, relatives aside
    found: float  # share of the question's content words that are on the page
    typed: bool  # whether the question says what kind of value it wants, or where

    @property
    def anchored(self) -> bool:
        return self.found > 0


def lay_out(page: Page, lexicon: Lexicon) -> Layout:
    n, words = len(page), page.vocabulary.words
    edges = np.column_stack([page.edges, np.full(EDGE_ROWS, n)]).astype(np.intp)
    gather = np.vstack([edges, np.arange(n + 1), *(edges[second][edges[first]] for first, second in _TWO_HOPS)])

    all_tokens, all_starts = np.append(page.tokens, 0), np.append(page.starts, len(page.tokens))
    kept = np.array([word not in STOP_WORDS for word in words])[all_tokens]
    kept[all_starts[np.add.reduceat(kept, all_starts) == 0]] = True
    tokens, lengths = all_tokens[kept].astype(np.intp), np.add.reduceat(kept, all_starts)
    starts = np.cumsum(lengths) - lengths

    rows = lexicon.rows(words)
    vectors = lexicon.vectors(rows)
    lines = np.add.reduceat(vectors[tokens], starts)
    lines /= np.maximum(np.linalg.norm(lines, axis=1, keepdims=True), 1e-6)
    unknown = np.array([not row and word.isalpha() for row, word in zip(rows, words, strict=True)])
    names = np.maximum.reduceat(np.column_stack([vectors @ lexicon.prototypes.T, unknown])[tokens], starts)
    kinds = np.append(page.kinds, 0)
    traits = np.vstack([page.traits, np.zeros(TRAITS, np.float16)])
    fixed = np.column_stack([traits, (kinds[:, None] >> np.arange(len(Kind))) & 1, names, np.arange(n + 1) == n])
    return Layout(
        gather=gather,
        fixed=fixed.astype(np.float32),
        kinds=kinds,
        word_vectors=np.ascontiguousarray(vectors.T),
        line_vectors=lines,
        line_counts=np.bincount(page.tokens, minlength=len(words)).astype(np.float32),
        tokens=tokens,
        starts=starts,
        ends=np.stack([tokens[starts], tokens[starts + lengths - 1]]),
        per_word=(1 / lengths).astype(np.float32),
    )


def describe(page: Page, layout: Layout, question: Question, lexicon: Lexicon) -> Features:
    terms = question.terms or ["\0"]
    vectors = lexicon.vectors(lexicon.rows(terms))
    hits = np.empty((2, len(terms), len(layout.line_counts)), np.float32)  # by spelling, then also by meaning
    np.greater(page.vocabulary.match(terms), MATCHED, out=hits[0])
    np.greater(vectors @ layout.word_vectors + 2 * hits[0], RELATED, out=hits[1])
    counts, relatives = (hits @ layout.line_counts).tolist()
    weights = _weigh(terms, question, counts, relatives, len(page))
    best = sorted(sorted(range(len(terms)), key=weights.__getitem__)[-BITS:])
    bits, total = len(best), sum(weights[at] for at in best) or 1.0
    shares = np.array(weights, np.float32) / total
    if len(terms) > BITS:
        hits = hits[:, best]
    covered = _HAS_BIT[bits] @ (shares[best] if len(terms) > BITS else shares)

    by_word = (_BIT_VALUES[bits] @ hits.reshape(2 * bits, -1)).astype(np.int32)
    by_token = by_word.take(layout.tokens)
    value_kinds, key_kinds, cues = _expand_cues(question.cues)
    masks = np.bitwise_or.reduceat(by_token, layout.starts)
    if key_kinds:
        masks[(layout.kinds & key_kinds).nonzero()] |= _KEY_BIT
    views = np.empty((_VIEWS, len(masks)), np.int32)
    np.bitwise_or.reduce(masks.take(layout.gather).take(_GROUP_ROWS, axis=0), out=views[: len(_GROUPS)])
    np.bitwise_or.reduce(views.take(_UNION_ROWS, axis=0), out=views[len(_GROUPS) :])

    asked = np.empty((ASKED, len(masks)), np.float32)
    exact, rest = asked[:_VIEWS], asked[3 * _VIEWS :]
    covered.take((views >> _SHIFTS) & _WORD_BITS, out=asked[: 2 * _VIEWS].reshape(2, _VIEWS, -1), mode="clip")
    peaks = np.maximum.reduce(exact, axis=1, keepdims=True)
    np.square(exact / (peaks + 1e-6), out=asked[2 * _VIEWS : 3 * _VIEWS])
    _describe_wording(rest[:5], layout, by_word, by_token & _WORD_BITS)
    np.matmul(layout.line_vectors, shares @ vectors, out=rest[5])
    rest[6:] = 0
    if value_kinds:
        _describe_values(rest[6:9], (layout.kinds & value_kinds) != 0)
    if key_kinds:
        rest[9:] = views.take(_KEY_ROWS, axis=0) >= _KEY_BIT

    found = sum(map(bool, counts))
    overall = [found / len(terms), math.log1p(found) / 2, math.log1p(total) / 3, bool(question.quoted), peaks.item(0)]
    typed = bool(question.cues & ~_UNTYPED)
    return Features(
        asked,
        np.array([*cues, *overall], np.float32),
        (masks >> BITS).tolist(),
        masks & _WORD_BITS,
        found / len(terms),
        typed,
    )


def _weigh(
    terms: list[str], question: Question, matches: list[float], relatives: list[float], lines: int
) -> list[float]:
    """Rare words weigh most. One that has only relatives on the page weighs half, and an absent one nothing."""
    weights = []
    for term, exact, loose in zip(terms, matches, relatives, strict=True):
        weight = math.log1p(lines / exact) if exact else math.log1p(lines / loose) / 2 if loose else 0.0
        weights.append(
            weight * (QUOTED_WEIGHT if term in question.quoted else FRAMING_WEIGHT if term in FRAMING else 1)
        )
    return weights


def _describe_wording(out: Floats, layout: Layout, by_word: Ints, hits: Ints) -> None:
    """A key is all matched, and a key with its value starts matched; a phrase is matched in the question's order."""
    in_order = np.zeros(len(hits), bool)
    in_order[1:] = (hits[:-1] << 1) & hits[1:]
    in_order[layout.starts] = False
    out[0] = np.add.reduceat(hits > 0, layout.starts) * layout.per_word
    out[1] = np.add.reduceat(in_order, layout.starts) / 3
    out[2:4] = by_word.take(layout.ends) > 0
    out[4] = out[0] > 0.99


def _describe_values(out: Floats, of_kind: np.ndarray) -> None:
    """Whether a line holds the kind of value asked for, and how near it is to being the first or last that does."""
    rank = of_kind.cumsum()
    out[0] = of_kind
    out[1] = of_kind / np.maximum(rank, 1)
    out[2] = of_kind / (rank.item(-1) + 1 - rank)


@lru_cache(maxsize=4096)
def _expand_cues(cues: int) -> tuple[int, int, list[int]]:
    values = keys = 0
    for cue in Cue:
        if cues >> cue & 1:
            values |= VALUES.get(cue, 0)
            keys |= KEYS.get(cue, 0)
    return values, keys, [cues >> cue & 1 for cue in Cue]
