"""Checks Host and Origin, so that a web page cannot use a visitor's browser to reach the server."""

import ipaddress
import socket
from collections.abc import Iterable
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from brainconnect.core.model.errors import Forbidden
from brainconnect.core.system.network import is_loopback


class AllowedHosts:
    def __init__(self, bound_to: str, listed: Iterable[str]) -> None:
        self._listed = {_parse_host(name) for name in listed} - {""}
        self._is_public = not is_loopback(bound_to)
        self._own = {bound_to.lower(), socket.gethostname().lower()} if self._is_public else set()

    def check(self, headers: Headers) -> None:
        authority, origin = headers.get("host", ""), headers.get("origin")
        if not self._knows(_parse_host(authority)):
            raise Forbidden(
                "This server does not answer to that host name; start it with --allow-host NAME, "
                "or set [server] public_url."
            )
        is_own_page = origin in (f"http://{authority}", f"https://{authority}")
        if origin is not None and not is_own_page and _parse_host(origin) not in self._listed:
            raise Forbidden(
                "This server takes no requests from pages of that origin; to trust them, "
                "start it with --allow-host NAME."
            )

    def _knows(self, host: str) -> bool:
        if is_loopback(host) or host in self._listed or host in self._own:
            return True
        # Only a name can be made to point somewhere else.
        try:
            return self._is_public and bool(ipaddress.ip_address(host))
        except ValueError:
            return False


def _parse_host(address: str) -> str:
    """The host in a name, a name with a port, or a URL."""
    try:
        host = urlsplit(address.strip() if "://" in address else f"//{address.strip()}").hostname
    except ValueError:
        return ""
    return (host or "").removesuffix(".")
