"""Gives a page's layout. An image's is in its graph. A PDF's pages are not drawn at ingest, so theirs come later."""

import asyncio
from functools import partial

from qcuegraph.concurrency import InFlight
from qcuegraph.extraction.large_pages import is_large
from qcuegraph.extraction.pages import page_layout
from qcuegraph.extraction.source import ExtractionSettings
from qcuegraph.graph.layout import Layout
from qcuegraph.ingest.documents import DerivedKey, Document, Documents
from qcuegraph.ingest.pool import WorkerPool

LAYOUT_BYTES = 16_000  # about what one takes in memory
MAX_FILES_IN_HAND = 2  # for each pool: one with its worker, and the next one fetched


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
        pool = self._large_page_pool if is_large(frame, is_pdf=document.graph.is_vector_pdf) else self._pdf_pool
        async with self._slots[pool]:
            source = await self._documents.source_of(document)
            layout = await pool.run(page_layout, source, self._extraction, page_number, frame)
        self._documents.derived.put(key, layout, LAYOUT_BYTES)
        return layout
