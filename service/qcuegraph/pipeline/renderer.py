"""/render: draws views on threads of its own, so that they never queue behind OCR or hold up the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar, TypeVarTuple

from PIL import Image

from qcuegraph.concurrency import Limiter
from qcuegraph.extraction.pages import page_pixels
from qcuegraph.extraction.source import ExtractionSettings
from qcuegraph.ingest.documents import DerivedKey, Document, Documents
from qcuegraph.ingest.pool import WorkerPool
from qcuegraph.metrics import Metrics
from qcuegraph.pipeline.blank_views import require_ink
from qcuegraph.pipeline.observation import PlannedObservation
from qcuegraph.views import draw
from qcuegraph.views.compact import CompactPlan
from qcuegraph.views.draw import View
from qcuegraph.views.draw_compact import render_compact
from qcuegraph.views.plan import Plan

THREADS = 2
MAX_RUNNING = THREADS + 1  # one more fetches its original meanwhile. This bounds the decoded pages in hand
MAX_ADMITTED = 256
COLOUR_PIXEL_BYTES = 4  # as Pillow holds RGB

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")


class Renderer:
    """Turns plans into images."""

    def __init__(
        self, documents: Documents, pdf_pool: WorkerPool, extraction: ExtractionSettings, metrics: Metrics
    ) -> None:
        self._documents, self._pdf_pool, self._extraction, self._metrics = documents, pdf_pool, extraction, metrics
        self._threads = ThreadPoolExecutor(THREADS, "render")
        self._limiter = Limiter(
            MAX_RUNNING,
            MAX_ADMITTED - MAX_RUNNING,
            "Too many views are waiting to be drawn. Try again shortly, or add replicas.",
        )

    async def render(self, observation: PlannedObservation) -> View:
        """The image that the reader gets."""
        plan = observation.plan
        with self._metrics.timing("render"):
            async with self._limiter:
                if isinstance(plan, CompactPlan):
                    return await self._compact_view(observation, plan)
                document, head = observation.document, plan.carried_head
                upright = await self._upright_page(document, observation.page_number, plan)
                earlier = await self._upright_page(document, head.page_number, plan) if head else None
                return await self._in_thread(_draw_view, observation, plan, upright, earlier)

    async def preview(self, document: Document, page_number: int) -> View:
        """A page as a viewer shows it, for people."""
        document.graph.page(page_number)  # raises PageNotFound
        with self._metrics.timing("render"):
            async with self._limiter:
                return await self._in_thread(draw.preview, await self.pixels(document, page_number))

    async def pixels(self, document: Document, page_number: int, zoom: int = 1) -> Image.Image:
        """A page, decoded from its original."""
        source = await self._documents.source_of(document)
        run = self._pdf_pool.run if source.is_pdf else self._in_thread
        return await run(page_pixels, source, self._extraction, page_number, zoom)

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    async def _upright_page(self, document: Document, page_number: int, plan: Plan) -> Image.Image:
        """Kept for the page's later views."""
        zoom = plan.zoom if document.graph.is_vector_pdf else 1
        key = DerivedKey(document.key, f"pixels:{zoom}:{page_number}")
        upright = self._documents.derived.get(key)
        if not isinstance(upright, Image.Image):
            pixels = await self.pixels(document, page_number, zoom)
            upright = await self._in_thread(draw.stand_upright, pixels, document.graph.page(page_number).frame)
            pixel_bytes = 1 if upright.mode == "L" else COLOUR_PIXEL_BYTES
            self._documents.derived.put(key, upright, upright.width * upright.height * pixel_bytes)
        return upright

    async def _compact_view(self, observation: PlannedObservation, plan: CompactPlan) -> View:
        """Kept, since it is the same for every question."""
        document, number = observation.document, observation.page_number
        key = DerivedKey(document.key, f"compact:{number}:{plan.scales}:{plan.drawn_size}:{plan.size}")
        kept = self._documents.derived.get(key)
        if isinstance(kept, View):
            return kept
        view = await self._in_thread(_draw_compact_view, observation, plan, await self.pixels(document, number))
        self._documents.derived.put(key, view, len(view.data))
        return view

    async def _in_thread(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)


def _draw_view(observation: PlannedObservation, plan: Plan, upright: Image.Image, earlier: Image.Image | None) -> View:
    require_ink(observation, upright, is_upright=True)
    return draw.render(upright, observation.page, plan, earlier)


def _draw_compact_view(observation: PlannedObservation, plan: CompactPlan, pixels: Image.Image) -> View:
    require_ink(observation, pixels, is_upright=False)
    return render_compact(draw.stand_upright(pixels, observation.page.frame.turned_only), plan)
