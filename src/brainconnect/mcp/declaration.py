"""A tool, and the shape of our own tools' replies."""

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
READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
DECIDES = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False)


@dataclass(frozen=True)
class Tool:
    """`call` gives the tool its name, description and arguments; `operation` its permission."""

    call: Callable[..., Any]
    operation: str
    title: str
    annotations: ToolAnnotations
    # Other operations that it needs.
    also: tuple[str, ...] = ()


def to_refusal_payload(refusal: BrainError) -> dict[str, Any]:
    error: dict[str, Any] = wire.encode_refusal(refusal)["error"]
    return {"error": error.pop("message"), **error}


def to_tool_result(payload: dict[str, Any]) -> CallToolResult:
    text = json.dumps(payload, ensure_ascii=False, separators=(",", ":"))
    # Clients written for brainconnect-ai read the JSON text from `result`.
    return CallToolResult(
        content=[TextContent(type="text", text=text)], structured_content=payload | {"result": text}
    )


def find_client_name(caller: Caller, context: Context) -> str:
    hello = context.session.client_params
    return (caller.name or (hello.client_info.name if hello else "") or "mcp")[:40]
