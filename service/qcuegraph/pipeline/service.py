"""Puts the use cases together with their adapters, and starts and stops them."""

import asyncio
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Self

import psutil

from qcuegraph.errors import StoreUnavailable
from qcuegraph.extraction import jobs
from qcuegraph.extraction.pool import WorkerPool
from qcuegraph.extraction.source import MAX_WORKERS, Extractor, Source
from qcuegraph.pipeline.builder import Builder
from qcuegraph.pipeline.documents import Documents
from qcuegraph.pipeline.ingest import Ingest
from qcuegraph.pipeline.metrics import Metrics
from qcuegraph.pipeline.observer import Observer
from qcuegraph.pipeline.renderer import Renderer
from qcuegraph.pipeline.sight import Sight
from qcuegraph.pipeline.tasks import all_or_none
from qcuegraph.schemas import Branch, DocumentStatus
from qcuegraph.settings import MB, Settings
from qcuegraph.store.base import Key, Store
from qcuegraph.store.memory import MemoryStore
from qcuegraph.views.profiles import Profiles
from qcuegraph.weights import load_ranker

if TYPE_CHECKING:
    from qcuegraph.pipeline.answerer import Answerer
    from qcuegraph.pipeline.rewriter import Rewriter
    from qcuegraph.reader.upstream import Reader
    from qcuegraph.store.queue import Queue

NICENESS = 10  # of OCR workers, so that a question takes the core from a page
SWEEP_S = 2
MAX_SEEN_PAGES = 16  # that an upload runs the detector on; later pages wait for their first question


class Service:
    """Redis, the queue and the reader's client are imported only where they are used, for a quick start."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.metrics = settings, Metrics()
        self.extractor = extractor = Extractor.from_settings(settings)
        self.pool = WorkerPool(settings.workers or min(extractor.cpus, MAX_WORKERS), settings.page_timeout_s, NICENESS)
        self._aside = WorkerPool(1, settings.page_timeout_s)  # short calls to PDFium, which must not wait for OCR
        self.documents = Documents(_open_store(settings), settings, extractor.fingerprint, self.metrics)
        self.builder = Builder(self.documents, self.pool, extractor, self.metrics)
        self.queue = _open_queue(settings, self.builder)
        self.ingest = Ingest(self.documents, self.builder, self._aside, extractor, self.queue, settings.max_backlog)
        self.renderer = Renderer(self.documents, self._aside, extractor, self.metrics)
        self.sight = Sight(self.documents, extractor, settings, self.metrics)
        profiles = Profiles(settings.reader_profiles_path, settings.reader_profile, settings.reader_model)
        self.observer = Observer(load_ranker(settings.scorer_path), profiles, self.sight, self.metrics)

    @cached_property
    def reader(self) -> "Reader":
        from qcuegraph.reader.upstream import Reader

        return Reader(self.settings)

    @cached_property
    def answerer(self) -> "Answerer":
        from qcuegraph.pipeline.answerer import Answerer

        self.reader.require()
        return Answerer(self.observer, self.renderer, self.reader.ask, self.metrics)

    @cached_property
    def rewriter(self) -> "Rewriter":
        from qcuegraph.pipeline.rewriter import Rewriter

        return Rewriter(self.ingest, self.observer, self.renderer, self.settings, self.metrics)

    async def __aenter__(self) -> Self:
        self._background = {asyncio.create_task(self._sweep())}
        return self

    async def __aexit__(self, *_: object) -> None:
        for task in self._background:
            task.cancel()
        self.ingest.abandon()
        await self.ingest.finish()
        self.renderer.close()
        parts = [self.pool, self._aside, self.sight, self.documents.store, self.queue, vars(self).get("reader")]
        await asyncio.gather(*(part.close() for part in parts if part))

    async def upload(self, tenant: str, source: Source, branch: Branch, *, wait: bool) -> DocumentStatus:
        """With the visual branch, the detector's pass is part of the upload, and an upload that waits, waits for it."""
        if branch != "visual":
            return await self.ingest.upload(tenant, source, wait=wait)
        self.sight.require()
        status = await self.ingest.upload(tenant, source, wait=wait)
        seeing = asyncio.create_task(self._see(Key(tenant, status.id)))
        self._background.add(seeing)
        seeing.add_done_callback(self._background.discard)
        seeing.add_done_callback(lambda done: done.cancelled() or done.exception())  # a question will meet it again
        if wait:
            await seeing
        return status

    async def warm_up(self) -> None:
        """Starts every OCR worker and loads its models."""
        await all_or_none(self.pool.run(jobs.warm_up, self.extractor) for _ in range(self.pool.size))

    async def measure(self) -> None:
        """Brings the gauges up to date."""
        resident = 0
        for pid in [*self.pool.pids, *self._aside.pids, *self.sight.pids]:
            with suppress(psutil.Error):
                resident += psutil.Process(pid).memory_info().rss
        self.metrics.worker_memory.set(resident)
        with suppress(StoreUnavailable):
            self.metrics.backlog.set(await self.ingest.backlog())

    async def _see(self, key: Key) -> None:
        document = await self.ingest.document(key)
        for number in range(1, min(len(document.graph), MAX_SEEN_PAGES) + 1):
            await self.sight.objects(document, number)

    async def _sweep(self) -> None:
        while True:
            await asyncio.sleep(SWEEP_S)
            self.documents.sweep()


def _open_store(settings: Settings) -> Store:
    if not settings.redis_url:
        return MemoryStore(settings.memory_store_mb * MB, settings.ttl_s)
    from qcuegraph.store.redis import RedisStore

    return RedisStore(settings.redis_url, settings.ttl_s)


def _open_queue(settings: Settings, builder: Builder) -> "Queue | None":
    if not settings.queue_url:
        return None
    from qcuegraph.store.queue import Queue

    return Queue(settings.queue_url, builder.build)
