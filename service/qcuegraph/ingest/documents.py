"""Documents in the store, and the copies of them that this process keeps."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from qcuegraph.errors import DocumentNotFound, StoreUnavailable
from qcuegraph.extraction.source import Source
from qcuegraph.graph.codec import CorruptGraph
from qcuegraph.graph.document import Graph
from qcuegraph.lru import ByteLru
from qcuegraph.metrics import Metrics
from qcuegraph.settings import MB, Settings
from qcuegraph.store.base import RECORD_ID, Key, Store

# The fields of a document's record, besides its id and what is derived from the file.
ORIGINAL = "original"
LINES = "lines"  # the caller's own OCR
PAGES = "pages"  # how many. It is written together with the original
PAGES_DONE = "done"
ATTEMPTS = "attempts"  # to read it, by whole processes
FAILURE = "failure"
NEW = "new"  # until its first graph is made, that graph's field. If reading fails meanwhile, the file is not kept
POLLED = "polled"  # its sender did not wait, and will ask how it went

FRESH_S = 0.8  # a copy is trusted for this long, so that a deletion reaches every replica within a second
STALE_S = 58  # and while the store is away, for this long
MAX_INLINE_GRAPH_BYTES = MB  # a larger one is opened off the event loop


@dataclass(eq=False)
class Document:
    """A document whose graph is made."""

    key: Key
    record_id: bytes
    graph: Graph
    source: Source | None = None  # where the caller holds the file, in place of the store
    checked_at: float = 0  # when the store last had it, on the monotonic clock
    is_collected: bool = False  # a caller has been told that it is ready, or has used it


class DerivedKey(NamedTuple):
    """Names something made from a document, such as a page's pixels."""

    document: Key
    name: str


class Documents:
    """Finds documents in this process or the store. What is derived from one is dropped with it."""

    def __init__(self, store: Store, settings: Settings, extraction_fingerprint: str, metrics: Metrics) -> None:
        self.store = store
        self.graph_field = f"graph:{extraction_fingerprint}"
        self.derived: ByteLru[DerivedKey, object] = ByteLru(settings.page_cache_mb * MB)
        self._copies: ByteLru[Key, Document] = ByteLru(settings.graph_cache_mb * MB)
        self._found_in_process = metrics.graphs.labels("process")
        self._found_in_store = metrics.graphs.labels("store")
        self._not_found = metrics.graphs.labels("miss")

    async def find(self, key: Key, *, fresh: bool = False) -> Document | None:
        """The document, if its graph is made. `fresh` insists on asking the store."""
        document = self._copies.get(key)
        if document and await self._is_still_stored(document, fresh):
            self._found_in_process.inc()
            return document
        document = await self._load(key)
        (self._found_in_store if document else self._not_found).inc()
        return document

    async def source_of(self, document: Document) -> Source:
        """The document's file, wherever it is held."""
        return document.source or await self.original(document.key)

    async def original(self, key: Key) -> Source:
        """The file as it was uploaded."""
        data, lines = await self.store.read(key, ORIGINAL, LINES)
        if not data:
            raise DocumentNotFound
        return Source(data, lines or b"")

    async def delete(self, key: Key) -> None:
        try:
            await self.store.delete(key)
            await self.release(key)
        finally:
            self._forget(key)

    async def release(self, key: Key) -> None:
        """Lets the store evict a document like any other. If the store is away, the reservation ends by itself."""
        with suppress(StoreUnavailable):
            await self.store.release(key)

    def sweep(self) -> None:
        """Frees the copies that are too old to serve. Their documents may have been deleted elsewhere."""
        oldest = time.monotonic() - STALE_S
        self._copies.drop_where(lambda _, document: document.checked_at < oldest)
        self.derived.drop_where(lambda derived, _: derived.document not in self._copies)

    async def _load(self, key: Key) -> Document | None:
        """A graph that is damaged is removed, so that it will be built again."""
        asked_at = time.monotonic()
        record_id, data = await self.store.read(key, RECORD_ID, self.graph_field)
        if not record_id or not data:
            return None
        try:
            is_small = len(data) <= MAX_INLINE_GRAPH_BYTES
            graph = Graph(key.document, data) if is_small else await asyncio.to_thread(Graph, key.document, data)
        except CorruptGraph:
            await self.store.update(key, record_id, {self.graph_field: b""})
            return None
        document = Document(key, record_id, graph, checked_at=asked_at)
        # One that is larger than the whole cache has it to itself, or it would be opened again for every request.
        self._copies.put(key, document, min(graph.memory_bytes, self._copies.capacity))
        return document

    async def _is_still_stored(self, document: Document, fresh: bool) -> bool:
        asked_at = time.monotonic()
        age_s = asked_at - document.checked_at
        if age_s < FRESH_S and not fresh:
            return True
        try:
            (record_id,) = await self.store.read(document.key, RECORD_ID)
        except StoreUnavailable:
            if fresh or age_s > STALE_S:
                raise
            return True
        if record_id != document.record_id:
            self._forget(document.key)
            return False
        document.checked_at = asked_at
        return True

    def _forget(self, key: Key) -> None:
        self._copies.drop(key)
        self.derived.drop_where(lambda derived, _: derived.document == key)
