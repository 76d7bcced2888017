"""Ingest jobs on pydocket's Redis queue. A job is a document's key; its file waits in the store."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from datetime import timedelta

from docket import Docket, Retry, Worker

from qcuegraph.errors import StoreUnavailable
from qcuegraph.store.base import Key
from qcuegraph.store.redis import FAULTS, TIMEOUT_S

TASK = "ingest"
CONNECT_S = 3
SHORT_PAGES = 4  # longer documents have a lane of their own, so that these never wait behind them
REDELIVERY = timedelta(seconds=10)  # after a worker's last sign of life
_FOREVER = Retry(attempts=None, delay=timedelta(seconds=2))  # only a store that is away makes a job raise


class Queue:
    def __init__(self, url: str, work: Callable[[Key], Awaitable[object]]) -> None:
        async def ingest(tenant: str, document: str, retry: Retry = _FOREVER) -> None:
            await work(Key(tenant, document))

        self._lanes = [Docket(f"qcuegraph-{lane}", url, execution_ttl=timedelta(0)) for lane in ("short", "long")]
        for lane in self._lanes:
            lane.register(ingest, names=[TASK])
        self._open: list[Docket] = []
        self._opening = asyncio.Lock()

    async def submit(self, key: Key, token: bytes, pages: int) -> None:
        """Does nothing where the job is already waiting or running."""
        async with self._reaching():
            await self._lanes[pages > SHORT_PAGES].add(TASK, key=":".join([*key, token.decode()]))(*key)

    async def backlog(self) -> int:
        """Jobs waiting or running."""
        async with self._reaching(), self._lanes[0].redis() as redis:
            return sum([await redis.xlen(lane.stream_key) for lane in self._lanes])

    async def consume(self, concurrency: int) -> None:
        """Runs until it is cancelled, and then lets the jobs in hand finish."""

        async def drain(lane: Docket) -> None:
            pause = timedelta(seconds=1)
            async with Worker(
                lane, concurrency=concurrency, redelivery_timeout=REDELIVERY, reconnection_delay=pause
            ) as worker:
                await worker.run_forever()

        while not self._is_open:
            with suppress(StoreUnavailable):
                await self.backlog()
            await asyncio.sleep(0 if self._is_open else 1)
        async with asyncio.TaskGroup() as lanes:
            for lane in self._lanes:
                lanes.create_task(drain(lane))

    async def close(self) -> None:
        while self._open:
            await self._open.pop().__aexit__(None, None, None)

    @property
    def _is_open(self) -> bool:
        return len(self._open) == len(self._lanes)

    async def _connect(self) -> None:
        async with asyncio.timeout(CONNECT_S), self._opening:
            for lane in self._lanes[len(self._open) :]:
                self._open.append(await lane.__aenter__())

    @asynccontextmanager
    async def _reaching(self) -> AsyncIterator[None]:
        try:
            await self._connect()
            async with asyncio.timeout(TIMEOUT_S):
                yield
        except FAULTS:
            raise StoreUnavailable("The job queue is unavailable. Try again shortly.") from None
