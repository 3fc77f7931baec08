"""Open Brain's lanes. A `session_key` is a lane's name, and its scope fields are pinned to it."""

from collections import Counter
from contextlib import suppress
from typing import Annotated

from pydantic import Field

from brainconnect.compat.open_brain import rows
from brainconnect.compat.open_brain.proposals import SourceRefs, format_first_source_ref
from brainconnect.compat.open_brain.rows import Namespace, TierName
from brainconnect.compat.toolset import Names, ToolTable, get_client_name, parse_names
from brainconnect.core.model import limits
from brainconnect.core.model.errors import InvalidRequest, NotFound
from brainconnect.core.model.private_text import strip_private
from brainconnect.core.model.tags import make_project_tag, quote_tag
from brainconnect.core.model.text import parse_choice
from brainconnect.features.lanes.records import (
    EVENT_TYPES,
    LANE_STATUSES,
    Lane,
    LaneNote,
    LaneReceipt,
    LaneSummary,
)
from brainconnect.mcp.arguments import EMPTY_CLEARS, describe_choices
from brainconnect.mcp.caller import Caller, Json

# Where a conversation takes place. They are kept in the lane's metadata.
SCOPE_FIELDS = ("agent", "platform", "server_id", "channel_id", "thread_id")
_Clearable = Annotated[str | None, EMPTY_CLEARS]
_Status = Annotated[str, describe_choices(LANE_STATUSES)]
_ForNewLane = Annotated[str, Field(description="Used only if this call makes the lane.")]
# The values of an event's `memory_lifecycle_action` that ask for its text to be kept for good.
_KEEPING_ACTIONS = ("promote", "nominate_shared")
# Open Brain's name for what became of an event in `tier_lane`, and ours.
_FATE_NAMES = {
    "graduated": "proposed",
    "kept": "kept",
    "archived": "passing",
    "manual_review": "short",
    "duplicates": "known",
}


TOOLS = ToolTable()


@TOOLS.add("start_lane")
def session_start(
    caller: Caller,
    session_key: str,
    project: str = "",
    topic: str = "",
    agent: str = "",
    platform: str = "",
    server_id: str = "",
    channel_id: str = "",
    thread_id: str = "",
    namespace: Namespace = "",
) -> Json:
    """Begin a line of work or resume it, and get its latest events. They are unreviewed."""
    own = rows.require_own_namespace(caller, namespace)
    lane = caller.brain.start_lane(
        session_key,
        topic=topic or None,
        metadata={"project": project} if project else None,
        pinned=_to_pinned_fields(agent, platform, server_id, channel_id, thread_id),
        origin=get_client_name(caller),
    )
    events = encode_events(lane)
    return {
        "lane": encode_lane(lane, own),
        "events": events,
        "events_returned": len(events),
        "is_new": lane.is_new,
        "warnings": lane.warnings,
    }


@TOOLS.add("add_lane_event")
def append_session_event(
    caller: Caller,
    session_key: str,
    event_type: Annotated[str, describe_choices(EVENT_TYPES)],
    content: str,
    importance: TierName = "warm",
    create_if_missing: bool = False,
    source: str = "",
    artifact_path: str = "",
    transcript_ref: str = "",
    transcript: str = "",
    occurred_at: str = "",
    metadata: Json | None = None,
    agent: str = "",
    platform: str = "",
    server_id: str = "",
    channel_id: str = "",
    thread_id: str = "",
    namespace: Namespace = "",
    project: _ForNewLane = "",
    topic: _ForNewLane = "",
) -> Json:
    """Add an event to a lane's journal."""
    own = rows.require_own_namespace(caller, namespace)
    metadata = metadata or {}
    action = metadata.get("memory_lifecycle_action")
    extras = {"source": source, "transcript_ref": transcript_ref, "transcript": transcript}
    receipt = caller.brain.add_lane_event(
        session_key,
        content,
        type=event_type,
        importance=importance,
        at=occurred_at or None,
        source_ref=artifact_path or None,
        metadata=metadata | {name: value for name, value in extras.items() if value},
        pinned=_to_pinned_fields(agent, platform, server_id, channel_id, thread_id),
        # Each step in a candidate's life repeats its text.
        once=action is None,
        create=create_if_missing,
        origin=get_client_name(caller),
    )
    if receipt.is_new and (project or topic):
        lane_upsert(caller, session_key, project=project or None, topic=topic or None)
    reply = {
        "event_id": receipt.id,
        "lane_created": receipt.is_new,
        "event_type": event_type.lower(),
        "importance": importance.lower(),
        "created_at": receipt.at,
        "writer_identity": get_client_name(caller),
        "token_identity": own,
        **_encode_outcome(receipt),
    }
    asks_to_keep = action in _KEEPING_ACTIONS or metadata.get("share_candidate") is True
    if asks_to_keep and not receipt.quarantined:
        is_decision = metadata.get("candidate_type") == "durable_decision"
        proposal = caller.brain.capture(
            strip_private(content),
            kind="decision" if is_decision else "fact",
            source_ref=receipt.id,
            origin=get_client_name(caller),
            own_copy=True,
        )
        reply["proposal"] = rows.encode_receipt(proposal, own)
        reply["message"] = f"{receipt.message} {proposal.message}"
    return reply


