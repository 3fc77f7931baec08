"""What our own tools share: the hints and argument types that they declare."""

from mcp.server.mcpserver import Context
from mcp.types import ToolAnnotations

from brainconnect.mcp.caller import Caller

Scopes = list[str] | None

READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
DECIDES = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False)


def client_name(caller: Caller, context: Context) -> str:
    hello = context.session.client_params
    return (caller.name or (hello.client_info.name if hello else "") or "mcp")[:40]
