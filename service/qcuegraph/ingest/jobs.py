"""Gets documents built: by this process or, where there is a queue, by whichever worker takes the job."""

import asyncio
import logging
from functools import partial
from typing import TYPE_CHECKING

from qcuegraph.concurrency import InFlight
from qcuegraph.extraction.source import Source
from qcuegraph.ingest.builder import POLL_S, Builder, CountedFile
from qcuegraph.store.base import Key

if TYPE_CHECKING:
    from qcuegraph.ingest.queue import Queue

log = logging.getLogger(__name__)


class Jobs:
    """A job is the building of one record's graph. Asking for one that is under way does nothing."""

    def __init__(self, builder: Builder, queue: "Queue | None") -> None:
        self._builder, self._queue = builder, queue
        self._running_here: InFlight[None] = InFlight()

    @property
    def count_here(self) -> int:
        """The jobs that this process is running."""
        return len(self._running_here)

    async def backlog(self) -> int:
        """The jobs that are waiting or running, here and on the queue."""
        return self.count_here + (await self._queue.backlog() if self._queue else 0)

    async def submit(self, key: Key, record_id: bytes, page_count: int, source: Source | None = None) -> None:
        """Has a stored file read. `source` spares this process from fetching it."""
        if self._queue:
            await self._queue.submit(key, record_id, page_count)
        else:
            file = CountedFile(source, page_count) if source else None
            self._running_here.start(partial(self._build, key, file), key=(key, record_id))

    async def wait(self, key: Key, record_id: bytes) -> None:
        """Until the document is read, has failed, or is gone."""
        if (key, record_id) in self._running_here:
            await self._running_here.wait((key, record_id))
            return
        while not await self._builder.is_settled(key):
            await asyncio.sleep(POLL_S)

    async def finish(self) -> None:
        """Waits for the jobs that this process has accepted."""
        await self._running_here.finish()

    async def cancel(self) -> None:
        """Stops them. The next request for such a document starts its job again."""
        await self._running_here.cancel()

    async def _build(self, key: Key, file: CountedFile | None) -> None:
        try:
            await self._builder.build(key, file)
        except Exception as error:
            log.warning("A graph was not stored", extra={"fields": {"cause": type(error).__name__}})
            raise
