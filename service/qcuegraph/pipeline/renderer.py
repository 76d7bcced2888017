"""Draws views on threads of its own, so that they never queue behind OCR or hold up the event loop."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import TypeVar, TypeVarTuple

from PIL import Image

from qcuegraph.errors import Busy
from qcuegraph.extraction import jobs
from qcuegraph.extraction.pool import WorkerPool
from qcuegraph.extraction.source import Extractor, Source
from qcuegraph.pipeline.documents import Document, Documents
from qcuegraph.pipeline.look import Look
from qcuegraph.pipeline.metrics import Metrics
from qcuegraph.views import draw
from qcuegraph.views.draw import View

THREADS = 2
MAX_WAITING = 256
Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")


class Renderer:
    def __init__(self, documents: Documents, aside: WorkerPool, extractor: Extractor, metrics: Metrics) -> None:
        self._documents, self._aside, self._extractor, self._metrics = documents, aside, extractor, metrics
        self._threads = ThreadPoolExecutor(THREADS, "render")
        self._turns = asyncio.Semaphore(THREADS + 1)  # bounds the originals and decoded pages that are in hand
        self._waiting = 0

    async def render(self, look: Look) -> View:
        document = look.document
        async with self._turn():
            if document.source and not document.uploaded:
                return await self._run(self._render_once, document.source, look)
            zoom = look.plan.zoom if document.graph.vectors else 1
            name = document.key, f"pixels:{zoom}", look.number
            upright = self._documents.derived.get(name)
            if not isinstance(upright, Image.Image):
                upright = await self.pixels(document, look.number, zoom)
                upright = await self._run(draw.stand_upright, upright, look.page.frame)
                self._documents.derived.put(
                    name, upright, upright.width * upright.height * (1 if upright.mode == "L" else 4)
                )
            return await self._run(draw.render, upright, look.page, look.plan)

    async def whole(self, document: Document, number: int) -> View:
        """A page as a viewer shows it, for people."""
        document.graph.page(number)
        async with self._turn():
            return await self._run(draw.preview, await self.pixels(document, number))

    async def pixels(self, document: Document, number: int, zoom: int = 1) -> Image.Image:
        source = document.source or await self._documents.original(document.key)
        run = self._aside.run if source.is_pdf else self._run
        return await run(jobs.page_pixels, source, self._extractor, number, zoom)

    def _render_once(self, source: Source, look: Look) -> View:
        """The sidecar's images are not kept, so no more of one is decoded and turned than its view needs."""
        frame, rows = look.page.frame, None
        if look.plan.kind == "packed" and abs(frame.angle) < 45:
            rows = (
                max(box[3] for box in look.regions) + 8 + round(frame.width * abs(math.sin(math.radians(frame.angle))))
            )
        pixels = jobs.page_pixels(source, self._extractor, look.number, rows=rows)
        return draw.render(draw.stand_upright(pixels, frame, look.plan.sources), look.page, look.plan)

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        if self._waiting >= MAX_WAITING:
            raise Busy("Too many views are waiting to be drawn. Try again shortly, or add replicas.")
        self._waiting += 1
        try:
            with self._metrics.timing("render"):
                async with self._turns:
                    yield
        finally:
            self._waiting -= 1

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    async def _run(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)
