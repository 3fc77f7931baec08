"""The shape of every tool's reply."""

import inspect
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial, wraps
from typing import Annotated, Any

from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import ConfigDict, create_model

from brainconnect import BrainError
from brainconnect.api import wire
from brainconnect.api.operation import OPERATIONS

# Runs work in a thread of those kept for operations with this effect.
InThread = Callable[[str, Callable[[], Any]], Awaitable[Any]]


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
    error: dict[str, Any] = wire.envelope(refusal)["error"]
    return {"error": error.pop("message"), **error}


def as_result(payload: dict[str, Any]) -> CallToolResult:
    text = json.dumps(payload, ensure_ascii=False, separators=(",", ":"))
    # Clients written for brainconnect-ai read the JSON text from `result`.
    return CallToolResult(
        content=[TextContent(type="text", text=text)], structured_content=payload | {"result": text}
    )


def replying(tool: Tool, in_thread: InThread) -> Callable[..., Awaitable[CallToolResult]]:
    """Send a tool's result as JSON text and as structured content; a refusal is a result too."""

    @wraps(tool.call)
    async def reply(**arguments: Any) -> CallToolResult:
        effect = OPERATIONS[tool.operation].effect
        try:
            return as_result(await in_thread(effect, partial(tool.call, **arguments)))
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
