"""Decides whether a file is taken in: it must be readable and within the limits, and there must be room for it."""

import asyncio

from qcuegraph.errors import Busy
from qcuegraph.extraction.pages import count_pages
from qcuegraph.extraction.source import ExtractionSettings, Source
from qcuegraph.extraction.supplied_lines import check_lines
from qcuegraph.ingest.documents import FAILURE, LINES, NEW, ORIGINAL, PAGES, PAGES_DONE, Documents
from qcuegraph.ingest.graph_maker import CountedFile
from qcuegraph.ingest.jobs import Jobs
from qcuegraph.ingest.pool import WorkerPool
from qcuegraph.store.base import Key

RESUMING_ROOM = 2  # times the backlog's limit. What was accepted before is taken up even when new files are refused


class Admission:
    """Checks new files, and stores those that there is room for.

    The backlog is shared with other replicas through the queue, so it is counted here and not by a Limiter.
    """

    def __init__(
        self, documents: Documents, jobs: Jobs, pdf_pool: WorkerPool, extraction: ExtractionSettings, max_backlog: int
    ) -> None:
        self._documents, self._jobs = documents, jobs
        self._pdf_pool, self._extraction, self._max_backlog = pdf_pool, extraction, max_backlog
        self._being_stored: set[Key] = set()

    @property
    def has_room_to_resume(self) -> bool:
        return self._jobs.count_here < RESUMING_ROOM * self._max_backlog

    async def check(self, source: Source) -> CountedFile:
        """Refuses whatever can be told to be wrong without decoding the file."""
        run = self._pdf_pool.run if source.is_pdf else asyncio.to_thread
        page_count = await run(count_pages, source, self._extraction)
        if source.lines:
            await self._pdf_pool.run(check_lines, source.lines, page_count)
        return CountedFile(source, page_count)

    async def admit(self, key: Key, file: CountedFile) -> bytes:
        """Stores a file if there is room to read it, and returns its record's id.

        Files that are still being stored count as backlog, so that a burst cannot overshoot.
        """
        others_being_stored = len(self._being_stored - {key})
        self._being_stored.add(key)
        try:
            if others_being_stored + await self._jobs.backlog_not_ready() >= self._max_backlog:
                raise Busy("Too many documents are waiting to be read. Try again shortly, or add workers.")
            return await self._store(key, file)
        finally:
            self._being_stored.discard(key)

    async def _store(self, key: Key, file: CountedFile) -> bytes:
        source, store = file.source, self._documents.store
        if not await store.reserve(key, len(source.data) + len(source.lines)):
            raise Busy(
                "The store is full of documents that are waiting to be read, or to be asked for. "
                "Try again shortly, or give it more memory."
            )
        fields = {ORIGINAL: source.data, LINES: source.lines, PAGES: b"%d" % file.page_count}
        fields |= {NEW: self._documents.graph_field.encode(), FAILURE: b"", PAGES_DONE: b""}  # an upload is a new try
        try:
            return await store.create(key, fields)
        except BaseException:
            await self._documents.release(key)
            raise
