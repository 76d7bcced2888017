"""Gives a page's layout. It is in the graph of an image or a short PDF. Other pages are measured when wanted."""

import asyncio
from functools import partial

from qcuegraph.concurrency import InFlight
from qcuegraph.extraction.large_pages import is_large
from qcuegraph.extraction.pages import page_layout
from qcuegraph.extraction.source import ExtractionSettings, Source
from qcuegraph.graph.layout import Layout
from qcuegraph.ingest.documents import DerivedKey, Document, Documents
from qcuegraph.ingest.pool import WorkerPool
from qcuegraph.pipeline.kept_pixels import pixels_key, pixels_to_keep
from qcuegraph.views.sparse import bytes_of
from qcuegraph.views.tiled import PageImage

LAYOUT_BYTES = 16_000  # about what one takes in memory
MAX_FILES_IN_HAND = 2  # for each pool: one with its worker, and the next one fetched
MAX_CACHE_SHARE = 0.5  # in use, up to which a measured page's pixels are kept too. Past it they would push views out


class Layouts:
    """Measures each page once, and keeps the result for as long as its document is in use."""

    def __init__(
        self, documents: Documents, pdf_pool: WorkerPool, large_page_pool: WorkerPool, extraction: ExtractionSettings
    ) -> None:
        self._documents, self._extraction = documents, extraction
        self._pdf_pool, self._large_page_pool = pdf_pool, large_page_pool
        self._measuring: InFlight[Layout] = InFlight()
        self._slots = {pool: asyncio.Semaphore(MAX_FILES_IN_HAND) for pool in (pdf_pool, large_page_pool)}

    async def of(self, document: Document, page_number: int) -> Layout:
        if stored := document.graph.page(page_number).layout:
            return stored
        key = DerivedKey(document.key, f"layout:{page_number}")
        kept = self._documents.derived.get(key)
        if isinstance(kept, Layout):
            return kept
        return await self._measuring.run(partial(self._measure, document, page_number, key), key)

    async def close(self) -> None:
        await self._measuring.cancel()

    async def _measure(self, document: Document, page_number: int, key: DerivedKey) -> Layout:
        frame = document.graph.page(page_number).frame
        is_in_tiles, derived = is_large(frame, is_pdf=document.graph.is_vector_pdf), self._documents.derived
        pool = self._large_page_pool if is_in_tiles else self._pdf_pool
        async with self._slots[pool]:
            source, upright_key = await self._documents.source_of(document), pixels_key(document, page_number)
            has_room = derived.used <= MAX_CACHE_SHARE * derived.capacity
            if has_room and not is_in_tiles and not frame.angle and upright_key not in derived:
                layout, pixels = await pool.run(_layout_and_pixels, source, self._extraction, page_number)
                derived.put(upright_key, pixels, bytes_of(pixels))
            else:
                layout = await pool.run(page_layout, source, self._extraction, page_number, frame)
        derived.put(key, layout, LAYOUT_BYTES)
        return layout


def _layout_and_pixels(source: Source, extraction: ExtractionSettings, page_number: int) -> tuple[Layout, PageImage]:
    """Of an upright page. Its view is likely to be drawn next, and then needs no second call to a worker."""
    from qcuegraph.layout.measure import measure_layout

    pixels = pixels_to_keep(source, extraction, page_number)
    return measure_layout(pixels), pixels
