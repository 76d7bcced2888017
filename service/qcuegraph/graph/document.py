"""A document's graph: its pages, decoded as they are asked for, its outline, and the index that finds a page."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np

from qcuegraph.errors import PageNotFound
from qcuegraph.graph.codec import CorruptGraph, decode_page, pack, unpack
from qcuegraph.graph.index import PageIndex, PageTerms, build_index
from qcuegraph.graph.memory import memory_in_use
from qcuegraph.graph.outline import Outline, PageSketch
from qcuegraph.graph.page import Page
from qcuegraph.lru import ByteLru

MAX_DECODED_BYTES = 16 << 20  # for the pages of one long document, besides one page that is larger than this
GRAPH_BYTES, BYTES_PER_PAGE = 4000, 160  # that an open graph holds, besides its stored bytes and its decoded pages

_FACTS = {"document", "is_vector_pdf", "ends"}


def encode_graph(document_id: str, pages: Sequence[bytes], is_vector_pdf: bool) -> bytes:
    """One stored graph from a document's encoded pages. A single page is not decoded for it."""
    facts = {"document": document_id, "is_vector_pdf": is_vector_pdf, "ends": list(accumulate(map(len, pages)))}
    arrays = {"pages": np.frombuffer(b"".join(pages), np.uint8)}
    if len(pages) > 1:
        memory_by_page, terms, sketches = [], [], []
        for page in map(decode_page, pages):
            memory_by_page.append(memory_in_use(page))
            terms.append(PageTerms.of(page))
            sketches.append(PageSketch.of(page))
        # The index has repeated headings too. Otherwise the first of two like pages would seem far the likelier.
        arrays |= build_index(terms, [sketch.headings for sketch in sketches]) | Outline.of(sketches).as_arrays()
        arrays["memory_by_page"] = np.array(memory_by_page, np.int64)
    return pack(facts, arrays)


class Graph:
    """A stored graph, opened. Its length is its number of pages.

    `memory_bytes` is the most that it comes to hold, once questions have been asked of as many pages as it keeps.
    """

    def __init__(self, document_id: str, data: bytes) -> None:
        """Raises CorruptGraph if the bytes are damaged, of another format, or another document's."""
        facts, self._arrays = unpack(data)
        if facts.get("document") != document_id or facts.keys() != _FACTS or "pages" not in self._arrays:
            raise CorruptGraph
        self.is_vector_pdf: bool = facts["is_vector_pdf"]  # its pages can be drawn sharp at any size
        self.table_starts: dict[int, int | None] = {}  # by page, what `continuation` has found
        self._page_bounds: list[int] = [0, *facts["ends"]]
        self._only_page = self._decode(1) if len(self) == 1 else None
        self._memory_by_page = self._measure_pages()
        largest = max(self._memory_by_page, default=0)
        self.has_oversized_page = largest > MAX_DECODED_BYTES
        room = min(sum(self._memory_by_page), MAX_DECODED_BYTES + (largest if self.has_oversized_page else 0))
        self._decoded: ByteLru[int, Page] = ByteLru(room)
        self.memory_bytes = len(data) + GRAPH_BYTES + BYTES_PER_PAGE * len(self) + room

    def __len__(self) -> int:
        return len(self._page_bounds) - 1

    def page(self, number: int) -> Page:
        """Pages count from 1."""
        if not 1 <= number <= len(self):
            raise PageNotFound(f"There is no page {number}: this document's pages run from 1 to {len(self)}.")
        page = self._decoded.get(number) if self._only_page is None else self._only_page
        if page is None:
            page = self._decode(number)
            self._decoded.put(number, page, self._memory_by_page[number - 1])
        return page

    def is_oversized(self, number: int) -> bool:
        """Whether a page is so large, at thousands of lines, that no second one like it is kept beside it."""
        return self._memory_by_page[number - 1] > MAX_DECODED_BYTES

    @cached_property
    def index(self) -> PageIndex:
        """Only a document of several pages has one."""
        return PageIndex(self._arrays, len(self))

    def outline(self) -> Outline:
        if self._only_page is not None:
            return Outline.of([PageSketch.of(self._only_page)])
        return Outline.from_arrays(self._arrays)

    def pages_printed_as(self, number: int) -> list[int]:
        """The pages of a document of several that have this number printed on them."""
        found: list[int] = (np.flatnonzero(self._arrays["printed_numbers"] == number) + 1).tolist()
        return found if number else []

    def _decode(self, number: int) -> Page:
        return decode_page(self._arrays["pages"][self._page_bounds[number - 1] : self._page_bounds[number]].tobytes())

    def _measure_pages(self) -> list[int]:
        if self._only_page is not None:
            return [memory_in_use(self._only_page)]
        listed: list[int] = self._arrays["memory_by_page"].tolist()
        return listed
