"""Checks which URLs may be fetched, and keeps redirects out of private networks."""

import socket
from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

import httpx2
from httpx2 import URL

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.sources.readers.urls import is_web_url

_NAT64_NETWORK = ip_network("64:ff9b::/96")


class RedirectHop:
    """One request of a download, which is refused if a redirect leads it into a private network.

    The host name is looked up first, which is all that can be checked through a proxy. A name
    server may answer otherwise when the connection is made, so the address really reached is
    checked too, before anything is sent.
    """

    def __init__(self, url: URL, previous: "RedirectHop | None" = None) -> None:
        self.url = url
        self._previous = previous
        self._addresses = resolve(url)
        # Whether the connection goes to the URL's own host, and not to a proxy.
        self._is_direct = False
        self._check_redirect()

    def watch_connection(self, event: str, details: dict[str, Any]) -> None:
        """Take the HTTP client's `trace` events, and check a new connection's address."""
        if event == "connection.connect_tcp.started":
            self._is_direct = details["host"] == self.url.raw_host.decode()
        elif event == "connection.connect_tcp.complete" and self._is_direct:
            connection = details["return_value"]
            self._addresses.append(connection.get_extra_info("server_addr")[0])
            try:
                self._check_redirect()
            except InvalidRequest:
                connection.close()
                raise

    def _check_redirect(self) -> None:
        previous = self._previous
        if previous is not None and not may_redirect(previous._addresses, self._addresses):
            raise InvalidRequest(
                f"{redact_url(previous.url)} redirects to {redact_url(self.url)}, which is on a "
                "private network; if you want that page, give its address yourself."
            )


def parse_web_url(url: str) -> URL:
    """Parse an http or https URL. Refuse any other, and one that holds credentials."""
    try:
        parsed = httpx2.URL(url.strip())
        has_host = bool(parsed.host) and "%" not in parsed.host
        is_valid = is_web_url(url.strip()) and has_host and 0 <= (parsed.port or 0) < 2**16
    except (httpx2.InvalidURL, UnicodeError):
        is_valid = False
    if not is_valid:
        raise InvalidRequest(
            "Only http:// and https:// addresses are fetched; give one as https://host/page."
        )
    if parsed.userinfo:
        raise InvalidRequest(
            "The address holds a user name or password, which would be stored with the source; "
            "download the page yourself and add the file."
        )
    return parsed


def redact_url(url: URL) -> str:
    """Return a URL for use in a message, without the parts that may hold a credential."""
    return str(url.copy_with(userinfo=b"", query=None, fragment=None)).partition(";")[0]


def resolve(url: URL) -> list[str]:
    """Return the IP addresses of a URL's host.

    A name that cannot be looked up here has none. That is no error, since a proxy may know it.
    """
    try:
        return [str(address[0]) for *_, address in socket.getaddrinfo(url.raw_host, None)]
    except OSError:
        return []


def may_redirect(source: Collection[str], target: Collection[str]) -> bool:
    """Return whether a host with the `source` IP addresses may redirect to the `target` ones.

    Only a host that is known to be on a private network may redirect to a private address.
    """
    is_source_private = bool(source) and not any(map(_is_public, source))
    return is_source_private or all(map(_is_public, target))


def _is_public(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        # An IPv6 address may wrap an IPv4 one, which is then the one that counts.
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64_NETWORK else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    return address.is_global and not address.is_multicast
