"""Finds each toolset by its name, and adapts another product's to the MCP server."""

import inspect
import json
from collections.abc import Mapping
from dataclasses import replace
from functools import wraps
from typing import Any

from mcp.server.mcpserver import Context
from mcp.types import CallToolResult, TextContent

from brainconnect.compat.toolset import ToolDefinition, ToolsetDefinition
from brainconnect.core.model.actor import Actor, Toolset
from brainconnect.core.model.errors import Forbidden
from brainconnect.core.operations.declaration import OPERATIONS
from brainconnect.mcp.caller import GetCaller
from brainconnect.mcp.declaration import ADDS, DECIDES, READS, Tool, find_client_name
from brainconnect.mcp.toolsets import LoadedToolset, ToolsetRegistry, load_own_toolset


def load_toolset(
    toolset: Toolset, caller: GetCaller, recall_k: int, *, with_files: bool
) -> LoadedToolset:
    """Return a toolset's offering. Another product's code is imported only when it is asked for.

    `with_files` adds the tools that read the client's own files.
    """
    match toolset:
        case "brainconnect":
            return load_own_toolset(caller, recall_k, with_files=with_files)
        case "brane":
            from brainconnect.compat.brane import TOOLSET
        case "know":
            from brainconnect.compat.know.tools import TOOLSET
        case "open-brain":
            from brainconnect.compat.open_brain import TOOLSET
    return _load_definition(TOOLSET, caller, with_files)


def _limit_actor(toolset: Toolset, actor: Actor) -> Actor:
    """Make a reviewer act as an agent in the toolsets that have no tool for deciding.

    They have no use for reading other people's proposals.
    """
    if toolset in ("know", "brane") and actor.may("review"):
        return replace(actor, ceiling="agent")
    return actor


def _read_agent_name(toolset: Toolset, actor: Actor, headers: Mapping[str, str]) -> str | None:
    """Return Open Brain's X-Agent-Id, and refuse an X-Namespace that is not the token's own."""
    if toolset != "open-brain":
        return None
    if headers.get("x-namespace", actor.name) != actor.name:
        raise Forbidden(
            f"This token is {actor.name}, and X-Namespace cannot make it another; "
            "leave the header out, and give each identity its own token."
        )
    return headers.get("x-agent-id")


ALL_TOOLSETS = ToolsetRegistry(load_toolset, _limit_actor, _read_agent_name)


def _load_definition(kit: ToolsetDefinition, caller: GetCaller, with_files: bool) -> LoadedToolset:
    return LoadedToolset(
        instructions=kit.instructions,
        tools=[
            _bind_tool(one, caller) for one in kit.offers.values() if with_files or not one.is_local
        ],
        prompts=kit.prompts,
        answer=lambda tool, payload: _to_text_result(kit.answer(tool, payload), is_error=False),
        refusal=lambda tool, refusal: _to_text_result(kit.refusal(tool, refusal), is_error=True),
    )


def _bind_tool(offer: ToolDefinition, caller: GetCaller) -> Tool:
    """Return a tool that passes the caller, named after the MCP client, to a kit's function."""

    @wraps(offer.call)
    def call(mcp_context: Context, **arguments: Any) -> Any:
        return offer.call(
            caller()._replace(name=find_client_name(caller(), mcp_context)), **arguments
        )

    context = inspect.Parameter(
        "mcp_context", inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=Context
    )
    call.__signature__ = inspect.Signature([context, *offer.arguments.values()])  # type: ignore[attr-defined]
    # The SDK finds the context's argument by these.
    call.__annotations__ = {"mcp_context": Context}
    first = OPERATIONS[offer.operations[0]]
    hints = DECIDES if offer.may_decide else READS if first.effect == "reads" else ADDS
    title = offer.call.__name__.replace("_", " ").capitalize()
    return Tool(call, first.name, title, hints, also=offer.operations[1:])


def _to_text_result(payload: Any, *, is_error: bool) -> CallToolResult:
    text = payload if isinstance(payload, str) else json.dumps(payload, ensure_ascii=False)
    return CallToolResult(content=[TextContent(type="text", text=text)], is_error=is_error)
