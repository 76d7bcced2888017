"""Fits the request parser to `questions/`, whose lines are an intent, a language and a text, with tabs between.

In a lookup, [square brackets] mark each field and {braces} each qualifier: What is the {vendor's} [address]?
"""

import random
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from qcuegraph.question.lexicon import DIMENSIONS, Lexicon
from qcuegraph.question.parser import INTENTS, MAX_FIELDS, WINDOW, Array, Tag, run_network, with_edges
from qcuegraph.question.request import Intent
from qcuegraph.question.tokens import Token, features_of, tokens_of
from training import needs
from training.drawing import written_documents
from training.optimising import initial_weights, optimise

CORPUS = Path(__file__).with_name("questions")

EMBEDDING_WIDTH, WIDTH = 32, 64
EPOCHS = 8
BATCH_REQUESTS = 64
LEARNING_RATE = 1e-2
MIN_FEATURE_COUNT = 2
WORD_DROPOUT = 0.15  # of tokens lose their spelling, so that words never seen are told by meaning and by place
DROPOUT = 0.25
JOINED_SHARE = 0.3  # of the requests come a second time with another sentence, as they do after a system prompt
JOINED_COUNTS = (1, 1, 2, 4)  # how many other sentences such a request gets: one of these
EMPTY_SENTENCE_SHARE = 0.8  # of those other sentences ask for nothing
LENGTH_JITTER_TOKENS = 6  # added at random to a request's length, so that each epoch has other batches
LOOK_SHARE = 0.1  # of the requests about a page's look or geometry are added, as needing the whole page
LABEL_SMOOTHING = 0.02

# A word that stands outside the brackets this often only frames a request, even inside them: "date of birth".
MIN_FRAMING_SHARE, MIN_FRAMING_COUNT = 0.4, 4

UNTAGGED = -100  # what PyTorch's loss leaves out
_MARKED = re.compile(r"\[[^\]]*\]|\{[^}]*\}")


@dataclass(frozen=True)
class LabelledRequest:
    intent: Intent
    language: str
    text: str  # without its brackets
    tokens: list[Token]
    tags: list[int]


def read_requests(files: Iterable[Path]) -> list[LabelledRequest]:
    lines = [line.split("\t") for file in sorted(files) for line in file.read_text("utf-8").splitlines()]
    return [_labelled(INTENTS[INTENTS.index(intent)], language, text) for intent, language, text in lines]


def written_requests() -> list[LabelledRequest]:
    """The written documents' questions. Their number of values gives their intent, and their words have no tags."""
    requests = []
    for name, _, questions in written_documents():
        for text, values, *_ in (question.split(" | ") for question in questions):
            value_count, tokens = values.count(" ;; ") + 1, tokens_of(text)
            if value_count == 1 or (value_count <= MAX_FIELDS and re.search(r",|&|\band\b|\bthan\b", text)):
                intent: Intent = "lookup" if value_count == 1 else "several"
                requests.append(LabelledRequest(intent, name.split()[-1], text, tokens, [UNTAGGED] * len(tokens)))
    return requests


def fit_parser(requests: list[LabelledRequest], lexicon: Lexicon, epochs: int = EPOCHS) -> dict[str, np.ndarray]:
    """A `RequestParser`'s arrays."""
    import torch

    chance = random.Random(0)
    about_look = [text for label, text in needs.read_labelled(needs.CORPUS.glob("*.tsv")) if label != "content"]
    framing = _framing_words(requests)
    requests = [_with_framing_untagged(request, framing) for request in requests]
    requests += [_labelled("page", "", text) for text in chance.sample(about_look, int(LOOK_SHARE * len(requests)))]
    counts = Counter(
        feature for each in requests for token in with_edges(each.tokens) for feature in features_of(token)
    )
    features = ["other", *(feature for feature, count in counts.items() if count >= MIN_FEATURE_COUNT)]
    row_of = {feature: row for row, feature in enumerate(features)}

    weights = initial_weights(
        meaning=(DIMENSIONS, EMBEDDING_WIDTH),
        near=(len(WINDOW) * EMBEDDING_WIDTH, WIDTH),
        wide=(len(WINDOW) * WIDTH, WIDTH),
        sentence=(WIDTH, WIDTH),
        tag=(WIDTH, len(Tag)),
        intent=(WIDTH, len(INTENTS)),
    )
    weights |= {"near_bias": torch.zeros(WIDTH), "wide_bias": torch.zeros(WIDTH)}
    weights["embeddings"] = torch.zeros(len(features), EMBEDDING_WIDTH)
    batches = [batch for _ in range(epochs) for batch in _batches(requests, chance)]
    fitted = optimise(weights, batches, lambda batch: _loss(weights, batch, row_of, lexicon), LEARNING_RATE)
    halved = {name: array.astype(np.float16) for name, array in fitted.items()}
    lists = {"features": features, "framing_words": sorted({word for _, word in framing})}
    return halved | {name: np.frombuffer("\t".join(items).encode(), np.uint8) for name, items in lists.items()}


