"""Takes a question apart with a small network: its intent, and which words name a field or qualify it.

`python -m training` fits it to labelled requests in eleven languages. As in `ranking.network`, `run_network` uses only
what numpy and PyTorch share, so that fitting runs that very function.
"""

from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple, get_args

import numpy as np

from qcuegraph.graph.boxes import Floats
from qcuegraph.graph.text import fold, words
from qcuegraph.question.appearance import NeedClassifier
from qcuegraph.question.cues import cues_of
from qcuegraph.question.lexicon import Lexicon
from qcuegraph.question.pages import names_of_pages
from qcuegraph.question.patterns import QUOTATION
from qcuegraph.question.request import Field, Intent, Request, Term
from qcuegraph.question.tokens import FEATURES_PER_TOKEN, SENTENCE_ENDS, Token, features_of, tokens_of
from qcuegraph.question.word_lists import BEFORE_A_SUBJECT, BEFORE_THE_DOCUMENT, STOP_WORDS

Array = Any  # of numpy, or of PyTorch

INTENTS: tuple[Intent, ...] = get_args(Intent)
WINDOW = (-2, -1, 0, 1, 2)  # the tokens that each layer sees, counted from the one in hand
FRAME_MARGIN = 0.8  # in log odds. A word that may be either is taken for a term
SURE_FRAME_MARGIN = 5.0  # in log odds, as for "Extract" in "Extract total". Higher keeps more words, and focuses less
EVEN = 0.5  # the probability above which a question is taken for a lookup
MAX_ABBREVIATION_LETTERS = 2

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


class _Word(NamedTuple):
    place: int  # among the tokens
    text: str
    tag: int
    term: Term | None


class _Tagging(NamedTuple):
    tags: list[int]  # for each token
    frame_margins: list[float]  # for each token, the log odds of FRAME against the likeliest other tag
    chances: list[float]  # for each of INTENTS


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

    def __init__(self, arrays: Mapping[str, np.ndarray], lexicon: Lexicon, needs: NeedClassifier) -> None:
        self.lexicon, self._needs = lexicon, needs
        features = arrays["features"].tobytes().decode().split("\t")  # the first stands for any other
        self._feature_rows = {feature: row for row, feature in enumerate(features)}
        self._framing_words = frozenset(arrays["framing_words"].tobytes().decode().split("\t"))
        self._weights = {name: array.astype(np.float32) for name, array in arrays.items() if array.dtype != np.uint8}

    def understand(self, question: str) -> Request:
        """Finds a question's intent, and the terms and cues of each field that it wants."""
        all_tokens = tokens_of(question)
        tokens = with_edges(all_tokens)
        vectors = self.lexicon.vectors([token.text for token in tokens])
        tagging = self._tag(tokens, vectors)

        text = " ".join(fold(question).split())
        quoted = {word for match in QUOTATION.finditer(text) for word in words(match[1] or match[2])}
        places = _sentences(tokens)
        asks = [any(tagging.tags[place] != Tag.FRAME for place in sentence) for sentence in places]
        sentences = [
            self._words_of(sentence, tokens, tagging, quoted, asks_for_something or not any(asks))
            for sentence, asks_for_something in zip(places, asks, strict=True)
        ]
        if page_names := names_of_pages(text):
            sentences = [_without_terms_in(page_names, sentence) for sentence in sentences]
        all_words = [word for sentence in sentences for word in sentence]
        whole = _field(all_words, vectors)
        intent, lookup_probability = _intent_of(tagging.chances)
        may_have_parts = intent == "several" or (intent == "lookup" and sum(asks) > 1)
        parts = _split_into_fields(sentences, is_several=intent == "several") if may_have_parts else []
        needs_original = self._needs.need_of(question) is not None
        is_too_long = len(all_tokens) > MAX_TOKENS or len(whole.terms) >= MAX_TERMS or len(parts) > MAX_FIELDS
        names_only_pages = bool(page_names) and not whole.terms and intent != "nothing"
        if needs_original or is_too_long or names_only_pages:
            intent, lookup_probability, parts = "document" if intent == "document" else "page", 0.0, []
        fields = [_field(part, vectors) for part in parts] if len(parts) > 1 else [whole]
        texts = [word.text for word in all_words]
        return Request(text, texts, intent, lookup_probability, needs_original, whole, fields)

    def _words_of(
        self, sentence: list[int], tokens: list[Token], tagging: _Tagging, quoted: set[str], asks_for_something: bool
    ) -> list[_Word]:
        """A lost term can change the answer. So where a sentence asks for anything, only common framing goes."""
        found = []
        for place in sentence:
            (text, shape), tag = tokens[place], tagging.tags[place]
            is_framing = tag == Tag.FRAME and text not in quoted
            if is_framing and (not asks_for_something or self._is_common_framing(place, tokens, tagging)):
                term = None
            else:
                term = Term(text, tag == Tag.QUALIFIER, shape in ("capitalised", "upper"), text in quoted, is_framing)
            found.append(_Word(place, text, tag, term))
        return found

    def _is_common_framing(self, place: int, tokens: list[Token], tagging: _Tagging) -> bool:
        """Many English words that commonly frame a request can also be its subject, as in "the ticket total"."""
        previous, word = tokens[place - 1].text, tokens[place].text
        if word not in self._framing_words:
            return False
        if word in STOP_WORDS or previous in BEFORE_THE_DOCUMENT or not self.lexicon.is_english(word):
            return True
        stands_like_subject = previous in BEFORE_A_SUBJECT or tagging.tags[place + 1] != Tag.FRAME
        return not stands_like_subject or tagging.frame_margins[place] >= SURE_FRAME_MARGIN

    def _tag(self, tokens: list[Token], vectors: Floats) -> _Tagging:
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
        frame_margins = tag_logits[:, Tag.FRAME] - tag_logits[:, Tag.FRAME + 1 :].max(axis=1)
        tag_logits[:, Tag.FRAME] -= FRAME_MARGIN
        odds = np.exp(intent_logits - intent_logits.max())
        return _Tagging(tag_logits.argmax(axis=1).tolist(), frame_margins.tolist(), (odds / odds.sum()).tolist())


