"""/render: draws views on threads of its own, so that they never queue behind OCR or hold up the event loop.

A page that is too large to keep stays in a worker process, which sends back only the view.
"""

import asyncio
import math
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import TypeVar, TypeVarTuple

from PIL import Image

from qcuegraph.concurrency import ByteGate, Limiter
from qcuegraph.extraction.large_pages import is_large
from qcuegraph.extraction.source import ExtractionSettings
from qcuegraph.graph.boxes import Frame
from qcuegraph.ingest.documents import DerivedKey, Document, Documents
from qcuegraph.ingest.pool import WorkerPool
from qcuegraph.metrics import Metrics
from qcuegraph.pipeline.kept_pixels import pixels_key, pixels_to_keep
from qcuegraph.pipeline.observation import PlannedObservation
from qcuegraph.pipeline.view_jobs import ViewJob, preview_from_original
from qcuegraph.settings import MB
from qcuegraph.views import draw
from qcuegraph.views.compact import CompactPlan
from qcuegraph.views.draw import View
from qcuegraph.views.pixels import MAX_ROTATED_PIXELS
from qcuegraph.views.plan import Plan
from qcuegraph.views.sparse import COLOUR_PIXEL_BYTES, bytes_of
from qcuegraph.views.tiled import PageImage, held

THREADS = 2
MAX_RUNNING = THREADS + 1  # one more fetches its original meanwhile
MAX_ADMITTED = 256
MAX_LARGE_WAITING = 32  # views of large pages, which take seconds each
MAX_BYTES_IN_HAND = 160 * MB  # of decoded pages. Drawing a view may copy its page several times
MAX_FETCHED_BYTES = 64 * MB  # of a PDF's page, from its worker. Unpickling more would hold the event loop up
BUSY = "Too many views are waiting to be drawn. Try again shortly, or add replicas."

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")


class Renderer:
    """Turns plans into images."""

    def __init__(
        self,
        documents: Documents,
        pdf_pool: WorkerPool,
        large_page_pool: WorkerPool,
        extraction: ExtractionSettings,
        metrics: Metrics,
    ) -> None:
        self._documents, self._extraction, self._metrics = documents, extraction, metrics
        self._pdf_pool, self._large_page_pool = pdf_pool, large_page_pool
        self._threads = ThreadPoolExecutor(THREADS, "render")
        self._limiter = Limiter(MAX_RUNNING, MAX_ADMITTED - MAX_RUNNING, BUSY)
        self._large_page_limiter = Limiter(large_page_pool.size, MAX_LARGE_WAITING, BUSY)
        self._pages_in_hand = ByteGate(MAX_BYTES_IN_HAND)

    async def render(self, observation: PlannedObservation) -> View:
        """The image that the reader gets. A compact page is kept, since it is the same for every question."""
        document, plan = observation.document, observation.plan
        with self._metrics.timing("render"):
            if not isinstance(plan, CompactPlan):
                return await self._draw(document, ViewJob.of(observation))
            name = f"compact:{observation.page_number}:{plan.scales}:{plan.drawn_size}:{plan.size}"
            key = DerivedKey(document.key, name)
            view = self._documents.derived.get(key)
            if not isinstance(view, View):
                view = await self._draw(document, ViewJob.of(observation))
                self._documents.derived.put(key, view, len(view.data))
            return view

    async def preview(self, document: Document, page_number: int) -> View:
        """A page as a viewer shows it, for people."""
        frame = document.graph.page(page_number).frame  # raises PageNotFound
        with self._metrics.timing("render"):
            if _needs_tiles(document, frame):
                async with self._large_page_limiter:
                    source = await self._documents.source_of(document)
                    return await self._large_page_pool.run(preview_from_original, source, self._extraction, page_number)
            async with self._holding(COLOUR_PIXEL_BYTES * frame.area):
                return await self._in_thread(draw.preview, await self.pixels(document, page_number))

    async def pixels(self, document: Document, page_number: int) -> Image.Image:
        """A page, decoded from its original."""
        return await self._in_thread(held, await self._decoded(document, page_number))

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    async def _decoded(self, document: Document, page_number: int, zoom: int = 1) -> PageImage:
        source = await self._documents.source_of(document)
        run = self._pdf_pool.run if source.is_pdf else self._in_thread
        return await run(pixels_to_keep, source, self._extraction, page_number, zoom)

    async def _draw(self, document: Document, job: ViewJob) -> View:
        if any(_needs_tiles(document, frame) for frame in job.frames.values()):
            async with self._large_page_limiter:
                return await self._draw_in_worker(self._large_page_pool, document, job)
        page_bytes = [COLOUR_PIXEL_BYTES * frame.area * job.zoom**2 for frame in job.frames.values()]
        if document.graph.is_vector_pdf and max(page_bytes) > min(MAX_FETCHED_BYTES, self._documents.derived.capacity):
            async with self._limiter:
                return await self._draw_in_worker(self._pdf_pool, document, job)
        are_kept = all(pixels_key(document, number, job.zoom) in self._documents.derived for number in job.frames)
        async with self._holding(0 if are_kept and isinstance(job.plan, Plan) else sum(page_bytes)):
            if isinstance(job.plan, CompactPlan):
                return await self._in_thread(job.draw, [await self._unrotated_page(document, job.page_number)])
            uprights = [await self._upright_page(document, number, job.zoom) for number in job.frames]
            return await self._in_thread(job.draw, uprights)

    async def _draw_in_worker(self, pool: WorkerPool, document: Document, job: ViewJob) -> View:
        source = await self._documents.source_of(document)
        return await pool.run(job.for_worker().draw_from_original, source, self._extraction)

    @asynccontextmanager
    async def _holding(self, page_bytes: int) -> AsyncIterator[None]:
        async with self._limiter, self._pages_in_hand.holding(page_bytes):
            yield

    async def _upright_page(self, document: Document, page_number: int, zoom: int) -> PageImage:
        """Kept for the page's later views."""
        key = pixels_key(document, page_number, zoom)
        kept = self._documents.derived.get(key)
        if isinstance(kept, PageImage):
            return kept
        pixels = await self._decoded(document, page_number, zoom)
        upright = await self._in_thread(draw.stand_upright, pixels, document.graph.page(page_number).frame)
        self._documents.derived.put(key, upright, bytes_of(upright))
        return upright

    async def _unrotated_page(self, document: Document, page_number: int) -> PageImage:
        """For a compact page. That is itself kept, so these pixels are not."""
        kept = self._documents.derived.get(pixels_key(document, page_number))
        if isinstance(kept, PageImage) and not document.graph.page(page_number).frame.angle:
            return kept
        return await self._decoded(document, page_number)

    async def _in_thread(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)


def _needs_tiles(document: Document, frame: Frame) -> bool:
    """Whether the page is large as it is, or once it is rotated upright."""
    return is_large(frame, is_pdf=document.graph.is_vector_pdf) or math.prod(frame.upright_size) > MAX_ROTATED_PIXELS
