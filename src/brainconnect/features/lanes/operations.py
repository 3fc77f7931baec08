"""Lanes: lines of work that another agent, or the same one tomorrow, carries on."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from brainconnect.core.ledger import drafts
from brainconnect.core.model import limits, text_fields, times
from brainconnect.core.model.entry import THREAD_PREFIX, TIERS
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.scope import Scope, parse_scope
from brainconnect.core.model.selection import LISTED_PREFIX
from brainconnect.core.model.tags import HANDOFF_TAG, parse_tags
from brainconnect.core.model.text import parse_choice, parse_label, require_text
from brainconnect.core.operations.arguments import Many, Scopes, as_list, require_count
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.propose import clean_origin, propose_draft
from brainconnect.core.operations.session import (
    Session,
    make_recall_logger,
    parse_given_scopes,
    scopes_to_read,
)
from brainconnect.core.safety.screen import Screen
from brainconnect.features.lanes.records import (
    EVENT_TYPES,
    LANE_STATUSES,
    MAX_NAME_LENGTH,
    PART_TAGS,
    SCRATCHPAD_TAG,
    Graduation,
    Lane,
    LaneNote,
    LaneReceipt,
    LaneSummary,
)

if TYPE_CHECKING:
    from brainconnect.features.lanes.reader import View


@operation("propose", "writes")
def start_lane(
    session: Session,
    name: str,
    *,
    topic: str | None = None,
    metadata: Mapping[str, Any] | None = None,
    pinned: Mapping[str, str] | None = None,
    scope: str | Scope | None = None,
    limit: int = 50,
    budget: int | None = None,
    origin: str = "python",
) -> Lane:
    """Start a lane, or make an old one active again. Returns what it holds.

    `pinned`, here and in the other writes, is metadata that may be set once: the write is
    refused if the lane has another value.
    """
    from brainconnect.features.lanes.writer import LaneWriter

    view, by, limit = (
        _lane_view(session, name, scope),
        clean_origin(origin),
        require_count(limit, "limit"),
    )
    budget = None if budget is None else require_count(budget, "budget", None)
    with session.ledger.writing(session.actor) as journal:
        writer = LaneWriter(journal, view, by)
        writer.set_heading("active", _topic(topic), {**(metadata or {}), **writer.unset(pinned)})
    return replace(_read_lane(session, view, limit, budget, by), is_new=writer.is_new)


@operation("propose", "writes")
def add_lane_event(
    session: Session,
    name: str,
    text: str,
    *,
    type: str = "action",
    importance: str = "warm",
    at: times.When | None = None,
    source_ref: str | None = None,
    metadata: Mapping[str, Any] | None = None,
    pinned: Mapping[str, str] | None = None,
    once: bool = False,
    create: bool = True,
    scope: str | Scope | None = None,
    origin: str = "python",
) -> LaneReceipt:
    """Add an event to a lane's journal, starting the lane if need be.

    The last event sent again is a repeat. With `once`, so is the text of any earlier one.
    """
    from brainconnect.features.lanes import reader
    from brainconnect.features.lanes.writer import LaneWriter, draft

    view, by = _lane_view(session, name, scope), clean_origin(origin)
    tags = reader.event_tags(
        parse_choice(type, "event type", EVENT_TYPES), parse_choice(importance, "importance", TIERS)
    )
    data = {"metadata": metadata} if metadata else None
    event = draft(view, by, "episode", text, tags, at=at, source_ref=source_ref, data=data)
    with session.ledger.writing(session.actor) as journal:
        writer = LaneWriter(journal, view, by, create=create)
        writer.require_open()
        unset = writer.unset(pinned)
        writer.add_event(event, once=once)
        if unset:
            writer.set_heading(None, metadata=unset)
        return writer.receipt()


@operation("propose", "writes")
def update_lane(
    session: Session,
    name: str,
    *,
    scratchpad: str | None = None,
    status: str | None = None,
    topic: str | None = None,
    metadata: Mapping[str, Any] | None = None,
    create: bool = True,
    scope: str | Scope | None = None,
    origin: str = "python",
) -> LaneReceipt:
    """Set a lane's scratchpad, topic or status: active, wrapped or archived.

    What is not given is kept, an empty text clears, and metadata is merged by key.
    """
    from brainconnect.features.lanes import reader
    from brainconnect.features.lanes.writer import LaneWriter, draft

    view, by = _lane_view(session, name, scope), clean_origin(origin)
    wanted = None if status is None else parse_choice(status, "lane status", LANE_STATUSES)
    pad = None
    if scratchpad is not None:
        text = text_fields.clean_value(scratchpad, "scratchpad") or reader.CLEARED
        pad = draft(view, by, "session", text, [SCRATCHPAD_TAG])
    with session.ledger.writing(session.actor) as journal:
        writer = LaneWriter(journal, view, by, create=create)
        if pad:
            if wanted is None:
                writer.require_open()
            writer.set_part(pad)
        writer.set_heading(wanted, _topic(topic), metadata)
        return writer.receipt()


@operation("propose", "writes")
def wrap_lane(
    session: Session,
    name: str,
    summary: str,
    *,
    decisions: Many[str] | None = None,
    blockers: Many[str] | None = None,
    next_steps: Many[str] | None = None,
    done: bool = False,
    tags: Many[str] | None = None,
    pinned: Mapping[str, str] | None = None,
    source_ref: str | None = None,
    scope: str | Scope | None = None,
    origin: str = "python",
) -> LaneReceipt:
    """Leave a hand-off for whoever carries on. The lane stays active unless it is `done`."""
    from brainconnect.features.lanes import reader
    from brainconnect.features.lanes.writer import LaneWriter, draft

    view, by = _lane_view(session, name, scope), clean_origin(origin)
    lists = (
        text_fields.format_list(as_list(decisions), "decision"),
        text_fields.format_list(as_list(blockers), "blocker"),
        text_fields.format_list(as_list(next_steps), "next step"),
    )
    summary = require_text(summary, "summary", limits.ENTRY_BYTES)
    text = reader.spelled_wrap_up(view.name, summary, lists)
    others = [tag for tag in parse_tags(as_list(tags)) if tag not in PART_TAGS]
    wrap_up = draft(view, by, "session", text, [HANDOFF_TAG, *others], source_ref=source_ref)
    with session.ledger.writing(session.actor) as journal:
        writer = LaneWriter(journal, view, by)
        writer.require_open()
        unset, is_done = writer.unset(pinned), done and not wrap_up.quarantined
        writer.set_part(wrap_up)
        if is_done or unset:
            writer.set_heading("wrapped" if is_done else None, metadata=unset)
        return writer.receipt()


@operation("propose", "writes")
def propose_from_lane(
    session: Session,
    name: str,
    *,
    scope: str | Scope | None = None,
    limit: int = 100,
    dry_run: bool = False,
    origin: str = "python",
) -> list[Graduation]:
    """Propose the lasting ones among a lane's latest events: facts, decisions and hand-offs."""
    from brainconnect.features.lanes import reader

    view, by = _lane_view(session, name, scope), clean_origin(origin)
    events = _read_lane(
        session, view, require_count(limit, "limit"), None, LISTED_PREFIX + by
    ).events
    with session.ledger.store.read() as tx:
        fates = [reader.fate_of(tx, view, event) for event in events]

    def graduate(event: LaneNote, fate: Graduation) -> Graduation:
        if dry_run or fate.fate != "proposed":
            return fate
        draft = drafts.make_draft(
            event.text,
            scopes=[view.scope],
            kind="decision" if event.type == "decision" else "fact",
            source_ref=event.source_ref or event.id,
            proposed_by=by,
            proposed_by_type="agent",
        )
        made = propose_draft(session, draft, by, own_copy=True)
        return replace(fate, fate="known" if made.repeat else "proposed", id=made.candidate_id)

    return list(map(graduate, events, fates))


