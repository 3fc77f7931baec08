"""`get_contract`, made from the tools and from the operations behind them."""

import hashlib
import inspect
import json
from functools import cache
from typing import get_origin, get_type_hints

from brainconnect import __version__
from brainconnect.compat.open_brain.rows import TOOLSET
from brainconnect.compat.toolset import ToolDefinition
from brainconnect.core.model import times
from brainconnect.core.model.actor import TOKEN_ROLES
from brainconnect.core.operations.declaration import OPERATIONS
from brainconnect.mcp.arguments import shorten_schema
from brainconnect.mcp.caller import Caller, Json

# It would rise only if a tool lost an argument or a field, which no release may do.
_VERSION = 1


@TOOLSET.tool("whoami")
def get_contract(me: Caller) -> Json:
    """Describe every tool: its arguments, its result, and the roles that may call it."""
    return {
        "service": "brainconnect",
        "contract_version": __version__,
        "schema_version": _VERSION,
        "schema_hash": hashlib.sha256(json.dumps(_describe_tools()).encode()).hexdigest(),
        "generated_at": times.now(),
        "role": me.brain.whoami().role,
        # Any MCP client will do.
        "min_client_versions": {},
        "compatible_client_ranges": {},
        "transport": {
            "mcp": "stdio" if me.is_local else "streamable-http",
            "session_required": False,
        },
        "capabilities": [
            {"name": name, "version": _VERSION, "kind": "tool"} for name in _describe_tools()
        ],
        "tool_contracts": _describe_tools(),
    }


@cache
def _describe_tools() -> dict[str, Json]:
    return {name: _describe_tool(offer) for name, offer in sorted(TOOLSET.offers.items())}


def _describe_tool(offer: ToolDefinition) -> Json:
    # The NATS worker imports this package, and has no use for the SDK.
    from mcp.server.mcpserver.tools import Tool

    def listed() -> None: ...

    listed.__signature__ = inspect.Signature([*map(shorten_schema, offer.arguments.values())])  # type: ignore[attr-defined]
    is_array = get_origin(get_type_hints(offer.call)["return"]) is list
    operations = [OPERATIONS[name] for name in offer.operations]
    return {
        "version": _VERSION,
        "input_schema": Tool.from_function(listed).parameters,
        "output_shape": "array" if is_array else "object",
        "operations": offer.operations,
        "roles": [role for role in TOKEN_ROLES if all(role in one.roles for one in operations)],
    }
