"""The contract that `get_contract` gives, in the form that Open Brain's clients check."""

import hashlib
import inspect
import json
from collections.abc import Mapping
from typing import get_origin, get_type_hints

from mcp.server.mcpserver.tools import Tool

from brainconnect import __version__
from brainconnect.compat.toolset import ToolDefinition
from brainconnect.core.model.actor import TOKEN_ROLES
from brainconnect.core.operations.declaration import OPERATIONS
from brainconnect.mcp.arguments import shorten_schema
from brainconnect.mcp.caller import Json

# These name the edition of Open Brain's contract that the tools follow. A client refuses a server
# that gives any other, so the hash is that edition's, and not one of our own schemas.
_EDITION = {
    "contract_scope": "required_openbrain_memory_contract",
    "contract_version": "2026-08-09.memory-tools.v24",
    "schema_version": 1,
    "schema_hash": "b9157706e09023bc7d3459d5e3d42360fe92179c70e9c3c460bad7be9bf83377",
    "min_client_versions": {"openbrain-memory": "0.1.15"},
    "compatible_client_ranges": {"openbrain-memory": ">=0.1.15 <1.0.0"},
}
# Each tool's version in that edition, unless it is 1.
_TOOL_VERSIONS = {
    "agent_context_pack": 3,
    "append_session_event": 8,
    "get_entry": 2,
    "lane_load": 2,
    "lane_upsert": 2,
    "list_repo_facts": 2,
    "log_thought": 2,
    "search_all": 2,
    "session_context": 3,
    "session_start": 2,
    "session_wrap": 2,
    "upsert_repo_fact": 2,
}
# The keywords of JSON Schema that the contract's notation has, and its name for each.
_KEYWORDS = {
    "description": "description",
    "default": "default",
    "minimum": "min",
    "maximum": "max",
    "minLength": "minLength",
    "maxLength": "maxLength",
    "maxItems": "maxItems",
    "additionalProperties": "additionalProperties",
}


def describe_contract(tools: Mapping[str, ToolDefinition]) -> Json:
    """Return the part of the contract that is the same for every caller."""
    described = {name: _describe_tool(name, tool) for name, tool in sorted(tools.items())}
    return {
        "service": "brainconnect",
        "service_version": __version__,
        **_EDITION,
        "tools_hash": hashlib.sha256(json.dumps(described).encode()).hexdigest(),
        "capabilities": [
            {"name": name, "version": tool["version"], "kind": "tool"}
            for name, tool in described.items()
        ],
        "tool_contracts": described,
    }


def _describe_tool(name: str, tool: ToolDefinition) -> Json:
    """Return a tool's contract: its arguments, its result's shape and who may call it."""

    # The SDK makes schemas only from functions, so this one stands in, without the caller.
    def stand_in() -> None: ...

    stand_in.__signature__ = inspect.Signature([*map(shorten_schema, tool.arguments.values())])  # type: ignore[attr-defined]
    schema = Tool.from_function(stand_in).parameters
    is_array = get_origin(get_type_hints(tool.call)["return"]) is list
    operations = [OPERATIONS[operation] for operation in tool.operations]
    return {
        "version": _TOOL_VERSIONS.get(name, 1),
        "input_schema": _convert_fields(schema, schema.get("$defs", {})),
        "output_shape": "array" if is_array else "object",
        "operations": tool.operations,
        "roles": [
            role for role in TOKEN_ROLES if all(role in declared.roles for declared in operations)
        ],
    }


def _convert_fields(schema: Json, definitions: Json) -> Json:
    """Return an object's JSON Schema as the contract writes it: each field under its name."""
    return {
        name: _convert_field(field, definitions) | {"required": name in schema.get("required", ())}
        for name, field in schema["properties"].items()
    }


def _convert_field(schema: Json, definitions: Json) -> Json:
    """Return one value's JSON Schema in the contract's notation, which has no null or `$ref`."""
    field = {
        theirs: schema[ours] for ours, theirs in _KEYWORDS.items() if schema.get(ours) is not None
    }
    if "$ref" in schema:
        return _convert_field(definitions[schema["$ref"].rpartition("/")[2]], definitions) | field
    if "anyOf" in schema:
        variants = [
            _convert_field(variant, definitions)
            for variant in schema["anyOf"]
            if variant.get("type") != "null"
        ]
        union = {"type": "union", "variants": variants}
        return (union if len(variants) > 1 else variants[0]) | field
    if "items" in schema:
        field["items"] = _convert_field(schema["items"], definitions)
    if "properties" in schema:
        field["fields"] = _convert_fields(schema, definitions)
    return {"type": schema["type"], **field}