@TOOLS.add("lane", "lanes")
def session_context(
    caller: Caller,
    session_key: str = "",
    channel_id: str = "",
    thread_id: str = "",
    include_events: bool = True,
    event_limit: int = 50,
    event_types: Names = None,
    importance: TierName = "",
    namespace: Namespace = "",
) -> Json:
    """Read a lane and its latest events, by its key or by its channel."""
    own = rows.require_own_namespace(caller, namespace)
    if not (session_key or channel_id):
        raise InvalidRequest("Name the lane: give a session_key or a channel_id.")
    if not session_key:
        session_key = _find_lane_in_channel(caller, channel_id, thread_id)
    if session_key:
        with suppress(NotFound):
            lane = caller.brain.lane(
                session_key,
                limit=event_limit if include_events else 1,
                types=parse_names(event_types),
                importance=importance,
                client=get_client_name(caller),
            )
            events = encode_events(lane) if include_events else []
            return {"lane": encode_lane(lane, own), "events": events, "event_count": len(events)}
    return {"lane": None, "events": [], "event_count": 0}


@TOOLS.add("wrap_lane", "update_lane")
def session_wrap(
    caller: Caller,
    session_key: str,
    summary: str,
    key_decisions: list[str] | str | None = None,
    next_steps: list[str] | str | None = None,
    project: str = "",
    source_refs: SourceRefs = None,
    agent: str = "",
    platform: str = "",
    server_id: str = "",
    channel_id: str = "",
    thread_id: str = "",
    namespace: Namespace = "",
) -> Json:
    """Leave a summary for whoever carries on, and make it the lane's context. It stays active."""
    rows.require_own_namespace(caller, namespace)
    if not project and caller.may("read"):
        with suppress(NotFound):
            lane = caller.brain.lane(session_key, limit=1, client=get_client_name(caller))
            project = _read_metadata(lane.lane, "project") or ""
    receipt = caller.brain.wrap_lane(
        session_key,
        summary,
        decisions=key_decisions,
        next_steps=next_steps,
        tags=quote_tag(make_project_tag(project)) if project.strip() else None,
        pinned=_to_pinned_fields(agent, platform, server_id, channel_id, thread_id),
        source_ref=format_first_source_ref(source_refs),
        origin=get_client_name(caller),
    )
    updates_context = not receipt.quarantined
    if updates_context:
        metadata = {"project": project} if project else None
        caller.brain.update_lane(
            session_key, scratchpad=summary, metadata=metadata, origin=get_client_name(caller)
        )
    return {
        "session_id": receipt.id,
        "lane_status": receipt.status,
        "event_count": receipt.event_count,
        "context_updated": updates_context,
        **_encode_outcome(receipt),
    }


@TOOLS.add("update_lane")
def lane_upsert(
    caller: Caller,
    session_key: str,
    status: _Status = "",
    agent: _Clearable = None,
    source: _Clearable = None,
    channel_id: _Clearable = None,
    thread_id: _Clearable = None,
    project: _Clearable = None,
    topic: _Clearable = None,
    current_context_md: _Clearable = None,
    metadata: Json | None = None,
    namespace: Namespace = "",
) -> Json:
    """Make a lane or change it. What you leave out is kept, and an empty text clears."""
    rows.require_own_namespace(caller, namespace)
    fields = {
        "agent": agent,
        "platform": source,
        "channel_id": channel_id,
        "thread_id": thread_id,
        "project": project,
    }
    changed = {name: value or None for name, value in fields.items() if value is not None}
    receipt = caller.brain.update_lane(
        session_key,
        scratchpad=current_context_md,
        status=status or None,
        topic=topic,
        metadata=(metadata or {}) | changed,
        origin=get_client_name(caller),
    )
    return {
        "id": receipt.lane,
        "session_key": receipt.lane,
        "status": receipt.status,
        "is_new": receipt.is_new,
        "updated_at": receipt.at,
        "message": receipt.message,
    }


