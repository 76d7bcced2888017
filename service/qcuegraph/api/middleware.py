"""What every request passes through: a request id, its tenant, error replies, timing and a line of log."""

import hashlib
import hmac
import logging
import random
import re
import time
from functools import cache

from fastapi.routing import APIRoute
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from qcuegraph.api import relayed_paths
from qcuegraph.api.browsers import AllowedHosts, refuse_other_sites
from qcuegraph.api.logs import request_id
from qcuegraph.api.problems import error_response, problem
from qcuegraph.errors import QCueGraphError, Unauthorized
from qcuegraph.metrics import Metrics
from qcuegraph.settings import DEFAULT_TENANT

CALLER_LEFT = 499
_NEEDS_NO_KEY = re.compile(r"/(?:|healthz|readyz|metrics|openapi\.json|inspector/.*)")
_QUIET_ROUTES = frozenset(["/observe", "/healthz", "/readyz", "/metrics"])  # a line of log would be much of their cost
_PLAIN_ID = re.compile(rb"[\w.-]{1,64}")

log = logging.getLogger(__name__)


class RequestMiddleware:
    """Plain ASGI, since Starlette's helpers for middleware would cost more than /observe does."""

    def __init__(
        self, app: ASGIApp, direct: list[APIRoute], keys: dict[str, str], hosts: AllowedHosts | None, metrics: Metrics
    ) -> None:
        """`direct` routes take a request and return a response. They are called here, past the router's layers."""
        self._app, self._seconds = app, cache(metrics.requests.labels)
        self._hosts = hosts
        self._direct = {(method, route.path): route for route in direct for method in route.methods or ()}
        self._tenants = [(hashlib.sha256(key.encode()).digest(), tenant) for key, tenant in keys.items()]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start, headers = time.perf_counter(), dict(scope["headers"])
        is_relayed = relayed_paths.is_relayed(scope)  # there, X-Request-Id and Authorization are the reader's
        own_id = _request_id(headers)
        request_id.set(own_id.decode())
        status = None  # until the reply has begun

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                id_header = b"x-qcuegraph-request-id" if is_relayed else b"x-request-id"
                message["headers"] = [*message["headers"], (id_header, own_id)]
            await send(message)

        error_reply = None
        try:
            if self._hosts:
                self._hosts.require(headers)
            if not _NEEDS_NO_KEY.fullmatch(scope["path"]):
                scope["tenant"] = self._tenant(headers, is_relayed)
            await self._route(scope, receive, send_with_id)
        except ClientDisconnect:
            pass
        except QCueGraphError as error:
            scope.setdefault("log_fields", {})["error"] = error.code
            error_reply = error_response(scope, error)
        except Exception:
            log.exception("A request failed")
            detail = f"The service failed. Its log has the cause, under request id {own_id.decode()}."
            error_reply = problem(scope, 500, QCueGraphError.code, detail)
        if error_reply and status is None:  # a reply that has begun is cut off, so that it cannot look whole
            await error_reply(scope, receive, send_with_id)
        self._record(scope, status or CALLER_LEFT, time.perf_counter() - start)

    async def _route(self, scope: Scope, receive: Receive, send: Send) -> None:
        if route := self._direct.get((scope["method"], scope["path"])):
            scope["route"] = route
            response = await route.endpoint(Request(scope, receive))
            await response(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        route = getattr(scope.get("route"), "path_format", "other")
        self._seconds(route, status).observe(seconds)
        level = logging.DEBUG if status == 200 and route in _QUIET_ROUTES else logging.INFO
        if log.isEnabledFor(level):
            fields = {"route": route, "status": status, "ms": round(seconds * 1000, 2), "tenant": scope.get("tenant")}
            log.log(level, "request", extra={"fields": fields | scope.get("log_fields", {})})

    def _tenant(self, headers: dict[bytes, bytes], is_relayed: bool) -> str:
        if not self._tenants:
            refuse_other_sites(headers)
            return DEFAULT_TENANT
        scheme, _, bearer = headers.get(b"authorization", b"").partition(b" ")
        key = headers.get(b"x-qcuegraph-key") or (bearer if scheme.lower() == b"bearer" and not is_relayed else b"")
        digest = hashlib.sha256(key.strip()).digest()
        matches = [tenant for known, tenant in self._tenants if hmac.compare_digest(known, digest)]
        if not matches:
            where = "X-QCueGraph-Key: <key>" if is_relayed else "Authorization: Bearer <key>"
            raise Unauthorized(f"The API key is missing or unknown. Send it as `{where}`.")
        return matches[0]


def _request_id(headers: dict[bytes, bytes]) -> bytes:
    """The caller's, where it is safe to put in a log and a header. Otherwise a new one."""
    given = headers.get(b"x-request-id", b"")
    return given if _PLAIN_ID.fullmatch(given) else b"%016x" % random.getrandbits(64)
