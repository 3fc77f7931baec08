"""Small helpers for HTTP clients and servers."""

import ipaddress
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime


def is_loopback(host: str) -> bool:
    """Return whether a host name or address means this machine."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def parse_retry_after(header: str) -> float | None:
    """Return the seconds that a Retry-After header gives, as a number or a date, or else None."""
    with suppress(ValueError):
        return max(0.0, float(header))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    return None
