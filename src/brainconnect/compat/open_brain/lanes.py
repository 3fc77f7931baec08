"""Open Brain's lanes. A `session_key` is a lane's name, and its scope fields are pinned to it."""

from collections import Counter
from contextlib import suppress
from typing import Annotated

from pydantic import Field

from brainconnect.compat.open_brain import rows
from brainconnect.compat.open_brain.proposals import SourceRefs, format_first_source_ref
from brainconnect.compat.open_brain.rows import TOOLSET, Namespace, TierName
from brainconnect.compat.toolset import Names, get_client_name, parse_names
from brainconnect.core.model import limits
from brainconnect.core.model.errors import InvalidRequest, NotFound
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

SCOPE_FIELDS = ("agent", "platform", "server_id", "channel_id", "thread_id")
_Clearable = Annotated[str | None, EMPTY_CLEARS]
_Status = Annotated[str, describe_choices(LANE_STATUSES)]
_FATE_NAMES = {
    "graduated": "proposed",
    "kept": "kept",
    "archived": "passing",
    "manual_review": "short",
    "duplicates": "known",
}


@TOOLSET.tool("start_lane")
def session_start(
    me: Caller,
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
    own = rows.require_own_namespace(me, namespace)
    lane = me.brain.start_lane(
        session_key,
        topic=topic or None,
        metadata={"project": project} if project else None,
        pinned=_to_pinned_fields(agent, platform, server_id, channel_id, thread_id),
        origin=get_client_name(me),
    )
    events = encode_events(lane)
    return {
        "lane": encode_lane(lane, own),
        "events": events,
        "events_returned": len(events),
        "is_new": lane.is_new,
        "warnings": lane.warnings,
    }


@TOOLSET.tool("add_lane_event")
def append_session_event(
    me: Caller,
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
) -> Json:
    """Add an event to a lane's journal."""
    own = rows.require_own_namespace(me, namespace)
    more = {"source": source, "transcript_ref": transcript_ref, "transcript": transcript}
    receipt = me.brain.add_lane_event(
        session_key,
        content,
        type=event_type,
        importance=importance,
        at=occurred_at or None,
        source_ref=artifact_path or None,
        metadata=(metadata or {}) | {name: value for name, value in more.items() if value},
        pinned=_to_pinned_fields(agent, platform, server_id, channel_id, thread_id),
        once=True,
        create=create_if_missing,
        origin=get_client_name(me),
    )
    return {
        "event_id": receipt.id,
        "lane_created": receipt.is_new,
        "event_type": event_type.lower(),
        "importance": importance.lower(),
        "created_at": receipt.at,
        "writer_identity": get_client_name(me),
        "token_identity": own,
        **_encode_outcome(receipt),
    }


@TOOLSET.tool("lane", "lanes")
def session_context(
    me: Caller,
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
    own = rows.require_own_namespace(me, namespace)
    if not (session_key or channel_id):
        raise InvalidRequest("Name the lane: give a session_key or a channel_id.")
    if not session_key:
        in_channel = _find_lanes(
            me, "any", limits.RESULTS, channel_id=channel_id, thread_id=thread_id
        )
        threads = (
            one for one in in_channel if _read_metadata(one, "thread_id") == (thread_id or None)
        )
        session_key = next((one.name for one in threads), "")
    if session_key:
        with suppress(NotFound):
            lane = me.brain.lane(
                session_key,
                limit=event_limit if include_events else 1,
                types=parse_names(event_types),
                importance=importance,
                client=get_client_name(me),
            )
            events = encode_events(lane) if include_events else []
            return {"lane": encode_lane(lane, own), "events": events, "event_count": len(events)}
    return {"lane": None, "events": [], "event_count": 0}


@TOOLSET.tool("wrap_lane", "update_lane")
def session_wrap(
    me: Caller,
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
    rows.require_own_namespace(me, namespace)
    if not project and me.may("read"):
        with suppress(NotFound):
            project = (
                _read_metadata(
                    me.brain.lane(session_key, limit=1, client=get_client_name(me)).lane, "project"
                )
                or ""
            )
    receipt = me.brain.wrap_lane(
        session_key,
        summary,
        decisions=key_decisions,
        next_steps=next_steps,
        tags=quote_tag(make_project_tag(project)) if project.strip() else None,
        pinned=_to_pinned_fields(agent, platform, server_id, channel_id, thread_id),
        source_ref=format_first_source_ref(source_refs),
        origin=get_client_name(me),
    )
    if is_news := not (receipt.repeat or receipt.quarantined):
        about = {"project": project} if project else None
        me.brain.update_lane(
            session_key, scratchpad=summary, metadata=about, origin=get_client_name(me)
        )
    return {
        "session_id": receipt.id,
        "lane_status": receipt.status,
        "event_count": receipt.event_count,
        "context_updated": is_news,
        **_encode_outcome(receipt),
    }


@TOOLSET.tool("update_lane")
def lane_upsert(
    me: Caller,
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
    rows.require_own_namespace(me, namespace)
    fields = {
        "agent": agent,
        "platform": source,
        "channel_id": channel_id,
        "thread_id": thread_id,
        "project": project,
    }
    changed = {name: value or None for name, value in fields.items() if value is not None}
    receipt = me.brain.update_lane(
        session_key,
        scratchpad=current_context_md,
        status=status or None,
        topic=topic,
        metadata=(metadata or {}) | changed,
        origin=get_client_name(me),
    )
    return {
        "id": receipt.lane,
        "session_key": receipt.lane,
        "status": receipt.status,
        "is_new": receipt.is_new,
        "updated_at": receipt.at,
        "message": receipt.message,
    }


@TOOLSET.tool("lanes", "lane")
def lane_load(
    me: Caller,
    session_key: str = "",
    project: str = "",
    agent: str = "",
    channel_id: str = "",
    status: _Status = "active",
    limit: Annotated[int, Field(ge=1, le=50)] = 10,
    namespace: Namespace = "",
) -> Json:
    """List your lanes, the latest to change first."""
    own = rows.require_own_namespace(me, namespace)
    given = {"project": project, "agent": agent, "channel_id": channel_id}
    names = (
        [session_key]
        if session_key
        else [one.name for one in _find_lanes(me, status, limit, **given)]
    )
    wanted = given | {"status": parse_choice(status, "status", LANE_STATUSES)}
    lanes = []
    for name in names:
        with suppress(NotFound):
            lanes.append(encode_lane(me.brain.lane(name, limit=1, client=get_client_name(me)), own))
    lanes = [one for one in lanes if all(value in ("", one[k]) for k, value in wanted.items())]
    return {"lanes": lanes, "count": len(lanes)}


@TOOLSET.tool("propose_from_lane")
def tier_lane(
    me: Caller, session_key: str, dry_run: bool = True, limit: int = 100, namespace: Namespace = ""
) -> Json:
    """Propose a lane's lasting facts, decisions and hand-offs. It previews unless told not to."""
    rows.require_own_namespace(me, namespace)
    fates = me.brain.propose_from_lane(
        session_key, limit=limit, dry_run=dry_run, origin=get_client_name(me)
    )
    counts = Counter[str](one.fate for one in fates)
    return {
        "scanned": len(fates),
        **{theirs: counts[ours] for theirs, ours in _FATE_NAMES.items()},
        "dry_run": dry_run,
        "proposed": [one.id for one in fates if one.id and one.fate == "proposed"],
    }


def encode_lane(lane: Lane, own: str) -> Json:
    about, fields = lane.lane, (*SCOPE_FIELDS, "project")
    return {
        "id": about.name,
        "session_key": about.name,
        "namespace": own,
        "trusted": about.trusted and (not lane.scratchpad or lane.scratchpad.trusted),
        "status": about.status,
        **{name: _read_metadata(about, name) for name in fields},
        "source": _read_metadata(about, "platform"),
        "topic": about.topic,
        "current_context_md": lane.scratchpad and lane.scratchpad.text,
        "metadata": {k: v for k, v in (about.metadata or {}).items() if k not in fields},
        "created_at": about.started_at,
        "updated_at": about.updated_at,
        "ended_at": None if about.status == "active" else about.updated_at,
    }


def encode_events(lane: Lane) -> list[Json]:
    """The newest first."""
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
    }


def _encode_outcome(receipt: LaneReceipt) -> Json:
    marks = {"duplicate": receipt.repeat, "quarantined": receipt.quarantined}
    return {"lane_id": receipt.lane, "message": receipt.message} | {
        name: True for name, holds in marks.items() if holds
    }


def _to_pinned_fields(*values: str) -> dict[str, str]:
    return {name: value for name, value in zip(SCOPE_FIELDS, values, strict=True) if value}


def _read_metadata(lane: LaneSummary, name: str) -> str | None:
    value = (lane.metadata or {}).get(name)
    return None if value is None else str(value)


def _find_lanes(me: Caller, status: str, limit: int, **fields: str) -> list[LaneSummary]:
    given = {name: value for name, value in fields.items() if value}
    return me.brain.lanes(status=status, metadata=given, limit=limit)
