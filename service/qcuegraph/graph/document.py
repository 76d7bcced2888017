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

DECODED_GROWTH = 8  # a page in use, with what scoring derives from it, over its stored size
DECODED_BYTES = 8 << 20  # for the pages of one long document


def bind(document: str, pages: Sequence[bytes], vectors: bool) -> bytes:
    """One stored graph from its encoded pages. `vectors` says that they can be drawn at any size."""
    arrays = build_index(map(decode_page, pages)) if len(pages) > 1 else {}
    facts = {"document": document, "vectors": vectors, "ends": list(accumulate(map(len, pages)))}
    return pack(facts, arrays | {"pages": np.frombuffer(b"".join(pages), np.uint8)})


class Graph:
    def __init__(self, document: str, data: bytes) -> None:
        self._facts, self._arrays = unpack(data)
        if self._facts.get("document") != document:
            raise CorruptGraph
        self.vectors: bool = self._facts["vectors"]
        self._bounds: list[int] = [0, *self._facts["ends"]]
        self._decoded: ByteLru[int, Page] = ByteLru(DECODED_BYTES)
        self.size = len(data) + min(DECODED_GROWTH * len(data), DECODED_BYTES)  # bytes of memory, about

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def page(self, number: int) -> Page:
        page = self._decoded.get(number)
        if page is None:
            if not 1 <= number <= len(self):
                raise PageNotFound(f"There is no page {number}: this document's pages run from 1 to {len(self)}.")
            data = self._arrays["pages"][self._bounds[number - 1] : self._bounds[number]].tobytes()
            page = decode_page(data)
            self._decoded.put(number, page, min(DECODED_GROWTH * len(data), DECODED_BYTES))
        return page

    @cached_property
    def index(self) -> PageIndex:
        """Only a document of several pages has one."""
        return PageIndex(self._arrays, len(self))
