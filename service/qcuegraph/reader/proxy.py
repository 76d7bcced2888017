"""Finds the proxy for the reader. aiohttp could do that itself, but would then also add credentials from .netrc."""

import ipaddress
import urllib.request

from yarl import URL


def proxy_for(url: URL) -> str | None:
    """By HTTPS_PROXY, HTTP_PROXY and NO_PROXY. A reader on this machine is never reached through one."""
    proxy, host = urllib.request.getproxies_environment().get(url.scheme), url.host or ""
    if not proxy or _is_loopback(host) or urllib.request.proxy_bypass(f"{host}:{url.port}"):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