@operation("read", "reads")
def lane(
    session: Session,
    name: str,
    *,
    scope: str | Scope | None = None,
    limit: int = 50,
    types: Many[str] | None = None,
    importance: str | None = None,
    budget: int | None = None,
    author: str | None = None,
    client: str = "python",
) -> Lane:
    """A lane's wrap-up, scratchpad and latest events: your own, and those that were promoted.

    A reviewer may name another `author`. A `budget` of tokens leaves out events.
    """
    view = _lane_view(session, name, scope) if scope else _find_lane(session, name)
    if (author := parse_label(author, "author")) and author != session.actor.name:
        session.actor.require("review", "lane for another author")
        view = replace(view, author=author)
    return _read_lane(
        session,
        view,
        require_count(limit, "limit"),
        None if budget is None else require_count(budget, "budget", None),
        client,
        tuple(parse_choice(one, "event type", EVENT_TYPES) for one in as_list(types)),
        parse_choice(importance, "importance", TIERS) if importance else None,
    )


@operation("read", "reads")
def lanes(
    session: Session,
    *,
    status: str = "active",
    scopes: Scopes = None,
    all_scopes: bool = False,
    everyone: bool = False,
    metadata: Mapping[str, str] | None = None,
    limit: int = 20,
) -> list[LaneSummary]:
    """List lanes of one status, or of `any`, the latest to change first.

    `everyone`, for reviewers, lists other people's too. With `metadata`, only those
    that have these values are listed.
    """
    from brainconnect.features.lanes import reader

    wanted, limit = (
        parse_choice(status, "status", (*LANE_STATUSES, "any")),
        require_count(limit, "limit"),
    )
    if everyone:
        session.actor.require("review", "lanes for everyone")
    within = parse_given_scopes(session, scopes) or (
        session.actor.visible_scopes if all_scopes else scopes_to_read(session, None)
    )
    own = None if everyone else session.actor.name
    selection = replace(reader.selection_of(within, own), with_quarantined=False)
    found: list[LaneSummary] = []
    with session.ledger.store.read() as tx:
        views = dict.fromkeys(
            reader.View(thread.removeprefix(THREAD_PREFIX), scope, own or author)
            for thread, scope, author in tx.rows("lanes_by_last_entry", selection)
        )
        for view in views:
            if len(found) == limit:
                break
            fits = _is_plain(view.name) and wanted in ("any", reader.status_of(tx, view))
            fits = fits and (not metadata or reader.has_details(tx, view, metadata))
            if fits and (about := reader.summary(tx, view)):
                found.append(replace(about, author=view.author if everyone else None))
    return found


