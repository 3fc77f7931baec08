"""A conversation's working set and recovery log: short-lived notes that only its packs give back.

Each note is an episode of its author's that expires, so that any worker of a server can read it.
"""

import hashlib
from datetime import UTC, datetime, timedelta
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field

from brainconnect.compat.open_brain import rows
from brainconnect.compat.open_brain.rows import Namespace
from brainconnect.compat.toolset import (
    ToolTable,
    get_client_name,
    get_lookup_client,
    mask_arguments,
)
from brainconnect.core.model import limits, times
from brainconnect.core.model.errors import NotFound
from brainconnect.core.model.listing import Listed
from brainconnect.core.model.text import parse_choice
from brainconnect.mcp.arguments import describe_choices
from brainconnect.mcp.caller import Caller, Json

Name = Annotated[str, Field(min_length=1, max_length=500)]
Thread = Annotated[str, Field(max_length=500)]


class _Log(NamedTuple):
    name: str
    lifetime: timedelta
    # A pack gives at most this many of the latest notes.
    shown: int


_WORKING_SET = _Log("working_context", timedelta(minutes=30), 24)
_RECOVERY = _Log("quarantined_recovery", timedelta(days=1), 50)
_KINDS = (
    "recent_event",
    "structured_event",
    "current_intent",
    "active_correction",
    "task_state",
    "linked_durable_ref",
    "next_turn_guidance",
)
_OPEN_STATUSES = ("active", "recovery_pending")
_STATUSES = (*_OPEN_STATUSES, "wrapped", "reviewed", "compacted", "discarded", "expired")
_ACTIONS = (
    "review",
    "use_for_current_session",
    "compact_to_wrap",
    "promote_candidates",
    "discard",
    "defer",
)
_Status = Annotated[str, describe_choices(_STATUSES)]

TOOLS = ToolTable()


class Conversation(BaseModel):
    """Where an agent is talking. `session_key` names its lane."""

    agent: Name
    platform: Name
    server_id: Name
    channel_id: Name
    thread_id: Name | None = None
    session_key: Name


def name_conversation(
    caller: Caller, namespace: str, session_key: str, thread_id: str, *place: str
) -> Conversation:
    """Return the caller's conversation. `place` is its agent, platform, server and channel."""
    rows.require_own_namespace(caller, namespace)
    fields = dict(zip(("agent", "platform", "server_id", "channel_id"), place, strict=True))
    return Conversation(**fields, thread_id=thread_id or None, session_key=session_key)


@TOOLS.add("capture")
def working_set_append(
    caller: Caller,
    agent: Name,
    platform: Name,
    server_id: Name,
    channel_id: Name,
    session_key: Name,
    kind: Annotated[str, describe_choices(_KINDS)],
    content: Annotated[str, Field(max_length=4_000)],
    thread_id: Thread = "",
    confidence: Annotated[float, Field(ge=0, le=1)] | None = None,
    stale_at: str | None = None,
    trace_id: str | None = None,
    source_ref: str | None = None,
    durable_ref: Json | None = None,
    metadata: Json | None = None,
    namespace: Namespace = "",
) -> Json:
    """Keep a note in this conversation's context packs for 30 minutes."""
    place = agent, platform, server_id, channel_id
    conversation = name_conversation(caller, namespace, session_key, thread_id, *place)
    fields = {
        "kind": parse_choice(kind, "kind", _KINDS),
        "confidence": confidence,
        "stale_at": stale_at,
        "trace_id": trace_id,
        "source_ref": source_ref,
        "durable_ref": durable_ref,
        "metadata": metadata or {},
    }
    return _add_note(caller, conversation, _WORKING_SET, content, fields)


@TOOLS.add("capture")
def recovery_wal_append(
    caller: Caller,
    agent: Name,
    platform: Name,
    server_id: Name,
    channel_id: Name,
    session_key: Name,
    content: Annotated[str, Field(max_length=8_000)],
    thread_id: Thread = "",
    status: _Status = "active",
    trace_id: str | None = None,
    source_ref: str | None = None,
    metadata: Json | None = None,
    namespace: Namespace = "",
) -> Json:
    """Keep a note for a day, in case this conversation is cut off."""
    place = agent, platform, server_id, channel_id
    conversation = name_conversation(caller, namespace, session_key, thread_id, *place)
    fields = {
        "status": parse_choice(status, "status", _STATUSES),
        "trace_id": trace_id,
        "source_ref": source_ref,
        "metadata": metadata or {},
    }
    return _add_note(caller, conversation, _RECOVERY, content, fields)


