"""Errors as HTTP replies: problem documents on the service's own routes, the dialect's shape under /v1."""

from http import HTTPStatus

import orjson
from starlette.responses import Response
from starlette.types import Scope

from qcuegraph import errors
from qcuegraph.api.relayed_paths import is_relayed
from qcuegraph.sidecar.dialects import Dialect, chat_completions, messages

MEDIA_TYPE = "application/problem+json"
STATUSES: dict[type[errors.QCueGraphError], int] = {
    errors.Unauthorized: 401,
    errors.Forbidden: 403,
    errors.DocumentNotFound: 404,
    errors.PageNotFound: 404,
    errors.TooLarge: 413,
    errors.UnsupportedFile: 415,
    errors.InvalidRequest: 422,
    errors.EmptyFile: 422,
    errors.DamagedFile: 422,
    errors.MissingFont: 422,
    errors.LockedFile: 422,
    errors.ExtractionFailed: 422,
    errors.MissingExtra: 422,
    # Not a 5xx, since SDKs would try again, and only the operator can mend it.
    errors.BadSetting: 424,
    errors.ReaderNotConfigured: 424,
    errors.Busy: 429,
    errors.ReaderBusy: 429,
    errors.ReaderUnreachable: 502,
    errors.ReaderFailed: 502,
    errors.StillProcessing: 503,
    errors.StoreUnavailable: 503,
    errors.ReaderTimeout: 504,
}
RETRY_AFTER_S = "2"


def error_response(scope: Scope, error: errors.QCueGraphError) -> Response:
    """The reply for one of the service's own errors."""
    return problem(scope, STATUSES.get(type(error), 500), error.code, str(error), getattr(error, "retry_after", None))


def problem(scope: Scope, status: int, code: str, detail: str, retry_after: str | None = None) -> Response:
    """An error reply, in the shape that the request's path calls for."""
    headers = {"Retry-After": retry_after or RETRY_AFTER_S} if status in (429, 503) else {}
    if status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    detail = detail.encode(errors="replace").decode()  # it may quote half of a surrogate pair, which orjson refuses
    if is_relayed(scope):
        body = _dialect_of(scope).error_body(status, code, detail)
        return Response(orjson.dumps(body), status, headers, "application/json")
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "code": code, "detail": detail}
    return Response(orjson.dumps(body), status, headers, MEDIA_TYPE)


def _dialect_of(scope: Scope) -> Dialect:
    """For any path under /v1, also one that is only relayed."""
    is_anthropic = scope["path"].startswith("/v1/messages") or b"anthropic-version" in dict(scope["headers"])
    return messages if is_anthropic else chat_completions