def _find_lane(session: Session, name: str) -> "View":
    """The lane in the first default scope that has it, such as a repository's former name."""
    from brainconnect.features.lanes import reader

    views = [_lane_view(session, name, scope) for scope in scopes_to_read(session, None)]
    if len(views) == 1:
        return views[0]
    with session.ledger.store.read() as tx:
        return next((view for view in views if reader.summary(tx, view)), views[0])


def _lane_view(session: Session, name: str, scope: str | Scope | None) -> "View":
    from brainconnect.features.lanes.reader import View

    named = parse_label(name, "lane's name")
    if not named or len(named) > MAX_NAME_LENGTH:
        raise InvalidRequest(f"Name the lane, in 1 to {MAX_NAME_LENGTH} characters.")
    if not _is_plain(named):
        raise InvalidRequest("The lane's name holds a secret or an instruction; use another.")
    within = session.actor.require_scope(parse_scope(scope) if scope else session.default_scope)
    view = View(named, within, session.actor.name)
    return view if session.actor.may("read") else replace(view, statuses=("pending",))


def _read_lane(
    session: Session,
    view: "View",
    limit: int,
    budget: int | None,
    client: str,
    types: tuple[str, ...] = (),
    importance: str | None = None,
) -> Lane:
    from brainconnect.features.lanes import reader
    from brainconnect.features.lanes.writer import no_such_lane

    with session.ledger.store.read() as tx:
        if (about := reader.summary(tx, view)) is None:
            raise no_such_lane(view)
        events = reader.events(tx, view, limit, types, importance)
        lane = reader.whole(tx, view, about, events, budget)
    given = (lane.wrap_up, lane.scratchpad, *lane.events)
    make_recall_logger(session, client)(one.id for one in given if one)
    return lane


def _topic(topic: str | None) -> str | None:
    return None if topic is None else parse_label(topic, "topic") or ""


def _is_plain(name: str) -> bool:
    """A name that the scan would mask could never be looked up again."""
    screen = Screen("memory_candidate")
    return screen.field(name) == name and not screen.is_unsafe