def _intent_of(chances: list[float]) -> tuple[Intent, float]:
    """The likeliest intent, and the chance of a lookup of one value or of several, which count together."""
    by_intent = dict(zip(INTENTS, chances, strict=True))
    lookup_probability = by_intent["lookup"] + by_intent["several"]
    rivals: list[Intent] = ["lookup", "several"] if lookup_probability > EVEN else ["page", "document", "nothing"]
    return max(rivals, key=by_intent.__getitem__), lookup_probability


def _sentences(tokens: list[Token]) -> list[list[int]]:
    """The places of each sentence's words. A full stop ends one only before a capital, and "Dr." and "No." end none."""
    sentences: list[list[int]] = [[]]
    for place, (text, shape) in enumerate(tokens):
        if shape not in ("mark", "edge"):
            sentences[-1].append(place)
        elif text in SENTENCE_ENDS:
            is_abbreviation = (
                len(tokens[place - 1].text) <= MAX_ABBREVIATION_LETTERS or tokens[place + 1].shape != "first"
            )
            if text != "." or not is_abbreviation:
                sentences.append([])
    return sentences


def _without_terms_in(phrases: list[list[str]], sentence: list[_Word]) -> list[_Word]:
    """The sentence, with these phrases as mere framing. The 7 of "page 7" is not to be sought, unless it is quoted."""
    sentence = list(sentence)
    for phrase in phrases:
        for start in range(len(sentence) - len(phrase) + 1):
            run = sentence[start : start + len(phrase)]
            if all(map(_says, run, phrase)) and not any(word.term and word.term.is_quoted for word in run):
                sentence[start : start + len(phrase)] = [word._replace(tag=Tag.FRAME, term=None) for word in run]
    return sentence


def _says(word: _Word, text: str) -> bool:
    """A Chinese character is paired with the one beside it."""
    return word.text == text if text.isascii() else text in word.text


def _split_into_fields(sentences: list[list[_Word]], is_several: bool) -> list[list[_Word]]:
    """Each field gets its own words, the untagged words just before them, and its sentence's qualifiers.

    Every sentence with a field starts a new one. The qualifiers of a sentence that has none go to all the others.
    """
    fields: list[list[_Word]] = []
    shared: list[_Word] = []
    for sentence in sentences:
        parts: list[list[_Word]] = []
        pending: list[_Word] = []
        for word in sentence:
            if word.tag == Tag.FRAME:
                pending.append(word)
            elif word.tag != Tag.QUALIFIER:
                if not parts or (is_several and word.tag == Tag.FIELD_START):
                    parts.append([])
                parts[-1] += [*pending, word]
                pending = []
        parts = _sharing_their_subject(parts)
        of_all = [word for word in sentence if word.tag == Tag.QUALIFIER] + [word for word in pending if word.term]
        fields += [part + of_all for part in parts]
        if not parts:
            shared += of_all
    return [sorted(field + shared) for field in fields]


def _sharing_their_subject(parts: list[list[_Word]]) -> list[list[_Word]]:
    """In "churn in 2022 and 2021", a field that is only a number takes the words of the first, which may have none."""
    terms = [[word for word in part if word.term] for part in parts]
    is_number = [all(word.text[0].isdigit() for word in part) for part in terms]
    if len(parts) < 2 or is_number[0] or not all(is_number[1:]):
        return parts
    subject = [word for word in parts[0] if not word.text[0].isdigit()]
    with_subject = [subject + part for part in parts[1:]]
    return with_subject if subject == parts[0] else [parts[0], *with_subject]


def _field(field_words: list[_Word], vectors: Floats) -> Field:
    """`vectors` are by place."""
    distinct: dict[str, tuple[int, Term]] = {}
    for place, text, _, term in field_words:
        if term and len(distinct) < MAX_TERMS:
            distinct.setdefault(text, (place, term))
    places, terms = [place for place, _ in distinct.values()], [term for _, term in distinct.values()]
    return Field(terms, vectors.take(places, axis=0), cues_of([word.text for word in field_words]))


def _relu(values: Array) -> Array:
    return values * (values > 0)
