"""Gives a page's layout. It is in the graph of an image or a short PDF. Other pages are measured when wanted."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from qcuegraph.concurrency import InFlight
from qcuegraph.errors import QCueGraphError
from qcuegraph.extraction.large_pages import is_large
from qcuegraph.extraction.pages import open_page, page_layout
from qcuegraph.extraction.source import ExtractionSettings, Source
from qcuegraph.graph.layout import Layout
from qcuegraph.ingest.documents import DerivedKey, Document, Documents
from qcuegraph.ingest.pool import WorkerPool
from qcuegraph.pipeline.kept_pixels import pixels_key
from qcuegraph.views.sparse import bytes_of
from qcuegraph.views.tiled import PageImage, is_in_memory

LAYOUT_BYTES = 16_000  # about what one takes in memory
MAX_FILES_IN_HAND = 2  # for each pool: one with its worker, and the next one fetched
MAX_CACHE_SHARE = 0.5  # in use, up to which a measured page's pixels are kept too. Past it they would push views out


class _Measured(NamedTuple):
    """A page as a viewer shows it, which may not be upright."""

    layout: Layout
    pixels: PageImage


class Layouts:
    """Measures each page once, and keeps the result for as long as its document is in use."""

    def __init__(
        self, documents: Documents, pdf_pool: WorkerPool, large_page_pool: WorkerPool, extraction: ExtractionSettings
    ) -> None:
        self._documents, self._extraction = documents, extraction
        self._pdf_pool, self._large_page_pool = pdf_pool, large_page_pool
        self._measuring: InFlight[Layout] = InFlight()
        self._measuring_ahead: InFlight[None] = InFlight()
        self._slots = {pool: asyncio.Semaphore(MAX_FILES_IN_HAND) for pool in (pdf_pool, large_page_pool)}

    async def of(self, document: Document, page_number: int) -> Layout:
        if stored := document.graph.page(page_number).layout:
            return stored
        key = DerivedKey(document.key, f"layout:{page_number}")
        kept = self._documents.derived.get(key)
        if isinstance(kept, Layout):
            return kept
        return await self._measuring.run(partial(self._measure, document, page_number, key), key)

    def measure_ahead(self, document: Document, page_number: int) -> None:
        """Starts on a PDF's page while it is still being read, since that leaves a core idle at first."""
        if self._pdf_pool.is_idle and not len(self._measuring_ahead) and self._has_room_for_pixels:
            key = _ahead_key(document, page_number)
            self._measuring_ahead.start(partial(self._measure_unread, document, page_number, key), key)

    async def close(self) -> None:
        await asyncio.gather(self._measuring.cancel(), self._measuring_ahead.cancel())

    @property
    def _has_room_for_pixels(self) -> bool:
        return self._documents.derived.used <= MAX_CACHE_SHARE * self._documents.derived.capacity

    async def _measure_unread(self, document: Document, page_number: int, key: DerivedKey) -> None:
        source = await self._documents.source_of(document)
        if measured := await self._pdf_pool.run(_layout_and_pixels, source, self._extraction, page_number):
            self._documents.derived.put(key, measured, LAYOUT_BYTES + bytes_of(measured.pixels))

    async def _take_measured_ahead(self, document: Document, page_number: int) -> _Measured | None:
        key = _ahead_key(document, page_number)
        if key in self._measuring_ahead:
            with suppress(QCueGraphError):  # the caller measures it again, and meets the error itself
                await self._measuring_ahead.wait(key)
        measured = self._documents.derived.get(key)
        self._documents.derived.drop(key)
        return measured if isinstance(measured, _Measured) else None

    async def _measure(self, document: Document, page_number: int, key: DerivedKey) -> Layout:
        frame = document.graph.page(page_number).frame
        is_in_tiles, derived = is_large(frame, is_pdf=document.graph.is_vector_pdf), self._documents.derived
        pool = self._large_page_pool if is_in_tiles else self._pdf_pool
        measured = await self._take_measured_ahead(document, page_number)
        async with self._slots[pool]:
            source, upright_key = await self._documents.source_of(document), pixels_key(document, page_number)
            wants_pixels = self._has_room_for_pixels and not is_in_tiles and upright_key not in derived
            if not measured and not frame.angle and wants_pixels:
                measured = await pool.run(_layout_and_pixels, source, self._extraction, page_number)
            if measured and not frame.angle:
                layout = measured.layout
                derived.put(upright_key, measured.pixels, bytes_of(measured.pixels))
            else:
                layout = await pool.run(page_layout, source, self._extraction, page_number, frame)
        derived.put(key, layout, LAYOUT_BYTES)
        return layout


def _ahead_key(document: Document, page_number: int) -> DerivedKey:
    return DerivedKey(document.key, f"measured ahead:{page_number}")


def _layout_and_pixels(source: Source, extraction: ExtractionSettings, page_number: int) -> _Measured | None:
    """None for a large page. A view is likely to be drawn next, and then needs no second call to a worker."""
    from qcuegraph.layout.measure import measure_layout

    with open_page(source, extraction, page_number, may_be_sparse=True) as pixels:
        return _Measured(measure_layout(pixels), pixels) if is_in_memory(pixels) else None
