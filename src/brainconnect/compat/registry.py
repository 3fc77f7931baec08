"""Finds each toolset by its name, and adapts another product's to the MCP server."""

import inspect
import json
from collections.abc import Mapping
from dataclasses import replace
from functools import wraps
from typing import Any

from mcp.server.mcpserver import Context
from mcp.types import CallToolResult, TextContent

from brainconnect.compat.kit import Kit, Offer
from brainconnect.core.model.actor import Actor, Toolset
from brainconnect.core.model.errors import Forbidden
from brainconnect.core.operations.declaration import OPERATIONS
from brainconnect.mcp.caller import CallerOf
from brainconnect.mcp.calling import ADDS, DECIDES, READS, client_name
from brainconnect.mcp.offering import Offering, Toolsets, build_own_offering
from brainconnect.mcp.replies import Tool


def load_offering(
    toolset: Toolset, caller: CallerOf, recall_k: int, *, with_files: bool
) -> Offering:
    """Return a toolset's offering. Another product's code is imported only when it is asked for.

    `with_files` adds the tools that read the client's own files.
    """
    match toolset:
        case "brainconnect":
            return build_own_offering(caller, recall_k, with_files=with_files)
        case "brane":
            from brainconnect.compat.brane import KIT
        case "know":
            from brainconnect.compat.know.tools import KIT
        case "open-brain":
            from brainconnect.compat.open_brain import KIT
    return _build_kit_offering(KIT, caller, with_files)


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


ALL_TOOLSETS = Toolsets(load_offering, _limit_actor, _read_agent_name)


def _build_kit_offering(kit: Kit, caller: CallerOf, with_files: bool) -> Offering:
    return Offering(
        instructions=kit.instructions,
        tools=[
            _bind_tool(one, caller) for one in kit.offers.values() if with_files or not one.is_local
        ],
        prompts=kit.prompts,
        answer=lambda tool, payload: _text_result(kit.answer(tool, payload), is_error=False),
        refusal=lambda tool, refusal: _text_result(kit.refusal(tool, refusal), is_error=True),
    )


def _bind_tool(offer: Offer, caller: CallerOf) -> Tool:
    """Return a tool that passes the caller, named after the MCP client, to a kit's function."""

    @wraps(offer.call)
    def call(mcp_context: Context, **arguments: Any) -> Any:
        return offer.call(caller()._replace(name=client_name(caller(), mcp_context)), **arguments)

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


def _text_result(payload: Any, *, is_error: bool) -> CallToolResult:
    text = payload if isinstance(payload, str) else json.dumps(payload, ensure_ascii=False)
    return CallToolResult(content=[TextContent(type="text", text=text)], is_error=is_error)