@TOOLS.add("capture", "retract", "entries")
def recovery_wal_mark(
    caller: Caller,
    agent: Name,
    platform: Name,
    server_id: Name,
    channel_id: Name,
    session_key: Name,
    id: str,
    action: Annotated[str, describe_choices(_ACTIONS)],
    status: _Status,
    thread_id: Thread = "",
    purge: bool = False,
    namespace: Namespace = "",
) -> Json:
    """Record what you did with a recovery note, or take it back. It promotes nothing."""
    place = agent, platform, server_id, channel_id
    conversation = name_conversation(caller, namespace, session_key, thread_id, *place)
    changes = {
        "id": id,
        "last_action": parse_choice(action, "action", _ACTIONS),
        "status": parse_choice(status, "status", _STATUSES),
    }
    notes = _list_notes(caller, conversation, _RECOVERY)
    old = next((note for note in notes if _encode_note(note)["id"] == id), None)
    if old is None:
        raise NotFound("This conversation has no such recovery note; they last for a day.")
    reply: Json = {"accepted": True, "item": None}
    if not purge:
        fields = {"created_at": old.at, **(old.metadata or {}), **changes}
        reply = _add_note(caller, conversation, _RECOVERY, old.text, fields)
    caller.brain.retract(old.id, origin=get_client_name(caller))
    return reply | {"purged": purge}


def list_working_set(caller: Caller, conversation: Conversation) -> list[Json]:
    """Return the latest notes of a conversation's working set, the newest first."""
    notes = _list_notes(caller, conversation, _WORKING_SET)[: _WORKING_SET.shown]
    return list(map(_encode_note, notes))


def list_open_recovery(caller: Caller, conversation: Conversation) -> list[Json]:
    """Return the latest recovery notes that nobody has dealt with, the newest first."""
    items = map(_encode_note, _list_notes(caller, conversation, _RECOVERY))
    return [item for item in items if item.get("status") in _OPEN_STATUSES][: _RECOVERY.shown]


def _add_note(
    caller: Caller, conversation: Conversation, log: _Log, content: str, fields: Json
) -> Json:
    """Store a note, and return the tool's reply. A note that was marked keeps its first end."""
    end = times.to_timestamp(datetime.now(UTC) + log.lifetime)
    fields = {"label": log.name, "expires_at": end} | fields
    receipt = caller.brain.capture(
        content,
        kind="episode",
        tags=[rows.SCRATCH_TAG, _make_tag(conversation, log)],
        valid_until=fields["expires_at"],
        metadata=fields,
        origin=get_client_name(caller),
    )
    reply: Json = {"accepted": not receipt.quarantined, "not_durable_memory": True}
    if receipt.quarantined:
        return reply | {"reason": "quarantined", "item": None, "message": receipt.message}
    item = {"id": receipt.candidate_id, "trusted": False, "content": content, **fields}
    # Masking cuts a text as it does a query. The note itself is whole.
    item["content_truncated"] = len(content) > limits.QUERY_BYTES
    return reply | {"reason": None, "item": mask_arguments(item)}


def _list_notes(caller: Caller, conversation: Conversation, log: _Log) -> list[Listed]:
    """Return the caller's own notes that have not expired, the newest first."""
    own = rows.get_own_namespace(caller)
    listing = caller.brain.entries(
        kinds="episode",
        tags=_make_tag(conversation, log),
        include_pending=True,
        limit=limits.RESULTS,
        client=get_lookup_client(caller),
    )
    return [note for note in listing.entries if note.author == own]


def _make_tag(conversation: Conversation, log: _Log) -> str:
    """Return the tag that one conversation's notes in one log have, and no others."""
    digest = hashlib.sha256(conversation.model_dump_json().encode()).hexdigest()
    return f"{log.name}:{digest[:20]}"


def _encode_note(note: Listed) -> Json:
    fields = {"id": note.id, "created_at": note.at, **(note.metadata or {})}
    return fields | {"trusted": note.trusted, "content": note.text}
