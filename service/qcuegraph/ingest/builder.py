"""Builds a document's graph, once: the job that runs in this process or in `qcuegraph worker`."""

import asyncio
import math
import secrets
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from functools import partial
from typing import NamedTuple, TypeVar

from qcuegraph.concurrency import ByteGate, all_or_none
from qcuegraph.errors import DocumentNotFound, ExtractionFailed, QCueGraphError, StoreUnavailable
from qcuegraph.extraction.pages import read_pages
from qcuegraph.extraction.source import ExtractionSettings, Source
from qcuegraph.extraction.supplied_lines import join_pages, split_by_page
from qcuegraph.graph.document import encode_graph
from qcuegraph.ingest.documents import ATTEMPTS, FAILURE, LINES, NEW, ORIGINAL, PAGES, PAGES_DONE, Documents
from qcuegraph.ingest.pool import WorkerPool
from qcuegraph.metrics import Metrics
from qcuegraph.schemas import Failure
from qcuegraph.settings import MB
from qcuegraph.store.base import RECORD_ID, Key

LEASE_S = 6.0  # after a process dies, another may take its document over this much later
RENEWAL_S = LEASE_S / 4
POLL_S = 0.05
STORE_RETRY_S = 0.5
MAX_SHORT_PAGES = 4  # longer documents have a lane of their own, so that these never wait behind them
FILES_IN_HAND_BYTES = 128 * MB  # of the files being read, in each lane. The rest of the backlog waits in the store
MAX_UNCOUNTED_BYTES = 2 * MB  # a file of this size never waits for that
MAX_ATTEMPTS = 4  # by whole processes; the pool itself retries a worker that dies
MAX_BATCH_PAGES = 64  # offered to a worker at once

ReportProgress = Callable[[int], Awaitable[None]]  # takes the number of pages done
Result = TypeVar("Result")


class CountedFile(NamedTuple):
    """A file that has passed admission's checks."""

    source: Source
    page_count: int


