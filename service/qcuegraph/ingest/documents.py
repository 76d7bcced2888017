"""Documents in the store, and the copies of them that this process keeps."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from qcuegraph.errors import DocumentNotFound, QCueGraphError, StoreUnavailable, from_code
from qcuegraph.extraction.source import Source
from qcuegraph.graph.codec import CorruptGraph
from qcuegraph.graph.document import Graph
from qcuegraph.lru import ByteLru
from qcuegraph.metrics import Metrics
from qcuegraph.schemas import Failure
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
    """A document that is ready for questions. A long PDF's skimmed graph is replaced once there is a whole one."""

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


def error_of(stored_failure: bytes | None) -> QCueGraphError:
    """Why a document that was waited for has no graph."""
    if not stored_failure:
        return DocumentNotFound("This document was deleted or evicted while it was being read. Upload it again.")
    failure = Failure.model_validate_json(stored_failure)
    return from_code(failure.code, failure.detail)


class Documents:
    """Finds documents in this process or the store. What is derived from one is dropped with it."""

    def __init__(self, store: Store, settings: Settings, extraction_fingerprint: str, metrics: Metrics) -> None:
        self.store = store
        self.graph_field = f"graph:{extraction_fingerprint}"
        self.skim_field = f"skim:{extraction_fingerprint}"  # a long PDF's graph, until all its pages are read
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

    async def take_whole_graph(self, document: Document) -> bool:
        """Gives a document its whole graph, if the store has that by now. Returns whether it has it."""
        if not document.graph.is_whole:
            _, graph = await self._open(document.key, self.graph_field)
            if graph and not document.graph.is_whole:
                document.graph = graph
                self.note_growth(document)
        return document.graph.is_whole

    def note_growth(self, document: Document) -> None:
        """Counts a document's memory again, if this process is keeping it."""
        if self._copies.get(document.key) is document:
            self._keep(document)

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
        asked_at = time.monotonic()
        record_id, graph = await self._open(key, self.graph_field, self.skim_field)
        if not graph:
            return None
        document = Document(key, record_id, graph, checked_at=asked_at)
        self._keep(document)
        return document

    async def _open(self, key: Key, *fields: str) -> tuple[bytes, Graph | None]:
        """The record's id, and the first of these graphs that it has. A damaged one is removed, to be built again."""
        record_id, *stored = await self.store.read(key, RECORD_ID, *fields)
        for field, data in zip(fields, stored, strict=True):
            if record_id and data:
                try:
                    if len(data) <= MAX_INLINE_GRAPH_BYTES:
                        return record_id, Graph(key.document, data)
                    return record_id, await asyncio.to_thread(Graph, key.document, data)
                except CorruptGraph:
                    await self.store.update(key, record_id, {field: b""})
        return b"", None

    def _keep(self, document: Document) -> None:
        """One that is larger than the whole cache has it to itself, or it would be opened again for every request."""
        self._copies.put(document.key, document, min(document.graph.memory_bytes, self._copies.capacity))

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
