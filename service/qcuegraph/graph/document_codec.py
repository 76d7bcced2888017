"""Puts a document's encoded pages together as one stored graph, with its index and its outline."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from qcuegraph.graph.codec import decode_page, pack, unpack
from qcuegraph.graph.index import IndexedPage, build_index
from qcuegraph.graph.memory import memory_in_use
from qcuegraph.graph.outline import Outline, PageSketch
from qcuegraph.graph.skim import build_skim


def encode_graph(document_id: str, pages: Sequence[bytes], is_vector_pdf: bool) -> bytes:
    """One stored graph from a document's encoded pages. A single page is not decoded for it."""
    return _packed(document_id, pages, is_vector_pdf, _describe(pages) if len(pages) > 1 else {})


def encode_skimmed_graph(document_id: str, pages: Sequence[bytes | IndexedPage]) -> bytes:
    """The stored graph of a long PDF of which some pages are read, and the others only skimmed."""
    encoded, memory_by_page, skims = [b""] * len(pages), np.zeros(len(pages), np.int64), []
    for place, each in enumerate(pages):
        if isinstance(each, IndexedPage):
            skims.append(each)
        else:
            page = decode_page(each)
            encoded[place], memory_by_page[place] = each, memory_in_use(page)
            skims.append(IndexedPage.of(page, PageSketch.of(page)))
    return _packed(document_id, encoded, True, build_skim(skims) | {"memory_by_page": memory_by_page})


def encode_finished_graph(document_id: str, skimmed: bytes, rest: Mapping[int, bytes]) -> bytes:
    """A skimmed graph with the rest of its pages. It keeps its skim, so that they are ranked as they were before."""
    facts, arrays = unpack(skimmed)
    pages = [rest.get(number) or page.tobytes() for number, page in enumerate(split_pages(facts, arrays), 1)]
    return _packed(document_id, pages, True, arrays | _describe(pages))


def _describe(pages: Sequence[bytes]) -> dict[str, np.ndarray]:
    """The arrays of the index, the outline and the pages' sizes."""
    memory_by_page, indexed, sketches = [], [], []
    for page in map(decode_page, pages):
        memory_by_page.append(memory_in_use(page))
        sketches.append(PageSketch.of(page))
        indexed.append(IndexedPage.of(page, sketches[-1]))
    arrays = build_index(indexed) | Outline.of(sketches).as_arrays()
    return arrays | {"memory_by_page": np.array(memory_by_page, np.int64)}


def _packed(document_id: str, pages: Sequence[bytes], is_vector_pdf: bool, arrays: dict[str, np.ndarray]) -> bytes:
    facts = {"document": document_id, "is_vector_pdf": is_vector_pdf, "ends": list(accumulate(map(len, pages)))}
    return pack(facts, arrays | {"pages": np.frombuffer(b"".join(pages), np.uint8)})


def split_pages(facts: dict[str, Any], arrays: dict[str, np.ndarray]) -> list[np.ndarray]:
    """Each page's encoded bytes. One that is not read has none."""
    return np.split(arrays["pages"], facts["ends"][:-1])
