"""The operations on lanes.

`@operation(permission, effect)` makes a function public: it gains the role check, an audit line and
a `/v1` route, and its docstring is shown to users. Each one checks its arguments, and then opens
a transaction in which `reader` or `LaneWriter` does the work.

`origin` names the program that writes, and `client` the one that reads. They are only labels: who
the caller is, and what they may do, comes from `session.actor`.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from brainconnect.core.model import limits, text_fields, times
from brainconnect.core.model.entry import TIERS
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.scope import Scope, parse_scope
from brainconnect.core.model.selection import LISTED_PREFIX
from brainconnect.core.model.tags import HANDOFF_TAG, parse_tags
from brainconnect.core.model.text import parse_choice, parse_label, require_text
from brainconnect.core.operations.arguments import Many, Scopes, as_list, require_count
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.propose import clean_origin
from brainconnect.core.operations.session import (
    Session,
    make_recall_logger,
    parse_given_scopes,
    scopes_to_read,
)
from brainconnect.core.safety.screen import Screen
from brainconnect.features.lanes import entry_format, graduation, reader
from brainconnect.features.lanes.reader import LaneView
from brainconnect.features.lanes.records import (
    EVENT_TYPES,
    LANE_STATUSES,
    MAX_NAME_LENGTH,
    PART_TAGS,
    SCRATCHPAD_TAG,
    Graduation,
    Lane,
    LaneReceipt,
    LaneSummary,
)
from brainconnect.features.lanes.writer import LaneWriter, make_lane_draft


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
    view = _make_view(session, name, scope)
    origin = clean_origin(origin)
    limit = require_count(limit, "limit")
    budget = _parse_budget(budget)

    with session.ledger.writing(session.actor) as journal:
        writer = LaneWriter(journal, view, origin)
        topic = _parse_topic(topic)
        new_pins = writer.check_pinned(pinned)
        writer.update_heading(
            status="active", topic=topic, metadata=dict(metadata or {}) | new_pins
        )

    with session.ledger.store.read() as tx:
        started = reader.read_lane(tx, view, limit, budget=budget)
    _log_recall(session, started, origin)
    return replace(started, is_new=writer.is_new)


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
    view = _make_view(session, name, scope)
    origin = clean_origin(origin)
    event_type = parse_choice(type, "event type", EVENT_TYPES)
    tags = entry_format.make_event_tags(event_type, parse_choice(importance, "importance", TIERS))
    data = {"metadata": metadata} if metadata else None
    # A draft is scanned as it is made. Make it first, so that no other writer waits for the scan.
    draft = make_lane_draft(
        view, origin, "episode", text, tags, at=at, source_ref=source_ref, data=data
    )

    with session.ledger.writing(session.actor) as journal:
        writer = LaneWriter(journal, view, origin, create=create)
        writer.require_open()
        new_pins = writer.check_pinned(pinned)
        writer.add_event(draft, once=once)
        if new_pins:
            writer.update_heading(metadata=new_pins)
        return writer.make_receipt()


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
    view = _make_view(session, name, scope)
    origin = clean_origin(origin)
    new_status = None if status is None else parse_choice(status, "lane status", LANE_STATUSES)
    draft = None
    if scratchpad is not None:
        text = text_fields.clean_value(scratchpad, "scratchpad") or entry_format.CLEARED_SCRATCHPAD
        draft = make_lane_draft(view, origin, "session", text, [SCRATCHPAD_TAG])

    with session.ledger.writing(session.actor) as journal:
        writer = LaneWriter(journal, view, origin, create=create)
        if draft:
            # A call that also sets the status may be reopening the lane.
            if new_status is None:
                writer.require_open()
            writer.replace_part(SCRATCHPAD_TAG, draft)
        writer.update_heading(status=new_status, topic=_parse_topic(topic), metadata=metadata)
        return writer.make_receipt()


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
    view = _make_view(session, name, scope)
    origin = clean_origin(origin)
    text = entry_format.format_wrap_up(
        view.name,
        require_text(summary, "summary", limits.ENTRY_BYTES),
        decisions=as_list(decisions),
        blockers=as_list(blockers),
        next_steps=as_list(next_steps),
    )
    # With one of the parts' tags, the wrap-up would be taken for the heading or the scratchpad.
    extra_tags = [tag for tag in parse_tags(as_list(tags)) if tag not in PART_TAGS]
    draft = make_lane_draft(
        view, origin, "session", text, [HANDOFF_TAG, *extra_tags], source_ref=source_ref
    )

    with session.ledger.writing(session.actor) as journal:
        writer = LaneWriter(journal, view, origin)
        writer.require_open()
        new_pins = writer.check_pinned(pinned)
        writer.replace_part(HANDOFF_TAG, draft)
        if done and not draft.quarantined:
            writer.update_heading(status="wrapped", metadata=new_pins)
        elif new_pins:
            writer.update_heading(metadata=new_pins)
        return writer.make_receipt()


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
    view = _make_view(session, name, scope)
    origin = clean_origin(origin)
    limit = require_count(limit, "limit")

    with session.ledger.store.read() as tx:
        latest = reader.read_lane(tx, view, limit)
        plans = [graduation.classify_event(tx, view, event) for event in latest.events]
    # The prefix says that the notes were only listed, which does not count as using them.
    _log_recall(session, latest, LISTED_PREFIX + origin)

    results = []
    for event, plan in zip(latest.events, plans, strict=True):
        if plan.fate == "proposed" and not dry_run:
            results.append(graduation.propose_event(session, view, event, origin))
        else:
            results.append(plan)
    return results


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
    view = _make_view(session, name, scope) if scope else _find_view(session, name)
    author = parse_label(author, "author")
    if author and author != session.actor.name:
        session.actor.require("review", "lane for another author")
        view = replace(view, author=author)
    limit = require_count(limit, "limit")
    budget = _parse_budget(budget)
    event_types = tuple(parse_choice(word, "event type", EVENT_TYPES) for word in as_list(types))
    importance = parse_choice(importance, "importance", TIERS) if importance else None

    with session.ledger.store.read() as tx:
        result = reader.read_lane(
            tx, view, limit, budget=budget, types=event_types, importance=importance
        )
    _log_recall(session, result, client)
    return result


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
    status = parse_choice(status, "status", (*LANE_STATUSES, "any"))
    limit = require_count(limit, "limit")
    if everyone:
        session.actor.require("review", "lanes for everyone")
    author = None if everyone else session.actor.name
    searched_scopes: tuple[str, ...] | None = parse_given_scopes(session, scopes)
    if not searched_scopes and all_scopes:
        searched_scopes = session.actor.visible_scopes
    elif not searched_scopes:
        searched_scopes = scopes_to_read(session, None)

    summaries: list[LaneSummary] = []
    with session.ledger.store.read() as tx:
        for view in reader.find_lanes(tx, searched_scopes, author):
            if not _is_safe_name(view.name):
                continue
            heading = reader.read_heading(tx, view)
            if status not in ("any", heading.status):
                continue
            if metadata and not reader.has_metadata(heading, metadata):
                continue
            if summary := reader.read_summary(tx, view):
                summaries.append(replace(summary, author=view.author if everyone else None))
            if len(summaries) == limit:
                break
    return summaries


def _make_view(session: Session, name: str, scope: str | Scope | None) -> LaneView:
    """Check a lane's name and scope, and return the caller's view of that lane."""
    lane_name = parse_label(name, "lane's name")
    if not lane_name or len(lane_name) > MAX_NAME_LENGTH:
        raise InvalidRequest(f"Name the lane, in 1 to {MAX_NAME_LENGTH} characters.")
    if not _is_safe_name(lane_name):
        raise InvalidRequest("The lane's name holds a secret or an instruction; use another.")
    lane_scope = session.actor.require_scope(parse_scope(scope) if scope else session.default_scope)
    if not session.actor.may("read"):
        # A caller who may only propose gets their own notes back, and nothing that was promoted.
        return LaneView(lane_name, lane_scope, session.actor.name, statuses=("pending",))
    return LaneView(lane_name, lane_scope, session.actor.name)


def _find_view(session: Session, name: str) -> LaneView:
    """Return the lane in the first default scope that has it, such as a repository's old name."""
    views = [_make_view(session, name, scope) for scope in scopes_to_read(session, None)]
    if len(views) > 1:
        with session.ledger.store.read() as tx:
            for view in views:
                if reader.read_summary(tx, view):
                    return view
    return views[0]


def _is_safe_name(name: str) -> bool:
    """Return whether a name passes the safety scan unchanged. A masked one could not be found."""
    screen = Screen("memory_candidate")
    return screen.field(name) == name and not screen.is_unsafe


def _parse_topic(topic: str | None) -> str | None:
    """Check a topic. None keeps the lane's topic, and an empty text clears it."""
    if topic is None:
        return None
    return parse_label(topic, "topic") or ""


def _parse_budget(budget: int | None) -> int | None:
    return None if budget is None else require_count(budget, "budget", None)


def _log_recall(session: Session, result: Lane, client: str) -> None:
    """Record who was given these notes, so that they can be told if one was wrong."""
    log_recall = make_recall_logger(session, client)
    log_recall(note.id for note in (result.wrap_up, result.scratchpad, *result.events) if note)
