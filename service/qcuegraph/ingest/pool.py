"""Worker processes that can be killed and replaced one at a time, which the standard library's pool cannot do."""

import asyncio
import io
import os
import pickle
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, TypeVarTuple, cast

from qcuegraph.errors import ExtractionFailed, QCueGraphError
from qcuegraph.ingest import worker as worker_module
from qcuegraph.ingest.worker import HEADER_BYTES, pickled

BACKGROUND_NICENESS = 10  # of workers that read pages, so that a question takes the core from them
TRIES = 2  # of one call, since a worker may die through no fault of the file
MIN_WARM_UP_TIMEOUT_S = 120  # however short that of a page is. Longer only delays the report of a start that hangs
PIPE_BUFFER_BYTES = 4 << 20  # also the most that the event loop copies at once

_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM", "MALLOC_ARENA_MAX"], "1"
)
# glibc would hand each page's buffers back to the system, and fetch them again. This keeps some 10 MB more.
_REUSED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(96 << 20)}

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")


class _Worker:
    def __init__(self, niceness: int) -> None:
        self._niceness = niceness
        self.process: Process | None = None

    async def call(self, function: Callable[..., object], arguments: tuple[object, ...]) -> object:
        """The function's result, or the error that it raised."""
        if self.process is None or self.process.returncode is not None:
            self.process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", worker_module.__name__, str(self._niceness)),
                stdin=PIPE,
                stdout=PIPE,
                env=os.environ | _ONE_THREAD | _REUSED_MEMORY,
                limit=PIPE_BUFFER_BYTES,
            )
        calls, replies = self.process.stdin, self.process.stdout
        assert calls and replies
        try:
            await _send(calls, (function, arguments))
            return await _receive(replies)
        except BaseException:  # dead, late or no longer wanted: its next reply could not be trusted
            await self.kill()
            raise

    async def kill(self) -> None:
        process, self.process = self.process, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()


async def _send(pipe: asyncio.StreamWriter, message: object) -> None:
    for part in pickled(message):
        data = pickle.PickleBuffer(part).raw()
        for start in range(0, len(data), PIPE_BUFFER_BYTES):
            pipe.write(data[start : start + PIPE_BUFFER_BYTES])
            await pipe.drain()


async def _receive(pipe: asyncio.StreamReader) -> object:
    length = int.from_bytes(await pipe.readexactly(HEADER_BYTES))
    if length <= PIPE_BUFFER_BYTES:
        return pickle.loads(await pipe.readexactly(length))
    received = io.BytesIO()
    while missing := length - received.tell():
        received.write(await pipe.readexactly(min(missing, PIPE_BUFFER_BYTES)))
    return await asyncio.to_thread(pickle.loads, received.getbuffer())


class WorkerPool:
    """Runs functions in other processes, first come first served. A process starts when it is first needed."""

    def __init__(self, size: int, timeout_s: float, niceness: int = 0) -> None:
        self.size = size
        self._timeout_s = timeout_s
        self._workers = [_Worker(niceness) for _ in range(size)]
        self._idle = list(self._workers)
        self._slots = asyncio.Semaphore(size)
        self._ordinary_calls = asyncio.Semaphore(size)  # they wait here, so that the line for a slot stays short

    @property
    def is_idle(self) -> bool:
        return len(self._idle) == self.size and self.has_idle_worker

    @property
    def has_idle_worker(self) -> bool:
        """Whether a call made now would start at once."""
        return not (self._slots.locked() or self._ordinary_calls.locked())

    @property
    def pids(self) -> list[int]:
        return [worker.process.pid for worker in self._workers if worker.process]

    async def run(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        """The function and its arguments are pickled. A crash or a timeout is raised as ExtractionFailed."""
        async with self._ordinary_calls:
            return await self.run_next(function, *arguments)

    async def run_next(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        """As `run`, but ahead of the calls that are waiting there."""
        return cast(Result, await self._run(function, arguments, self._timeout_s))

    async def warm_up(self, function: Callable[[*Arguments], None], *arguments: *Arguments) -> None:
        """For a function that loads a worker's models, which on a busy machine takes far longer than a page."""
        await self._run(function, arguments, max(self._timeout_s, MIN_WARM_UP_TIMEOUT_S))

    async def close(self) -> None:
        await asyncio.gather(*(worker.kill() for worker in self._workers))

    async def _run(self, function: Callable[..., object], arguments: tuple[object, ...], timeout_s: float) -> object:
        async with self._slots:
            worker = self._idle.pop()
            try:
                outcome = await self._call(worker, function, arguments, timeout_s)
            finally:
                self._idle.append(worker)
        if isinstance(outcome, QCueGraphError):
            raise outcome
        return outcome

    async def _call(
        self, worker: _Worker, function: Callable[..., object], arguments: tuple[object, ...], timeout_s: float
    ) -> object:
        for _ in range(TRIES):
            try:
                async with asyncio.timeout(timeout_s):
                    return await worker.call(function, arguments)
            except TimeoutError:
                raise ExtractionFailed(
                    f"A page took more than {timeout_s:g} s to read. "
                    "Send a simpler file, or raise QCUEGRAPH_PAGE_TIMEOUT_S."
                ) from None
            except (EOFError, ConnectionError):
                continue
        raise ExtractionFailed("This file crashed its worker twice. Try it in another format, or with more memory.")
