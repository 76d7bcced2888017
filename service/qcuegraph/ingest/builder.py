"""Builds a document's graph and stores it: the job that runs in this process or in `qcuegraph worker`.

A long PDF takes two jobs. The first stores its skimmed graph, which makes it ready. The second reads the rest.
"""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from functools import partial
from typing import TypeVar

from qcuegraph.concurrency import ByteGate
from qcuegraph.errors import DocumentNotFound, ExtractionFailed, QCueGraphError, StoreUnavailable
from qcuegraph.graph.codec import CorruptGraph
from qcuegraph.ingest.documents import ATTEMPTS, FAILURE, LINES, NEW, ORIGINAL, PAGES, PAGES_DONE, Documents
from qcuegraph.ingest.graph_maker import CountedFile, GraphMaker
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

Result = TypeVar("Result")


class Builder:
    """A lease in the store keeps two processes from reading the same file."""

    def __init__(self, documents: Documents, maker: GraphMaker, metrics: Metrics) -> None:
        self._documents, self._store = documents, documents.store
        self._maker, self._metrics = maker, metrics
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

    async def is_settled(self, key: Key, whole: bool = False) -> bool:
        """Whether there is nothing left to wait for: the document is ready, has failed, or is gone.

        With `whole`, a skimmed graph is not enough.
        """
        names = ORIGINAL, FAILURE, self._documents.graph_field, self._documents.skim_field
        original, failure, graph, skimmed = await self._store.sizes(key, *names)
        return bool(not original or failure or graph or (skimmed and not whole))

    async def _room_for(self, key: Key) -> AbstractAsyncContextManager[None]:
        """Waits, once it is entered, until this process can hold the file."""
        file_bytes = sum(await self._store.sizes(key, ORIGINAL, LINES))
        if file_bytes <= MAX_UNCOUNTED_BYTES:
            return nullcontext()
        (pages,) = await self._store.read(key, PAGES)
        return (self._short_lane if int(pages or 0) <= MAX_SHORT_PAGES else self._long_lane).holding(file_bytes)

    async def _build_under_lease(self, key: Key) -> None:
        state = await _patiently(partial(self._store.read, key, RECORD_ID, PAGES, ATTEMPTS, NEW))
        record_id, pages, stored_attempts, new_for_field = state
        if not record_id or not pages or await _patiently(partial(self.is_settled, key, whole=True)):
            return
        attempts = int(stored_attempts or 0)
        try:
            if attempts >= MAX_ATTEMPTS:
                raise ExtractionFailed("Every process that read this file died. Try it with more memory.")
            await self._write(key, record_id, {ATTEMPTS: b"%d" % (attempts + 1)})
            file = CountedFile(await _patiently(partial(self._documents.original, key)), int(pages))
            with self._metrics.timing("ingest"):
                graphs = await self._next_graph(key, record_id, file)
            await self._write(key, record_id, graphs | {PAGES_DONE: b"", ATTEMPTS: b"", NEW: b""})
        except DocumentNotFound:
            raise
        except asyncio.CancelledError:  # this process is stopping in good order, which is no fault of the file
            with suppress(StoreUnavailable):
                await self._store.update(key, record_id, {ATTEMPTS: stored_attempts or b""})
            raise
        except QCueGraphError as error:
            failure = Failure(code=error.code, detail=str(error))
            fields = {FAILURE: failure.model_dump_json().encode(), ATTEMPTS: b""}
            is_new = new_for_field == self._documents.graph_field.encode()
            # A slower upload of the same file marks it as new again, and by then it may be skimmed and in use.
            if is_new and not await _patiently(partial(self.is_settled, key)):
                fields |= {ORIGINAL: b"", LINES: b""}
            await self._write(key, record_id, fields)

    async def _next_graph(self, key: Key, record_id: bytes, file: CountedFile) -> dict[str, bytes]:
        """Finishes the skimmed graph if there is one, and else makes the first. Returns the fields to store."""
        whole_field, skim_field = self._documents.graph_field, self._documents.skim_field
        report = partial(self._write_progress, key, record_id)
        (skimmed,) = await _patiently(partial(self._store.read, key, skim_field))
        if skimmed:
            with suppress(CorruptGraph):
                return {whole_field: await self._maker.finish(key.document, file, skimmed, report), skim_field: b""}
        graph, is_whole = await self._maker.first_graph(key.document, file, report)
        return {whole_field: graph, skim_field: b""} if is_whole else {skim_field: graph}

    async def _write(self, key: Key, record_id: bytes, fields: dict[str, bytes]) -> None:
        if not await _patiently(partial(self._store.update, key, record_id, fields)):
            raise DocumentNotFound

    async def _write_progress(self, key: Key, record_id: bytes, pages_done: int) -> None:
        with suppress(StoreUnavailable):
            if not await self._store.update(key, record_id, {PAGES_DONE: b"%d" % pages_done}):
                raise DocumentNotFound

    async def _take_lease(self, key: Key, owner: str) -> bool:
        """False where the document was settled meanwhile. Whoever waits for a whole graph submits its job again."""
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
