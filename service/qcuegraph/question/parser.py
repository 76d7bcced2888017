"""Takes a question apart with a small network: its intent, and which words name a field or qualify it.

`python -m training` fits it to labelled requests in eleven languages. As in `ranking.network`, `run_network` uses only
what numpy and PyTorch share, so that fitting runs that very function.
"""

from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import Any, get_args

import numpy as np

from qcuegraph.graph.boxes import Floats
from qcuegraph.graph.text import fold, words
from qcuegraph.question.cues import cues_of
from qcuegraph.question.lexicon import Lexicon
from qcuegraph.question.patterns import QUOTATION
from qcuegraph.question.request import Field, Intent, Request, Term
from qcuegraph.question.tokens import FEATURES_PER_TOKEN, Token, features_of, tokens_of

Array = Any  # of numpy, or of PyTorch

INTENTS: tuple[Intent, ...] = get_args(Intent)
WINDOW = (-2, -1, 0, 1, 2)  # the tokens that each layer sees, counted from the one in hand
FRAME_MARGIN = 0.8  # in log odds. A word that may be either is kept as a term, since a lost one can change the answer

# These bound the work that a very long question can cause. One that is past any of them gets the whole page.
MAX_TOKENS = 160
MAX_TERMS = 32
MAX_FIELDS = 6

_EDGE = Token("", "edge")  # stands before the first token and after the last
_WINDOWS = np.arange(MAX_TOKENS + 2)[:, None] + WINDOW


class Tag(IntEnum):
    """What a token is for. In "What is the vendor's fax number?", the last three are a qualifier and one field."""

    FRAME = 0
    QUALIFIER = 1
    FIELD_START = 2
    FIELD = 3


def run_network(
    weights: Mapping[str, Array],
    embedded: Array,
    in_windows: Callable[[Array], Array],
    pooled: Callable[[Array], Array],
) -> tuple[Array, Array]:
    """The logits of each token's tag and of the intent, from (tokens, width) embeddings.

    `in_windows` sets each token's row beside its neighbours', and `pooled` takes the highest over all tokens.
    """
    near = _relu(in_windows(embedded) @ weights["near"] + weights["near_bias"])
    wide = _relu(in_windows(near) @ weights["wide"] + pooled(near) @ weights["sentence"] + weights["wide_bias"])
    return wide @ weights["tag"], pooled(wide) @ weights["intent"]


def with_edges(tokens: Sequence[Token]) -> list[Token]:
    return [_EDGE, *tokens[:MAX_TOKENS], _EDGE]


class RequestParser:
    """The fitted network, with the lexicon whose vectors carry it to words that it was not fitted on."""

    def __init__(self, arrays: Mapping[str, np.ndarray], lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        features = arrays["features"].tobytes().decode().split("\t")  # the first stands for any other
        self._feature_rows = {feature: row for row, feature in enumerate(features)}
        self._weights = {name: array.astype(np.float32) for name, array in arrays.items() if name != "features"}

    def understand(self, question: str) -> Request:
        """Finds a question's intent, and the terms and cues of each field that it wants."""
        all_tokens = tokens_of(question)
        tokens = with_edges(all_tokens)
        vectors = self.lexicon.vectors([token.text for token in tokens])
        tags, chances = self._tag(tokens, vectors)

        text = " ".join(fold(question).split())
        quoted = {word for match in QUOTATION.finditer(text) for word in words(match[1] or match[2])}
        places = [place for place, token in enumerate(tokens) if token.shape not in ("mark", "edge")]
        for place in places:
            if tags[place] == Tag.FRAME and tokens[place].text in quoted:
                tags[place] = Tag.FIELD

        def field_of(chosen: list[int]) -> Field:
            return _field([(place, tokens[place], tags[place]) for place in chosen], vectors, quoted)

        whole = field_of(places)
        intent, lookup_probability = _intent_of(chances)
        parts = _split_into_fields(places, tags) if intent == "several" else [places]
        if len(all_tokens) > MAX_TOKENS or len(whole.terms) >= MAX_TERMS or len(parts) > MAX_FIELDS:
            intent, lookup_probability, parts = "document" if intent == "document" else "page", 0.0, [places]
        fields = list(map(field_of, parts)) if len(parts) > 1 else [whole]
        return Request(text, [tokens[place].text for place in places], intent, lookup_probability, whole, fields)

    def _tag(self, tokens: list[Token], vectors: Floats) -> tuple[list[int], list[float]]:
        """Each token's Tag, and the chance of each of INTENTS."""
        row_of, weights = self._feature_rows.get, self._weights
        rows = [row_of(feature, 0) for token in tokens for feature in features_of(token)]
        embedded = weights["embeddings"].take(rows, axis=0).reshape(len(tokens), FEATURES_PER_TOKEN, -1).sum(axis=1)
        windows = _WINDOWS[: len(tokens)]
        tag_logits, intent_logits = run_network(
            weights,
            embedded + vectors @ weights["meaning"],
            in_windows=lambda states: states.take(windows, axis=0, mode="clip").reshape(len(tokens), -1),
            pooled=np.maximum.reduce,
        )
        tag_logits[:, Tag.FRAME] -= FRAME_MARGIN
        odds = np.exp(intent_logits - intent_logits.max())
        return tag_logits.argmax(axis=1).tolist(), (odds / odds.sum()).tolist()


def _intent_of(chances: list[float]) -> tuple[Intent, float]:
    """The likeliest intent, and the chance of a lookup of one value or of several, which count together."""
    by_intent = dict(zip(INTENTS, chances, strict=True))
    lookup_probability = by_intent["lookup"] + by_intent["several"]
    rivals: list[Intent] = ["lookup", "several"] if lookup_probability > 0.5 else ["page", "document", "nothing"]
    return max(rivals, key=by_intent.__getitem__), lookup_probability


def _split_into_fields(places: list[int], tags: list[int]) -> list[list[int]]:
    """Each field gets its own words, the framing words just before them, and every qualifier."""
    qualifiers = [place for place in places if tags[place] == Tag.QUALIFIER]
    parts: list[list[int]] = []
    framing: list[int] = []
    for place in places:
        if tags[place] == Tag.FRAME:
            framing.append(place)
        elif tags[place] != Tag.QUALIFIER:
            if tags[place] == Tag.FIELD_START or not parts:
                parts.append([])
            parts[-1] += [*framing, place]
            framing = []
    return [sorted(part + qualifiers) for part in parts]


def _field(tagged: list[tuple[int, Token, int]], vectors: Floats, quoted: set[str]) -> Field:
    """`tagged` has the place, the token and the tag of each word. `vectors` are by place."""
    terms: dict[str, Term] = {}
    rows = []
    for place, (word, shape), tag in tagged:
        if tag != Tag.FRAME and word not in terms and len(terms) < MAX_TERMS:
            terms[word] = Term(word, tag == Tag.QUALIFIER, shape in ("capitalised", "upper"), word in quoted)
            rows.append(place)
    return Field(list(terms.values()), vectors.take(rows, axis=0), cues_of([token.text for _, token, _ in tagged]))


def _relu(values: Array) -> Array:
    return values * (values > 0)
