"""Stored bytes: a format tag, a CRC-32, then named arrays in the safetensors layout. Never pickle."""

import json
import zlib
from typing import Any

import numpy as np
import safetensors.numpy

from qcuegraph.graph.boxes import Frame
from qcuegraph.graph.page import Page
from qcuegraph.graph.vocabulary import Vocabulary

# Raise this whenever a stored array changes its meaning. Graphs are then rebuilt from their originals.
FORMAT = 1
_TAG = b"QCG" + bytes([FORMAT])
_PAGE_ARRAYS = ("boxes", "upright", "edges", "kinds", "traits", "clusters", "beside", "tokens", "starts")


class CorruptGraph(ValueError):
    """The bytes are damaged, or in another format."""


def pack(facts: dict[str, Any], arrays: dict[str, np.ndarray]) -> bytes:
    named = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    body = safetensors.numpy.save({**named, "facts": np.frombuffer(json.dumps(facts).encode(), np.uint8)})
    return _TAG + zlib.crc32(body).to_bytes(4) + body


def unpack(data: bytes) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    body = data[8:]
    if data[:8] != _TAG + zlib.crc32(body).to_bytes(4):
        raise CorruptGraph
    arrays = safetensors.numpy.load(body)
    return json.loads(arrays.pop("facts").tobytes()), arrays


def encode_page(page: Page) -> bytes:
    facts = {
        "frame": [page.frame.width, page.frame.height, page.frame.angle],
        "content": page.content,
        "pictured": page.pictured,
        "texts": page.texts,
        "vocabulary": page.vocabulary.joined,
    }
    return pack(facts, {name: getattr(page, name) for name in _PAGE_ARRAYS})


def decode_page(data: bytes) -> Page:
    facts, arrays = unpack(data)
    facts |= {"frame": Frame(*facts["frame"]), "vocabulary": Vocabulary(facts["vocabulary"])}
    return Page(**facts, **arrays)  # type: ignore[arg-type]
