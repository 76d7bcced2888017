"""Carries the policy out on a request's body: parses it, has its files compacted, writes the pages and counts."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple

import orjson

from qcuegraph.concurrency import InFlight, all_or_none
from qcuegraph.errors import Busy, QCueGraphError
from qcuegraph.metrics import Metrics
from qcuegraph.settings import Settings, SidecarMode
from qcuegraph.sidecar import policy
from qcuegraph.sidecar.compactor import Compactor
from qcuegraph.sidecar.conversation import Json
from qcuegraph.sidecar.dialects import Dialect
from qcuegraph.sidecar.policy import Decision
from qcuegraph.sidecar.writing import write_pages
from qcuegraph.views.profiles import Profiles

FILES_AT_ONCE = 8  # of one request
_SIGNS_OF_ATTACHMENT = (b"image", b'"document"', b'file"')

Action = Literal["rewritten", "forwarded", "shadow"]  # "shadow" is for what would have been rewritten

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Incoming:
    """A request on its way to the reader."""

    tenant: str
    dialect: Dialect
    body: bytes
    mode: SidecarMode
    budget: int | None  # the caller's cap on image tokens
    deployment: str = ""  # Azure names the model in the path


class ImageTokens(NamedTuple):
    """The estimated cost of a request's images and PDFs as they came, and as they go out."""

    before: int
    after: int


@dataclass(frozen=True)
class Outcome:
    """The body to send on, and why."""

    body: bytes
    action: Action
    reason: str
    tokens: ImageTokens | None = None  # None where no attachment's cost can be told


class Rewriter:
    """Swaps a request's images and PDFs for compact pages. One that cannot be compacted goes out as it came."""

    def __init__(self, compactor: Compactor, profiles: Profiles, settings: Settings, metrics: Metrics) -> None:
        self._compactor, self._profiles = compactor, profiles
        self._settings, self._metrics = settings, metrics
        self._counting: InFlight[Outcome] = InFlight()
        self._has_warned_of_unknown_model = False

    async def rewrite(self, incoming: Incoming) -> Outcome:
        """Raises only Busy. To forward the original for lack of time would change a conversation's earlier turns.

        In shadow mode, and where the caller turns rewriting off, the request is counted beside its call.
        """
        if self._settings.sidecar_mode == "off":
            return self._counted(Outcome(incoming.body, "forwarded", "off"))
        if not any(sign in incoming.body for sign in _SIGNS_OF_ATTACHMENT):  # so that a text chat is not even parsed
            return self._counted(Outcome(incoming.body, "forwarded", "no_image"))
        if incoming.mode == "rewrite":
            return await self._rewrite_or_forward(incoming)
        outcome = Outcome(incoming.body, "forwarded", incoming.mode)
        if len(self._counting) >= self._settings.max_backlog:
            return self._counted(outcome)
        self._counting.start(partial(self._rewrite_or_forward, incoming))
        return outcome

    async def close(self) -> None:
        await asyncio.gather(self._counting.cancel(), self._compactor.close())

    async def _rewrite_or_forward(self, incoming: Incoming) -> Outcome:
        try:
            with self._metrics.timing("rewrite"):
                return self._counted(await self._rewrite(incoming))
        except Busy:
            raise
        except Exception:
            log.exception("A rewrite failed")
            return self._counted(Outcome(incoming.body, "forwarded", "internal_error"))

    async def _rewrite(self, incoming: Incoming) -> Outcome:
        try:
            body, decisions = await asyncio.to_thread(self._decide, incoming)
        except (ValueError, LookupError, TypeError, AttributeError):
            return Outcome(incoming.body, "forwarded", "unknown_shape")
        if not decisions:
            return Outcome(incoming.body, "forwarded", "no_image")
        slots = asyncio.Semaphore(FILES_AT_ONCE)
        await all_or_none(self._look_at(incoming.tenant, decision, slots) for decision in decisions)
        if profile := decisions[0].profile:
            policy.keep_within_limits(decisions, profile, len(incoming.body))

        outcome = _outcome_of(decisions, incoming)
        self._count_files(decisions, incoming.mode, outcome.tokens)
        if outcome.action != "rewritten":
            return outcome
        return replace(outcome, body=await asyncio.to_thread(_written, body, decisions, incoming.dialect))

    def _decide(self, incoming: Incoming) -> tuple[Json, list[Decision]]:
        body = orjson.loads(incoming.body)
        conversation = incoming.dialect.parse(body)
        if not conversation.attachments:
            return body, []
        profile = self._profiles.for_model(conversation.model) or self._profiles.for_model(incoming.deployment)
        if profile is None and not self._has_warned_of_unknown_model:
            self._has_warned_of_unknown_model = True
            log.warning("Requests for a model with no known token rule are left alone. Run `qcuegraph calibrate`.")
        decisions = policy.decide(conversation, profile, incoming.budget)
        if incoming.mode == "off":
            decisions = [replace(decision, reason_to_leave="off") for decision in decisions]
        return body, decisions

    async def _look_at(self, tenant: str, decision: Decision, slots: asyncio.Semaphore) -> None:
        """Prices an attachment and, unless it is to be left alone, compacts it and lets the policy judge the result."""
        if decision.profile is None or decision.attachment.base64 is None:
            return
        look_at = partial(self._compactor.look_at, tenant, decision.attachment, decision.profile, decision.budget)
        try:
            async with slots:
                decision.compaction = await look_at(wants_pages=not decision.reason_to_leave)
        except Busy:
            if not decision.reason_to_leave:
                raise
        except QCueGraphError as error:
            if not decision.reason_to_leave:
                decision.reason_to_leave = error.code
                await self._look_at(tenant, decision, slots)  # it may still have a price
        if not decision.reason_to_leave:
            decision.reason_to_leave = policy.reason_to_leave_file(decision.compaction)

    def _count_files(self, decisions: Sequence[Decision], mode: SidecarMode, tokens: ImageTokens | None) -> None:
        if tokens:
            self._metrics.count_tokens("shadow" if mode == "shadow" else "sidecar", *tokens)
        for decision in decisions:
            is_counted = not decision.reason_to_leave or decision.compaction.original_tokens is not None
            self._metrics.sidecar_files.labels(decision.reason_to_leave or "compact", str(is_counted).lower()).inc()

    def _counted(self, outcome: Outcome) -> Outcome:
        self._metrics.sidecar.labels(outcome.action, outcome.reason).inc()
        return outcome


def _outcome_of(decisions: Sequence[Decision], incoming: Incoming) -> Outcome:
    """With the body as it came."""
    after = sum(decision.tokens_after for decision in decisions)
    tokens = ImageTokens(sum(decision.tokens_before for decision in decisions), after) if after else None
    compacted = [decision for decision in decisions if not decision.reason_to_leave]
    if not compacted:
        return Outcome(incoming.body, "forwarded", str(decisions[0].reason_to_leave), tokens)
    is_cut = incoming.budget and not all(page.is_legible for each in compacted for page in each.compaction.pages)
    action: Action = "shadow" if incoming.mode == "shadow" else "rewritten"
    return Outcome(incoming.body, action, "token_budget" if is_cut else "compact", tokens)


def _written(body: Json, decisions: Sequence[Decision], dialect: Dialect) -> bytes:
    write_pages(decisions, dialect)
    return orjson.dumps(body)
