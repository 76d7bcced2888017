"""Puts the use cases together with their adapters, and starts and stops them."""

import asyncio
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Self

import psutil

from qcuegraph.concurrency import InFlight, all_or_none
from qcuegraph.errors import StoreUnavailable
from qcuegraph.extraction.pages import warm_up
from qcuegraph.extraction.source import ExtractionSettings, Source
from qcuegraph.ingest.admission import Admission
from qcuegraph.ingest.builder import Builder
from qcuegraph.ingest.documents import Documents
from qcuegraph.ingest.graph_maker import GraphMaker
from qcuegraph.ingest.jobs import Jobs
from qcuegraph.ingest.late_pages import LatePages
from qcuegraph.ingest.pool import BACKGROUND_NICENESS, WorkerPool
from qcuegraph.ingest.uploads import Ingest
from qcuegraph.metrics import Metrics
from qcuegraph.pipeline.detector import ObjectDetector
from qcuegraph.pipeline.layouts import Layouts
from qcuegraph.pipeline.observer import Observer
from qcuegraph.pipeline.renderer import Renderer
from qcuegraph.pipeline.weights import load_ranker
from qcuegraph.schemas import Branch, DocumentStatus
from qcuegraph.settings import MB, Settings
from qcuegraph.sidecar import files
from qcuegraph.sidecar.compactor import Compactor
from qcuegraph.sidecar.focuser import Focuser
from qcuegraph.sidecar.page_chooser import PageChooser
from qcuegraph.sidecar.rewriter import Rewriter
from qcuegraph.sidecar.trial.trials import Trials
from qcuegraph.store.base import Key, Store
from qcuegraph.store.memory import MemoryStore
from qcuegraph.views.profiles import Profile, Profiles

if TYPE_CHECKING:
    from qcuegraph.ingest.queue import Queue
    from qcuegraph.pipeline.answerer import Answerer
    from qcuegraph.pipeline.extractor import Extractor
    from qcuegraph.reader.upstream import Reader

MAX_DEFAULT_WORKERS = 8  # each holds its own models
SWEEP_S = 2
MAX_PAGES_DETECTED_AT_UPLOAD = 16  # later pages wait for their first question
SIDECAR_GRAPH_SHARE = 0.15  # of the sidecar's cache where it focuses, for images and again for PDFs. The rest is pages


