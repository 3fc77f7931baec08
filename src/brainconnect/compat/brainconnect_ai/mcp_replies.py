"""The fields that clients of brainconnect-ai read from the replies of the `brain_*` tools."""

from dataclasses import replace

from mcp.types import CallToolResult, TextContent

from brainconnect.core.model.errors import BrainError
from brainconnect.mcp.caller import Json
from brainconnect.mcp.toolsets import LoadedToolset


def add_expected_fields(toolset: LoadedToolset) -> LoadedToolset:
    """Return the toolset with `result` in every reply, and an empty `syntheses` in a recall."""

    def answer(tool: str, payload: Json) -> CallToolResult:
        if tool == "brain_recall" and "error" not in payload:
            payload = payload | {"syntheses": []}
        return _add_result_field(toolset.answer(tool, payload))

    def refusal(tool: str, error: BrainError) -> CallToolResult:
        return _add_result_field(toolset.refusal(tool, error))

    return replace(toolset, answer=answer, refusal=refusal)


def _add_result_field(reply: CallToolResult) -> CallToolResult:
    """Repeat the reply's JSON text in its structured content, under `result`."""
    [content] = reply.content
    assert isinstance(content, TextContent)
    reply.structured_content = {**reply.structured_content, "result": content.text}
    return reply
