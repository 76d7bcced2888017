"""Ingest jobs on pydocket's Redis queue. A job is a document's key; its file waits in the store."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

from docket import Docket, Retry, Worker

from qcuegraph.errors import StoreUnavailable
from qcuegraph.ingest.builder import MAX_SHORT_PAGES
from qcuegraph.store.base import Key
from qcuegraph.store.redis import REDIS_ERRORS, TIMEOUT_S, reconnecting_after

TASK_NAME = "ingest"
CONNECT_TIMEOUT_S = 3
REDELIVERY = timedelta(seconds=10)  # after a worker's last sign of life
RECONNECTION = timedelta(seconds=1)
_FOREVER = Retry(attempts=None, delay=timedelta(seconds=2))  # for a job that raises, as when no worker can start


class Queue:
    """Two lanes of jobs, for short and for long documents. It connects when it is first used."""

    def __init__(self, url: str, build: Callable[[Key], Awaitable[object]]) -> None:
        async def ingest(tenant: str, document: str, retry: Retry = _FOREVER) -> None:
            await build(Key(tenant, document))

        self._short = Docket("qcuegraph-short", url, execution_ttl=timedelta(0))
        self._long = Docket("qcuegraph-long", url, execution_ttl=timedelta(0))
        self._lanes = [self._short, self._long]
        for lane in self._lanes:
            lane.register(ingest, names=[TASK_NAME])
        self._open_lanes: list[Docket] = []
        self._opening = asyncio.Lock()

    async def submit(self, key: Key, record_id: bytes, page_count: int) -> None:
        """Does nothing where the job is already waiting or running."""
        lane = self._long if page_count > MAX_SHORT_PAGES else self._short
        job = ":".join([*key, record_id.decode()])
        async with self._connected(), lane.redis() as redis:
            if await redis.xlen(lane.stream_key):
                await lane.add(TASK_NAME, key=job)(*key)
            else:  # if the job was lost, the lane may still have a note of it, and `add` would do nothing
                await lane.replace(TASK_NAME, datetime.now(UTC), job)(*key)

    async def backlog(self) -> int:
        """Jobs waiting or running."""
        async with self._connected(), self._short.redis() as redis:
            return sum([await redis.xlen(lane.stream_key) for lane in self._lanes])

    async def consume(self, concurrency: int) -> None:
        """Runs jobs until it is cancelled, and then lets those in hand finish."""
        while True:
            try:
                async with self._connected():
                    break
            except StoreUnavailable:
                await asyncio.sleep(RECONNECTION.total_seconds())
        async with asyncio.TaskGroup() as tasks:
            for lane in self._lanes:
                tasks.create_task(_consume_lane(lane, concurrency))

    async def close(self) -> None:
        while self._open_lanes:
            await self._open_lanes.pop().__aexit__(None, None, None)

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[None]:
        """Bounds the time of the calls inside it, and raises their faults as StoreUnavailable."""
        try:
            async with asyncio.timeout(CONNECT_TIMEOUT_S), self._opening:
                for lane in self._lanes[len(self._open_lanes) :]:
                    self._open_lanes.append(await lane.__aenter__())
                    async with lane.redis() as redis:
                        redis.set_retry(reconnecting_after())  # type: ignore[attr-defined]
            async with asyncio.timeout(TIMEOUT_S):
                yield
        except REDIS_ERRORS:
            raise StoreUnavailable("The job queue is unavailable. Try again shortly.") from None


async def _consume_lane(lane: Docket, concurrency: int) -> None:
    worker = Worker(lane, concurrency=concurrency, redelivery_timeout=REDELIVERY, reconnection_delay=RECONNECTION)
    async with worker:
        await worker.run_forever()
