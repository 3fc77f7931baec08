"""How each part of a lane is written in an entry, and read back. These are stored formats.

An event is an entry of the kind `episode`, tagged with its type. The heading, the scratchpad and
the wrap-up are entries of the kind `session`, each with a tag of its own. A change to one of those
three is a new entry, and the newest counts.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from brainconnect.core.ledger.visibility import VisibleEntry
from brainconnect.core.model import text_fields
from brainconnect.core.model.entry import TIERS, Entry
from brainconnect.features.lanes.records import (
    EVENT_TYPES,
    LANE_STATUSES,
    LaneNote,
    LaneStatus,
    WrapUp,
)

# An entry cannot be empty, so this text stands for an empty scratchpad.
CLEARED_SCRATCHPAD = "(The scratchpad was cleared.)"


class Heading(NamedTuple):
    """What a lane says about itself. A lane that has no heading yet has these defaults."""

    status: LaneStatus = "active"
    topic: str = ""
    # The metadata, in the form that `text_fields.parse_details` reads.
    details: str = ""


def format_heading(lane_name: str, heading: Heading) -> str:
    """Return the text of a heading's entry."""
    fields = {"Status": heading.status, "Topic": heading.topic, "Details": heading.details}
    return text_fields.format_fields(f"Lane {lane_name}", fields)


def parse_heading(visible: VisibleEntry | None) -> Heading:
    """Read a heading's entry. A missing or unknown status counts as active."""
    if visible is None:
        return Heading()
    _, fields = text_fields.parse_fields(visible.entry.text, ("Status", "Topic", "Details"))
    status: LaneStatus = "active"
    for known_status in LANE_STATUSES:
        if known_status == fields["Status"].lower():
            status = known_status
    return Heading(status, fields["Topic"], fields["Details"])


def format_wrap_up(
    lane_name: str,
    summary: str,
    *,
    decisions: Sequence[str],
    blockers: Sequence[str],
    next_steps: Sequence[str],
) -> str:
    """Return the text of a wrap-up's entry."""
    fields = {
        "Decisions": text_fields.format_list(decisions, "decision"),
        "Blockers": text_fields.format_list(blockers, "blocker"),
        "Next steps": text_fields.format_list(next_steps, "next step"),
    }
    return text_fields.format_fields(f"Lane {lane_name}: {summary}", fields)


def parse_wrap_up(lane_name: str, visible: VisibleEntry) -> WrapUp:
    """Read a wrap-up's entry."""
    note = parse_note(visible)
    title, fields = text_fields.parse_fields(note.text, ("Decisions", "Blockers", "Next steps"))
    return WrapUp(
        id=note.id,
        summary=title.removeprefix(f"Lane {lane_name}: "),
        decisions=text_fields.parse_list(fields["Decisions"]),
        blockers=text_fields.parse_list(fields["Blockers"]),
        next_steps=text_fields.parse_list(fields["Next steps"]),
        trusted=note.trusted,
        at=note.at,
        author=note.author,
        proposed_by=note.proposed_by,
    )


def make_event_tags(event_type: str, importance: str) -> list[str]:
    """Return an event's tags. Its importance is a tag, because an agent cannot set a tier."""
    if importance == "warm":
        return [event_type]
    return [event_type, f"importance-{importance}"]


def parse_event(visible: VisibleEntry) -> LaneNote:
    """Read an event's entry."""
    entry = visible.entry
    metadata = entry.data.get("metadata")
    # A reviewer is not shown the metadata, so it must not be given out as part of a trusted event.
    if entry.status != "pending" or not isinstance(metadata, dict):
        metadata = None
    return replace(
        parse_note(visible),
        type=next((tag for tag in entry.tags if tag in EVENT_TYPES), None),
        importance=_parse_importance(entry),
        source_ref=entry.source_ref,
        metadata=metadata,
    )


def parse_scratchpad(visible: VisibleEntry) -> LaneNote | None:
    """Read a scratchpad's entry, or return None if the scratchpad was cleared."""
    if visible.entry.text == CLEARED_SCRATCHPAD:
        return None
    return parse_note(visible)


def parse_note(visible: VisibleEntry) -> LaneNote:
    """Read the fields that every part of a lane has."""
    entry = visible.entry
    return LaneNote(
        id=entry.ref,
        text=entry.text,
        trusted=visible.trusted,
        at=entry.occurred_at or entry.recorded_at,
        author=entry.author,
        proposed_by=entry.proposed_by,
    )


def _parse_importance(entry: Entry) -> str:
    """Return the importance in an event's tags, or else the entry's own tier."""
    for tier in TIERS:
        if f"importance-{tier}" in entry.tags:
            return tier
    return entry.tier