class Service:
    """Everything but HTTP. Redis, the queue and the reader's client are imported only if used, for a quick start."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.metrics = metrics = Metrics()
        self.extraction = extraction = ExtractionSettings.from_settings(settings)
        workers = settings.workers or min(extraction.cpus, MAX_DEFAULT_WORKERS)
        self.ocr_pool = WorkerPool(workers, settings.page_timeout_s, BACKGROUND_NICENESS)
        self._pdf_pool = WorkerPool(1, settings.page_timeout_s)  # short calls to PDFium, which must not wait for OCR
        self._sidecar_pool = WorkerPool(workers, settings.page_timeout_s)  # nor must a compact page
        self._large_page_pool = WorkerPool(1, settings.page_timeout_s)  # so that no other view waits for a large page
        self._pools = [self.ocr_pool, self._pdf_pool, self._sidecar_pool, self._large_page_pool]
        self._background: InFlight[None] = InFlight()

        self.documents = documents = Documents(_open_store(settings), settings, extraction.fingerprint, metrics)
        self.graph_maker = GraphMaker(self.ocr_pool, extraction, metrics)
        self.builder = Builder(documents, self.graph_maker, metrics)
        self.queue = _open_queue(settings, self.builder)
        self.jobs = Jobs(self.builder, self.queue)
        self.admission = Admission(documents, self.jobs, self._pdf_pool, extraction, settings.max_backlog)
        self.late_pages = LatePages(documents, self.graph_maker, self.jobs)
        self.ingest = Ingest(documents, self.admission, self.jobs, self.late_pages)

        self.profiles = Profiles(settings.reader_profiles_path, settings.reader_profile, settings.reader_model)
        self.detector = ObjectDetector(documents, extraction, settings, metrics)
        self.layouts = Layouts(documents, self._pdf_pool, self._large_page_pool, extraction)
        ranker = load_ranker(settings.scorer_path)
        self.observer = Observer(ranker, self.profiles, self.detector, self.layouts, self.late_pages, metrics)
        self.renderer = Renderer(documents, self._pdf_pool, self._large_page_pool, extraction, metrics)

        cache_bytes = settings.sidecar_cache_mb * MB
        graph_bytes = round(SIDECAR_GRAPH_SHARE * cache_bytes) if settings.sidecar_focus else 0
        compact_bytes = cache_bytes - 2 * graph_bytes
        self._compactor = Compactor(self._sidecar_pool, self._large_page_pool, extraction, compact_bytes)
        self._page_chooser = PageChooser(
            self._sidecar_pool, self.ocr_pool, self.graph_maker.without_skim, extraction, graph_bytes
        )
        self.focuser = Focuser(self.ocr_pool, extraction, self.observer, self.renderer, graph_bytes, metrics)
        self.rewriter = Rewriter(self._compactor, self.focuser, self._page_chooser, self.profiles, settings, metrics)
        self.trials = Trials(self.rewriter, settings, metrics)

    @cached_property
    def reader(self) -> "Reader":
        from qcuegraph.reader.upstream import Reader

        return Reader(self.settings, self.metrics)

    @cached_property
    def answerer(self) -> "Answerer":
        """Raises ReaderNotConfigured where there is no reader."""
        from qcuegraph.pipeline.answerer import Answerer

        self.reader.require_url()
        return Answerer(self.observer, self.renderer, self.reader.ask, self.metrics, self._profile_of_reader)

    @cached_property
    def extractor(self) -> "Extractor":
        """Raises ReaderNotConfigured where there is no reader."""
        from qcuegraph.pipeline.extractor import Extractor

        self.reader.require_url()
        return Extractor(self.observer, self.renderer, self.reader.ask, self.metrics, self._profile_of_reader)

    async def __aenter__(self) -> Self:
        self._background.start(self._sweep_forever)
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(self.ingest.close(), self.late_pages.close(), self.trials.close())  # which start work
        await asyncio.gather(self._background.cancel(), self.rewriter.close(), self.layouts.close(), self.jobs.cancel())
        self.renderer.close()
        reader_if_used = vars(self).get("reader")
        parts = [*self._pools, self.detector, self.documents.store, self.queue, reader_if_used]
        await asyncio.gather(*(part.close() for part in parts if part))

    async def upload(self, tenant: str, source: Source, branch: Branch, *, wait: bool) -> DocumentStatus:
        """With the visual branch, the detector's pass is part of the upload, and an upload that waits, waits for it."""
        if branch != "visual":
            return await self.ingest.upload(tenant, source, wait=wait)
        self.detector.require()
        status = await self.ingest.upload(tenant, source, wait=wait)
        key = Key(tenant, status.id)
        if wait:
            await self._detect_objects(key)
        else:  # an error is dropped here, and the first question meets it again
            self._background.start(partial(self._detect_objects, key))
        return status

    async def warm_up(self, *, as_worker: bool) -> None:
        """Starts the workers that this process will need, and loads their models.

        With a queue, only the sidecar's lookups and a long PDF's late pages need OCR here. The first starts a worker.
        """
        starts = []
        if not as_worker and self.settings.reader_url:
            self.reader.require_url()  # its client takes a while to import, which no request should wait for
        if as_worker or not self.queue:
            starts += [self.ocr_pool.warm_up(warm_up, self.extraction) for _ in range(self.ocr_pool.size)]
        if not as_worker and self.settings.reader_url and self.settings.sidecar_mode != "off":
            starts.append(self._sidecar_pool.warm_up(files.warm_up))  # the others start when requests overlap
        await all_or_none(starts)

    async def update_gauges(self) -> None:
        resident_bytes = 0
        for pid in [*(pid for pool in self._pools for pid in pool.pids), *self.detector.pids]:
            with suppress(psutil.Error):
                resident_bytes += psutil.Process(pid).memory_info().rss
        self.metrics.worker_memory.set(resident_bytes)
        with suppress(StoreUnavailable):
            self.metrics.backlog.set(await self.jobs.backlog())

    async def configured_profile(self, name: str | None) -> Profile:
        """The one that a request names, or else that of the settings, as in /observe. No reader is needed."""
        return self.profiles.named(name)

    async def _profile_of_reader(self, name: str | None) -> Profile:
        """The one that a request names, or else that of the reader's model, which the reader may have to be asked."""
        return (
            self.profiles.for_model_or_default(await self.reader.model()) if name is None else self.profiles.named(name)
        )

    async def _detect_objects(self, key: Key) -> None:
        document = await self.ingest.document(key)
        for page_number in range(1, min(len(document.graph), MAX_PAGES_DETECTED_AT_UPLOAD) + 1):
            await self.detector.objects(document, page_number)

    async def _sweep_forever(self) -> None:
        while True:
            await asyncio.sleep(SWEEP_S)
            self.documents.sweep()
            self._compactor.sweep()
            self.focuser.sweep()
            self._page_chooser.sweep()


def _open_store(settings: Settings) -> Store:
    if not settings.redis_url:
        return MemoryStore(settings.memory_store_mb * MB, settings.ttl_s)
    from qcuegraph.store.redis import RedisStore

    return RedisStore(settings.redis_url, settings.ttl_s)


def _open_queue(settings: Settings, builder: Builder) -> "Queue | None":
    if not settings.queue_url:
        return None
    from qcuegraph.ingest.queue import Queue

    return Queue(settings.queue_url, builder.build)
