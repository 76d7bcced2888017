"""Draws requests for the trial, asks the reader a second time once the caller has its reply, and counts the result."""

import asyncio
import logging
import random
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import asdict, dataclass, field
from http import HTTPStatus
from typing import TYPE_CHECKING, Literal

from qcuegraph.concurrency import InFlight
from qcuegraph.errors import Busy, QCueGraphError
from qcuegraph.metrics import Metrics
from qcuegraph.settings import MB, Settings
from qcuegraph.sidecar.dialects import Dialect
from qcuegraph.sidecar.dialects.parsing import SHAPE_ERRORS
from qcuegraph.sidecar.replies import RelayedReply, events_in
from qcuegraph.sidecar.rewriter import Incoming, Rehearsal, Rewriter, is_short_text_chat
from qcuegraph.sidecar.trial.agreement import Comparison, compare, says_nothing
from qcuegraph.sidecar.trial.folder import DisagreementFolder

if TYPE_CHECKING:
    from aiohttp import ClientResponse

SecondRequest = Literal["rewritten", "unchanged"]
Relay = Callable[[bytes], AbstractAsyncContextManager["ClientResponse"]]  # sends a body as the caller's was sent

# Of every five trials, one asks the original again. How often that differs is the reader's own noise.
ROUND: list[SecondRequest] = ["rewritten", "rewritten", "rewritten", "rewritten", "unchanged"]
MAX_TRIALS_IN_HAND = 32
MAX_BYTES_IN_HAND = 200 * MB  # of their original requests
MAX_REPLY_BYTES = 16 * MB  # a stream takes some 300 bytes a token
_BAD_REQUEST = (400, 413, 415, 422)

log = logging.getLogger(__name__)


@dataclass
class Recording:
    """A reply as it passes. One that is too long is not kept."""

    status: int | None = None
    body: bytearray = field(default_factory=bytearray)
    is_too_long: bool = False
    ended: asyncio.Event = field(default_factory=asyncio.Event)  # whether or not the reply is whole

    def add(self, chunk: bytes) -> None:
        self.is_too_long |= len(self.body) + len(chunk) > MAX_REPLY_BYTES
        if not self.is_too_long:
            self.body += chunk

    def parsed(self, dialect: Dialect) -> RelayedReply | None:
        """None for an error, and for a reply that is not whole."""
        if self.status == HTTPStatus.OK and not self.is_too_long:
            with suppress(ValueError, RecursionError, *SHAPE_ERRORS):
                return dialect.parse_reply(events_in(bytes(self.body)))
        return None


class Trials:
    """Nothing that it does delays a caller, or changes a caller's reply."""

    def __init__(self, rewriter: Rewriter, settings: Settings, metrics: Metrics) -> None:
        self._rewriter, self._share, self._metrics = rewriter, settings.sidecar_trial_share, metrics
        self._folder = DisagreementFolder(settings.sidecar_trial_dir) if settings.sidecar_trial_dir else None
        self._running: InFlight[None] = InFlight()
        self._bytes_in_hand = 0
        self._second_requests = _in_shuffled_rounds()

    def draw(self, incoming: Incoming, relay: Relay, request_id: str) -> Recording | None:
        """None unless the request is drawn. It is then counted here, in place of by `Rewriter.rewrite`.

        The original's reply is to be put in the recording, which must be ended whatever becomes of that call.
        """
        is_candidate = incoming.mode == "shadow" and not incoming.only_counts_tokens
        if not is_candidate or random.random() >= self._share or is_short_text_chat(incoming.body):
            return None
        if len(self._running) >= MAX_TRIALS_IN_HAND or self._bytes_in_hand + len(incoming.body) > MAX_BYTES_IN_HAND:
            self._skip(Busy.code)
            return None
        original = Recording()

        async def run() -> None:
            try:
                await self._run(incoming, original, relay, request_id)
            except Busy:
                self._skip(Busy.code)
            except Exception:
                log.exception("A trial failed")
                self._skip("internal_error")
            finally:
                self._bytes_in_hand -= len(incoming.body)

        self._bytes_in_hand += len(incoming.body)
        self._running.start(run)
        return original

    async def close(self) -> None:
        await self._running.cancel()

    async def _run(self, incoming: Incoming, original: Recording, relay: Relay, request_id: str) -> None:
        rehearsal = await self._rewriter.rehearse(incoming)
        if rehearsal is None:
            self._skip("not_rewritten")
            return
        if rehearsal.reason_not_to_repeat:
            self._skip(rehearsal.reason_not_to_repeat)
            return
        await original.ended.wait()
        first = await asyncio.to_thread(original.parsed, incoming.dialect)
        if first is None or says_nothing(first):
            self._skip("no_first_reply")
            return

        kind = next(self._second_requests)
        recording = await _ask(relay, rehearsal.body if kind == "rewritten" else incoming.body)
        second = await asyncio.to_thread(recording.parsed, incoming.dialect)
        if second:
            comparison = await asyncio.to_thread(compare, first, second)
        else:
            comparison = Comparison("rejected" if recording.status in _BAD_REQUEST else "failed")

        if self._folder and comparison.result not in ("same", "failed"):
            report = {
                "request_id": request_id,
                "tenant": incoming.tenant,
                "model": rehearsal.model,
                "reason": rehearsal.reason,
                "second_request": kind,
                "result": comparison.result,
                "different_fields": comparison.different_fields,
                "original_reply": asdict(first),
                # A reader's error is not kept, since some readers repeat the key in it.
                "second_reply": asdict(second) if second else {"status": recording.status},
            }
            requests = {"original": incoming.body} | ({"rewritten": rehearsal.body} if kind == "rewritten" else {})
            await asyncio.to_thread(self._folder.keep, report, incoming.dialect, requests)
        self._count(rehearsal, kind, comparison, first, second)

    def _count(
        self,
        rehearsal: Rehearsal,
        kind: SecondRequest,
        comparison: Comparison,
        first: RelayedReply,
        second: RelayedReply | None,
    ) -> None:
        metrics, labels = self._metrics, (rehearsal.model, rehearsal.reason, kind)
        metrics.trial_fields(*labels, "same").inc(len(comparison.same_fields))
        metrics.trial_fields(*labels, "different").inc(len(comparison.different_fields))
        if second and first.usage and second.usage:  # both or neither, so that the two sums are of the same requests
            for call, usage in ("original", first.usage), ("second", second.usage):
                metrics.trial_tokens(*labels, call, "input").inc(usage.input)
                metrics.trial_tokens(*labels, call, "output").inc(usage.output)
        metrics.trials(*labels, comparison.result).inc()

    def _skip(self, reason: str) -> None:
        self._metrics.trials_skipped(reason).inc()


async def _ask(relay: Relay, body: bytes) -> Recording:
    """It is never tried again."""
    recording = Recording()
    with suppress(QCueGraphError):
        async with relay(body) as reply:
            recording.status = reply.status
            while not recording.is_too_long and (chunk := await reply.content.readany()):
                recording.add(chunk)
    return recording


def _in_shuffled_rounds() -> Iterator[SecondRequest]:
    """Shuffled, so that traffic that repeats itself does not always put the same request in the same place."""
    while True:
        yield from random.sample(ROUND, len(ROUND))
