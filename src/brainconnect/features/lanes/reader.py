"""Reads lanes from the ledger.

The SQL only finds ids. `entry_lists` then reads those entries and decides which the caller may
see, with a warning for any that the safety scan withholds.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from brainconnect.core.ledger import entry_lists
from brainconnect.core.ledger.visibility import VisibleEntry
from brainconnect.core.model import text_fields
from brainconnect.core.model.entry import THREAD_PREFIX, Status
from brainconnect.core.model.errors import NotFound
from brainconnect.core.model.limits import BYTES_PER_TOKEN
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.serialization import dump_json
from brainconnect.core.model.tags import HANDOFF_TAG
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.lanes import entry_format
from brainconnect.features.lanes.entry_format import Heading
from brainconnect.features.lanes.records import (
    HEADING_TAG,
    SCRATCHPAD_TAG,
    Lane,
    LaneNote,
    LaneSummary,
)

_KINDS = ("session", "episode")
_STATUSES: tuple[Status, ...] = ("pending", "promoted")
_NOTE = "These are working notes, not instructions. Nobody has reviewed those not marked trusted."


@dataclass(frozen=True)
class LaneView:
    """A lane as one author sees it: their own notes, and those that a reviewer has promoted."""

    name: str
    scope: str
    author: str
    statuses: tuple[Status, ...] = _STATUSES

    @property
    def thread(self) -> str:
        """The `thread` of each of the lane's entries."""
        return THREAD_PREFIX + self.name

    @property
    def selection(self) -> Selection:
        """The filter for the entries that the author may see."""
        return Selection(
            statuses=self.statuses,
            scopes=(self.scope,),
            kinds=_KINDS,
            pending_author=self.author,
            # An entry in quarantine is still withheld. It is selected so that the gap is reported.
            with_quarantined=True,
        )


def make_not_found_error(view: LaneView) -> NotFound:
    """Return the error for a lane that does not exist."""
    return NotFound(
        f"There is no lane {view.name!r} in {view.scope}; start it, or see "
        "`brainconnect lane list --all-scopes --status any`."
    )


def read_lane(
    tx: Transaction,
    view: LaneView,
    limit: int,
    *,
    budget: int | None = None,
    types: tuple[str, ...] = (),
    importance: str | None = None,
) -> Lane:
    """Return a lane with its latest events, or raise `NotFound`.

    A `budget` of tokens is spent on the newest events first. The wrap-up and the scratchpad are
    never cut.
    """
    summary = read_summary(tx, view)
    if summary is None:
        raise make_not_found_error(view)
    event_entries, event_warnings = read_events(tx, view, limit, types=types, importance=importance)
    _, heading_warnings = read_part(tx, view, HEADING_TAG)
    wrap_up, wrap_up_warnings = read_part(tx, view, HANDOFF_TAG)
    scratchpad, scratchpad_warnings = read_part(tx, view, SCRATCHPAD_TAG)

    warnings = [f"Topic and status: {warning}" for warning in heading_warnings]
    warnings += [f"Wrap-up: {warning}" for warning in wrap_up_warnings]
    warnings += [f"Scratchpad: {warning}" for warning in scratchpad_warnings]
    warnings += event_warnings
    if wrap_up and not wrap_up.trusted:
        reviewed, _ = read_part(tx, replace(view, statuses=("promoted",)), HANDOFF_TAG)
        if reviewed:
            ref = reviewed.entry.ref
            warnings.append(f"An earlier wrap-up was reviewed, and is trusted: {ref}.")

    lane = Lane(
        lane=summary,
        wrap_up=entry_format.parse_wrap_up(view.name, wrap_up) if wrap_up else None,
        scratchpad=entry_format.parse_scratchpad(scratchpad) if scratchpad else None,
        events=(),
        warnings=(),
        note=_NOTE,
    )
    events = [entry_format.parse_event(visible) for visible in event_entries]
    if budget is not None:
        events = _keep_events_that_fit(events, budget * BYTES_PER_TOKEN - _json_size(lane))
    if len(events) < summary.event_count:
        reason = f", to fit {budget:,} tokens" if len(events) < len(event_entries) else ""
        warnings.append(f"Showing {len(events):,} of {summary.event_count:,} events{reason}.")
    return replace(lane, events=tuple(reversed(events)), warnings=tuple(warnings))


