"""Which URLs may be fetched, and how a message names one."""

import socket
from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import TYPE_CHECKING, Any

from brainconnect.core.model.errors import InvalidRequest

if TYPE_CHECKING:
    from httpx2 import URL

_NAT64 = ip_network("64:ff9b::/96")


class RedirectHop:
    """One request of a download. It is refused if a redirect leads it into a private network.

    The name is looked up first, which is all that can be checked through a proxy. A name server
    may answer otherwise when the connection is made, so the address really reached is checked
    too, before anything is sent.
    """

    def __init__(self, url: "URL", after: "RedirectHop | None" = None) -> None:
        self.url = url
        self._after = after
        self._addresses = resolve(url)
        self._is_direct = False
        if refusal := self._refusal():
            raise refusal

    def watch_connection(self, event: str, details: dict[str, Any]) -> None:
        """Take the HTTP client's `trace` events, and check a new connection's address."""
        if event == "connection.connect_tcp.started":
            self._is_direct = details["host"] == self.url.raw_host.decode()
        elif event == "connection.connect_tcp.complete" and self._is_direct:
            connection = details["return_value"]
            self._addresses.append(connection.get_extra_info("server_addr")[0])
            if refusal := self._refusal():
                connection.close()
                raise refusal

    def _refusal(self) -> InvalidRequest | None:
        if self._after is None or may_redirect(self._after._addresses, self._addresses):
            return None
        return InvalidRequest(
            f"{redact_url(self._after.url)} redirects to {redact_url(self.url)}, which is on a private "
            "network; if you want that page, give its address yourself."
        )


def is_web_url(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def parse_web_url(url: str) -> "URL":
    import httpx2

    try:
        parsed = httpx2.URL(url.strip())
        has_host = bool(parsed.host) and "%" not in parsed.host
        is_whole = is_web_url(url.strip()) and has_host and 0 <= (parsed.port or 0) < 2**16
    except (httpx2.InvalidURL, UnicodeError):
        is_whole = False
    if not is_whole:
        raise InvalidRequest(
            "Only http:// and https:// addresses are fetched; give one as https://host/page."
        )
    if parsed.userinfo:
        raise InvalidRequest(
            "The address holds a user name or password, which would be stored with the source; "
            "download the page yourself and add the file."
        )
    return parsed


def redact_url(url: "URL") -> str:
    """Without the parts that may hold a credential."""
    return str(url.copy_with(userinfo=b"", query=None, fragment=None)).partition(";")[0]


def resolve(url: "URL") -> list[str]:
    """Empty for a name that cannot be looked up here, though a proxy may know it."""
    try:
        return [str(found[4][0]) for found in socket.getaddrinfo(url.raw_host, None)]
    except OSError:
        return []


def may_redirect(source: Collection[str], target: Collection[str]) -> bool:
    """Given two hosts' IP addresses: only a host that is known to be inside may lead inside."""
    is_inside = bool(source) and not any(map(_is_public, source))
    return is_inside or all(map(_is_public, target))


def _is_public(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    return address.is_global and not address.is_multicast
