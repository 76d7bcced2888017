import asyncio

import pytest

from qcuegraph.concurrency import ByteGate, InFlight, Limiter
from qcuegraph.errors import Busy

pytestmark = pytest.mark.anyio


async def settle():
    """Lets every task that can run do so."""
    for _ in range(5):
        await asyncio.sleep(0)


async def test_a_limiter_runs_some_holds_some_and_refuses_the_rest():
    limiter, release, running = Limiter(2, 1, "Too many."), asyncio.Event(), []

    async def work(name):
        async with limiter:
            running.append(name)
            await release.wait()

    first, second, waiting = (asyncio.create_task(work(name)) for name in "abc")
    await settle()
    with pytest.raises(Busy, match="Too many"):
        await asyncio.wait_for(work("refused"), 5)
    waiting.cancel()  # which gives its place up
    await settle()
    later = asyncio.create_task(work("d"))
    await settle()
    assert running == ["a", "b"]
    release.set()
    await asyncio.gather(first, second, later)
    await asyncio.gather(*map(work, "efg"))
    assert running == list("abdefg")


async def test_callers_with_one_key_share_a_run_that_outlives_those_who_leave():
    in_flight, release, runs = InFlight(), asyncio.Event(), []

    async def work():
        runs.append(number := len(runs))
        await release.wait()
        return number

    leaves, *stay = (asyncio.create_task(in_flight.run(work, key)) for key in ("a", "a", "b", None, None))
    await settle()
    leaves.cancel()
    await settle()
    assert len(in_flight) == 4
    release.set()
    assert await asyncio.gather(*stay) == [0, 1, 2, 3]
    assert (len(in_flight), await in_flight.run(work, "a")) == (0, 4)


async def test_an_error_reaches_its_callers_and_is_not_kept():
    in_flight, outcomes = InFlight(), [OSError("away"), None]

    async def work():
        if error := outcomes.pop(0):
            raise error
        return "done"

    errors = await asyncio.gather(in_flight.run(work, "a"), in_flight.run(work, "a"), return_exceptions=True)
    assert list(map(str, errors)) == ["away", "away"]
    assert await in_flight.run(work, "a") == "done"


async def test_cancelling_stops_what_is_running():
    in_flight = InFlight()
    in_flight.start(asyncio.Event().wait)
    await asyncio.wait_for(in_flight.cancel(), 5)
    assert len(in_flight) == 0


async def test_large_work_waits_until_it_fits_and_small_work_passes_it():
    gate, inside, may_leave = ByteGate(100), [], asyncio.Event()

    async def work(size):
        async with gate.holding(size):
            inside.append(size)
            await may_leave.wait()

    tasks = [asyncio.create_task(work(size)) for size in (60, 30, 70, 500, 8, 5)]
    await asyncio.sleep(0.01)
    assert inside == [60, 30, 5]
    tasks[2].cancel()
    may_leave.set()
    await asyncio.wait(tasks)
    assert inside == [60, 30, 5, 500, 8]
