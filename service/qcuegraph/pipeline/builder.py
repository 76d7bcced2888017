"""Builds a document's graph, once: the job that runs in the local pool or in `qcuegraph worker`."""

import asyncio
import math
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress

import orjson

from qcuegraph.errors import DocumentNotFound, ExtractionFailed, QCueGraphError, StoreUnavailable
from qcuegraph.extraction import jobs
from qcuegraph.extraction.pool import WorkerPool
from qcuegraph.extraction.source import Extractor, Source
from qcuegraph.graph.document import bind
from qcuegraph.pipeline.documents import ATTEMPTS, DONE, FAILURE, PAGES, Documents
from qcuegraph.pipeline.metrics import Metrics
from qcuegraph.pipeline.tasks import all_or_none
from qcuegraph.store.base import TOKEN, Key

LEASE_S = 6.0  # after a process dies, another may take its document over this much later
POLL_S = 0.05
MAX_ATTEMPTS = 4  # by whole processes; the pool itself retries a worker that dies
MAX_SHARE = 64  # pages offered to a worker for one turn

Progress = Callable[[int], Awaitable[None]]


class Builder:
    def __init__(self, documents: Documents, pool: WorkerPool, extractor: Extractor, metrics: Metrics) -> None:
        self._documents, self._store = documents, documents.store
        self._pool, self._extractor, self._metrics = pool, extractor, metrics

    async def build(self, key: Key, given: tuple[Source, int] | None = None) -> None:
        """Returns once the graph or a failure is stored, or the document is gone. `given` is a file and its pages."""
        owner = secrets.token_hex(8)
        while not await self._store.claim(key, owner, LEASE_S):
            if await self.is_settled(key):
                return
            await asyncio.sleep(POLL_S)
        renewal = asyncio.create_task(self._renew(key, owner))
        try:
            with suppress(DocumentNotFound):
                await self._build_claimed(key, given)
        finally:
            renewal.cancel()
            with suppress(StoreUnavailable):
                await self._store.claim(key, owner, 0)

    async def is_settled(self, key: Key) -> bool:
        token, failure, graph = await self._store.read(key, TOKEN, FAILURE, self._documents.graph_field)
        return bool(not token or failure or graph)

    async def extract(self, document: str, source: Source, count: int, progress: Progress | None = None) -> bytes:
        """The stored form of a file's graph. Its pages are shared out among the workers, a short turn at a time."""
        pending, pages = list(range(1, count + 1)), dict[int, bytes]()
        lanes = min(self._pool.size, count)
        threads = self._extractor.threads if count == 1 and not self._pool.busy else 1

        async def lane() -> None:
            while pending:
                share = pending[: min(MAX_SHARE, math.ceil(len(pending) / lanes))]
                del pending[: len(share)]
                read = await self._pool.run(jobs.read_pages, source, self._extractor, share, threads)
                pages.update(zip(share, read, strict=False))
                pending[:0] = share[len(read) :]
                self._metrics.pages.inc(len(read))
                if progress and len(pages) < count:
                    await progress(len(pages))

        await all_or_none(lane() for _ in range(lanes))
        parts = document, [pages[number] for number in sorted(pages)], source.is_pdf
        return bind(*parts) if count == 1 else await self._pool.run(bind, *parts)

    async def _build_claimed(self, key: Key, given: tuple[Source, int] | None) -> None:
        token, pages, attempts = await self._store.read(key, TOKEN, PAGES, ATTEMPTS)
        if not token or await self.is_settled(key):
            return

        async def record(fields: dict[str, bytes]) -> None:
            if not await self._store.update(key, token, fields):
                raise DocumentNotFound

        async def progress(done: int) -> None:
            with suppress(StoreUnavailable):
                await record({DONE: b"%d" % done})

        try:
            if int(attempts or 0) >= MAX_ATTEMPTS:
                raise ExtractionFailed("Every process that read this file died. Try it with more memory.")
            await record({ATTEMPTS: b"%d" % (int(attempts or 0) + 1)})
            source, count = given or (await self._documents.original(key), int(pages or 0))
            with self._metrics.timing("ingest"):
                graph = await self.extract(key.document, source, count, progress)
            await record({self._documents.graph_field: graph, DONE: b"", ATTEMPTS: b""})
        except (DocumentNotFound, StoreUnavailable):
            raise
        except QCueGraphError as error:
            await record({FAILURE: orjson.dumps({"code": error.code, "detail": str(error)}), ATTEMPTS: b""})

    async def _renew(self, key: Key, owner: str) -> None:
        while True:
            await asyncio.sleep(LEASE_S / 4)
            with suppress(StoreUnavailable):
                await self._store.claim(key, owner, LEASE_S)
