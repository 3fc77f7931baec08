"""How a tool is declared, and what our own tools share: hints, argument types and replies."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mcp.server.mcpserver import Context
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from brainconnect.core.model.errors import BrainError
from brainconnect.core.operations import wire
from brainconnect.mcp.caller import Caller

Scopes = list[str] | None
# A schema lists only the first type of a union, but models send the others too.
Ref = str | int
Lines = list[str] | str | None
# Hints that tell a client whether to ask the person before a call.
READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
DECIDES = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False)


@dataclass(frozen=True)
class Tool:
    """An MCP tool. `call` gives it its name, description and arguments.

    It is listed only to callers who may run `operation` and those in `also`.
    """

    call: Callable[..., Any]
    operation: str
    title: str
    annotations: ToolAnnotations

    also: tuple[str, ...] = ()


def to_refusal_payload(refusal: BrainError) -> dict[str, Any]:
    """Return a refusal as a flat object, with its message under `error`."""
    error: dict[str, Any] = wire.encode_refusal(refusal)["error"]
    return {"error": error.pop("message"), **error}


def to_tool_result(payload: dict[str, Any]) -> CallToolResult:
    """Return a payload both as compact JSON text and as structured content.

    A client gives its model only one of the two, as long as they are the same.
    """
    text = json.dumps(payload, ensure_ascii=False, separators=(",", ":"))
    return CallToolResult(content=[TextContent(type="text", text=text)], structured_content=payload)


def find_client_name(caller: Caller, context: Context) -> str:
    """Return the name to credit: from the request, else from the MCP handshake, else "mcp"."""
    if caller.name:
        return caller.name[:40]
    handshake = context.session.client_params
    announced = handshake.client_info.name if handshake else ""
    return (announced or "mcp")[:40]
