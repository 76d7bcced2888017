"""The paths that belong to the reader: /v1/* and, for Azure's SDKs, /openai/*."""

import re
from urllib.parse import unquote

from starlette.types import Scope

from qcuegraph.errors import InvalidRequest

PREFIXES = ("/v1/", "/openai/")

_ROUTE = re.compile(
    r"/(?:v1/)?(?:openai/(?:v1/)?)?(?:deployments/(?P<deployment>[^/]+)/)?(?P<route>chat/completions|responses|messages)"
)
_ESCAPES = re.compile(r"(?:^|/)\.+\s*(?:[/;]|$)|^/|[\\\x00-\x1f]|%(?:2e|2f|5c|25)", re.IGNORECASE)


def is_relayed(scope: Scope) -> bool:
    return bool(scope["path"].startswith(PREFIXES))


def route_of(scope: Scope) -> tuple[str, str]:
    """The key of a path's dialect, and the name of the Azure deployment in it. Either may be empty."""
    match = _ROUTE.fullmatch(scope["path"])
    return (match["route"], match["deployment"] or "") if match else ("", "")


def target_of(scope: Scope, base_url: str) -> str:
    """The path under the reader's base URL and the query, still encoded. Whatever might lead above it is refused."""
    raw: str = scope["raw_path"].decode("latin-1")
    # An Azure path keeps whatever part of its start the base URL does not already end with.
    azure_base = next((end for end in ("/openai/v1", "/openai") if base_url.endswith(end)), "")
    prefix = f"{azure_base}/" if raw.startswith("/openai/") else "/v1/"
    path = raw.removeprefix(prefix)
    if path == raw or _ESCAPES.search(unquote(path)):
        raise InvalidRequest("This path could lead outside the reader's base path, which QCUEGRAPH_READER_URL sets.")
    return f"{path}?{scope['query_string'].decode('latin-1')}" if scope["query_string"] else path
