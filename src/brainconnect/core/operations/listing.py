"""Listing and counting the entries that a recall could give."""

from dataclasses import replace
from functools import partial

from brainconnect.core.ledger import anchors, entry_lists, recall
from brainconnect.core.ledger.access import scope_parameters
from brainconnect.core.model import limits, text, times
from brainconnect.core.model.entry import STATEMENT_KINDS, TIERS
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.listing import Listed, Listing, Rivalry, Tally, Usage
from brainconnect.core.model.refs import Ref, parse_entry_id
from brainconnect.core.model.selection import LISTED_PREFIX, Selection
from brainconnect.core.model.tags import parse_tag_filter
from brainconnect.core.model.text import normalize_unicode
from brainconnect.core.operations.arguments import Many, Scopes, as_list, require_count
from brainconnect.core.operations.checkout_wrappers import mark_stale_in
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.recall import (
    MODES,
    check_query,
    describe_search_limits,
    parse_kinds,
    rank_visible,
    scopes_to_search,
)
from brainconnect.core.operations.session import Session, make_recall_logger, scopes_to_read
from brainconnect.core.search.searcher import SearchMode
from brainconnect.core.store.transaction import missing_entry_error

_MOST_DAYS = 36_500
_FURTHEST_OFFSET = 10_000


@operation("read", "reads", mark_stale_in("entries"))
def entries(
    session: Session,
    query: str = "",
    *,
    mode: SearchMode = "hybrid",
    refs: Many[Ref] | None = None,
    follow: bool = False,
    scopes: Scopes = None,
    all_projects: bool = False,
    include_pending: bool = False,
    kinds: Many[str] | None = None,
    tags: Many[str] | None = None,
    without_tags: Many[str] | None = None,
    holding: Many[str] | None = None,
    owner: str | None = None,
    shared_only: bool = False,
    replacing: Ref | None = None,
    tier: str | None = None,
    key: str | None = None,
    external_id: str | None = None,
    since: times.When | None = None,
    until: times.When | None = None,
    unused_days: int | None = None,
    limit: int = 20,
    offset: int = 0,
    client: str = "python",
) -> Listing:
    """List entries with their authors, tiers and use: the newest first, or a query's best.

    Any one of `tags` admits an entry, and each of `holding` must be part of its text or a tag.
    A contradicted one is listed, as untrusted. `since` is a date, or as in `7d`.
    An entry's `owner` is the user whose scope it is in, or else its author; `shared_only`
    leaves out your own scope. With `follow`, a reference or an external id gives the entry
    that has taken its place. Only what a query or `refs` found counts as recalled.
    """
    selection = replace(
        _select_readable(session, scopes, all_projects, include_pending, kinds, without_tags),
        tags=_check_filter_values(parse_tag_filter(as_list(tags))),
        holding=_parse_text_parts(holding),
        only_owner=text.parse_label(owner, "owner"),
        only_replacing=None if replacing is None else parse_entry_id(replacing),
        only_tier=text.parse_choice(tier, "tier", TIERS) if tier else None,
        only_key=text.parse_label(key, "key"),
        only_external_id=text.parse_label(external_id, "id"),
        dated_from=times.parse_relative(since, "start", direction=-1),
        dated_until=times.parse(until, "end"),
    )
    if shared_only:
        shared = (scope for scope in selection.scopes or () if scope != session.actor.own_scope)
        selection = replace(selection, scopes=tuple(shared))
    skipped = require_count(offset, "offset", _FURTHEST_OFFSET) if offset else 0
    end = skipped + require_count(limit, "limit")
    named = as_list(refs)
    ways_to_choose = [bool(query), refs is not None, unused_days is not None]
    if ways_to_choose.count(True) > 1:
        raise InvalidRequest("Give one of a query, references and unused days, or none.")
    unused_since = None
    if unused_days is not None:
        unused_since = times.days_ago(require_count(unused_days, "number of days", _MOST_DAYS))
        if session.actor.is_app_user:
            selection = replace(selection, scopes=(session.actor.own_scope,))

    searcher = session.ledger.searcher
    prepared = None
    if query:
        prepared = searcher.prepare(check_query(query), text.parse_choice(mode, "mode", MODES))
    else:
        # The counts of use must include the recalls that are still queued for the log.
        session.audit_log.flush()

    with session.ledger.store.read() as tx:
        total = tx.value("count_listed", selection, unused_since=unused_since)
        if prepared:
            prepared = searcher.check_query(tx, prepared)
            visible, warnings = rank_visible(session, tx, prepared, selection, end, True)
            warnings += describe_search_limits(session, tx, prepared)
        elif refs is not None or (follow and external_id):
            ids = [parse_entry_id(ref) for ref in named[: limits.RESULTS]]
            if follow:
                ids = entry_lists.find_latest_version_ids(
                    tx, session.actor, None if refs is None else ids, selection
                )
                selection = replace(selection, only_external_id=None)
            visible, warnings = entry_lists.list_by_ids(tx, ids, selection, end)
            total = len(visible)
        else:
            newest = partial(
                entry_lists.query_ids, tx, "listed_ids", selection, unused_since=unused_since
            )
            visible, warnings = entry_lists.list_first(tx, newest, selection, end)
        page = visible[skipped:]
        described = entry_lists.describe_listed(tx, page, with_scores=bool(prepared))
        anchor_names = anchors.read_anchor_names(tx, (row.entry.id for row in page), session.actor)

    listed = tuple(
        replace(entry, anchors=anchor_names.get(parse_entry_id(entry.id), ()))
        for entry in described
    )
    if session.actor.is_app_user:
        listed = tuple(_hide_others_use(entry, session.actor.own_scope) for entry in listed)
    counts_as_use = bool(query or named or external_id)
    log_recall = make_recall_logger(session, client if counts_as_use else LISTED_PREFIX + client)
    log_recall(entry.id for entry in listed)
    is_weak = bool(prepared and visible and visible[0].ranked.weak)
    return Listing(entries=listed, total=total, warnings=tuple(warnings), weak=is_weak)


