"""Gets documents built: by this process or, where there is a queue, by whichever worker takes the job."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING

from qcuegraph.concurrency import InFlight
from qcuegraph.errors import StoreUnavailable
from qcuegraph.ingest.builder import POLL_S, Builder
from qcuegraph.store.base import Key

if TYPE_CHECKING:
    from qcuegraph.ingest.queue import Queue

LOCAL_POLL_S = 1.0  # while the job runs here, and so ends the wait itself
MAX_OUTAGE_S = 5.0  # of the store, that a caller waits through. The job itself waits for as long as it takes

log = logging.getLogger(__name__)


class Jobs:
    """A job is the building of one record's graph. Asking for one that is under way does nothing."""

    def __init__(self, builder: Builder, queue: "Queue | None") -> None:
        self._builder, self._queue = builder, queue
        self._running_here: InFlight[None] = InFlight()
        self._finishing: set[Key] = set()  # documents that are ready, whose second job this process is waiting for

    @property
    def count_here(self) -> int:
        """The jobs that this process is running."""
        return len(self._running_here)

    async def backlog(self) -> int:
        """The jobs that are waiting or running, here and on the queue."""
        return self.count_here + (await self._queue.backlog() if self._queue else 0)

    async def backlog_not_ready(self) -> int:
        """The same without the second jobs of long PDFs that this process is waiting for, since those are ready."""
        return max(0, await self.backlog() - len(self._finishing))

    @contextmanager
    def finishing(self, key: Key) -> Iterator[None]:
        """Meanwhile, this document's job is known to be its second."""
        self._finishing.add(key)
        try:
            yield
        finally:
            self._finishing.discard(key)

    async def submit(self, key: Key, record_id: bytes, page_count: int) -> None:
        """Has a stored file read."""
        if self._queue:
            await self._queue.submit(key, record_id, page_count)
        else:
            self._running_here.start(partial(self._build, key), key=(key, record_id))

    async def is_settled(self, key: Key, whole: bool = False) -> bool:
        """Whether the document is ready, has failed, or is gone. With `whole`, a skimmed graph is not enough."""
        return await self._builder.is_settled(key, whole)

    async def wait(self, key: Key, record_id: bytes, whole: bool = False) -> None:
        """Until it is settled."""
        last_contact = time.monotonic()
        while True:
            await self._pause((key, record_id))
            try:
                if await self.is_settled(key, whole):
                    return
                last_contact = time.monotonic()
            except StoreUnavailable:
                if time.monotonic() - last_contact > MAX_OUTAGE_S:
                    raise

    async def finish(self) -> None:
        """Waits for the jobs that this process has accepted."""
        await self._running_here.finish()

    async def cancel(self) -> None:
        """Stops them. The next request for such a document starts its job again."""
        await self._running_here.cancel()

    async def _pause(self, job: tuple[Key, bytes]) -> None:
        if job not in self._running_here:
            await asyncio.sleep(POLL_S)
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(LOCAL_POLL_S):
                await self._running_here.wait(job)

    async def _build(self, key: Key) -> None:
        try:
            await self._builder.build(key)
        except Exception as error:
            log.warning("A graph was not stored", extra={"fields": {"cause": type(error).__name__}})
            raise
