"""The tools that give a context pack, or only pointers to what it would hold."""

import json
from typing import Annotated

from pydantic import Field

from brainconnect.compat.open_brain import context_pack, rows
from brainconnect.compat.open_brain.context_pack import (
    SECTIONS,
    Budget,
    PackRequest,
    Position,
    PriorContext,
)
from brainconnect.compat.open_brain.rows import Namespace
from brainconnect.compat.open_brain.scratch import Name, Thread, name_conversation
from brainconnect.compat.toolset import ToolTable, mask_arguments
from brainconnect.core.model import limits
from brainconnect.core.model.listing import Listed
from brainconnect.mcp.arguments import describe_choices
from brainconnect.mcp.caller import Caller, Json

_MOST_POINTERS = 16

TOOLS = ToolTable()


@TOOLS.add("entries", "lane")
def agent_context_pack(
    caller: Caller,
    agent: Name,
    platform: Name,
    server_id: Name,
    channel_id: Name,
    session_key: Name,
    thread_id: Thread = "",
    query: str | None = None,
    repo: str | None = None,
    requested_sections: Annotated[list[str] | None, describe_choices(SECTIONS)] = None,
    include_unreviewed_recovery: bool = False,
    prior_context: PriorContext | None = None,
    continue_from: Position | None = None,
    budget: Budget | None = None,
    namespace: Namespace = "",
) -> Json:
    """Get what one turn needs, within one budget. Rely only on trusted: true."""
    place = agent, platform, server_id, channel_id
    conversation = name_conversation(caller, namespace, session_key, thread_id, *place)
    request = PackRequest(
        query=query,
        repo=repo,
        requested_sections=requested_sections,
        include_unreviewed_recovery=include_unreviewed_recovery,
        prior_context=prior_context or [],
        continue_from=continue_from or Position(offset=0),
        budget=budget or Budget(),
    )
    return context_pack.build_context_pack(caller, conversation, request)


@TOOLS.add("entries")
def agent_reflex_pointers(
    caller: Caller,
    agent: Name,
    platform: Name,
    server_id: Name,
    channel_id: Name,
    session_key: Name,
    query: Annotated[str, Field(min_length=1)],
    thread_id: Thread = "",
    prior_context: PriorContext | None = None,
    budget: Budget | None = None,
    namespace: Namespace = "",
) -> Json:
    """Point to the trusted entries that match a query, without their text. get_entry reads one."""
    place = agent, platform, server_id, channel_id
    conversation = name_conversation(caller, namespace, session_key, thread_id, *place)
    matches, _ = context_pack.find_new_matches(caller, query, prior_context or [], _MOST_POINTERS)
    pointers = list(map(_encode_pointer, matches))
    room = (budget or Budget()).max_tokens * limits.BYTES_PER_TOKEN
    while len(json.dumps(pointers)) > room:
        pointers.pop()
    is_cut = len(pointers) < len(matches)
    cut = {"source": "pointers", "reason": "whole_pack_budget", "max_chars": room}
    return {
        "schema": "openbrain.agent_reflex_pointers.v1",
        "status": "ok",
        "placement": "client_owned",
        "resolvable_reference_only": True,
        "scope": context_pack.encode_scope(caller, conversation),
        "query": mask_arguments(query),
        "pointers": {
            "label": "pointers",
            "namespace_scoped": True,
            "resolvable_reference_only": True,
            "items": pointers,
            "item_count": len(pointers),
            "truncated": is_cut,
        },
        "warnings": {"truncation": [cut] if is_cut else []},
        "budget": {"requested": budget.model_dump(exclude_unset=True) if budget else None},
        "citations": [
            {"id": pointer["citation_id"], "kind": "pointer", "source_ref": pointer["source_ref"]}
            for pointer in pointers
        ],
    }


def _encode_pointer(entry: Listed) -> Json:
    """Return a pointer. The Python client refuses any further field, and any id but a UUID."""
    source_type = rows.TABLES[rows.get_table_name(entry)].source_type
    identity = {"id": rows.encode_uuid(entry.id), "namespace": rows.get_namespace(entry)}
    return {
        **identity,
        "source_type": source_type,
        "tier": entry.tier,
        "created_at": entry.at,
        "updated_at": entry.reviewed_at,
        "citation_id": f"brain_record:{source_type}:{identity['id']}",
        "source_ref": {"source": "brain", "type": source_type, **identity},
    }
