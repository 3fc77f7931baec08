"""What all tools share: the caller, and the hints and argument types that they declare."""

from collections.abc import Callable
from typing import Any, NamedTuple

from mcp.server.mcpserver import Context
from mcp.types import ToolAnnotations
from pydantic import Field

from brainconnect import Brain
from brainconnect.domain.actor import Permission

Json = dict[str, Any]
Scopes = list[str] | None

READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
DECIDES = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False)


class Caller(NamedTuple):
    """Who a request is from: always the same over stdio, and a token's holder over HTTP."""

    brain: Brain
    may: Callable[[Permission], bool]
    # What the client is called in its URL. Attribution only.
    name: str | None = None


CallerOf = Callable[[], Caller]


def one_of(words: Any) -> Any:
    # Described, not enforced here, so that a wrong word gets the API's own refusal.
    return Field(description=", ".join(words))


def client_name(caller: Caller, context: Context) -> str:
    hello = context.session.client_params
    return (caller.name or (hello.client_info.name if hello else "mcp"))[:40]
