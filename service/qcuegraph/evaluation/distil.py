"""Distils MiniLM into one small vector for each whole word of its vocabulary."""

from pathlib import Path

import numpy as np

from qcuegraph.extraction.sessions import CPU, open_session
from qcuegraph.graph.text import singular

MODEL = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 160
# The mean of each list is a direction along which a word looks like such a name.
PROTOTYPES = (
    "john mary robert james linda david susan smith johnson william thomas kumar maria",
    "chicago london texas delhi boston germany california tokyo city ohio india paris",
    "company corporation store restaurant industries bank university enterprise association",
)


def distil() -> dict[str, np.ndarray]:
    """The arrays of a `Lexicon`."""
    from huggingface_hub import hf_hub_download

    vocabulary = Path(hf_hub_download(MODEL, "vocab.txt")).read_text(encoding="utf-8").split("\n")
    ids = {word: token for token, word in enumerate(vocabulary)}
    chosen: dict[str, int] = {}
    for word in vocabulary:
        if word.isascii() and word.isalpha() and len(word) > 1:
            chosen.setdefault(singular(word), ids.get(singular(word), ids[word]))
    session = open_session(hf_hub_download(MODEL, "onnx/model.onnx"), CPU)
    sentences = np.array([[ids["[CLS]"], token, ids["[SEP]"]] for token in chosen.values()])
    vectors = np.concatenate(
        [
            session.run(None, {"input_ids": batch, "attention_mask": np.ones_like(batch), "token_type_ids": 0 * batch})[
                0
            ].mean(axis=1)
            for batch in np.array_split(sentences, 100)
        ]
    )
    vectors -= vectors.mean(axis=0)
    # Whitened, so that unrelated words are near a cosine of zero.
    vectors = _unit(np.linalg.svd(vectors, full_matrices=False)[0][:, :DIMENSIONS])
    rows = {word: row for row, word in enumerate(chosen)}
    prototypes = [vectors[[rows[singular(word)] for word in group.split()]].mean(axis=0) for group in PROTOTYPES]
    return {
        "words": np.frombuffer("\n".join(["", *chosen]).encode(), np.uint8),
        "vectors": np.rint(np.vstack([np.zeros(DIMENSIONS), vectors]) * 127).astype(np.int8),
        "prototypes": _unit(np.array(prototypes)).astype(np.float32),
    }


def _unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
