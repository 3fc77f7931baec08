"""Listing and counting the entries that a recall could give."""

from dataclasses import replace
from functools import partial
from typing import Any

from brainconnect.core.ledger import anchors, entry_lists, recall, visibility
from brainconnect.core.ledger.access import scope_parameters
from brainconnect.core.model import limits, text, times
from brainconnect.core.model import refs as model_refs
from brainconnect.core.model.entry import KINDS, STATEMENT_KINDS, TIERS
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.listing import Listing, Rivalry, Tally, Usage
from brainconnect.core.model.refs import Ref
from brainconnect.core.model.selection import LISTED_PREFIX, Selection
from brainconnect.core.model.tags import parse_tag_filter
from brainconnect.core.model.text import normalize_unicode
from brainconnect.core.operations.arguments import Many, Scopes, as_list, require_count
from brainconnect.core.operations.checkout_wrappers import mark_stale_entries
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.recall import (
    MODES,
    check_query,
    describe_search_limits,
    scopes_to_search,
)
from brainconnect.core.operations.session import Session, make_recall_logger, scopes_to_read
from brainconnect.core.search.searcher import SearchMode
from brainconnect.core.store.transaction import missing_entry_error

_MOST_DAYS = 36_500
_FURTHEST_OFFSET = 10_000


