"""Open Brain's toolset: the list of its tools, its refusals, and `get_contract`."""

import hashlib
import inspect
import json
from functools import cache
from typing import get_origin, get_type_hints

from mcp.server.mcpserver.tools import Tool

from brainconnect import __version__
from brainconnect.compat.open_brain import curation, entries, lanes, proposals, search
from brainconnect.compat.toolset import RECORDS_NOTE, ToolDefinition, ToolsetDefinition, ToolTable
from brainconnect.core.model import times
from brainconnect.core.model.actor import TOKEN_ROLES
from brainconnect.core.model.errors import BrainError
from brainconnect.core.operations.declaration import OPERATIONS
from brainconnect.mcp.arguments import shorten_schema
from brainconnect.mcp.caller import Caller, Json

# The contract's version would rise only if a tool lost an argument or a field. None may.
_VERSION = 1
# Open Brain's class of error for each of our codes. The tools that write to a lane have more.
_ERROR_CLASSES = {
    "forbidden": "auth_denied",
    "backend_error": "retryable_outage",
    "rate_limited": "retryable_outage",
}
_LANE_WRITES = ("session_start", "append_session_event", "session_wrap", "lane_upsert")
_LANE_ERROR_CLASSES = {
    "invalid_request": "scope_validation",
    "not_found": "scope_validation",
    "conflict": "unsupported_operation",
}

TOOLS = ToolTable()


@TOOLS.add("whoami")
def get_contract(caller: Caller) -> Json:
    """Describe every tool: its arguments, its result, and the roles that may call it."""
    return {
        "service": "brainconnect",
        "contract_version": __version__,
        "schema_version": _VERSION,
        "schema_hash": hashlib.sha256(json.dumps(_describe_tools()).encode()).hexdigest(),
        "generated_at": times.now(),
        "role": caller.brain.whoami().role,
        # Any MCP client will do.
        "min_client_versions": {},
        "compatible_client_ranges": {},
        "transport": {
            "mcp": "stdio" if caller.is_local else "streamable-http",
            "session_required": False,
        },
        "capabilities": [
            {"name": name, "version": _VERSION, "kind": "tool"} for name in _describe_tools()
        ],
        "tool_contracts": _describe_tools(),
    }


@cache
def _describe_tools() -> dict[str, Json]:
    return {name: _describe_tool(tool) for name, tool in sorted(TOOLSET.tools.items())}


def _describe_tool(tool: ToolDefinition) -> Json:
    """Return a tool's contract: its schema, its result's shape and who may call it."""

    # The SDK makes schemas only from functions, so this one stands in, without the caller.
    def stand_in() -> None: ...

    stand_in.__signature__ = inspect.Signature([*map(shorten_schema, tool.arguments.values())])  # type: ignore[attr-defined]
    is_array = get_origin(get_type_hints(tool.call)["return"]) is list
    operations = [OPERATIONS[name] for name in tool.operations]
    return {
        "version": _VERSION,
        "input_schema": Tool.from_function(stand_in).parameters,
        "output_shape": "array" if is_array else "object",
        "operations": tool.operations,
        "roles": [
            role for role in TOKEN_ROLES if all(role in declared.roles for declared in operations)
        ],
    }


def _encode_refusal(tool: str, refusal: BrainError) -> Json:
    classes = _ERROR_CLASSES
    if tool in _LANE_WRITES:
        classes = _ERROR_CLASSES | _LANE_ERROR_CLASSES
    return {
        "error": classes.get(refusal.code, refusal.code),
        "message": str(refusal),
        "code": refusal.code,
        "retryable": refusal.retryable,
    }


TOOLSET = ToolsetDefinition(
    instructions="A memory that people review. Search before you assume, and log what a later "
    f"session will need: it stays in your namespace until a person promotes it. {RECORDS_NOTE}",
    tools=TOOLS | curation.TOOLS | entries.TOOLS | proposals.TOOLS | lanes.TOOLS | search.TOOLS,
    refusal=_encode_refusal,
)
