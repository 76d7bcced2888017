import asyncio
import os
import time

import pytest

from qcuegraph.errors import ExtractionFailed
from qcuegraph.ingest.pool import WorkerPool

pytestmark = pytest.mark.slow


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("call", "cause"), [((os.abort,), "crashed"), ((time.sleep, 60), "took more than"), ((int, "x"), "ValueError")]
)
async def test_a_call_that_crashes_hangs_or_raises_fails_alone(call, cause):
    pool = WorkerPool(1, timeout_s=3)
    try:
        bad, good = await asyncio.gather(pool.run(*call), pool.run(abs, -2), return_exceptions=True)
    finally:
        await pool.close()
    assert isinstance(bad, ExtractionFailed)
    assert cause in str(bad)
    assert good == 2


@pytest.mark.anyio
async def test_a_call_that_is_to_run_next_passes_those_that_are_waiting():
    pool = WorkerPool(1, timeout_s=30)
    calls = [pool.run(time.monotonic) for _ in range(3)] + [pool.run_next(time.monotonic)]
    try:
        first, second, third, urgent = await asyncio.gather(*calls)
    finally:
        await pool.close()
    assert first < urgent < second < third


@pytest.mark.anyio
async def test_warming_up_may_take_longer_than_a_page():
    pool = WorkerPool(1, timeout_s=0.05)
    try:
        await pool.warm_up(time.sleep, 0.1)
        with pytest.raises(ExtractionFailed, match="took more than"):
            await pool.run(time.sleep, 0.1)
    finally:
        await pool.close()
