"""Gets the pages that a long PDF's skimmed graph lacks: some when a question wants them, and all when there is time."""

import asyncio
import time
from contextlib import suppress
from functools import partial

from qcuegraph.concurrency import InFlight, Limiter
from qcuegraph.errors import ExtractionFailed, QCueGraphError, StillProcessing, StoreUnavailable
from qcuegraph.ingest.documents import FAILURE, PAGES, PAGES_DONE, Document, Documents, error_of
from qcuegraph.ingest.graph_maker import GraphMaker
from qcuegraph.ingest.jobs import Jobs
from qcuegraph.store.base import RECORD_ID, Key

# The rest of a document's pages wait this long after its upload, so that its first question has the workers to itself.
# It is also the time between checks of whether the workers are idle.
IDLE_S = 1.0
MAX_WAITING_FOR_IDLE = 1000  # documents. Any further one has its pages read only when they are wanted
RESUBMIT_S = 1.0  # after which a job that is waited for is submitted again, in case it was lost
MAX_STALL_S = 20.0  # that a request waits for such a job while no page is read, as when no worker is running
MAX_READS, MAX_WAITING_READS = 4, 256  # of pages that questions want. Each read holds its file
BUSY = "Too many questions are waiting for pages to be read. Try again shortly, or add workers."


class LatePages:
    """Reads a skimmed PDF's pages, in two ways.

    A page that a question wants is read by this process's workers, and added only to its own copy of the graph.
    All the pages are read by the document's second job, which stores the whole graph for every process.
    """

    def __init__(self, documents: Documents, maker: GraphMaker, jobs: Jobs) -> None:
        self._documents, self._maker, self._jobs = documents, maker, jobs
        self._reading: InFlight[None] = InFlight()
        self._limiter = Limiter(MAX_READS, MAX_WAITING_READS, BUSY)
        self._waiting_for_idle: InFlight[None] = InFlight()
        self._one_at_a_time = asyncio.Lock()

    async def read(self, document: Document, numbers: list[int] | None) -> None:
        """Returns once the document's graph has these pages, or with None is whole."""
        if document.graph.is_whole:
            return
        if numbers is not None:
            await self._reading.run(partial(self._read_some, document, numbers), (document, *numbers))
            return
        try:
            await self._reading.run(partial(self._read_all, document), document)
        except ExtractionFailed:  # a crash or a timeout. A caller now knows of it, and may ask for another try
            await self._documents.store.update(document.key, document.record_id, {FAILURE: b""})
            raise

    def read_when_idle(self, document: Document) -> None:
        """Has the rest of a skimmed document's pages read, once the workers have nothing else to do."""
        if not document.graph.is_whole and len(self._waiting_for_idle) < MAX_WAITING_FOR_IDLE:
            self._waiting_for_idle.start(partial(self._finish_when_idle, document.key), document.key)

    async def close(self) -> None:
        await asyncio.gather(self._waiting_for_idle.cancel(), self._reading.cancel())

    async def _read_some(self, document: Document, numbers: list[int]) -> None:
        async with self._limiter:
            if await self._documents.take_whole_graph(document) or not (unread := document.graph.unread(numbers)):
                return
            read = await self._maker.read(await self._documents.source_of(document), unread)
        for number, encoded in read.items():
            await asyncio.to_thread(document.graph.add_page, number, encoded)
        self._documents.note_growth(document)

    async def _read_all(self, document: Document) -> None:
        """Submits the second job, and waits for its graph for as long as pages are being read."""
        key, last_pages_done, last_progress = document.key, None, time.monotonic()
        with self._jobs.finishing(key):
            while not await self._documents.take_whole_graph(document):
                record_id, pages_done = await self._state_of(key)
                if pages_done != last_pages_done:
                    last_pages_done, last_progress = pages_done, time.monotonic()
                elif time.monotonic() - last_progress > MAX_STALL_S:
                    raise StillProcessing("This document's other pages are still waiting to be read. Ask again.")
                await self._jobs.submit(key, record_id, len(document.graph))
                with suppress(TimeoutError):
                    async with asyncio.timeout(RESUBMIT_S):
                        await self._jobs.wait(key, record_id, whole=True)

    async def _state_of(self, key: Key) -> tuple[bytes, bytes | None]:
        """The record's id and its progress. Raises the job's stored failure, or DocumentNotFound."""
        store = self._documents.store
        record_id, pages, pages_done, failure = await store.read(key, RECORD_ID, PAGES, PAGES_DONE, FAILURE)
        if record_id and pages and not failure:
            return record_id, pages_done
        raise error_of(failure)

    async def _finish_when_idle(self, key: Key) -> None:
        """It holds no graph while it waits. A failure is stored, and reaches whoever needs all the pages."""
        await asyncio.sleep(IDLE_S)
        async with self._one_at_a_time:
            with suppress(QCueGraphError):
                while not await self._try_to_finish(key):
                    await asyncio.sleep(IDLE_S)

    async def _try_to_finish(self, key: Key) -> bool:
        """False where it must be tried again later, because the workers are busy or the store is away."""
        try:
            if len(self._reading) or await self._jobs.backlog():
                return False
            if document := await self._documents.find(key):
                await self._reading.run(partial(self._read_all, document), document)
        except StoreUnavailable:
            return False
        return True
