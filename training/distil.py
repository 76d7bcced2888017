"""Distils multilingual MiniLM into one small vector for each word, and draws the glossary's synonyms together."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from qcuegraph.graph.text import is_unspaced, words
from qcuegraph.question.lexicon import DIMENSIONS, KINDS_OF_NAME, UNIT_LENGTH, parts_of

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH_VOCABULARY = "sentence-transformers/all-MiniLM-L6-v2"
GLOSSARY = Path(__file__).with_name("glossary.txt")

BATCH_WORDS = 512
MODEL_WORDS = 16_000  # taken from the model's own vocabulary, besides the English ones and those of the corpus
MIN_MODEL_WORD_LETTERS = 5  # its shorter entries are mostly parts of words

# What a word of the glossary is made of: its own vector, its group's mean, and a direction that is the group's alone.
# The last keeps "March" from "April", and "phone" from "fax".
OWN_WEIGHT, GROUP_WEIGHT, APART_WEIGHT = 0.35, 0.65, 0.5

# The mean of each list is a direction along which a word looks like such a name.
EXAMPLE_NAMES = {
    "person": "john mary robert james linda david susan smith johnson william thomas kumar maria",
    "place": "chicago london texas delhi boston germany california tokyo city ohio india paris",
    "organisation": "company corporation store restaurant industries bank university enterprise association",
}


def distil(corpus: Iterable[str], max_words: int | None = None) -> dict[str, np.ndarray]:
    """The arrays of a `Lexicon`, for English, the words of these texts, and the commonest of other languages."""
    english, spellings = _choose_words([GLOSSARY.read_text("utf-8"), *corpus], max_words)
    vectors = _whitened(_embed(list(spellings.values())))
    row_of = {word: row for row, word in enumerate(spellings)}
    in_glossary = _apply_glossary(vectors, row_of)
    for word in row_of.keys() - english - in_glossary:  # the model knows little of long compounds
        if parts := parts_of(word, in_glossary):
            vectors[row_of[word]] = _unit(vectors[[row_of[each] for each in (word, *parts)]].sum(axis=0))
    prototypes = [vectors[[row_of[word] for word in words(EXAMPLE_NAMES[kind])]].mean(axis=0) for kind in KINDS_OF_NAME]
    return {  # the first row is for words that the lexicon lacks
        "words": np.frombuffer("\n".join(["", *spellings]).encode(), np.uint8),
        "vectors": np.rint(np.vstack([np.zeros(DIMENSIONS), vectors]) * UNIT_LENGTH).astype(np.int8),
        "english_count": np.array([1 + len(english)]),
        "prototypes": _unit(np.array(prototypes)).astype(np.float32),
    }


def _choose_words(corpus: list[str], max_words: int | None) -> tuple[set[str], dict[str, str]]:
    """The English words, and every word with the spelling that the model is given for it."""
    from huggingface_hub import hf_hub_download

    english = Path(hf_hub_download(ENGLISH_VOCABULARY, "vocab.txt")).read_text("utf-8").split()
    english = [word for word in english if word.isascii() and word.isalpha() and len(word) > 1]
    pieces = json.loads(Path(hf_hub_download(MODEL, "tokenizer.json")).read_bytes())["model"]["vocab"]
    of_model = [piece.lstrip("▁") for piece, _ in sorted(pieces, key=lambda entry: -entry[1]) if _is_word(piece)]
    counts = Counter(word for text in corpus for word in re.findall(r"[^\W\d_]{2,}", text))
    of_corpus = [pair for run, _ in counts.most_common() for pair in (words(run) if is_unspaced(run) else [run])]

    spellings: dict[str, str] = {}
    for spelling in [
        *english[:max_words],
        *" ".join(EXAMPLE_NAMES.values()).split(),
        *of_corpus[:max_words],
        *of_model[: max_words or MODEL_WORDS],
    ]:
        if len(found := words(spelling)) == 1 and (found[0] not in spellings or found[0] == spelling):
            spellings[found[0]] = spelling.lower() if spelling.isupper() else spelling
    return set(words(" ".join(english))), spellings


def _is_word(piece: str) -> bool:
    is_long_enough = piece.startswith("▁") and len(piece) > MIN_MODEL_WORD_LETTERS
    return bool(re.fullmatch("▁?[一-鿿]{2}", piece) or (is_long_enough and re.fullmatch("▁[A-Za-zÀ-žа-я]+", piece)))


def _embed(spellings: list[str]) -> np.ndarray:
    """Each word as a sentence of its own."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    model, ids = AutoModel.from_pretrained(MODEL), AutoTokenizer.from_pretrained(MODEL)(spellings)["input_ids"]
    embeddings = np.zeros((len(ids), model.config.hidden_size), np.float32)
    lengths = np.array(list(map(len, ids)))
    for length in np.unique(lengths):  # so that nothing is padded
        rows = np.flatnonzero(lengths == length)
        for batch in np.array_split(rows, len(rows) // BATCH_WORDS + 1):
            with torch.inference_mode():
                embeddings[batch] = model(torch.tensor([ids[row] for row in batch])).last_hidden_state.mean(dim=1)
    return embeddings


def _apply_glossary(vectors: np.ndarray, row_of: dict[str, int]) -> set[str]:
    """Changes the vectors of the glossary's words, and returns those words. One that is in two groups has both."""
    random = np.random.default_rng(0)
    pulls: dict[str, list[np.ndarray]] = {}
    for line in GLOSSARY.read_text("utf-8").splitlines():
        group = [word for word in dict.fromkeys(words(line)) if word in row_of]
        if group:
            mean = _unit(vectors[[row_of[word] for word in group]].mean(axis=0))
            pull = GROUP_WEIGHT * mean + APART_WEIGHT * _unit(random.normal(size=DIMENSIONS))
            for word in group:
                pulls.setdefault(word, []).append(pull)
    for word, of_groups in pulls.items():
        vectors[row_of[word]] = _unit(OWN_WEIGHT * vectors[row_of[word]] + np.sum(of_groups, axis=0))
    return set(pulls)


def _whitened(vectors: np.ndarray) -> np.ndarray:
    """So that unrelated words are near a cosine of zero."""
    components, _, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    return _unit(components[:, :DIMENSIONS])


def _unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