class Builder:
    """Reads files on the worker pool. A lease in the store keeps two processes from reading the same one."""

    def __init__(
        self, documents: Documents, pool: WorkerPool, extraction: ExtractionSettings, metrics: Metrics
    ) -> None:
        self._documents, self._store = documents, documents.store
        self._pool, self._extraction, self._metrics = pool, extraction, metrics
        self._short_lane, self._long_lane = ByteGate(FILES_IN_HAND_BYTES), ByteGate(FILES_IN_HAND_BYTES)

    async def build(self, key: Key) -> None:
        """Returns once the graph or a failure is stored, or the document is gone. It waits for a store that is away."""
        async with await _patiently(partial(self._room_for, key)):
            owner = secrets.token_hex(8)
            if not await _patiently(partial(self._take_lease, key, owner)):
                return
            renewal = asyncio.create_task(self._keep_lease(key, owner))
            try:
                with suppress(DocumentNotFound):
                    await self._build_under_lease(key)
            finally:
                renewal.cancel()
                with suppress(StoreUnavailable):
                    await self._store.claim(key, owner, lease_s=0)

    async def is_settled(self, key: Key) -> bool:
        """Whether there is nothing left to wait for: the document is read, has failed, or is gone."""
        original, failure, graph = await self._store.sizes(key, ORIGINAL, FAILURE, self._documents.graph_field)
        return bool(not original or failure or graph)

    async def extract(self, document_id: str, file: CountedFile, report: ReportProgress | None = None) -> bytes:
        """The stored form of a file's graph. Its pages are shared out among the workers, a batch at a time."""
        source, page_count = file
        unread, encoded_pages = list(range(1, page_count + 1)), dict[int, bytes]()
        workers = min(self._pool.size, page_count)
        threads = self._extraction.threads if page_count == 1 and self._pool.is_idle else 1
        lines_of = await self._pool.run(split_by_page, source.lines) if source.lines else None

        async def keep_one_worker_busy() -> None:
            while unread:
                batch = unread[: min(MAX_BATCH_PAGES, math.ceil(len(unread) / workers))]
                del unread[: len(batch)]
                lines = b"" if lines_of is None else join_pages(lines_of[page] for page in batch if page in lines_of)
                read = await self._pool.run(read_pages, Source(source.data, lines), self._extraction, batch, threads)
                encoded_pages.update(zip(batch, read, strict=False))
                unread[:0] = batch[len(read) :]  # what the worker had no time for
                self._metrics.pages.inc(len(read))
                if report and len(encoded_pages) < page_count:
                    await report(len(encoded_pages))

        await all_or_none(keep_one_worker_busy() for _ in range(workers))
        in_order = [encoded_pages[number] for number in sorted(encoded_pages)]
        if page_count == 1:  # it gets no index, so this is quick
            return encode_graph(document_id, in_order, source.is_pdf)
        return await self._pool.run(encode_graph, document_id, in_order, source.is_pdf)

    async def _room_for(self, key: Key) -> AbstractAsyncContextManager[None]:
        """Waits, once it is entered, until this process can hold the file."""
        file_bytes = sum(await self._store.sizes(key, ORIGINAL, LINES))
        if file_bytes <= MAX_UNCOUNTED_BYTES:
            return nullcontext()
        (pages,) = await self._store.read(key, PAGES)
        return (self._short_lane if int(pages or 0) <= MAX_SHORT_PAGES else self._long_lane).holding(file_bytes)

    async def _build_under_lease(self, key: Key) -> None:
        state = await _patiently(partial(self._store.read, key, RECORD_ID, PAGES, ATTEMPTS, NEW))
        record_id, pages, stored_attempts, first_graph_field = state
        if not record_id or not pages or await _patiently(partial(self.is_settled, key)):
            return
        attempts = int(stored_attempts or 0)
        try:
            if attempts >= MAX_ATTEMPTS:
                raise ExtractionFailed("Every process that read this file died. Try it with more memory.")
            await self._write(key, record_id, {ATTEMPTS: b"%d" % (attempts + 1)})
            file = CountedFile(await _patiently(partial(self._documents.original, key)), int(pages))
            with self._metrics.timing("ingest"):
                graph = await self.extract(key.document, file, partial(self._write_progress, key, record_id))
            fields = {self._documents.graph_field: graph, PAGES_DONE: b"", ATTEMPTS: b"", NEW: b""}
            await self._write(key, record_id, fields)
        except DocumentNotFound:
            raise
        except QCueGraphError as error:
            failure = Failure(code=error.code, detail=str(error))
            fields = {FAILURE: failure.model_dump_json().encode(), ATTEMPTS: b""}
            if first_graph_field == self._documents.graph_field.encode():
                fields |= {ORIGINAL: b"", LINES: b""}
            await self._write(key, record_id, fields)

    async def _write(self, key: Key, record_id: bytes, fields: dict[str, bytes]) -> None:
        if not await _patiently(partial(self._store.update, key, record_id, fields)):
            raise DocumentNotFound

    async def _write_progress(self, key: Key, record_id: bytes, pages_done: int) -> None:
        with suppress(StoreUnavailable):
            if not await self._store.update(key, record_id, {PAGES_DONE: b"%d" % pages_done}):
                raise DocumentNotFound

    async def _take_lease(self, key: Key, owner: str) -> bool:
        """False where the document was settled meanwhile."""
        while not await self._store.claim(key, owner, LEASE_S):
            if await self.is_settled(key):
                return False
            await asyncio.sleep(POLL_S)
        return True

    async def _keep_lease(self, key: Key, owner: str) -> None:
        while True:
            await asyncio.sleep(RENEWAL_S)
            with suppress(StoreUnavailable):
                if not await self._store.claim(key, owner, LEASE_S):
                    await self._deny_death(key)

    async def _deny_death(self, key: Key) -> None:
        """The lease ran out while the store was away, and whoever took it over has counted this process as dead."""
        (record_id,) = await self._store.read(key, RECORD_ID)
        await self._store.update(key, record_id or b"", {ATTEMPTS: b""})


async def _patiently(call: Callable[[], Awaitable[Result]]) -> Result:
    """To give up on a store that is away would lose the pages that were read, and would look like a death."""
    while True:
        with suppress(StoreUnavailable):
            return await call()
        await asyncio.sleep(STORE_RETRY_S)
