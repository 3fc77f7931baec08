"""The headers in which Open Brain's clients say who they are."""

from collections.abc import Mapping

from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import Forbidden


def read_agent_name(actor: Actor, headers: Mapping[str, str]) -> str | None:
    """Return X-Agent-Id, and refuse an X-Namespace that is not the token's own."""
    if headers.get("x-namespace", actor.name) != actor.name:
        raise Forbidden(
            f"This token is {actor.name}, and X-Namespace cannot make it another; "
            "leave the header out, and give each identity its own token."
        )
    return headers.get("x-agent-id")
