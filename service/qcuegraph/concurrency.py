"""Ways to run work side by side: bounded in number or in bytes, shared among callers, and failing as one."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Hashable, Iterable
from contextlib import asynccontextmanager
from typing import Any, Generic, TypeVar

from qcuegraph.errors import Busy

# Shares of a ByteGate's capacity.
SMALL_WORK_SHARE = 0.05  # up to which work counts as small
SMALL_LANE_SHARE = 0.5  # that small work may take together

Result = TypeVar("Result")


class Limiter:
    """Bounded admission, used as `async with limiter:`.

    Up to `max_running` callers are inside at once, and up to `max_waiting` wait. Any further one gets Busy at once.
    """

    def __init__(self, max_running: int, max_waiting: int, busy_message: str) -> None:
        self._slots = asyncio.Semaphore(max_running)
        self._capacity = max_running + max_waiting
        self._admitted = 0
        self._busy_message = busy_message

    async def __aenter__(self) -> None:
        if self._admitted >= self._capacity:
            raise Busy(self._busy_message)
        self._admitted += 1
        try:
            await self._slots.acquire()
        except asyncio.CancelledError:
            self._admitted -= 1
            raise

    async def __aexit__(self, *_: object) -> None:
        self._slots.release()
        self._admitted -= 1


class ByteGate:
    """Bounds the memory of the work in hand, used as `async with gate.holding(size):`.

    Work waits its turn until its size fits. Work larger than the capacity waits until no other large work is inside.
    Small work has a lane of its own, on top of the capacity, so that it never waits behind large work.
    """

    def __init__(self, capacity: int) -> None:
        self._small, self._large = _Lane(SMALL_LANE_SHARE * capacity), _Lane(capacity)
        self._max_small = SMALL_WORK_SHARE * capacity

    @asynccontextmanager
    async def holding(self, size: int) -> AsyncIterator[None]:
        lane = self._small if size <= self._max_small else self._large
        await lane.take(size)
        try:
            yield
        finally:
            lane.give_back(size)


class _Lane:
    """Hands out bytes, first come first served."""

    def __init__(self, capacity: float) -> None:
        self._capacity, self._used = capacity, 0
        self._first_in_line = asyncio.Lock()
        self._freed = asyncio.Event()

    async def take(self, size: int) -> None:
        async with self._first_in_line:
            while self._used and self._used + size > self._capacity:
                self._freed.clear()
                await self._freed.wait()
            self._used += size

    def give_back(self, size: int) -> None:
        self._used -= size
        self._freed.set()


class InFlight(Generic[Result]):
    """Work that goes on if its callers stop waiting. Callers that give the same key share one run of it.

    Its length is the number of runs. An error reaches whoever is waiting, and is not kept for later callers.
    """

    def __init__(self) -> None:
        self._tasks: dict[Hashable, asyncio.Task[Result]] = {}

    def __len__(self) -> int:
        return len(self._tasks)

    def __contains__(self, key: Hashable) -> bool:
        return key in self._tasks

    def start(self, work: Callable[[], Coroutine[Any, Any, Result]], key: Hashable = None) -> Hashable:
        """Starts the work unless this key's is running, and returns the key. Work without a key is never shared."""
        key = object() if key is None else key
        if key not in self._tasks:
            self._tasks[key] = asyncio.create_task(work())
            self._tasks[key].add_done_callback(lambda _: self._forget(key))
        return key

    async def wait(self, key: Hashable) -> Result:
        """The result of work that is running."""
        return await asyncio.shield(self._tasks[key])

    async def run(self, work: Callable[[], Coroutine[Any, Any, Result]], key: Hashable = None) -> Result:
        """Starts the work or joins it, and waits for its result."""
        return await self.wait(self.start(work, key))

    async def finish(self) -> None:
        """Waits for all that is running, whether it succeeds or not."""
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def cancel(self) -> None:
        """Stops all that is running, and waits until it has stopped."""
        for task in self._tasks.values():
            task.cancel()
        await self.finish()

    def _forget(self, key: Hashable) -> None:
        task = self._tasks.pop(key)
        if not task.cancelled():
            task.exception()  # fetched, so that asyncio does not log it as lost when nobody waited


async def all_or_none(work: Iterable[Coroutine[Any, Any, Result]]) -> list[Result]:
    """The results in order. The first error cancels the rest, and is raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(coroutine) for coroutine in work]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]
