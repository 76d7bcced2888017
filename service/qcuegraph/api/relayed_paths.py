"""The paths that belong to the reader: /v1/* and, for Azure's SDKs, /openai/*."""

import re
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from starlette.types import Scope

from qcuegraph.errors import InvalidRequest

PREFIXES = ("/v1/", "/openai/")

_ROUTE = re.compile(
    r"/(?:v1/)?(?:openai/(?:v1/)?)?(?:deployments/(?P<deployment>[^/]+)/)?"
    r"(?P<dialect>chat/completions|responses|messages)(?P<counter>/count_tokens|/input_tokens)?"
)
# What some server could take as a way up from the reader's base path. It is sought in the path once it is decoded.
_LEADS_OUTSIDE = re.compile(
    r"(?:^|/)\.+\s*(?:[/;]|$)"  # a segment of dots
    r"|^/"  # an absolute path
    r"|[\\\x00-\x1f]"  # a backslash or a control character
    r"|%(?:2e|2f|5c|25)",  # a dot, a slash, a backslash or a percent sign that was encoded twice
    re.IGNORECASE,
)


class Route(NamedTuple):
    """What a path says of its request."""

    dialect: str = ""  # a key of DIALECTS. Empty for a request that is only relayed
    deployment: str = ""  # Azure's name for the model
    only_counts_tokens: bool = False


def is_relayed(scope: Scope) -> bool:
    return bool(scope["path"].startswith(PREFIXES))


def route_of(scope: Scope) -> Route:
    match = _ROUTE.fullmatch(scope["path"])
    return Route(match["dialect"], match["deployment"] or "", bool(match["counter"])) if match else Route()


def target_of(scope: Scope, base_url: str) -> str:
    """The path under the reader's base URL and the query, still encoded. Whatever might lead above it is refused."""
    raw: str = scope["raw_path"].decode("latin-1")
    # An Azure path keeps whatever part of its start the base URL does not already end with.
    base_path = urlsplit(base_url).path
    azure_base = next((end for end in ("/openai/v1", "/openai") if base_path.endswith(end)), "")
    prefix = f"{azure_base}/" if raw.startswith("/openai/") else "/v1/"
    path = raw.removeprefix(prefix)
    if path == raw or _LEADS_OUTSIDE.search(unquote(path)):
        raise InvalidRequest("This path could lead outside the reader's base path, which QCUEGRAPH_READER_URL sets.")
    return f"{path}?{scope['query_string'].decode('latin-1')}" if scope["query_string"] else path