@TOOLS.add("lanes", "lane")
def lane_load(
    caller: Caller,
    session_key: str = "",
    project: str = "",
    agent: str = "",
    channel_id: str = "",
    status: _Status = "active",
    limit: Annotated[int, Field(ge=1, le=50)] = 10,
    namespace: Namespace = "",
) -> Json:
    """List your lanes, the latest to change first."""
    own = rows.require_own_namespace(caller, namespace)
    fields = {"project": project, "agent": agent, "channel_id": channel_id}
    if session_key:
        names = [session_key]
    else:
        names = [summary.name for summary in _find_lanes(caller, status, limit, **fields)]
    wanted = fields | {"status": parse_choice(status, "status", LANE_STATUSES)}
    lanes = []
    for name in names:
        with suppress(NotFound):
            row = encode_lane(caller.brain.lane(name, limit=1, client=get_client_name(caller)), own)
            # A lane that was named by its key has not been filtered yet.
            if all(value in ("", row[field]) for field, value in wanted.items()):
                lanes.append(row)
    return {"lanes": lanes, "count": len(lanes)}


@TOOLS.add("propose_from_lane")
def tier_lane(
    caller: Caller,
    session_key: str,
    dry_run: bool = True,
    limit: int = 100,
    namespace: Namespace = "",
) -> Json:
    """Propose a lane's lasting facts, decisions and hand-offs. It previews unless told not to."""
    rows.require_own_namespace(caller, namespace)
    # Only the lane's latest `limit` events are looked at.
    events = caller.brain.propose_from_lane(
        session_key, limit=limit, dry_run=dry_run, origin=get_client_name(caller)
    )
    counts = Counter[str](event.fate for event in events)
    return {
        "scanned": len(events),
        **{theirs: counts[ours] for theirs, ours in _FATE_NAMES.items()},
        "dry_run": dry_run,
        "proposed": [event.id for event in events if event.id and event.fate == "proposed"],
    }


def encode_lane(lane: Lane, own: str) -> Json:
    """Return a lane as Open Brain's row. `own` is the caller's namespace."""
    summary = lane.lane
    fields = (*SCOPE_FIELDS, "project")
    return {
        "id": summary.name,
        "session_key": summary.name,
        "namespace": own,
        "trusted": summary.trusted and (not lane.scratchpad or lane.scratchpad.trusted),
        "status": summary.status,
        **{name: _read_metadata(summary, name) for name in fields},
        "source": _read_metadata(summary, "platform"),
        "topic": summary.topic,
        "current_context_md": lane.scratchpad.text if lane.scratchpad else None,
        # Open Brain has no column for `server_id`, so its clients look for that in here.
        "metadata": {
            key: value
            for key, value in (summary.metadata or {}).items()
            if key not in fields or key == "server_id"
        },
        "created_at": summary.started_at,
        "updated_at": summary.updated_at,
        "ended_at": None if summary.status == "active" else summary.updated_at,
    }


def encode_events(lane: Lane) -> list[Json]:
    """Return a lane's events as rows, the newest first."""
    return list(map(_encode_event, reversed(lane.events)))


def _encode_event(event: LaneNote) -> Json:
    metadata = dict(event.metadata or {})
    return {
        "id": event.id,
        "trusted": event.trusted,
        "event_type": event.type,
        "content": event.text,
        "importance": event.importance,
        "artifact_path": event.source_ref,
        **{name: metadata.pop(name, None) for name in ("source", "transcript_ref", "transcript")},
        "metadata": metadata,
        "created_by": event.author,
        "created_at": event.at,
        "occurred_at": event.at,
    }


def _encode_outcome(receipt: LaneReceipt) -> Json:
    outcome: Json = {"lane_id": receipt.lane, "message": receipt.message}
    if receipt.repeat:
        outcome["duplicate"] = True
    if receipt.quarantined:
        outcome["quarantined"] = True
    return outcome


def _to_pinned_fields(*values: str) -> dict[str, str]:
    """Name values that are in the order of `SCOPE_FIELDS`, and leave out the empty ones."""
    return {name: value for name, value in zip(SCOPE_FIELDS, values, strict=True) if value}


def _read_metadata(lane: LaneSummary, name: str) -> str | None:
    value = (lane.metadata or {}).get(name)
    return None if value is None else str(value)


def _find_lanes(caller: Caller, status: str, limit: int, **fields: str) -> list[LaneSummary]:
    """Return the lanes whose metadata has each of the fields that is not empty."""
    metadata = {name: value for name, value in fields.items() if value}
    return caller.brain.lanes(status=status, metadata=metadata, limit=limit)


def _find_lane_in_channel(caller: Caller, channel_id: str, thread_id: str) -> str:
    """Return the name of a thread's lane, or with no thread the channel's own; else ""."""
    lanes = _find_lanes(caller, "any", limits.RESULTS, channel_id=channel_id, thread_id=thread_id)
    for summary in lanes:
        if _read_metadata(summary, "thread_id") == (thread_id or None):
            return summary.name
    return ""
