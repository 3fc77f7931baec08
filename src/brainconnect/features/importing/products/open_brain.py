"""Open Brain's rows, as `open_brain_database` hands them over: one JSON object a line."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from brainconnect.core.model.entry import THREAD_PREFIX, TIERS
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.tags import make_project_tag
from brainconnect.features.importing.documents import Document, Passage
from brainconnect.features.importing.products import graph, open_brain_repo_facts
from brainconnect.features.importing.products.interface import FileReader
from brainconnect.features.importing.products.reading import (
    Reading,
    Record,
    confidence_of,
    label,
    labelled,
    moment,
    prose,
    required,
)
from brainconnect.features.importing.rows import split_tags
from brainconnect.features.lanes.records import SCRATCHPAD_TAG

# `collab` is the name that the shared namespace had at first.
SHARED = (None, "shared-kb", "collab")
_JOURNAL = "they are a lane's working notes"


def read(document: Document, content: str, table: str) -> Document:
    if table not in _READERS:
        raise InvalidRequest(f"Its role must be one of these tables: {', '.join(_READERS)}.")
    reading = Reading(document, "Open Brain", content)
    for line in filter(None, content.split("\n")):
        with reading.record(None):
            row = _row(line)
            which = f"Row {label(row, 'id')}: "
            with reading.record(None, which):
                reading.take(_standing(replace(_READERS[table](row), row=which), row))
    return reading.done(audience="everyone")


def _row(line: str) -> Record:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        row = None
    if not isinstance(row, dict):
        raise InvalidRequest("A line is not a JSON object; give one row on each line.")
    return row


def _standing(passage: Passage, row: Record) -> Passage:
    """What rows of every table have: an owner, a date, and a place in or out of use."""
    namespace, tier = label(row, "namespace"), row.get("tier") or row.get("importance")
    is_archived = row.get("archived_at") or row.get("lane_status") == "archived"
    return replace(
        passage,
        external_id=label(row, "id"),
        scope=passage.scope if namespace in SHARED else f"user:{namespace}",
        tags=(*split_tags(row.get("tags")), *passage.tags),
        at=moment(row, "occurred_at") or moment(row, "created_at"),
        proposed_by=label(row, "created_by"),
        data={**(passage.data or {}), **_fields(row, "source_refs")},
        tier=tier if tier in TIERS else "warm",
        retired=bool(row.get("is_superseded") or row.get("consolidated_into")),
        held="a link marks them as contradicted" if row.get("is_disputed") else passage.held,
        withdrawn="they are archived" if is_archived else None,
    )


def _thought(row: Record) -> Passage:
    return _passage("thoughts", [required(row, "content")], data=_fields(row, "metadata"))


def _decision(row: Record) -> Passage:
    title, rationale = required(row, "title"), prose(row, "rationale")
    more = labelled(
        ("Why", rationale),
        ("Context", row.get("context")),
        ("Alternatives not chosen", row.get("alternatives")),
    )
    return _passage("decisions", [title, *more], kind="decision")


def _contact(row: Record) -> Passage:
    name, context = required(row, "person_name"), prose(row, "context")
    more = labelled(
        ("Relationship", row.get("relationship_type")),
        ("Notes", row.get("notes")),
        ("Email", row.get("email")),
        ("Phone", row.get("phone")),
        ("Warmth", row.get("warmth")),
        ("Last contact", row.get("last_contact")),
    )
    data = graph.entity(name, "person") | _fields(row, "metadata")
    lines = [f"{name}: {context}" if context else name, *more]
    return _passage("contacts", lines, kind="contact", key=name, data=data)


def _project(row: Record) -> Passage:
    name, about = required(row, "name"), prose(row, "description")
    lines = [f"{name}: {about}" if about else name, *labelled(("Status", row.get("status")))]
    data = _fields(row, "status", "metadata")
    return _passage("projects", lines, kind="project", key=name, data=data)


def _session(row: Record) -> Passage:
    more = labelled(
        ("Project", row.get("project")),
        ("Session", row.get("session_id")),
        ("Decisions", row.get("key_decisions")),
        ("Blockers", row.get("blockers")),
        ("Next steps", row.get("next_steps")),
    )
    data = _fields(row, "project", "key_decisions", "blockers", "next_steps")
    lines = [required(row, "summary"), *more]
    tags = (make_project_tag(project),) if (project := label(row, "project")) else ()
    thread = label(row, "session_id")
    return _passage("sessions", lines, kind="session", thread=thread, tags=tags, data=data)


def _entity(row: Record) -> Passage:
    kind, about = label(row, "entity_type"), row.get("metadata")
    if kind != "repo_fact" or not isinstance(about, dict):
        node = graph.node(required(row, "name"), kind, line=None, what="entities")
        return replace(node, data={**(node.data or {}), **_fields(row, "metadata")})
    return _passage(
        "repository facts",
        [open_brain_repo_facts.spelled({**about, "fact": required(about, "fact")})],
        scope=open_brain_repo_facts.scope(about),
        key=open_brain_repo_facts.key(about),
        tags=(open_brain_repo_facts.TAG, *split_tags(about.get("fact_type"))),
        source_ref=label(about, "source_url"),
        data={name: value for name, value in about.items() if name != "fact"},
        confidence=confidence_of(about.get("confidence"), "high"),
    )


def _link(row: Record) -> Passage:
    ends = (required(row, name) for name in ("from_name", "relation", "to_name"))
    return graph.edge(*ends, line=None, what="links between entities")


def _lane(row: Record) -> Passage:
    lines = [required(row, "current_context_md"), *labelled(("Topic", row.get("topic")))]
    return _passage(
        "lane scratchpads",
        lines,
        kind="session",
        thread=_lane_of(row),
        tags=(SCRATCHPAD_TAG,),
        data=_fields(row, "project", "topic", "agent", "status"),
        held=_JOURNAL,
    )


def _event(row: Record) -> Passage:
    return _passage(
        "lane events",
        [required(row, "content")],
        kind="episode",
        thread=_lane_of(row),
        tags=split_tags(row.get("event_type")),
        data=_fields(row, "artifact_path", "metadata"),
        held=_JOURNAL,
    )


def _lane_of(row: Record) -> str | None:
    name = label(row, "session_key")
    return name and THREAD_PREFIX + name


def _passage(what: str, lines: list[str], **fields: Any) -> Passage:
    return Passage(text="\n".join(lines), line=None, what=what, **fields)


def _fields(row: Record, *names: str) -> dict[str, Any]:
    return {name: row[name] for name in names if row.get(name)}


_READERS: dict[str, Callable[[Record], Passage]] = {
    "thoughts": _thought,
    "decisions": _decision,
    "relationships": _contact,
    "projects": _project,
    "sessions": _session,
    "ob_entities": _entity,
    "ob_links": _link,
    "ob_session_lanes": _lane,
    "ob_session_events": _event,
}
TABLES = tuple(_READERS)


READER = FileReader(
    read=lambda document, file, _order, _beside: read(document, file.text, file.role or "")
)