@operation("read", "reads", mark_stale_entries)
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
        _readable(session, scopes, all_projects, include_pending, kinds, without_tags),
        tags=_labels(parse_tag_filter(as_list(tags))),
        holding=_parts(holding),
        only_owner=text.parse_label(owner, "owner"),
        only_replacing=None if replacing is None else model_refs.parse_entry_id(replacing),
        only_tier=text.parse_choice(tier, "tier", TIERS) if tier else None,
        only_key=text.parse_label(key, "key"),
        only_external_id=text.parse_label(external_id, "id"),
        dated_from=times.parse_relative(since, "start", direction=-1),
        dated_until=times.parse(until, "end"),
    )
    if shared_only:
        shared = (one for one in selection.scopes or () if one != session.actor.own_scope)
        selection = replace(selection, scopes=tuple(shared))
    skipped = offset and require_count(offset, "offset", _FURTHEST_OFFSET)
    end, named = skipped + require_count(limit, "limit"), as_list(refs)
    if sum(map(bool, (query, refs is not None, unused_days is not None))) > 1:
        raise InvalidRequest("Give one of a query, references and unused days, or none.")
    searcher, prepared = session.ledger.searcher, None
    if query:
        prepared = searcher.prepare(check_query(query), text.parse_choice(mode, "mode", MODES))
    else:
        session.audit_log.flush()
    with session.ledger.store.read() as tx:
        idle = unused_days is not None and require_count(unused_days, "number of days", _MOST_DAYS)
        unused: dict[str, Any] = {"unused_since": times.days_ago(idle) if idle else None}
        total = tx.value("count_listed", selection, **unused)
        if prepared:
            prepared = searcher.check_query(tx, prepared)
            rank = partial(searcher.rank, tx, prepared, selection)
            shown, warnings = visibility.find_visible(tx, rank, selection, end, with_disputed=True)
            warnings += describe_search_limits(session, tx, prepared)
        elif refs is not None or (follow and external_id):
            ids = [model_refs.parse_entry_id(ref) for ref in named[: limits.RESULTS]]
            if follow:
                ids = entry_lists.find_latest_version_ids(
                    tx, session.actor, None if refs is None else ids, selection
                )
                selection = replace(selection, only_external_id=None)
            shown, warnings = entry_lists.list_by_ids(tx, ids, selection, end)
            total = len(shown)
        else:
            newest = partial(entry_lists.query_ids, tx, "listed_ids", selection, **unused)
            shown, warnings = entry_lists.list_first(tx, newest, selection, end)
        found = entry_lists.describe_listed(tx, shown[skipped:], with_scores=bool(prepared))
        tied = anchors.read_anchor_names(
            tx, (one.entry.id for one in shown[skipped:]), session.actor
        )
    found = tuple(
        replace(one, anchors=tied.get(model_refs.parse_entry_id(one.id), ())) for one in found
    )
    is_use = bool(query or named or external_id)
    make_recall_logger(session, client if is_use else LISTED_PREFIX + client)(
        one.id for one in found
    )
    is_weak = bool(prepared and shown and shown[0].ranked.weak)
    return Listing(entries=found, total=total, warnings=tuple(warnings), weak=is_weak)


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
    selection = _readable(session, scopes, all_projects, include_pending, None, without_tags)
    with session.ledger.store.read() as tx:
        return [
            Tally(kind=kind, status=status, tier=tier, scope=scope, author=author, count=n)
            for kind, status, tier, scope, author, n in tx.rows("tally_entries", selection)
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
        entry_id = model_refs.parse_entry_id(ref)
        if not (shown := entry_lists.list_by_ids(tx, [entry_id], anywhere, 1)[0]):
            raise missing_entry_error(entry_id)
        rows = tx.rows("uses_of", entry_id=entry_id, since=since)
    by_day: dict[str, int] = {}
    for day, _, _, number in rows:
        by_day[day] = by_day.get(day, 0) + number
    return Usage(
        id=shown[0].entry.ref,
        by_day=by_day,
        readers=len({row[1] for row in rows}),
        clients=len({row[2] for row in rows}),
    )


@operation("read", "reads")
def rivalries(session: Session, *, scopes: Scopes = None, client: str = "python") -> list[Rivalry]:
    """List the open contradictions here, and your own proposals that challenge a fact."""
    selection = replace(_readable(session, scopes, False, True), pending_author=session.actor.name)
    with session.ledger.store.read() as tx:
        disputes = tx.contradictions(
            "open_contradictions_within", **scope_parameters(selection.scopes)
        )
        pairs = [(f"contradiction_{one.id}", one.claim_a, one.claim_b) for one in disputes]
        pairs += [
            (f"candidate_{rival}", standing, rival)
            for standing, rival in tx.rows("challenges_among", selection)
        ]
        ids = sorted({side for _, *sides in pairs[: limits.RESULTS] for side in sides})
        shown = entry_lists.list_by_ids(tx, ids, selection, len(ids))[0] if ids else []
        sides = {
            model_refs.parse_entry_id(one.id): one for one in entry_lists.describe_listed(tx, shown)
        }
    make_recall_logger(session, LISTED_PREFIX + client)(sides)
    return [
        Rivalry(id=name, standing=sides[standing], rival=sides[rival])
        for name, standing, rival in pairs
        if standing in sides and rival in sides
    ]


def _readable(
    session: Session,
    scopes: Scopes,
    all_projects: bool,
    include_pending: bool,
    kinds: Many[str] | None = None,
    without_tags: Many[str] | None = None,
) -> Selection:
    selection = recall.make_selection(
        session.actor,
        scopes_to_search(session, scopes, all_projects),
        recall.SEARCH_PROFILE,
        kinds=tuple(text.parse_choice(kind, "kind", KINDS) for kind in as_list(kinds)) or None,
        include_pending=include_pending,
    )
    excluded = _labels(parse_tag_filter(as_list(without_tags)))
    return replace(selection, without_tags=excluded or ())


def _labels(values: Many[str] | None) -> tuple[str, ...] | None:
    given = [text.require_text(one, "filter", limits.LABEL_BYTES) for one in as_list(values)]
    if len(given) > limits.LABELS:
        raise InvalidRequest(f"A filter takes at most {limits.LABELS} values; give fewer.")
    return tuple(given) or None


def _parts(holding: Many[str] | None) -> tuple[str, ...]:
    """Line ends and spaces are kept, since they say where a field begins and ends."""
    given = [part for part in as_list(holding) if part]
    _labels(given)
    return tuple(normalize_unicode("NFC", part) for part in given)


def select_marked_statements(
    session: Session, mark: str, scopes: Scopes, include_pending: bool
) -> Selection:
    """The statements with a kind or tag, as the wiki has them, that a recall here sees."""
    selection = recall.make_selection(
        session.actor,
        scopes_to_read(session, scopes),
        recall.SEARCH_PROFILE,
        kinds=STATEMENT_KINDS,
        include_pending=include_pending,
    )
    return replace(selection, tags=(mark,))
