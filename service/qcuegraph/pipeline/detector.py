"""The object detector's work, each part done once: its export, its pass over an image, and a phrase's embedding."""

import asyncio
import hashlib
from contextlib import suppress
from functools import cached_property, partial
from importlib.util import find_spec

from qcuegraph.concurrency import InFlight, Limiter
from qcuegraph.errors import MissingExtra, StoreUnavailable
from qcuegraph.extraction import owl
from qcuegraph.extraction.source import ExtractionSettings
from qcuegraph.graph.boxes import Floats
from qcuegraph.graph.codec import CorruptGraph
from qcuegraph.graph.objects import Objects, decode_objects
from qcuegraph.ingest.documents import DerivedKey, Document, Documents
from qcuegraph.ingest.pool import BACKGROUND_NICENESS, WorkerPool
from qcuegraph.lru import ByteLru
from qcuegraph.metrics import Metrics
from qcuegraph.selection import photos
from qcuegraph.selection.evidence import Detection
from qcuegraph.settings import MB, Settings

EXPORT_TIMEOUT_S = 1800  # it includes a download
PHRASE_CACHE_BYTES = 8 * MB


class ObjectDetector:
    """Finds named things in a picture, for the visual branch."""

    def __init__(
        self, documents: Documents, extraction: ExtractionSettings, settings: Settings, metrics: Metrics
    ) -> None:
        self._documents, self._extraction, self._metrics = documents, extraction, metrics
        self._model_name = settings.vision_model
        self._version = f"{owl.REVISION}-{hashlib.sha256(self._model_name.encode()).hexdigest()[:12]}"
        self.folder = settings.cache_dir.expanduser() / f"detector-{self._version}"
        # Two workers, so that a phrase never waits for an image.
        self._image_pool = WorkerPool(1, settings.page_timeout_s, BACKGROUND_NICENESS)
        self._phrase_pool = WorkerPool(1, settings.page_timeout_s)
        self._image_limiter = Limiter(
            1, settings.max_backlog - 1, "Too many images are waiting for the detector. Try again shortly."
        )
        self._embeddings: ByteLru[tuple[str, str], Floats] = ByteLru(PHRASE_CACHE_BYTES)  # by tenant and phrase
        self._exporting: InFlight[None] = InFlight()
        self._finding: InFlight[Objects] = InFlight()

    @cached_property
    def is_installed(self) -> bool:
        """Once the detector is exported, PyTorch is not needed."""
        needed = ["tokenizers"] if self.folder.exists() else ["tokenizers", "transformers", "torch"]
        return all(map(find_spec, needed))

    @property
    def pids(self) -> list[int]:
        return self._image_pool.pids + self._phrase_pool.pids

    def require(self) -> None:
        """Raises MissingExtra unless it is installed."""
        if not self.is_installed:
            raise MissingExtra.named("vision", "The visual branch")

    async def export(self) -> None:
        """Downloads the model and writes it to `folder`, unless it is there."""
        self.require()
        if not self.folder.exists():
            await self._exporting.run(self._export, key=self.folder)

    async def detect(self, document: Document, page_number: int, names: list[str]) -> list[list[Detection]]:
        """The best boxes for each name. With no names, the detector is not run."""
        self.require()
        if not names:
            return []
        objects = await self.objects(document, page_number)
        return [photos.detect(objects, name, await self._embedding(document.key.tenant, name)) for name in names]

    async def objects(self, document: Document, page_number: int) -> Objects:
        """All that the detector sees on a page: from this process, from the store, or else by running it."""
        key = DerivedKey(document.key, f"objects:{self._version}:{page_number}")
        objects = self._documents.derived.get(key)
        if not isinstance(objects, Objects):
            load_or_find = partial(self._load_or_find, document, page_number, key.name)
            objects = await self._finding.run(load_or_find, key=(key, document.record_id))
            self._documents.derived.put(key, objects, objects.embeddings.nbytes)
        return objects

    async def close(self) -> None:
        await asyncio.gather(self._finding.cancel(), self._exporting.cancel())
        await asyncio.gather(self._image_pool.close(), self._phrase_pool.close())

    async def _load_or_find(self, document: Document, page_number: int, field: str) -> Objects:
        store = self._documents.store
        (stored,) = await store.read(document.key, field)
        with suppress(CorruptGraph):
            return decode_objects(stored or b"")
        await self.export()
        with self._metrics.timing("detect"):
            async with self._image_limiter:
                source = await self._documents.source_of(document)
                data = await self._image_pool.run(owl.find_objects, source, self._extraction, page_number, self.folder)
        with suppress(StoreUnavailable):
            await store.update(document.key, document.record_id, {field: data})
        return decode_objects(data)

    async def _embedding(self, tenant: str, phrase: str) -> Floats:
        embedding = self._embeddings.get((tenant, phrase))
        if embedding is None:
            await self.export()
            embedding = await self._phrase_pool.run(owl.embed_phrase, phrase, self._extraction.provider, self.folder)
            self._embeddings.put((tenant, phrase), embedding, embedding.nbytes + len(phrase))
        return embedding

    async def _export(self) -> None:
        from qcuegraph.extraction.owl_export import export

        pool = WorkerPool(1, EXPORT_TIMEOUT_S)  # its own process, so that PyTorch's memory is given back
        try:
            await pool.run(export, self._model_name, self.folder)
        finally:
            await pool.close()
