"""Worker processes that can be killed and replaced one at a time, which the standard library's pool cannot do."""

import asyncio
import os
import pickle
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, TypeVarTuple, cast

from qcuegraph.errors import ExtractionFailed, QCueGraphError
from qcuegraph.extraction.worker import HEADER_BYTES, framed

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}


class _Worker:
    def __init__(self, niceness: int) -> None:
        self._niceness = niceness
        self.process: Process | None = None

    async def call(self, function: Callable[..., object], arguments: tuple[object, ...]) -> object:
        if self.process is None or self.process.returncode is not None:
            self.process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "qcuegraph.extraction.worker", str(self._niceness)),
                stdin=PIPE,
                stdout=PIPE,
                env=os.environ | _ONE_THREAD,
                limit=1 << 22,
            )
        calls, replies = self.process.stdin, self.process.stdout
        assert calls and replies
        try:
            calls.writelines(framed((function, arguments)))
            await calls.drain()
            return pickle.loads(await replies.readexactly(int.from_bytes(await replies.readexactly(HEADER_BYTES))))
        except BaseException:  # dead, late or no longer wanted: its next reply could not be trusted
            await self.kill()
            raise

    async def kill(self) -> None:
        process, self.process = self.process, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()


class WorkerPool:
    """Calls wait their turn in order. A process starts when it is first needed."""

    def __init__(self, size: int, timeout_s: float, niceness: int = 0) -> None:
        self.size = size
        self.busy = 0  # calls running or waiting
        self._timeout_s = timeout_s
        self._workers = [_Worker(niceness) for _ in range(size)]
        self._idle = list(self._workers)
        self._turns = asyncio.Semaphore(size)

    @property
    def pids(self) -> list[int]:
        return [worker.process.pid for worker in self._workers if worker.process]

    async def run(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        self.busy += 1
        try:
            async with self._turns:
                worker = self._idle.pop()
                try:
                    outcome = await self._attempt(worker, function, arguments)
                finally:
                    self._idle.append(worker)
        finally:
            self.busy -= 1
        if isinstance(outcome, QCueGraphError):
            raise outcome
        return cast(Result, outcome)

    async def _attempt(self, worker: _Worker, function: Callable[..., object], arguments: tuple[object, ...]) -> object:
        """Twice, since a worker may die through no fault of the file."""
        for _ in range(2):
            try:
                async with asyncio.timeout(self._timeout_s):
                    return await worker.call(function, arguments)
            except TimeoutError:
                return ExtractionFailed(
                    f"A page took more than {self._timeout_s:g} s to read. "
                    "Send a simpler file, or raise QCUEGRAPH_PAGE_TIMEOUT_S."
                )
            except (EOFError, ConnectionError):
                continue
        return ExtractionFailed("This file crashed its worker twice. Try it in another format, or with more memory.")

    async def close(self) -> None:
        await asyncio.gather(*(worker.kill() for worker in self._workers))
