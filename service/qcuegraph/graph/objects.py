"""A picture's nodes: what a detector found in it, whatever the question."""

from dataclasses import dataclass

import numpy as np

from qcuegraph.graph.boxes import Floats, Ints
from qcuegraph.graph.codec import pack, unpack

_MAX_INT8 = 127


@dataclass(frozen=True, slots=True)
class Objects:
    """The detector's boxes. An object's logit for a phrase is its embedding times the phrase's, plus its bias."""

    boxes: Ints  # (n, 4)
    embeddings: Floats  # (n, dimensions)
    biases: Floats  # (n,)


def encode_objects(objects: Objects) -> bytes:
    """Embeddings are stored in 8 bits, each with its own step."""
    steps = np.abs(objects.embeddings).max(axis=1, keepdims=True) / _MAX_INT8
    levels = np.rint(objects.embeddings / steps).astype(np.int8)
    return pack({}, {"boxes": objects.boxes, "levels": levels, "steps": steps, "biases": objects.biases})


def decode_objects(data: bytes) -> Objects:
    _, arrays = unpack(data)
    return Objects(arrays["boxes"], arrays["levels"] * arrays["steps"], arrays["biases"])
