"""Distils MiniLM into one small vector for each whole word of its vocabulary."""

from pathlib import Path

import numpy as np

from qcuegraph.extraction.sessions import CPU, open_session
from qcuegraph.graph.text import singular
from qcuegraph.ranking.lexicon import KINDS_OF_NAME, UNIT_LENGTH

MODEL = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 160
BATCHES = 100
# The mean of each list is a direction along which a word looks like such a name.
EXAMPLE_NAMES = {
    "person": "john mary robert james linda david susan smith johnson william thomas kumar maria",
    "place": "chicago london texas delhi boston germany california tokyo city ohio india paris",
    "organisation": "company corporation store restaurant industries bank university enterprise association",
}


def distil() -> dict[str, np.ndarray]:
    """The arrays of a `Lexicon`."""
    from huggingface_hub import hf_hub_download

    vocabulary = Path(hf_hub_download(MODEL, "vocab.txt")).read_text(encoding="utf-8").split("\n")
    model_ids = {word: model_id for model_id, word in enumerate(vocabulary)}
    kept: dict[str, int] = {}  # the model's id for each singular word
    for word in vocabulary:
        if word.isascii() and word.isalpha() and len(word) > 1:
            kept.setdefault(singular(word), model_ids.get(singular(word), model_ids[word]))
    one_word_sentences = np.array([[model_ids["[CLS]"], model_id, model_ids["[SEP]"]] for model_id in kept.values()])
    vectors = _whitened(_embed(hf_hub_download(MODEL, "onnx/model.onnx"), one_word_sentences))

    vector_of = dict(zip(kept, vectors, strict=True))
    prototypes = [
        np.mean([vector_of[singular(word)] for word in EXAMPLE_NAMES[kind].split()], axis=0) for kind in KINDS_OF_NAME
    ]
    return {  # the first row is for words that the lexicon lacks
        "words": np.frombuffer("\n".join(["", *kept]).encode(), np.uint8),
        "vectors": np.rint(np.vstack([np.zeros(DIMENSIONS), vectors]) * UNIT_LENGTH).astype(np.int8),
        "prototypes": _unit(np.array(prototypes)).astype(np.float32),
    }


def _embed(model_path: str, sentences: np.ndarray) -> np.ndarray:
    session = open_session(model_path, CPU)
    embeddings = []
    for batch in np.array_split(sentences, BATCHES):
        inputs = {"input_ids": batch, "attention_mask": np.ones_like(batch), "token_type_ids": np.zeros_like(batch)}
        embeddings.append(session.run(None, inputs)[0].mean(axis=1))
    return np.concatenate(embeddings)


def _whitened(vectors: np.ndarray) -> np.ndarray:
    """So that unrelated words are near a cosine of zero."""
    components, _, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    return _unit(components[:, :DIMENSIONS])


def _unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
