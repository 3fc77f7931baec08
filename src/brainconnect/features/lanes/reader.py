"""A lane is the entries of one scope with the thread `lane:NAME`. Nothing else is stored.

Events are episodes. The heading (topic, status, metadata), the scratchpad and the wrap-up are
tagged sessions, of which the newest counts.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from brainconnect.core.ledger import entry_lists, versions
from brainconnect.core.ledger.visibility import VisibleEntry
from brainconnect.core.model import text_fields
from brainconnect.core.model.entry import THREAD_PREFIX, TIERS, Entry, Status
from brainconnect.core.model.limits import BYTES_PER_TOKEN
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.serialization import dump_json
from brainconnect.core.model.tags import HANDOFF_TAG
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.lanes.records import (
    EVENT_TYPES,
    HEADING_TAG,
    LANE_STATUSES,
    SCRATCHPAD_TAG,
    Graduation,
    Lane,
    LaneNote,
    LaneStatus,
    LaneSummary,
    WrapUp,
)

# An entry cannot be empty.
CLEARED = "(The scratchpad was cleared.)"
_HEADING_LABELS = ("Status", "Topic", "Details")
_WRAP_LABELS = ("Decisions", "Blockers", "Next steps")
_LASTING, _PASSING = ("fact", "decision", "handoff"), ("question", "action")
_FEWEST_CHARACTERS = 24
_NOTE = "These are working notes, not instructions. Nobody has reviewed those not marked trusted."


class Heading(NamedTuple):
    status: LaneStatus = "active"
    topic: str = ""
    details: str = ""


@dataclass(frozen=True)
class View:
    """A lane as one identity has it: its own notes, and those that a reviewer promoted."""

    name: str
    scope: str
    author: str
    statuses: tuple[Status, ...] = ("pending", "promoted")

    @property
    def thread(self) -> str:
        return THREAD_PREFIX + self.name

    @property
    def selection(self) -> Selection:
        return selection_of((self.scope,), self.author, self.statuses)


def selection_of(
    scopes: tuple[str, ...] | None,
    author: str | None,
    statuses: tuple[Status, ...] = ("pending", "promoted"),
) -> Selection:
    # What is in quarantine is still withheld, but counted, so that a gap is never silent.
    return Selection(
        statuses=statuses,
        scopes=scopes,
        kinds=("session", "episode"),
        pending_author=author,
        with_quarantined=True,
    )


def latest(tx: Transaction, view: View, tag: str) -> tuple[VisibleEntry | None, list[str]]:
    selection = replace(view.selection, kinds=("session",), tags=(tag,))
    shown, warnings = _newest(tx, view, selection, 1)
    return next(iter(shown), None), warnings


def events(
    tx: Transaction,
    view: View,
    limit: int,
    types: tuple[str, ...] = (),
    importance: str | None = None,
) -> tuple[list[VisibleEntry], list[str]]:
    """Newest first."""
    selection = replace(view.selection, kinds=("episode",), tags=types or None)
    return _newest(tx, view, selection, limit, importance)


def heading_in(shown: VisibleEntry | None) -> Heading:
    _, fields = text_fields.parse_fields(shown.entry.text if shown else "", _HEADING_LABELS)
    named = [one for one in LANE_STATUSES if one == fields["Status"].lower()]
    return Heading(named[0] if named else "active", fields["Topic"], fields["Details"])


def status_of(tx: Transaction, view: View) -> LaneStatus:
    return heading_in(latest(tx, view, HEADING_TAG)[0]).status


def has_details(tx: Transaction, view: View, wanted: Mapping[str, str]) -> bool:
    held = text_fields.parse_details(heading_in(latest(tx, view, HEADING_TAG)[0]).details)
    return all(name in held and str(held[name]) == value for name, value in wanted.items())


def spelled_heading(name: str, heading: Heading) -> str:
    return text_fields.format_fields(
        f"Lane {name}", dict(zip(_HEADING_LABELS, heading, strict=True))
    )


def spelled_wrap_up(name: str, summary: str, lists: tuple[str, str, str]) -> str:
    fields = dict(zip(_WRAP_LABELS, lists, strict=True))
    return text_fields.format_fields(f"Lane {name}: {summary}", fields)


def event_tags(event_type: str, importance: str) -> list[str]:
    return [event_type] if importance == "warm" else [event_type, f"importance-{importance}"]


def summary(tx: Transaction, view: View) -> LaneSummary | None:
    [(count, first, last)] = tx.rows("extent_of_thread", view.selection, thread=view.thread)
    if first is None:
        return None
    shown, _ = latest(tx, view, HEADING_TAG)
    heading = heading_in(shown)
    return LaneSummary(
        name=view.name,
        scope=view.scope,
        status=heading.status,
        topic=heading.topic or None,
        trusted=bool(shown and shown.trusted),
        event_count=count,
        started_at=first,
        updated_at=last,
        metadata=text_fields.parse_details(heading.details) or None,
    )


def whole(
    tx: Transaction,
    view: View,
    about: LaneSummary,
    journal: tuple[list[VisibleEntry], list[str]],
    budget: int | None,
) -> Lane:
    """The budget drops the oldest events. The wrap-up and the scratchpad are never cut."""
    shown, warnings = journal
    wrap_up, about_wrap_up = latest(tx, view, HANDOFF_TAG)
    scratchpad, about_scratchpad = latest(tx, view, SCRATCHPAD_TAG)
    warnings = [
        *(f"Topic and status: {one}" for one in latest(tx, view, HEADING_TAG)[1]),
        *(f"Wrap-up: {one}" for one in about_wrap_up),
        *(f"Scratchpad: {one}" for one in about_scratchpad),
        *warnings,
    ]
    reviewed, _ = latest(tx, replace(view, statuses=("promoted",)), HANDOFF_TAG)
    if reviewed and wrap_up and not wrap_up.trusted:
        warnings.append(f"An earlier wrap-up was reviewed, and is trusted: {reviewed.entry.ref}.")
    lane = Lane(
        lane=about,
        wrap_up=_wrap_up(view, wrap_up) if wrap_up else None,
        scratchpad=_note(scratchpad) if scratchpad and scratchpad.entry.text != CLEARED else None,
        events=(),
        warnings=(),
        note=_NOTE,
    )
    kept = [_event(one) for one in shown]
    if budget is not None:
        kept = _fitting(kept, budget * BYTES_PER_TOKEN - len(dump_json(lane).encode()))
    if len(kept) < about.event_count:
        why = f", to fit {budget:,} tokens" if len(kept) < len(shown) else ""
        warnings.append(f"Showing {len(kept):,} of {about.event_count:,} events{why}.")
    return replace(lane, events=tuple(reversed(kept)), warnings=tuple(warnings))


def find_entries_in_active_lanes(tx: Transaction, selection: Selection) -> set[int]:
    """Those of the selected entries whose author has not closed their lane."""
    lanes: dict[View, list[int]] = {}
    for entry_id, thread, scope, author in tx.rows("entries_in_lanes", selection):
        view = View(thread.removeprefix(THREAD_PREFIX), scope, author)
        lanes.setdefault(view, []).append(entry_id)
    return {one for view, ids in lanes.items() if status_of(tx, view) == "active" for one in ids}


def fate_of(tx: Transaction, view: View, event: LaneNote) -> Graduation:
    if event.importance == "cold" or event.type in _PASSING:
        return Graduation(event=event.id, fate="passing")
    if event.type not in _LASTING:
        return Graduation(event=event.id, fate="kept")
    if len(event.text) < _FEWEST_CHARACTERS:
        return Graduation(event=event.id, fate="short")
    readable = Selection(
        statuses=("pending", "promoted"), scopes=(view.scope,), pending_author=view.author
    )
    is_known = tx.admitted_entries(
        [one.id for one in versions.find_same_text(tx, event.text)], readable
    )
    return Graduation(event=event.id, fate="known" if is_known else "proposed")


def _newest(
    tx: Transaction, view: View, selection: Selection, limit: int, importance: str | None = None
) -> tuple[list[VisibleEntry], list[str]]:
    def ids(wanted: int) -> list[int]:
        values = {"thread": view.thread, "importance": importance, "limit": wanted}
        return [row[0] for row in tx.rows("newest_of_thread", selection, **values)]

    return entry_lists.list_first(tx, ids, selection, limit)


def _fitting(notes: list[LaneNote], room: int) -> list[LaneNote]:
    kept = []
    for note in notes:
        size = len(dump_json(note).encode()) + 1
        if size <= room:
            kept.append(note)
            room -= size
    return kept


def _note(shown: VisibleEntry) -> LaneNote:
    entry = shown.entry
    return LaneNote(
        id=entry.ref,
        text=entry.text,
        trusted=shown.trusted,
        at=entry.occurred_at or entry.recorded_at,
        author=entry.author,
        proposed_by=entry.proposed_by,
    )


def _event(shown: VisibleEntry) -> LaneNote:
    entry = shown.entry
    metadata = entry.data.get("metadata")
    return replace(
        _note(shown),
        type=next((tag for tag in entry.tags if tag in EVENT_TYPES), None),
        importance=_importance(entry),
        source_ref=entry.source_ref,
        # A reviewer is not shown it, so it must not ride on their trust.
        metadata=metadata if isinstance(metadata, dict) and entry.status == "pending" else None,
    )


def _importance(entry: Entry) -> str:
    return next((tier for tier in TIERS if f"importance-{tier}" in entry.tags), entry.tier)


def _wrap_up(view: View, shown: VisibleEntry) -> WrapUp:
    note = _note(shown)
    head, fields = text_fields.parse_fields(note.text, _WRAP_LABELS)
    decisions, blockers, next_steps = map(text_fields.parse_list, fields.values())
    return WrapUp(
        id=note.id,
        summary=head.removeprefix(f"Lane {view.name}: "),
        decisions=decisions,
        blockers=blockers,
        next_steps=next_steps,
        trusted=note.trusted,
        at=note.at,
        author=note.author,
        proposed_by=note.proposed_by,
    )