@operation("read", "reads")
def tally(
    session: Session,
    *,
    scopes: Scopes = None,
    all_projects: bool = False,
    include_pending: bool = False,
    without_tags: Many[str] | None = None,
) -> list[Tally]:
    """Count what `entries` would list, by kind, status, tier, scope and author."""
    selection = _select_readable(session, scopes, all_projects, include_pending, None, without_tags)
    with session.ledger.store.read() as tx:
        return [
            Tally(kind=kind, status=status, tier=tier, scope=scope, author=author, count=count)
            for kind, status, tier, scope, author, count in tx.rows("tally_entries", selection)
        ]


@operation("read", "reads")
def usage(session: Session, ref: Ref, *, days: int = 30) -> Usage:
    """Count an entry's recalls on each of the last days. `exposure` names the readers."""
    since = times.days_ago(require_count(days, "number of days", _MOST_DAYS))
    anywhere = replace(
        recall.make_selection(session.actor, (), recall.SEARCH_PROFILE, include_pending=True),
        scopes=session.actor.visible_scopes,
    )
    session.audit_log.flush()
    with session.ledger.store.read() as tx:
        entry_id = parse_entry_id(ref)
        visible, _warnings = entry_lists.list_by_ids(tx, [entry_id], anywhere, 1)
        if not visible:
            raise missing_entry_error(entry_id)
        rows = tx.rows("uses_of", entry_id=entry_id, since=since)
    by_day: dict[str, int] = {}
    for day, _, _, number in rows:
        by_day[day] = by_day.get(day, 0) + number
    return Usage(
        id=visible[0].entry.ref,
        by_day=by_day,
        readers=len({reader for _, reader, _, _ in rows}),
        clients=len({client for _, _, client, _ in rows}),
    )


@operation("read", "reads")
def rivalries(session: Session, *, scopes: Scopes = None, client: str = "python") -> list[Rivalry]:
    """List the open contradictions here, and your own proposals that challenge a fact."""
    selection = replace(
        _select_readable(session, scopes, False, True), pending_author=session.actor.name
    )
    with session.ledger.store.read() as tx:
        disputes = tx.contradictions(
            "open_contradictions_within", **scope_parameters(selection.scopes)
        )
        pairs = [(f"contradiction_{row.id}", row.claim_a, row.claim_b) for row in disputes]
        pairs += [
            (f"candidate_{rival}", standing, rival)
            for standing, rival in tx.rows("challenges_among", selection)
        ]
        ids = sorted({side for _, *sides in pairs[: limits.RESULTS] for side in sides})
        visible = entry_lists.list_by_ids(tx, ids, selection, len(ids))[0] if ids else []
        sides = {parse_entry_id(row.id): row for row in entry_lists.describe_listed(tx, visible)}
    log_recall = make_recall_logger(session, LISTED_PREFIX + client)
    log_recall(sides)
    return [
        Rivalry(id=name, standing=sides[standing], rival=sides[rival])
        for name, standing, rival in pairs
        if standing in sides and rival in sides
    ]


def _hide_others_use(entry: Listed, own_scope: str) -> Listed:
    """Drop the counts from a shared fact, which would tell a user what other users ask."""
    if entry.scope == own_scope:
        return entry
    return replace(entry, times_recalled=0, last_recalled_at=None, usefulness=None)


def _select_readable(
    session: Session,
    scopes: Scopes,
    all_projects: bool,
    include_pending: bool,
    kinds: Many[str] | None = None,
    without_tags: Many[str] | None = None,
) -> Selection:
    """Return the selection that a search of these scopes would have."""
    selection = recall.make_selection(
        session.actor,
        scopes_to_search(session, scopes, all_projects),
        recall.SEARCH_PROFILE,
        kinds=parse_kinds(kinds),
        include_pending=include_pending,
    )
    excluded = _check_filter_values(parse_tag_filter(as_list(without_tags)))
    return replace(selection, without_tags=excluded or ())


def _check_filter_values(values: Many[str] | None) -> tuple[str, ...] | None:
    """Return a filter's values, or None if it has none. Too many or too long ones are refused."""
    checked = [text.require_text(value, "filter", limits.LABEL_BYTES) for value in as_list(values)]
    if len(checked) > limits.LABELS:
        raise InvalidRequest(f"A filter takes at most {limits.LABELS} values; give fewer.")
    return tuple(checked) or None


def _parse_text_parts(holding: Many[str] | None) -> tuple[str, ...]:
    """Return the pieces of text to look for, with their line ends and spaces.

    Those say where a field of an entry begins and ends.
    """
    parts = [part for part in as_list(holding) if part]
    _check_filter_values(parts)
    return tuple(normalize_unicode("NFC", part) for part in parts)


def select_marked_statements(
    session: Session, mark: str, scopes: Scopes, include_pending: bool
) -> Selection:
    """Return the selection of facts here that have `mark` as their kind or as a tag."""
    selection = recall.make_selection(
        session.actor,
        scopes_to_read(session, scopes),
        recall.SEARCH_PROFILE,
        kinds=STATEMENT_KINDS,
        include_pending=include_pending,
    )
    return replace(selection, tags=(mark,))
