"""Relays requests to the reader, with smaller views in place of images and PDFs where that is safe."""

import re
from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING

from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from qcuegraph.api.bodies import BodyLimiter
from qcuegraph.api.hangup import unless_caller_leaves
from qcuegraph.api.logs import request_id
from qcuegraph.api.relayed_paths import route_of, target_of
from qcuegraph.errors import Busy, InvalidRequest
from qcuegraph.service import Service
from qcuegraph.settings import SidecarMode
from qcuegraph.sidecar.dialects import DIALECTS
from qcuegraph.sidecar.rewriter import Incoming, Outcome
from qcuegraph.sidecar.trial.trials import Recording

if TYPE_CHECKING:
    from aiohttp import ClientResponse

Headers = list[tuple[str, str]]  # their names are in lower case

_HOP_BY_HOP = frozenset(
    b"connection keep-alive proxy-authenticate proxy-authorization te trailer transfer-encoding upgrade".split()
)
_NOT_SENT = _HOP_BY_HOP | frozenset(b"host content-length expect forwarded x-original-url x-rewrite-url".split())
_NOT_SENT_PREFIXES = (b"x-qcuegraph-", b"x-forwarded-")
_NOT_RETURNED = _HOP_BY_HOP | frozenset([b"date", b"server"])
# From least to most. A caller may ask for less than the operator allows, never more.
_MODES: tuple[SidecarMode, ...] = ("off", "shadow", "rewrite")


class Sidecar:
    """An ASGI application. It writes its replies itself, so that a stream is passed on chunk by chunk."""

    def __init__(self, service: Service, bodies: BodyLimiter) -> None:
        self._service, self._bodies = service, bodies

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        target = target_of(scope, self._service.reader.require_url())
        mode, budget = self._parse_headers(request)
        route = route_of(scope)
        dialect = DIALECTS.get(route.dialect) if request.method == "POST" else None

        headers = _headers_for_reader(scope)

        async def serve(body: bytes) -> None:
            if not dialect:
                await self._relay(request, target, headers, Outcome(body, "forwarded", "other_route"), send)
                return
            incoming = Incoming(
                scope["tenant"], dialect, body, mode, budget, route.deployment, route.only_counts_tokens
            )
            if recording := self._draw_for_trial(incoming, target, headers):
                try:
                    outcome = Outcome(body, "forwarded", mode)
                    await self._relay(request, target, _without_compression(headers), outcome, send, recording)
                finally:
                    recording.ended.set()
                return
            try:
                outcome = await self._service.rewriter.rewrite(incoming)
            except Busy:
                scope["log_fields"] = {"action": "refused", "reason": Busy.code}
                raise
            await self._relay(request, target, headers, outcome, send)

        async with self._bodies.read(request) as body:
            await unless_caller_leaves(request, serve(body))

    def _parse_headers(self, request: Request) -> tuple[SidecarMode, int | None]:
        """The mode for this request, and its cap on image tokens."""
        allowed = self._service.settings.sidecar_mode
        mode = request.headers.get("x-qcuegraph-mode", allowed).lower()
        budget = request.headers.get("x-qcuegraph-max-image-tokens")
        if mode not in _MODES:
            raise InvalidRequest("X-QCueGraph-Mode: expected off, shadow or rewrite.")
        if budget is not None and not re.fullmatch("[1-9][0-9]{0,8}", budget):
            raise InvalidRequest("X-QCueGraph-Max-Image-Tokens: expected a whole number from 1.")
        return _MODES[min(_MODES.index(mode), _MODES.index(allowed))], int(budget) if budget else None

    def _draw_for_trial(self, incoming: Incoming, target: str, headers: Headers) -> Recording | None:
        def relay_again(body: bytes) -> AbstractAsyncContextManager["ClientResponse"]:
            # With the same key for idempotency, a gateway would give the first reply again.
            own_headers = [header for header in _without_compression(headers) if "idempotency" not in header[0]]
            return self._service.reader.relay("POST", target, own_headers, body)

        return self._service.trials.draw(incoming, relay_again, request_id.get() or "")

    async def _relay(
        self,
        request: Request,
        target: str,
        headers: Headers,
        outcome: Outcome,
        send: Send,
        recording: Recording | None = None,
    ) -> None:
        facts = {"action": outcome.action, "reason": outcome.reason}
        request.scope["log_fields"] = dict(facts)
        if outcome.tokens:
            facts |= {"tokens-before": str(outcome.tokens.before), "tokens-after": str(outcome.tokens.after)}
        async with self._service.reader.relay(request.method, target, headers, outcome.body) as reply:
            if recording:
                recording.status = reply.status
            returned = _end_to_end(reply.raw_headers, _NOT_RETURNED)
            returned += [(f"x-qcuegraph-{name}".encode(), value.encode()) for name, value in facts.items()]
            await send({"type": "http.response.start", "status": reply.status, "headers": returned})
            async for chunk in reply.content.iter_any():
                if recording:
                    recording.add(chunk)
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
        await send({"type": "http.response.body"})


def _headers_for_reader(scope: Scope) -> Headers:
    return [
        (name.decode("latin-1"), value.decode(errors="replace"))
        for name, value in _end_to_end(scope["headers"], _NOT_SENT)
        if not name.startswith(_NOT_SENT_PREFIXES)
    ]


def _without_compression(headers: Headers) -> Headers:
    """For a call whose reply is to be read here."""
    return [(name, "identity" if name == "accept-encoding" else value) for name, value in headers]


def _end_to_end(headers: Iterable[tuple[bytes, bytes]], dropped: frozenset[bytes]) -> list[tuple[bytes, bytes]]:
    """The headers that a proxy passes on: not those dropped, and not those that `Connection` names."""
    lowered = [(name.lower(), value) for name, value in headers]
    named = {listed.strip() for name, value in lowered if name == b"connection" for listed in value.lower().split(b",")}
    return [(name, value) for name, value in lowered if name not in dropped and name not in named]
