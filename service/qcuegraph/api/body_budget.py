"""Bounds the bytes of all the request bodies in hand, without letting a few slow senders keep everyone else out."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from qcuegraph.errors import Busy, InvalidRequest
from qcuegraph.settings import MB

MAX_SMALL_BYTES = MB
SMALL_RESERVE_BYTES = 64 * MB  # that only small bodies may use, so that large ones never shut a text chat out
STALL_S = 60  # without a byte, after which a body is given up
# A body that falls this far behind this pace gives its room up, but only if another needs it.
MIN_BYTES_PER_S = 128 << 10
MAX_DOUBLING_S = 60  # the pace rises with the room that a body holds, to what would double it in this time
MAX_LAG_S = 2


@dataclass(eq=False)
class Claim:
    """The room that one body has taken."""

    size: int = 0
    lags_from: float = 0  # on the monotonic clock. Each part puts this off by the time that it is worth at the pace
    was_dropped: bool = False


class BodyBudget:
    """A body takes its room part by part while it is `arriving`, and gives it back when its request is done."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._used = 0
        self._deadlines: dict[Claim, asyncio.Timeout] = {}  # of the bodies that are still arriving

    @asynccontextmanager
    async def arriving(self, claim: Claim) -> AsyncIterator[None]:
        """Ends with an error if the body stalls, or if its room is given to another."""
        claim.lags_from = time.monotonic() + MAX_LAG_S
        try:
            async with asyncio.timeout(STALL_S) as self._deadlines[claim]:
                yield
        except TimeoutError:
            if claim.was_dropped:
                raise Busy("The body came too slowly while others were waiting. Send it again.") from None
            raise InvalidRequest(f"The body stopped arriving for {STALL_S} s. Send it again.") from None
        finally:
            del self._deadlines[claim]

    def take(self, claim: Claim, size: int) -> None:
        """For a part of a body that has just come."""
        if claim.was_dropped:
            raise TimeoutError
        now, pace = time.monotonic(), max(MIN_BYTES_PER_S, claim.size / MAX_DOUBLING_S)
        claim.lags_from = min(max(claim.lags_from, now - MAX_LAG_S) + size / pace, now + MAX_LAG_S)
        self.make_room(claim, size)
        claim.size += size
        self._used += size
        self._deadlines[claim].reschedule(asyncio.get_running_loop().time() + STALL_S)

    def make_room(self, claim: Claim, size: int) -> None:
        """Raises Busy unless a body can grow by this much, once those that lag are dropped."""
        limit = self._capacity + (SMALL_RESERVE_BYTES if claim.size + size <= MAX_SMALL_BYTES else 0)
        while self._used + size > limit:
            now = time.monotonic()
            lagging = [body for body in self._deadlines if body.size and body.lags_from < now and body is not claim]
            if not lagging:
                raise Busy("Too many large requests are in hand. Try again shortly.")
            self._drop(max(lagging, key=lambda body: body.size))

    def give_back(self, claim: Claim) -> None:
        self._used -= claim.size
        claim.size = 0

    def _drop(self, claim: Claim) -> None:
        claim.was_dropped = True
        self.give_back(claim)
        if not self._deadlines[claim].expired():
            self._deadlines[claim].reschedule(0)
