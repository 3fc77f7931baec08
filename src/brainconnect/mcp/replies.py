"""The shape of every tool's reply."""

import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Annotated, Any

from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import ConfigDict, create_model

from brainconnect import BrainError, SafetyRefused, to_json


@dataclass(frozen=True)
class Tool:
    """`call` gives the tool its name, description and arguments; `operation` its permission."""

    call: Callable[..., dict[str, Any]]
    operation: str
    title: str
    annotations: ToolAnnotations
    # The main fields of a reply, for its schema. Others may be present.
    returns: dict[str, type]


def refused(refusal: BrainError) -> dict[str, Any]:
    payload = {"error": str(refusal), "code": refusal.code, "retryable": refusal.retryable}
    if isinstance(refusal, SafetyRefused) and refusal.safety:
        payload["safety"] = to_json(refusal.safety)
    return payload


def as_result(payload: dict[str, Any]) -> CallToolResult:
    text = json.dumps(payload, ensure_ascii=False, separators=(",", ":"))
    # Clients written for brainconnect-ai read the JSON text from `result`.
    return CallToolResult(
        content=[TextContent(type="text", text=text)], structured_content=payload | {"result": text}
    )


def replying(tool: Tool) -> Callable[..., CallToolResult]:
    """Send a tool's result as JSON text and as structured content; a refusal is a result too."""

    @wraps(tool.call)
    def reply(**arguments: Any) -> CallToolResult:
        try:
            return as_result(tool.call(**arguments))
        except BrainError as refusal:
            return as_result(refused(refusal))

    fields: dict[str, Any] = {
        name: (kind, None) for name, kind in (tool.returns | {"error": str}).items()
    }
    schema = create_model(
        "Reply", __config__=ConfigDict(extra="allow"), result=(str, ...), **fields
    )
    returns = Annotated[CallToolResult, schema]
    reply.__signature__ = inspect.signature(tool.call).replace(return_annotation=returns)  # type: ignore[attr-defined]
    reply.__doc__ = " ".join((tool.call.__doc__ or "").split())
    return reply
