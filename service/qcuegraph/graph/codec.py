"""Stored bytes: a format tag, a CRC-32, then named arrays in the safetensors layout. Never pickle."""

import json
import zlib
from dataclasses import asdict
from typing import Any

import numpy as np
import orjson
import safetensors.numpy

from qcuegraph.graph.boxes import Frame
from qcuegraph.graph.layout import Layout
from qcuegraph.graph.page import Page
from qcuegraph.graph.relations import Relations
from qcuegraph.graph.structure import Structure
from qcuegraph.graph.vocabulary import Vocabulary

# Raise this whenever a stored array changes its meaning. Graphs are then rebuilt from their originals.
FORMAT = 6
_TAG = b"QCG" + bytes([FORMAT])
_CHECKSUM_BYTES = 4


class CorruptGraph(ValueError):
    """The bytes are damaged, or in another format."""


def pack(facts: dict[str, Any], arrays: dict[str, np.ndarray]) -> bytes:
    """The stored form of named arrays, and of `facts`: whatever else JSON can hold."""
    named = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    body = safetensors.numpy.save({**named, "facts": np.frombuffer(json.dumps(facts).encode(), np.uint8)})
    return _header(body) + body


def unpack(data: bytes) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The facts and arrays that `pack` was given. Raises CorruptGraph for any other bytes."""
    body = data[len(_TAG) + _CHECKSUM_BYTES :]
    if not data.startswith(_header(body)):
        raise CorruptGraph
    try:  # a checksum can fit by chance, as zeros do that of nothing
        arrays = safetensors.numpy.load(body)
        return json.loads(arrays.pop("facts").tobytes()), arrays
    except (safetensors.SafetensorError, KeyError, ValueError):
        raise CorruptGraph from None


def encode_page(page: Page) -> bytes:
    facts = {
        "frame": [page.frame.width, page.frame.height, page.frame.angle],
        "content": page.content,
        "picture_share": page.picture_share,
        "texts": page.texts,
        "structure": orjson.loads(orjson.dumps(page.structure)),  # many times quicker than `asdict`
        "vocabulary": page.vocabulary.joined,
        "layout": page.layout and asdict(page.layout),
        "is_from_pdf": page.is_from_pdf,
    }
    arrays: dict[str, np.ndarray] = {
        "boxes": page.boxes,
        "upright_boxes": page.upright_boxes,
        "thicknesses": page.thicknesses,
        "relations": page.relations.table,
        "kinds": page.kinds,
        "traits": page.traits,
        "clusters": page.clusters,
        "marks_beside": page.marks_beside,
        "word_ids": page.word_ids,
        "word_starts": page.word_starts,
    }
    return pack(facts, arrays)


def decode_page(data: bytes) -> Page:
    facts, arrays = unpack(data)
    return Page(
        frame=Frame(*facts["frame"]),
        content=facts["content"],
        picture_share=facts["picture_share"],
        texts=facts["texts"],
        vocabulary=Vocabulary(facts["vocabulary"]),
        boxes=arrays["boxes"],
        upright_boxes=arrays["upright_boxes"],
        thicknesses=arrays["thicknesses"],
        relations=Relations(arrays["relations"]),
        kinds=arrays["kinds"],
        traits=arrays["traits"],
        clusters=arrays["clusters"],
        marks_beside=arrays["marks_beside"],
        structure=Structure.from_json(facts["structure"]),
        word_ids=arrays["word_ids"],
        word_starts=arrays["word_starts"],
        layout=facts["layout"] and Layout.from_json(facts["layout"]),
        is_from_pdf=facts["is_from_pdf"],
    )


def _header(body: bytes) -> bytes:
    return _TAG + zlib.crc32(body).to_bytes(_CHECKSUM_BYTES)
