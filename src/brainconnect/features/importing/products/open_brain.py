"""Imports Open Brain's rows, as `open_brain_database` hands them over: a JSON object a line."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from brainconnect.core.model.entry import THREAD_PREFIX, TIERS
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.tags import make_project_tag
from brainconnect.features.importing.documents import ImportDocument, ImportPassage
from brainconnect.features.importing.products import open_brain_repo_facts
from brainconnect.features.importing.products.document_builder import (
    DocumentBuilder,
    make_edge_passage,
    make_entity_data,
    make_node_passage,
)
from brainconnect.features.importing.products.fields import (
    ProductRecord,
    confidence_from_number,
    format_labelled_lines,
    read_label,
    read_required,
    read_text_field,
    read_time,
)
from brainconnect.features.importing.reader_types import FileReader
from brainconnect.features.importing.rows import split_tags
from brainconnect.features.lanes.records import SCRATCHPAD_TAG

# `collab` is the name that the shared namespace had at first.
SHARED_NAMESPACES = (None, "shared-kb", "collab")
_LANE_HOLD_REASON = "they are a lane's working notes"


def read_table(document: ImportDocument, content: str, table: str) -> ImportDocument:
    """Read a passage from each row of one table."""
    if table not in _READERS:
        raise InvalidRequest(f"Its role must be one of these tables: {', '.join(_READERS)}.")
    builder = DocumentBuilder(document, "Open Brain", content)
    for line in filter(None, content.split("\n")):
        with builder.catch_problem(None):
            row = _parse_row(line)
            row_prefix = f"Row {read_label(row, 'id')}: "
            with builder.catch_problem(None, row_prefix):
                passage = replace(_READERS[table](row), row_prefix=row_prefix)
                builder.add(_add_common_fields(passage, row))
    return builder.build(audience="everyone")


def _parse_row(line: str) -> ProductRecord:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        row = None
    if not isinstance(row, dict):
        raise InvalidRequest("A line is not a JSON object; give one row on each line.")
    return row


def _add_common_fields(passage: ImportPassage, row: ProductRecord) -> ImportPassage:
    """Add what the rows of every table have: an owner, a date, tags and a status."""
    namespace = read_label(row, "namespace")
    tier = row.get("tier") or row.get("importance")
    is_archived = row.get("archived_at") or row.get("lane_status") == "archived"
    return replace(
        passage,
        external_id=read_label(row, "id"),
        scope=passage.scope if namespace in SHARED_NAMESPACES else f"user:{namespace}",
        tags=(*split_tags(row.get("tags")), *passage.tags),
        at=read_time(row, "occurred_at") or read_time(row, "created_at"),
        proposed_by=read_label(row, "created_by"),
        data={**(passage.data or {}), **_pick_fields(row, "source_refs")},
        tier=tier if tier in TIERS else "warm",
        retired=bool(row.get("is_superseded") or row.get("consolidated_into")),
        hold_reason="a link marks them as contradicted"
        if row.get("is_disputed")
        else passage.hold_reason,
        withdrawal_reason="they are archived" if is_archived else None,
    )


def _read_thought(row: ProductRecord) -> ImportPassage:
    return _make_passage(
        "thoughts", [read_required(row, "content")], data=_pick_fields(row, "metadata")
    )


def _read_decision(row: ProductRecord) -> ImportPassage:
    title = read_required(row, "title")
    rationale = read_text_field(row, "rationale")
    details = format_labelled_lines(
        ("Why", rationale),
        ("Context", row.get("context")),
        ("Alternatives not chosen", row.get("alternatives")),
    )
    return _make_passage("decisions", [title, *details], kind="decision")


def _read_contact(row: ProductRecord) -> ImportPassage:
    name = read_required(row, "person_name")
    context = read_text_field(row, "context")
    details = format_labelled_lines(
        ("Relationship", row.get("relationship_type")),
        ("Notes", row.get("notes")),
        ("Email", row.get("email")),
        ("Phone", row.get("phone")),
        ("Warmth", row.get("warmth")),
        ("Last contact", row.get("last_contact")),
    )
    data = make_entity_data(name, "person") | _pick_fields(row, "metadata")
    lines = [f"{name}: {context}" if context else name, *details]
    return _make_passage("contacts", lines, kind="contact", key=name, data=data)


def _read_project(row: ProductRecord) -> ImportPassage:
    name = read_required(row, "name")
    description = read_text_field(row, "description")
    lines = [
        f"{name}: {description}" if description else name,
        *format_labelled_lines(("Status", row.get("status"))),
    ]
    data = _pick_fields(row, "status", "metadata")
    return _make_passage("projects", lines, kind="project", key=name, data=data)


def _read_session(row: ProductRecord) -> ImportPassage:
    details = format_labelled_lines(
        ("Project", row.get("project")),
        ("Session", row.get("session_id")),
        ("Decisions", row.get("key_decisions")),
        ("Blockers", row.get("blockers")),
        ("Next steps", row.get("next_steps")),
    )
    data = _pick_fields(row, "project", "key_decisions", "blockers", "next_steps")
    lines = [read_required(row, "summary"), *details]
    project = read_label(row, "project")
    tags = (make_project_tag(project),) if project else ()
    thread = read_label(row, "session_id")
    return _make_passage("sessions", lines, kind="session", thread=thread, tags=tags, data=data)


def _read_entity(row: ProductRecord) -> ImportPassage:
    kind = read_label(row, "entity_type")
    metadata = row.get("metadata")
    if kind != "repo_fact" or not isinstance(metadata, dict):
        node = make_node_passage(read_required(row, "name"), kind, line=None, what="entities")
        return replace(node, data={**(node.data or {}), **_pick_fields(row, "metadata")})
    return _make_passage(
        "repository facts",
        [open_brain_repo_facts.format_fact({**metadata, "fact": read_required(metadata, "fact")})],
        scope=open_brain_repo_facts.make_scope(metadata),
        key=open_brain_repo_facts.make_key(metadata),
        tags=(open_brain_repo_facts.TAG, *split_tags(metadata.get("fact_type"))),
        source_ref=read_label(metadata, "source_url"),
        data={name: value for name, value in metadata.items() if name != "fact"},
        confidence=confidence_from_number(metadata.get("confidence"), "high"),
    )


def _read_link(row: ProductRecord) -> ImportPassage:
    ends = (read_required(row, name) for name in ("from_name", "relation", "to_name"))
    return make_edge_passage(*ends, line=None, what="links between entities")


def _read_lane(row: ProductRecord) -> ImportPassage:
    lines = [
        read_required(row, "current_context_md"),
        *format_labelled_lines(("Topic", row.get("topic"))),
    ]
    return _make_passage(
        "lane scratchpads",
        lines,
        kind="session",
        thread=_lane_thread(row),
        tags=(SCRATCHPAD_TAG,),
        data=_pick_fields(row, "project", "topic", "agent", "status"),
        hold_reason=_LANE_HOLD_REASON,
    )


def _read_event(row: ProductRecord) -> ImportPassage:
    return _make_passage(
        "lane events",
        [read_required(row, "content")],
        kind="episode",
        thread=_lane_thread(row),
        tags=split_tags(row.get("event_type")),
        data=_pick_fields(row, "artifact_path", "metadata"),
        hold_reason=_LANE_HOLD_REASON,
    )


def _lane_thread(row: ProductRecord) -> str | None:
    name = read_label(row, "session_key")
    return THREAD_PREFIX + name if name else None


def _make_passage(what: str, lines: list[str], **fields: Any) -> ImportPassage:
    return ImportPassage(text="\n".join(lines), line=None, what=what, **fields)


def _pick_fields(row: ProductRecord, *names: str) -> dict[str, Any]:
    return {name: row[name] for name in names if row.get(name)}


_READERS: dict[str, Callable[[ProductRecord], ImportPassage]] = {
    "thoughts": _read_thought,
    "decisions": _read_decision,
    "relationships": _read_contact,
    "projects": _read_project,
    "sessions": _read_session,
    "ob_entities": _read_entity,
    "ob_links": _read_link,
    "ob_session_lanes": _read_lane,
    "ob_session_events": _read_event,
}
TABLES = tuple(_READERS)


READER = FileReader(
    read=lambda document, file, _date_order, _read_sibling: read_table(
        document, file.text, file.role or ""
    )
)
