"""Carries the policy out on a request's body: parses it, has its files' views made, and writes them in."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple

from qcuegraph.concurrency import ByteGate, InFlight, all_or_none
from qcuegraph.errors import Busy, TooLarge
from qcuegraph.metrics import Metrics
from qcuegraph.settings import MB, Settings, SidecarMode
from qcuegraph.sidecar import policy
from qcuegraph.sidecar.body import ParsedBody
from qcuegraph.sidecar.compactor import Compactor
from qcuegraph.sidecar.conversation import Conversation, Turn
from qcuegraph.sidecar.counting import ImageTokens, count_files, count_unseen_files, tokens_of
from qcuegraph.sidecar.dialects import Dialect
from qcuegraph.sidecar.dialects.parsing import SHAPE_ERRORS
from qcuegraph.sidecar.dialects.responses import HISTORY_FIELDS
from qcuegraph.sidecar.focuser import Focuser
from qcuegraph.sidecar.limits import is_crowded_out, keep_within_limits
from qcuegraph.sidecar.page_chooser import PageChooser
from qcuegraph.sidecar.policy import Decision, Lookup
from qcuegraph.sidecar.trial.eligibility import ReasonNotToRepeat, reason_not_to_repeat
from qcuegraph.sidecar.writing import write_pages, write_stored_page_note
from qcuegraph.views.profiles import Profile, Profiles

FILES_AT_ONCE = 8  # of one request
# A request past one of these is forwarded as it is.
MAX_TEXT_BYTES = 8 * MB  # of the body, besides its images and PDFs: some two million tokens
MAX_ATTACHMENTS = 2000

MAX_INLINE_SEARCH_BYTES = MB  # a larger body is not searched for signs of an attachment on the event loop
BODIES_IN_HAND_BYTES = 100 * MB  # being rewritten. Each takes several times its size meanwhile
_SIGNS_OF_ATTACHMENT = (b"image", b'"document"', b'file"')
_SIGNS_OF_STORED_TURNS = tuple(f'"{name}"'.encode() for name in HISTORY_FIELDS)

Action = Literal["rewritten", "forwarded", "shadow", "refused"]  # "shadow" is for what would have been rewritten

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
    only_counts_tokens: bool = False  # the reader is asked what the request would cost, and charges nothing
    waits_for_ocr: bool = False  # for an evaluation, whose views must not depend on load
    is_on_trial: bool = False  # in shadow mode, the body that would have been sent is wanted too


@dataclass(frozen=True)
class Rehearsal:
    """What a request in shadow mode would have become."""

    body: bytes
    reason: str
    model: str  # the name of its profile, which unlike the caller's own words may be a metric's label
    reason_not_to_repeat: ReasonNotToRepeat | None


@dataclass(frozen=True)
class Outcome:
    """The body to send on, and why."""

    body: bytes
    action: Action
    reason: str
    tokens: ImageTokens | None = None  # None where no attachment's cost can be told
    rehearsal: Rehearsal | None = None  # of a request that is on trial, and would have been rewritten


class _Decided(NamedTuple):
    """All that is known from the request alone."""

    body: ParsedBody
    conversation: Conversation
    profile: Profile | None
    decisions: list[Decision]
    lookup: Lookup | None
    turn_to_warn: Turn | None  # that its stored conversation may hold a compact page in place of the original


class Rewriter:
    """Swaps a request's images and PDFs for smaller views. One that gets none goes out as it came."""

    def __init__(
        self,
        compactor: Compactor,
        focuser: Focuser,
        page_chooser: PageChooser,
        profiles: Profiles,
        settings: Settings,
        metrics: Metrics,
    ) -> None:
        self._compactor, self._focuser, self._profiles = compactor, focuser, profiles
        self._page_chooser = page_chooser
        self._settings, self._metrics = settings, metrics
        self._counting: InFlight[Outcome] = InFlight()
        self._gate = ByteGate(BODIES_IN_HAND_BYTES)
        self._has_warned_of_unknown_model = False

    async def rewrite(self, incoming: Incoming) -> Outcome:
        """Raises only Busy. To forward the original for lack of time would change a conversation's earlier turns.

        In shadow mode, and where the caller turns rewriting off, the request is counted beside its call.
        """
        if self._settings.sidecar_mode == "off":
            return self._counted(incoming, Outcome(incoming.body, "forwarded", "off"))
        if is_short_text_chat(incoming.body) and not _may_need_note(incoming):  # which is not even parsed
            return self._counted(incoming, Outcome(incoming.body, "forwarded", "no_image"))
        if incoming.mode == "rewrite":
            return await self._rewrite_or_forward(incoming)
        if len(self._counting) < self._settings.max_backlog:
            self._counting.start(partial(self._rewrite_or_forward, incoming))
        else:
            self._counted(incoming, Outcome(incoming.body, "forwarded", Busy.code))
        return Outcome(incoming.body, "forwarded", incoming.mode)

    async def rehearse(self, incoming: Incoming) -> Rehearsal | None:
        """Counts a request of shadow mode, as `rewrite` would have. None where it would have gone out as it came."""
        return (await self._rewrite_or_forward(replace(incoming, is_on_trial=True))).rehearsal

    async def close(self) -> None:
        await asyncio.gather(
            self._counting.cancel(), self._compactor.close(), self._focuser.close(), self._page_chooser.close()
        )

    async def _rewrite_or_forward(self, incoming: Incoming) -> Outcome:
        try:
            with self._metrics.timing("rewrite"):
                async with self._gate.holding(len(incoming.body)):
                    return await self._rewrite(incoming)
        except Busy:
            action: Action = "refused" if incoming.mode == "rewrite" else "forwarded"
            self._counted(incoming, Outcome(incoming.body, action, Busy.code))
            raise
        except Exception:
            log.exception("A rewrite failed")
            return self._counted(incoming, Outcome(incoming.body, "forwarded", "internal_error"))

    async def _rewrite(self, incoming: Incoming) -> Outcome:
        try:
            decided = await asyncio.to_thread(self._decide, incoming)
        except TooLarge:
            return self._counted(incoming, Outcome(incoming.body, "forwarded", TooLarge.code))
        except (ValueError, RecursionError, *SHAPE_ERRORS):
            return self._counted(incoming, Outcome(incoming.body, "forwarded", "unknown_shape"))
        decisions, lookup = decided.decisions, decided.lookup
        if not decisions and not decided.turn_to_warn:
            return self._counted(incoming, Outcome(incoming.body, "forwarded", "no_image"))
        slots = asyncio.Semaphore(FILES_AT_ONCE)
        if lookup and decisions[0].attachment.kind == "pdf":
            kept = await self._page_chooser.pages_for(incoming.tenant, lookup)
            await self._look_at(incoming.tenant, decisions[0], decisions, slots, kept or ())
        elif lookup:
            await self._look_at_and_focus(incoming, decisions[0], lookup, slots)
        else:
            await all_or_none(self._look_at(incoming.tenant, decision, decisions, slots) for decision in decisions)
        return self._counted(incoming, await asyncio.to_thread(_finish, incoming, decided), decisions)

    def _decide(self, incoming: Incoming) -> _Decided:
        body = ParsedBody(incoming.body)
        conversation = incoming.dialect.parse(body.fields)
        if not conversation.attachments and not conversation.has_stored_turns:
            return _Decided(body, conversation, None, [], None, None)
        for attachment in conversation.attachments:
            attachment.base64 = attachment.base64 and body.restored(attachment.base64)
        file_bytes = sum(len(attachment.base64 or b"") for attachment in conversation.attachments)
        if len(conversation.attachments) > MAX_ATTACHMENTS or len(incoming.body) - file_bytes > MAX_TEXT_BYTES:
            raise TooLarge
        profile = self._profiles.for_model(conversation.model) or self._profiles.for_model(incoming.deployment)
        turn_to_warn = policy.turn_to_warn(conversation, profile) if incoming.mode != "off" else None
        if not conversation.attachments:
            return _Decided(body, conversation, profile, [], None, turn_to_warn)
        if profile is None and not self._has_warned_of_unknown_model:
            self._has_warned_of_unknown_model = True
            log.warning("Requests for a model with no known token rule are left alone. Run `qcuegraph calibrate`.")
        decisions = policy.decide(conversation, profile, incoming.budget)
        if incoming.mode == "off":
            decisions = [replace(decision, reason_to_leave="off") for decision in decisions]
        # Whether a call is focused depends on load, so a count of its tokens is that of the compact page.
        may_focus = self._settings.sidecar_focus and not incoming.only_counts_tokens
        lookup = policy.lookup_to_focus(conversation, decisions) if may_focus else None
        return _Decided(body, conversation, profile, decisions, lookup, turn_to_warn)

    async def _look_at_and_focus(
        self, incoming: Incoming, decision: Decision, lookup: Lookup, slots: asyncio.Semaphore
    ) -> None:
        """The page is compacted while it is read, so that falling back takes no further time."""
        focus = self._focuser.focus(incoming.tenant, lookup, waits_for_ocr=incoming.waits_for_ocr)
        focusing = asyncio.create_task(focus)
        try:
            await self._look_at(incoming.tenant, decision, [decision], slots)
            if policy.may_focus_file(decision) and (view := await focusing):
                decision.focus_on(view)
        finally:
            focusing.cancel()

    async def _look_at(
        self,
        tenant: str,
        decision: Decision,
        among: Sequence[Decision],
        slots: asyncio.Semaphore,
        only_pages: Sequence[int] = (),
    ) -> None:
        """Prices an attachment and, unless it is to be left alone, compacts it and lets the policy judge the result."""
        if decision.profile is None or decision.attachment.base64 is None:
            return
        look_at = partial(self._compactor.look_at, tenant, decision.attachment, decision.profile, decision.budget)
        async with slots:
            if not decision.reason_to_leave and is_crowded_out(decision, among):
                decision.reason_to_leave = "reader_limits"
            if not decision.reason_to_leave:
                decision.compaction = await look_at(wants_pages=True, only_pages=only_pages)
                decision.reason_to_leave = policy.reason_to_leave_file(decision.compaction, decision.budget)
                if not decision.compaction.error_code:
                    return
            with suppress(Busy):  # a price is not worth a refusal
                decision.compaction = await look_at(wants_pages=False)

    def _counted(self, incoming: Incoming, outcome: Outcome, decisions: Sequence[Decision] = ()) -> Outcome:
        if incoming.only_counts_tokens:
            return outcome
        self._metrics.sidecar.labels(outcome.action, outcome.reason).inc()
        if decisions:
            is_shadow = "shadow" in (incoming.mode, self._settings.sidecar_mode)
            count_files(self._metrics, decisions, is_shadow=is_shadow)
        elif outcome.action == "forwarded" and outcome.reason not in ("no_image", "off"):
            count_unseen_files(self._metrics, outcome.reason)
        return outcome


