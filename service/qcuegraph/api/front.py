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

from qcuegraph.api.logs import request_id
from qcuegraph.api.problems import error_response, problem
from qcuegraph.errors import QCueGraphError, Unauthorized
from qcuegraph.pipeline.metrics import Metrics
from qcuegraph.settings import DEFAULT_TENANT

CALLER_LEFT = 499
_OPEN = re.compile(r"/(?:|healthz|readyz|metrics|openapi\.json|inspector/.*)")
_QUIET = frozenset(["/observe", "/healthz", "/readyz", "/metrics"])  # a line of log would be much of their cost
_PLAIN_ID = re.compile(rb"[\w.-]{1,64}")

log = logging.getLogger(__name__)


class Front:
    def __init__(self, app: ASGIApp, direct: list[APIRoute], keys: dict[str, str], metrics: Metrics) -> None:
        """`direct` routes take a request and return a response. They are called here, past the router's layers."""
        self._app, self._timer = app, cache(metrics.requests.labels)
        self._direct = {(method, route.path): route for route in direct for method in route.methods or ()}
        self._tenants = [(hashlib.sha256(key.encode()).digest(), tenant) for key, tenant in keys.items()]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, status, headers = time.perf_counter(), 0, dict(scope["headers"])
        name = headers.get(b"x-request-id", b"")
        name = name if _PLAIN_ID.fullmatch(name) else b"%016x" % random.getrandbits(64)
        request_id.set(name.decode())
        proxied = scope["path"].startswith("/v1/")  # there, X-Request-Id and Authorization are the reader's

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [
                    *message["headers"],
                    (b"x-qcuegraph-request-id" if proxied else b"x-request-id", name),
                ]
            await send(message)

        try:
            if not _OPEN.fullmatch(scope["path"]):
                scope["tenant"] = self._tenant(headers, proxied)
            if direct := self._direct.get((scope["method"], scope["path"])):
                scope["route"] = direct
                await (await direct.endpoint(Request(scope, receive)))(scope, receive, send_with_id)
            else:
                await self._app(scope, receive, send_with_id)
        except ClientDisconnect:
            pass
        except QCueGraphError as error:
            if not status:  # otherwise the reply has begun, and the connection is cut so that it cannot look whole
                await error_response(scope, error)(scope, receive, send_with_id)
        except Exception:
            log.exception("A request failed")
            if not status:
                detail = f"The service failed. Its log has the cause, under request id {name.decode()}."
                await problem(scope, 500, QCueGraphError.code, detail)(scope, receive, send_with_id)
        route, seconds = getattr(scope.get("route"), "path_format", "other"), time.perf_counter() - start
        self._timer(route, status or CALLER_LEFT).observe(seconds)
        level = logging.DEBUG if status == 200 and route in _QUIET else logging.INFO
        if log.isEnabledFor(level):
            fields = {
                "route": route,
                "status": status or CALLER_LEFT,
                "ms": round(seconds * 1000, 2),
                "tenant": scope.get("tenant"),
            }
            log.log(level, "request", extra={"fields": fields})
        return None

    def _tenant(self, headers: dict[bytes, bytes], proxied: bool) -> str:
        if not self._tenants:
            return DEFAULT_TENANT
        scheme, _, bearer = headers.get(b"authorization", b"").partition(b" ")
        key = headers.get(b"x-qcuegraph-key") or (bearer if scheme.lower() == b"bearer" and not proxied else b"")
        digest = hashlib.sha256(key.strip()).digest()
        matches = [tenant for known, tenant in self._tenants if hmac.compare_digest(known, digest)]
        if not matches:
            where = "X-QCueGraph-Key: <key>" if proxied else "Authorization: Bearer <key>"
            raise Unauthorized(f"The API key is missing or unknown. Send it as `{where}`.")
        return matches[0]
