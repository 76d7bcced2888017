"""Keeps other sites' pages away from a service that has no keys.

Any page in the operator's browser can send a request to a local port. If its own name is then pointed at that
address, it can also read the reply. The browser gives both away, in headers that a page cannot set.
"""

import re
from collections.abc import Iterable

from qcuegraph.errors import Forbidden

_OWN_SITE = (b"same-origin", b"none")  # values of Sec-Fetch-Site. With the second, the user typed the address
# No other site can own these: an IP address, localhost, or a container's name for its host.
_SAFE_HOST = re.compile(rb"\d+\.\d+\.\d+\.\d+|\[[0-9a-f:.]+\]|(?:[\w-]+\.)*localhost|host\.docker\.internal")
_PORT = re.compile(rb"\.?(?::\d*)?$")


def refuse_other_sites(headers: dict[bytes, bytes]) -> None:
    """Raises Forbidden for a request that another site's page made. Programs send none of these headers."""
    if site := headers.get(b"sec-fetch-site"):
        is_foreign = site not in _OWN_SITE
    elif page := headers.get(b"origin") or headers.get(b"referer"):  # browsers send no more over plain HTTP
        page_host = page.partition(b"://")[2].partition(b"/")[0]
        is_foreign = page_host.lower() != headers.get(b"host", b"").lower()
    else:
        is_foreign = False
    if is_foreign:
        raise Forbidden(
            "A page of another site may not call a service that has no keys. "
            "Serve the page from the same address, or set QCUEGRAPH_API_KEYS."
        )


class AllowedHosts:
    """The names by which the service may be called."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = {_without_port(name.encode()) for name in names}

    def require(self, headers: dict[bytes, bytes]) -> None:
        """Raises Forbidden for any other `Host`."""
        host = _without_port(headers.get(b"host", b"localhost"))
        if not _SAFE_HOST.fullmatch(host) and host not in self._names:
            raise Forbidden(
                "Without keys, the service answers only to localhost and to IP addresses. "
                "Add this host's name to QCUEGRAPH_ALLOWED_HOSTS, or set QCUEGRAPH_API_KEYS."
            )


def _without_port(host: bytes) -> bytes:
    return _PORT.sub(b"", host.lower())
