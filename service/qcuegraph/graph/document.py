"""A document's graph: its pages, decoded as they are asked for, and the index that finds a question's page."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np

from qcuegraph.errors import PageNotFound
from qcuegraph.graph.codec import CorruptGraph, decode_page, pack, unpack
from qcuegraph.graph.index import PageIndex, build_index
from qcuegraph.graph.page import Page
from qcuegraph.lru import ByteLru

DECODED_GROWTH = 8  # the memory of a page in use, with what the ranker derives from it, over its stored size
MAX_DECODED_BYTES = 8 << 20  # for the pages of one long document


def encode_graph(document_id: str, pages: Sequence[bytes], is_vector_pdf: bool) -> bytes:
    """One stored graph from a document's encoded pages."""
    index = build_index(map(decode_page, pages)) if len(pages) > 1 else {}
    facts = {"document": document_id, "is_vector_pdf": is_vector_pdf, "ends": list(accumulate(map(len, pages)))}
    return pack(facts, index | {"pages": np.frombuffer(b"".join(pages), np.uint8)})


class Graph:
    """A stored graph, opened. Its length is its number of pages."""

    def __init__(self, document_id: str, data: bytes) -> None:
        """Raises CorruptGraph if the bytes are damaged, of another format, or another document's."""
        facts, self._arrays = unpack(data)
        if facts.get("document") != document_id:
            raise CorruptGraph
        self.is_vector_pdf: bool = facts["is_vector_pdf"]  # its pages can be drawn sharp at any size
        self.memory_bytes = len(data) + _decoded_bytes(data)  # an estimate
        self._page_bounds: list[int] = [0, *facts["ends"]]
        self._decoded: ByteLru[int, Page] = ByteLru(MAX_DECODED_BYTES)

    def __len__(self) -> int:
        return len(self._page_bounds) - 1

    def page(self, number: int) -> Page:
        """Pages count from 1."""
        page = self._decoded.get(number)
        if page is None:
            if not 1 <= number <= len(self):
                raise PageNotFound(f"There is no page {number}: this document's pages run from 1 to {len(self)}.")
            data = self._arrays["pages"][self._page_bounds[number - 1] : self._page_bounds[number]].tobytes()
            page = decode_page(data)
            self._decoded.put(number, page, _decoded_bytes(data))
        return page

    @cached_property
    def index(self) -> PageIndex:
        """Only a document of several pages has one."""
        return PageIndex(self._arrays, len(self))


def _decoded_bytes(data: bytes) -> int:
    return min(DECODED_GROWTH * len(data), MAX_DECODED_BYTES)