def _labelled(intent: Intent, language: str, marked: str) -> LabelledRequest:
    """Each marked part is sought among the whole text's tokens, since in Chinese a token may straddle a bracket."""
    is_marked = intent in ("lookup", "several")
    text = re.sub(r"[\[\]{}]", "", marked) if is_marked else marked
    tokens = tokens_of(text)
    texts = [token.text for token in tokens]
    tags: list[int] = [Tag.FRAME if is_marked or intent == "nothing" else UNTAGGED] * len(tokens)
    for part in _MARKED.finditer(marked) if is_marked else []:
        sought = [token.text for token in tokens_of(part[0][1:-1])]
        earliest = max(0, len(tokens_of(re.sub(r"[\[\]{}]", "", marked[: part.start()]))) - 1)
        starts = (start for start in range(earliest, len(texts)) if texts[start : start + len(sought)] == sought)
        if sought and (start := next(starts, None)) is not None:
            first, rest = (Tag.FIELD_START, Tag.FIELD) if part[0][0] == "[" else (Tag.QUALIFIER, Tag.QUALIFIER)
            tags[start : start + len(sought)] = [first, *[rest] * (len(sought) - 1)]
    return LabelledRequest(intent, language, text, tokens, tags)


def _framing_words(requests: list[LabelledRequest]) -> set[tuple[str, str]]:
    """Each with its language."""
    seen, outside = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for request in requests:
        for token, tag in zip(request.tokens, request.tags, strict=True):
            if tag != UNTAGGED:
                seen[request.language, token.text] += 1
                outside[request.language, token.text] += tag == Tag.FRAME
    return {key for key, count in outside.items() if count >= max(MIN_FRAMING_COUNT, MIN_FRAMING_SHARE * seen[key])}


def _with_framing_untagged(request: LabelledRequest, framing: set[tuple[str, str]]) -> LabelledRequest:
    """Such a word keeps its tag where it ends its brackets, or is in capitals: [invoice no], [To], {US sales}."""
    tags = [*request.tags, Tag.FRAME]
    for place, token in enumerate(request.tokens):
        goes_on = tags[place + 1] == (Tag.QUALIFIER if tags[place] == Tag.QUALIFIER else Tag.FIELD)
        is_framing = token.shape == "mark" or ((request.language, token.text) in framing and token.shape != "upper")
        if is_framing and goes_on and tags[place] > Tag.FRAME:
            tags[place], tags[place + 1] = Tag.FRAME, tags[place]
    return replace(request, tags=tags[:-1])


def _batches(requests: list[LabelledRequest], chance: random.Random) -> list[list[LabelledRequest]]:
    """One epoch's. Requests of like length are batched together."""
    by_language: dict[tuple[str, bool], list[LabelledRequest]] = {}
    for request in requests:
        by_language.setdefault((request.language, request.intent == "nothing"), []).append(request)
    epoch = list(requests)
    for request in chance.sample(requests, int(JOINED_SHARE * len(requests))):
        for _ in range(chance.choice(JOINED_COUNTS)):
            others = by_language.get((request.language, chance.random() < EMPTY_SENTENCE_SHARE)) or [request]
            request = _joined(*chance.sample([request, chance.choice(others)], 2))
        epoch.append(request)
    epoch.sort(key=lambda request: len(request.tokens) + chance.uniform(0, LENGTH_JITTER_TOKENS))
    batches = [epoch[start : start + BATCH_REQUESTS] for start in range(0, len(epoch), BATCH_REQUESTS)]
    return chance.sample(batches, len(batches))


def _joined(first: LabelledRequest, second: LabelledRequest) -> LabelledRequest:
    """Two sentences need what the more demanding of them does, and two lookups are several."""
    intents = [intent for intent in (first.intent, second.intent) if intent != "nothing"]
    intent = max(intents, key=INTENTS.index, default=first.intent)
    if intents == ["lookup", "lookup"]:
        intent = "several"
    between = [] if first.tokens and first.tokens[-1].shape == "mark" else tokens_of("\n")
    tags = [*first.tags, *[Tag.FRAME] * len(between), *second.tags]
    return LabelledRequest(intent, first.language, "", [*first.tokens, *between, *second.tokens], tags)


def _loss(weights: dict[str, Array], batch: list[LabelledRequest], row_of: dict[str, int], lexicon: Lexicon) -> Array:
    """Shorter requests are padded with their closing edge, which is also what a window sees past the end."""
    import torch
    from torch.nn.functional import cross_entropy, dropout

    edged = [with_edges(request.tokens) for request in batch]
    length = max(map(len, edged))
    tokens = [token for each in edged for token in each + each[-1:] * (length - len(each))]
    rows = torch.tensor([[row_of.get(feature, 0) for feature in features_of(token)] for token in tokens])
    rows[torch.rand(len(rows)) < WORD_DROPOUT, :-1] = 0
    vectors = torch.from_numpy(lexicon.vectors([token.text for token in tokens]))
    embedded = weights["embeddings"][rows].sum(dim=1) + vectors @ weights["meaning"]

    last_places = torch.tensor([len(each) - 1 for each in edged])[:, None, None]
    places = torch.arange(length)[:, None].minimum(last_places)
    windows = (places + torch.tensor(WINDOW)).clamp(min=0).minimum(last_places)
    requests = torch.arange(len(batch))[:, None, None]
    tag_logits, intent_logits = run_network(
        weights,
        embedded.reshape(len(batch), length, -1),
        in_windows=lambda states: dropout(states, DROPOUT)[requests, windows].flatten(2),
        pooled=lambda states: states.amax(dim=1, keepdim=True),
    )
    tags = torch.tensor([([UNTAGGED, *each.tags[: length - 2]] + [UNTAGGED] * length)[:length] for each in batch])
    intents = torch.tensor([INTENTS.index(request.intent) for request in batch])
    tag_loss = cross_entropy(tag_logits.flatten(0, 1), tags.flatten(), reduction="sum") / (tags >= 0).sum().clamp(min=1)
    return tag_loss + cross_entropy(intent_logits[:, 0], intents, label_smoothing=LABEL_SMOOTHING)
