"""The shape of every tool's reply."""

import inspect
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any

from mcp.types import CallToolResult, TextContent, ToolAnnotations

from brainconnect import BrainError
from brainconnect.api import wire
from brainconnect.api.operation import OPERATIONS
from brainconnect.mcp.schemas import lean

# Runs work in a thread of those kept for operations with this effect.
InThread = Callable[[str, Callable[[], Any]], Awaitable[Any]]


@dataclass(frozen=True)
class Tool:
    """`call` gives the tool its name, description and arguments; `operation` its permission."""

    call: Callable[..., dict[str, Any]]
    operation: str
    title: str
    annotations: ToolAnnotations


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

    # No output schema: it would cost every conversation tokens, and only repeat the reply.
    declared = inspect.signature(tool.call)
    reply.__signature__ = declared.replace(  # type: ignore[attr-defined]
        parameters=[lean(one) for one in declared.parameters.values()],
        return_annotation=CallToolResult,
    )
    reply.__doc__ = " ".join((tool.call.__doc__ or "").split())
    return reply
