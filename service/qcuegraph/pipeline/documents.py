"""Documents in the store, and the copies of them that this process keeps."""

import time
from dataclasses import dataclass

from PIL import Image

from qcuegraph.errors import DocumentNotFound, StoreUnavailable
from qcuegraph.extraction.source import Source
from qcuegraph.graph.codec import CorruptGraph
from qcuegraph.graph.document import Graph
from qcuegraph.graph.objects import Objects
from qcuegraph.lru import ByteLru
from qcuegraph.pipeline.metrics import Metrics
from qcuegraph.settings import MB, Settings
from qcuegraph.store.base import TOKEN, Key, Store

# A record's fields, besides its token and what is derived from the file.
ORIGINAL, LINES = "original", "lines"
PAGES = "pages"  # present exactly when the original is
DONE, ATTEMPTS, FAILURE = "done", "attempts", "failure"

FRESH_S = 0.8  # a copy is trusted for this long, so that a deletion reaches every replica within a second
STALE_S = 58  # and while the store is away, for this long


@dataclass(eq=False)
class Document:
    key: Key
    token: bytes
    graph: Graph
    uploaded: bool  # false for an image that only the sidecar has seen
    source: Source | None = None  # where the caller holds the file, in place of the store
    checked_at: float = 0


class Documents:
    def __init__(self, store: Store, settings: Settings, fingerprint: str, metrics: Metrics) -> None:
        self.store = store
        self.graph_field = f"graph:{fingerprint}"
        self._graphs: ByteLru[Key, Document] = ByteLru(settings.graph_cache_mb * MB)
        self.derived: ByteLru[tuple[Key, str, int], Image.Image | Objects] = ByteLru(settings.page_cache_mb * MB)
        self._hit, self._loaded, self._missed = map(metrics.graphs.labels, ("process", "store", "miss"))

    async def find(self, key: Key, *, fresh: bool = False) -> Document | None:
        """The document, if its graph is made. `fresh` insists on asking the store."""
        document = self._graphs.get(key)
        if document and await self._still_stored(document, fresh):
            self._hit.inc()
            return document
        asked_at = time.monotonic()
        token, pages, data = await self.store.read(key, TOKEN, PAGES, self.graph_field)
        if token and data:
            try:
                document = Document(key, token, Graph(key.document, data), bool(pages), checked_at=asked_at)
            except CorruptGraph:
                await self.store.update(key, token, {self.graph_field: b""})
            else:
                self._graphs.put(key, document, document.graph.size)
                self._loaded.inc()
                return document
        self._missed.inc()
        return None

    async def original(self, key: Key) -> Source:
        data, lines = await self.store.read(key, ORIGINAL, LINES)
        if not data:
            raise DocumentNotFound
        return Source(data, lines or b"")

    async def delete(self, key: Key) -> None:
        try:
            await self.store.delete(key)
        finally:
            self._forget(key)

    def sweep(self) -> None:
        """Frees the copies that are too old to serve. Their documents may have been deleted elsewhere."""
        oldest = time.monotonic() - STALE_S
        self._graphs.drop_where(lambda _, document: document.checked_at < oldest)
        self.derived.drop_where(lambda owner, _: owner[0] not in self._graphs)

    async def _still_stored(self, document: Document, fresh: bool) -> bool:
        asked_at = time.monotonic()
        age = asked_at - document.checked_at
        if age < FRESH_S and not fresh:
            return True
        try:
            token, pages = await self.store.read(document.key, TOKEN, PAGES)
        except StoreUnavailable:
            if fresh or age > STALE_S:
                raise
            return True
        if token != document.token:
            self._forget(document.key)
            return False
        document.checked_at, document.uploaded = asked_at, bool(pages)
        return True

    def _forget(self, key: Key) -> None:
        self._graphs.drop(key)
        self.derived.drop_where(lambda owner, _: owner[0] == key)
