"""The detector's work for the visual branch, each part done once: the export, an image's pass, a phrase's encoding."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from functools import cached_property
from importlib.util import find_spec
from typing import Any, TypeVar, cast

from qcuegraph.errors import Busy, MissingExtra, StoreUnavailable
from qcuegraph.extraction import owl
from qcuegraph.extraction.pool import WorkerPool
from qcuegraph.extraction.source import Extractor
from qcuegraph.graph.boxes import Floats
from qcuegraph.graph.codec import CorruptGraph
from qcuegraph.graph.objects import Objects, decode_objects
from qcuegraph.lru import ByteLru
from qcuegraph.pipeline.documents import Document, Documents
from qcuegraph.pipeline.metrics import Metrics
from qcuegraph.selection import visual
from qcuegraph.settings import MB, Settings

EXPORT_S = 1800  # it includes a download
Result = TypeVar("Result")


class Sight:
    def __init__(self, documents: Documents, extractor: Extractor, settings: Settings, metrics: Metrics) -> None:
        self._documents, self._extractor, self._settings, self._metrics = documents, extractor, settings, metrics
        self._version = f"{owl.REVISION}-{hashlib.sha256(settings.vision_model.encode()).hexdigest()[:12]}"
        self.folder = settings.cache_dir.expanduser() / f"detector-{self._version}"
        # Two workers, so that a phrase never waits for an image.
        self._images, self._phrases = (WorkerPool(1, settings.page_timeout_s, niceness) for niceness in (10, 0))
        self._encoded: ByteLru[tuple[str, str], Floats] = ByteLru(8 * MB)
        self._running: dict[Hashable, asyncio.Future[Any]] = {}

    @cached_property
    def installed(self) -> bool:
        """Once the detector is exported, PyTorch is not needed."""
        needed = ["tokenizers"] if self.folder.exists() else ["tokenizers", "transformers", "torch"]
        return all(map(find_spec, needed))

    @property
    def pids(self) -> list[int]:
        return self._images.pids + self._phrases.pids

    def require(self) -> None:
        if not self.installed:
            raise MissingExtra.named("vision", "The visual branch")

    async def export(self) -> None:
        self.require()
        if not self.folder.exists():
            await self._once("export", self._export)

    async def detect(self, document: Document, number: int, names: list[str]) -> list[list[visual.Detection]]:
        objects = await self.objects(document, number)
        return [visual.detect(objects, name, await self._phrase(document.key.tenant, name)) for name in names]

    async def objects(self, document: Document, number: int) -> Objects:
        name = document.key, f"objects:{self._version}:{number}", number
        objects = self._documents.derived.get(name)
        if not isinstance(objects, Objects):
            objects = await self._once((name, document.token), lambda: self._load_or_find(document, number, name[1]))
            self._documents.derived.put(name, objects, objects.embeddings.nbytes)
        return objects

    async def close(self) -> None:
        for task in self._running.values():
            task.cancel()
        await asyncio.gather(
            *self._running.values(), self._images.close(), self._phrases.close(), return_exceptions=True
        )

    async def _load_or_find(self, document: Document, number: int, field: str) -> Objects:
        store = self._documents.store
        with suppress(CorruptGraph):
            return decode_objects((await store.read(document.key, field))[0] or b"")
        if self._images.busy >= self._settings.max_backlog:
            raise Busy("Too many images are waiting for the detector. Try again shortly.")
        await self.export()
        source = document.source or await self._documents.original(document.key)
        with self._metrics.timing("detect"):
            data = await self._images.run(owl.find_objects, source, self._extractor, number, self.folder)
        with suppress(StoreUnavailable):
            await store.update(document.key, document.token, {field: data})
        return decode_objects(data)

    async def _phrase(self, tenant: str, name: str) -> Floats:
        vector = self._encoded.get((tenant, name))
        if vector is None:
            await self.export()
            vector = await self._phrases.run(owl.encode_phrase, name, self._extractor.provider, self.folder)
            self._encoded.put((tenant, name), vector, vector.nbytes + len(name))
        return vector

    async def _export(self) -> None:
        from qcuegraph.extraction.owl_export import export

        pool = WorkerPool(1, EXPORT_S)  # its own process, so that PyTorch's memory is given back
        try:
            await pool.run(export, self._settings.vision_model, self.folder)
        finally:
            await pool.close()

    async def _once(self, name: Hashable, work: Callable[[], Awaitable[Result]]) -> Result:
        """Callers that want the same thing at the same time share one run of it."""
        if name not in self._running:
            self._running[name] = asyncio.ensure_future(work())
            self._running[name].add_done_callback(lambda _: self._running.pop(name))
        return cast(Result, await asyncio.shield(self._running[name]))
