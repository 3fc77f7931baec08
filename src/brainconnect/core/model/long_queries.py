"""Makes a query of a user's whole message, which is what agent frameworks search with."""

from brainconnect.core.model import limits
from brainconnect.core.model.text import clean_text


def cut_query(message: str) -> str:
    """Return as much of a message's start as a query may hold."""
    start = message.encode(errors="replace")[: limits.QUERY_BYTES].decode(errors="ignore")
    return clean_text(start.replace("\0", " "), "query", limits.QUERY_BYTES)
