"""Open Brain's toolset: the list of its tools, its refusals, and the two that describe it."""

from functools import cache

from brainconnect import __version__
from brainconnect.compat.open_brain import (
    contract,
    curation,
    decomposition,
    entities,
    entries,
    lanes,
    packs,
    proposals,
    scratch,
    search,
    transcripts,
)
from brainconnect.compat.toolset import RECORDS_NOTE, ToolsetDefinition, ToolTable
from brainconnect.core.model import times
from brainconnect.core.model.errors import BrainError
from brainconnect.core.model.serialization import to_json
from brainconnect.mcp.caller import Caller, Json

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
    return _describe_contract() | {
        "generated_at": times.now(),
        "role": caller.brain.whoami().role,
        "transport": {
            "mcp": "stdio" if caller.is_local else "streamable-http",
            "session_required": False,
        },
    }


@TOOLS.add("doctor")
def operator_doctor(caller: Caller) -> Json:
    """Check the server's configuration, database, history, indexes and model."""
    diagnosis = caller.brain.doctor()
    return {
        "status": "healthy" if diagnosis.ok else "unhealthy",
        "generated_at": times.now(),
        "runtime": {"service": "brainconnect", "version": __version__},
        "checks": to_json(diagnosis.checks),
    }


@cache
def _describe_contract() -> Json:
    return contract.describe_contract(TOOLSET.tools)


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
    tools=TOOLS
    | curation.TOOLS
    | entries.TOOLS
    | proposals.TOOLS
    | lanes.TOOLS
    | search.TOOLS
    | packs.TOOLS
    | scratch.TOOLS
    | transcripts.TOOLS
    | decomposition.TOOLS
    | entities.TOOLS,
    refusal=_encode_refusal,
)