def is_short_text_chat(body: bytes) -> bool:
    return len(body) <= MAX_INLINE_SEARCH_BYTES and not any(sign in body for sign in _SIGNS_OF_ATTACHMENT)


def _may_need_note(incoming: Incoming) -> bool:
    return incoming.mode != "off" and any(sign in incoming.body for sign in _SIGNS_OF_STORED_TURNS)


def _finish(incoming: Incoming, decided: _Decided) -> Outcome:
    """The steps that remain once every file has been looked at."""
    body, conversation, profile, decisions, _, turn_to_warn = decided
    if decisions and (first_files_profile := decisions[0].profile):
        keep_within_limits(decisions, first_files_profile, len(incoming.body))
    tokens = tokens_of(decisions)
    pages = [page for decision in decisions if not decision.reason_to_leave for page in decision.compaction.pages]
    if not pages and not turn_to_warn:
        return Outcome(incoming.body, "forwarded", str(decisions[0].reason_to_leave), tokens)
    reason: str = decisions[0].what_is_sent if pages else "stored_page_note"
    if reason == "compact" and incoming.budget and not all(page.is_legible for page in pages):
        reason = "token_budget"
    if incoming.mode == "shadow" and not incoming.is_on_trial:
        return Outcome(incoming.body, "shadow", reason, tokens)
    write_pages(decisions, incoming.dialect, follows_stored_turns=conversation.has_stored_turns)
    if turn_to_warn:
        write_stored_page_note(turn_to_warn, incoming.dialect)
    if incoming.mode == "shadow":
        model = profile.name if profile else ""
        rehearsal = Rehearsal(body.written(), reason, model, reason_not_to_repeat(conversation))
        return Outcome(incoming.body, "shadow", reason, tokens, rehearsal)
    return Outcome(body.written(), "rewritten", reason, tokens)
