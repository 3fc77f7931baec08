"""A tool, and the shape of our own tools' replies."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mcp.types import CallToolResult, TextContent, ToolAnnotations

from brainconnect.core.model.errors import BrainError
from brainconnect.core.operations import wire


@dataclass(frozen=True)
class Tool:
    """`call` gives the tool its name, description and arguments; `operation` its permission."""

    call: Callable[..., Any]
    operation: str
    title: str
    annotations: ToolAnnotations
    # Other operations that it needs.
    also: tuple[str, ...] = ()


def refused(refusal: BrainError) -> dict[str, Any]:
    error: dict[str, Any] = wire.encode_refusal(refusal)["error"]
    return {"error": error.pop("message"), **error}


def as_result(payload: dict[str, Any]) -> CallToolResult:
    text = json.dumps(payload, ensure_ascii=False, separators=(",", ":"))
    # Clients written for brainconnect-ai read the JSON text from `result`.
    return CallToolResult(
        content=[TextContent(type="text", text=text)], structured_content=payload | {"result": text}
    )
