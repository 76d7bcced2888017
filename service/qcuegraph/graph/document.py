"""A document's graph: its pages, decoded as they are asked for, its outline, and the index that finds a page."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from qcuegraph.errors import PageNotFound
from qcuegraph.graph.codec import CorruptGraph, decode_page, unpack
from qcuegraph.graph.document_codec import split_pages
from qcuegraph.graph.index import PageIndex
from qcuegraph.graph.memory import memory_in_use
from qcuegraph.graph.outline import Outline, PageSketch
from qcuegraph.graph.page import Page
from qcuegraph.graph.skim import skim_among
from qcuegraph.lru import ByteLru

MAX_DECODED_BYTES = 16 << 20  # for the pages of one long document, besides one page that is larger than this
GRAPH_BYTES, BYTES_PER_PAGE = 4000, 280  # that an open graph holds, besides its stored bytes and its decoded pages

_FACTS = {"document", "is_vector_pdf", "ends"}


class NotRead(Exception):
    """Some of a skimmed document's pages are needed, and have no graphs yet."""

    def __init__(self, pages: list[int] | None) -> None:
        self.pages = pages  # None for all of them


class Graph:
    """A stored graph, opened. Its length is its number of pages.

    A long PDF's graph has a `skim`, and at first lacks most of its pages. Whatever needs those raises NotRead.
    `memory_bytes` is the most that it comes to hold, once questions have been asked of as many pages as it keeps.
    """

    def __init__(self, document_id: str, data: bytes) -> None:
        """Raises CorruptGraph if the bytes are damaged, of another format, or another document's."""
        facts, self._arrays = unpack(data)
        if facts.get("document") != document_id or facts.keys() != _FACTS or "pages" not in self._arrays:
            raise CorruptGraph
        self.document_id = document_id
        self.is_vector_pdf: bool = facts["is_vector_pdf"]  # its pages can be drawn sharp at any size
        self.skim = skim_among(self._arrays)
        self.is_whole = self.skim is None or Outline.is_among(self._arrays)  # it has all its pages, and their index
        self.table_starts: dict[int, int | None] = {}  # by page, what `continuation` has found
        self._stored_bytes = len(data)
        self._encoded_pages = split_pages(facts, self._arrays)
        self._only_page = self._decode(1) if len(self) == 1 else None
        self._memory_by_page = self._measure_pages()
        self._decoded: ByteLru[int, Page] = ByteLru(0)
        self._size_page_cache()

    def __len__(self) -> int:
        return len(self._encoded_pages)

    def page(self, number: int) -> Page:
        """Pages count from 1."""
        self.check_number(number)
        page = self._decoded.get(number) if self._only_page is None else self._only_page
        if page is None:
            self.require([number])
            page = self._decode(number)
            self._decoded.put(number, page, self._memory_by_page[number - 1])
        return page

    def check_number(self, number: int) -> None:
        if not 1 <= number <= len(self):
            raise PageNotFound(f"There is no page {number}: this document's pages run from 1 to {len(self)}.")

    def unread(self, numbers: Iterable[int]) -> list[int]:
        """Those of these pages that have no graph yet."""
        return [number for number in numbers if not len(self._encoded_pages[number - 1])]

    def require(self, numbers: Iterable[int]) -> None:
        """Raises NotRead once for all of these pages that are missing, so that they can be read side by side."""
        if missing := self.unread(numbers):
            raise NotRead(missing)

    def add_page(self, number: int, encoded: bytes) -> None:
        """For a page that was missing. Only this copy of the graph gets it.

        It runs on a thread while questions go on, so the page counts as read only in the last step.
        """
        if self.unread([number]):
            self._memory_by_page[number - 1] = memory_in_use(decode_page(encoded))
            self._stored_bytes += len(encoded)
            self._size_page_cache()
            self._encoded_pages[number - 1] = np.frombuffer(encoded, np.uint8)

    def is_oversized(self, number: int) -> bool:
        """Whether a page is so large, at thousands of lines, that no second one like it is kept beside it."""
        self.require([number])
        return self._memory_by_page[number - 1] > MAX_DECODED_BYTES

    @cached_property
    def index(self) -> PageIndex:
        """Of all that the pages show. Only a document of several pages has one."""
        self._require_whole()
        return PageIndex(self._arrays)

    def outline(self) -> Outline:
        self._require_whole()
        if self._only_page is not None:
            return Outline.of([PageSketch.of(self._only_page)])
        return Outline.from_arrays(self._arrays)

    def _require_whole(self) -> None:
        if not self.is_whole:
            raise NotRead(None)

    def _decode(self, number: int) -> Page:
        return decode_page(self._encoded_pages[number - 1].tobytes())

    def _measure_pages(self) -> list[int]:
        if self._only_page is not None:
            return [memory_in_use(self._only_page)]
        listed: list[int] = self._arrays["memory_by_page"].tolist()
        return listed

    def _size_page_cache(self) -> None:
        """Sets how much of the decoded pages is kept, and with it `memory_bytes` and `has_oversized_page`."""
        largest = max(self._memory_by_page, default=0)
        self.has_oversized_page = largest > MAX_DECODED_BYTES
        room = min(sum(self._memory_by_page), MAX_DECODED_BYTES + (largest if self.has_oversized_page else 0))
        self._decoded.capacity = room
        self.memory_bytes = self._stored_bytes + GRAPH_BYTES + BYTES_PER_PAGE * len(self) + room