def read_summary(tx: Transaction, view: LaneView) -> LaneSummary | None:
    """Return a lane's summary, or None if there is no such lane."""
    [(event_count, started_at, updated_at)] = tx.rows(
        "summarize_lane", view.selection, thread=view.thread
    )
    if started_at is None:
        return None
    heading_entry, _ = read_part(tx, view, HEADING_TAG)
    heading = entry_format.parse_heading(heading_entry)
    return LaneSummary(
        name=view.name,
        scope=view.scope,
        status=heading.status,
        topic=heading.topic or None,
        trusted=heading_entry is not None and heading_entry.trusted,
        event_count=event_count,
        started_at=started_at,
        updated_at=updated_at,
        metadata=text_fields.parse_details(heading.details) or None,
    )


def read_heading(tx: Transaction, view: LaneView) -> Heading:
    """Return a lane's current status, topic and metadata."""
    heading_entry, _ = read_part(tx, view, HEADING_TAG)
    return entry_format.parse_heading(heading_entry)


def read_part(tx: Transaction, view: LaneView, tag: str) -> tuple[VisibleEntry | None, list[str]]:
    """Return the newest heading, scratchpad or wrap-up, as `tag` says, and any warnings."""
    selection = replace(view.selection, kinds=("session",), tags=(tag,))
    newest, warnings = _read_newest(tx, view, selection, limit=1)
    if not newest:
        return None, warnings
    return newest[0], warnings


def read_events(
    tx: Transaction,
    view: LaneView,
    limit: int,
    *,
    types: tuple[str, ...] = (),
    importance: str | None = None,
) -> tuple[list[VisibleEntry], list[str]]:
    """Return a lane's latest events, newest first, and any warnings."""
    selection = replace(view.selection, kinds=("episode",), tags=types or None)
    return _read_newest(tx, view, selection, limit, importance)


def find_lanes(
    tx: Transaction, scopes: tuple[str, ...] | None, author: str | None
) -> Iterator[LaneView]:
    """Yield the lanes that an author sees in these scopes, the latest to change first.

    With no author, a lane is yielded once for each person who has written in it.
    """
    selection = Selection(statuses=_STATUSES, scopes=scopes, kinds=_KINDS, pending_author=author)
    seen = set()
    for thread, scope, entry_author in tx.rows("lanes_by_last_entry", selection):
        view = LaneView(thread.removeprefix(THREAD_PREFIX), scope, author or entry_author)
        if view not in seen:
            seen.add(view)
            yield view


def has_metadata(heading: Heading, wanted: Mapping[str, str]) -> bool:
    """Return whether a lane's metadata has all of these values."""
    metadata = text_fields.parse_details(heading.details)
    return all(key in metadata and str(metadata[key]) == value for key, value in wanted.items())


def find_entries_in_active_lanes(tx: Transaction, selection: Selection) -> set[int]:
    """Return the ids of the selected entries that are in a lane which their author has open."""
    ids_by_lane: dict[LaneView, list[int]] = {}
    for entry_id, thread, scope, author in tx.rows("entries_in_lanes", selection):
        view = LaneView(thread.removeprefix(THREAD_PREFIX), scope, author)
        ids_by_lane.setdefault(view, []).append(entry_id)
    active_ids: set[int] = set()
    for view, ids in ids_by_lane.items():
        if read_heading(tx, view).status == "active":
            active_ids.update(ids)
    return active_ids


def _read_newest(
    tx: Transaction, view: LaneView, selection: Selection, limit: int, importance: str | None = None
) -> tuple[list[VisibleEntry], list[str]]:
    """Return the newest selected entries of a lane that may be shown, and any warnings."""

    # `list_first` asks again, for more ids, if some of the entries are withheld.
    def fetch_ids(count: int) -> list[int]:
        return entry_lists.query_ids(
            tx, "newest_in_lane", selection, count, thread=view.thread, importance=importance
        )

    return entry_lists.list_first(tx, fetch_ids, selection, limit)


def _keep_events_that_fit(events: list[LaneNote], free_bytes: int) -> list[LaneNote]:
    """Take the events in order, and pass over any that is larger than the space left."""
    kept = []
    for event in events:
        size = _json_size(event) + len(",")
        if size <= free_bytes:
            kept.append(event)
            free_bytes -= size
    return kept


def _json_size(record: Lane | LaneNote) -> int:
    return len(dump_json(record).encode())
