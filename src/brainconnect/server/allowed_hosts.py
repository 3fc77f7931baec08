"""Checks Host and Origin, so that a web page cannot use a visitor's browser to reach the server."""

import ipaddress
import socket
from collections.abc import Iterable
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from brainconnect.core.model.errors import Forbidden
from brainconnect.core.system.network import is_loopback


class AllowedHosts:
    """The names that this server answers to, and the origins whose pages may call it."""

    def __init__(self, bound_to: str, listed: Iterable[str]) -> None:
        self._listed = {_parse_host(name) for name in listed} - {""}
        self._is_public = not is_loopback(bound_to)
        self._own_names = (
            {bound_to.lower(), socket.gethostname().lower()} if self._is_public else set()
        )

    def check(self, headers: Headers) -> None:
        """Raise `Forbidden` unless both the Host and any Origin are allowed."""
        authority = headers.get("host", "")
        origin = headers.get("origin")
        if not self._is_allowed(_parse_host(authority)):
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

    def _is_allowed(self, host: str) -> bool:
        if is_loopback(host) or host in self._listed or host in self._own_names:
            return True
        # DNS rebinding needs a name, so a public server accepts any IP address.
        try:
            return self._is_public and bool(ipaddress.ip_address(host))
        except ValueError:
            return False


def _parse_host(address: str) -> str:
    """Return the host in a name, a name with a port, or a URL; or "" if there is none."""
    try:
        host = urlsplit(address.strip() if "://" in address else f"//{address.strip()}").hostname
    except ValueError:
        return ""
    return (host or "").removesuffix(".")
