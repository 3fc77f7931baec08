"""Finds each toolset by its name, and adapts another product's to the MCP server."""

import inspect
import json
from collections.abc import Mapping
from dataclasses import replace
from functools import wraps
from typing import Any

from mcp.server.mcpserver import Context
from mcp.types import CallToolResult, TextContent

from brainconnect.compat import PROPOSE_ONLY_TOOLSETS
from brainconnect.compat.toolset import ToolDefinition, ToolsetDefinition
from brainconnect.core.model.actor import Actor, Toolset
from brainconnect.core.operations.declaration import OPERATIONS
from brainconnect.mcp.caller import GetCaller
from brainconnect.mcp.declaration import ADDS, DECIDES, READS, Tool, find_client_name
from brainconnect.mcp.toolsets import LoadedToolset, ToolsetRegistry, load_own_toolset

# The toolsets whose clients fail unless `initialize` is answered with a session id.
SESSION_ID_TOOLSETS: tuple[Toolset, ...] = ("open-brain",)


def load_toolset(
    toolset: Toolset, caller: GetCaller, recall_k: int, *, with_files: bool
) -> LoadedToolset:
    """Return the named toolset. Another product's code is imported only when it is asked for.

    `with_files` adds the tools that read the client's own files.
    """
    match toolset:
        case "brainconnect" | "full":
            lists_all = toolset == "full"
            return load_own_toolset(caller, recall_k, with_files=with_files, lists_all=lists_all)
        case "brane":
            from brainconnect.compat.brane.tools import TOOLSET
        case "know":
            from brainconnect.compat.know.tools import TOOLSET
        case "open-brain":
            from brainconnect.compat.open_brain.tools import TOOLSET
    return _load_definition(TOOLSET, caller, with_files)


def _limit_actor(toolset: Toolset, actor: Actor) -> Actor:
    """Make a reviewer act as an agent in the toolsets that have no tool for deciding.

    They have no use for reading other people's proposals.
    """
    if toolset in PROPOSE_ONLY_TOOLSETS and actor.may("review"):
        return replace(actor, ceiling="agent")
    return actor


def _read_agent_name(toolset: Toolset, actor: Actor, headers: Mapping[str, str]) -> str | None:
    """Return the agent's name, if the toolset's clients send one in a header."""
    if toolset != "open-brain":
        return None
    from brainconnect.compat.open_brain.headers import read_agent_name

    return read_agent_name(actor, headers)


ALL_TOOLSETS = ToolsetRegistry(load_toolset, _limit_actor, _read_agent_name)


def _load_definition(
    definition: ToolsetDefinition, caller: GetCaller, with_files: bool
) -> LoadedToolset:
    """Turn another product's toolset into what the MCP server takes."""
    return LoadedToolset(
        instructions=definition.instructions,
        tools=[
            _bind_tool(tool, caller)
            for tool in definition.tools.values()
            if with_files or not tool.is_local
        ],
        prompts=definition.prompts,
        answer=lambda tool, payload: _to_text_result(
            definition.answer(tool, payload), is_error=False
        ),
        refusal=lambda tool, refusal: _to_text_result(
            definition.refusal(tool, refusal), is_error=True
        ),
    )


def _bind_tool(definition: ToolDefinition, caller: GetCaller) -> Tool:
    """Return a tool that calls a definition's function with the current caller.

    The SDK reads a tool's arguments from its signature, so the caller is swapped there for the
    SDK's context.
    """

    @wraps(definition.call)
    def call(mcp_context: Context, **arguments: Any) -> Any:
        named_caller = caller()._replace(name=find_client_name(caller(), mcp_context))
        return definition.call(named_caller, **arguments)

    context = inspect.Parameter(
        "mcp_context", inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=Context
    )
    call.__signature__ = inspect.Signature([context, *definition.arguments.values()])  # type: ignore[attr-defined]
    # The SDK finds the context's argument by these.
    call.__annotations__ = {"mcp_context": Context}
    main_operation = OPERATIONS[definition.operations[0]]
    if definition.may_decide:
        hints = DECIDES
    elif main_operation.effect == "reads":
        hints = READS
    else:
        hints = ADDS
    title = definition.call.__name__.replace("_", " ").capitalize()
    return Tool(call, main_operation.name, title, hints, also=definition.operations[1:])


def _to_text_result(payload: Any, *, is_error: bool) -> CallToolResult:
    text = payload if isinstance(payload, str) else json.dumps(payload, ensure_ascii=False)
    return CallToolResult(content=[TextContent(type="text", text=text)], is_error=is_error)
