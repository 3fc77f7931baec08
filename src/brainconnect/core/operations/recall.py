"""`recall`: from a question to a pack of trusted entries, with warnings about the result."""

from dataclasses import replace
from functools import partial

from brainconnect.core.ledger import access, anchor_search, anchors
from brainconnect.core.ledger.budget import cut_long_items, fit_pack
from brainconnect.core.ledger.indexes import describe_keyword_only
from brainconnect.core.ledger.needs import Cause
from brainconnect.core.ledger.recall import (
    NOTE,
    hint_at_history,
    list_project_scopes,
    make_selection,
    warn_about_items,
)
from brainconnect.core.ledger.recall import build_items as build_plain_items
from brainconnect.core.ledger.visibility import StopRule, VisibleEntry, find_visible
from brainconnect.core.model import limits, text, times
from brainconnect.core.model.entry import KINDS
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.profiles import DEFAULT_PROFILE, PROFILES
from brainconnect.core.model.refs import parse_full_ref
from brainconnect.core.model.results import Item, Pack
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.selection import LISTED_PREFIX, Selection
from brainconnect.core.model.tags import parse_tag_filter
from brainconnect.core.operations.anchors import normalise_path
from brainconnect.core.operations.arguments import Many, Scopes, as_list, require_count
from brainconnect.core.operations.checkout_wrappers import (
    mark_stale_items,
)
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.pending_matches import (
    note_pending_about_file,
    note_pending_matches,
)
from brainconnect.core.operations.session import Session, make_recall_logger, scopes_to_read
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.search import reembedding
from brainconnect.core.search.ranking import without_scores
from brainconnect.core.search.relevance import falls_off
from brainconnect.core.search.searcher import SearchMode, SearchQuery
from brainconnect.core.store.transaction import Transaction

MODES: tuple[SearchMode, ...] = ("hybrid", "semantic", "exact")
# Other processes may add this many between the catch-up and the read.
_JUST_WRITTEN = 20
_RANKED_FOR_A_FILE = 200
# By keyword alone, a score is the share of the query's words that match.
_GOOD_SHARE_OF_WORDS = 0.5


@operation("read", "reads", mark_stale_items)
def recall(
    session: Session,
    query: str = "",
    *,
    file: str | None = None,
    scopes: Scopes = None,
    all_projects: bool = False,
    profile: str | None = None,
    kinds: Many[str] | None = None,
    tags: Many[str] | None = None,
    since: times.When | None = None,
    until: times.When | None = None,
    limit: int | None = None,
    at_most: int = 8,
    as_of: times.When | None = None,
    budget: int | None = None,
    include_pending: bool = False,
    include_superseded: bool = False,
    trusted_only: bool = True,
    explain: bool = False,
    preview: bool = False,
    for_model: bool = False,
    client: str = "python",
) -> Pack:
    """Find the trusted entries that best answer a question, with their sources.

    With no `limit`, it stops where relevance falls off, or after `at_most`. A query that is an id,
    such as "claim_7", gives that entry. With `file`, they are its rules and those anchored to it or
    naming it, and a query only orders them. `for_model` is for MCP: a `budget` measures the short
    form of the reply, and with none, long entries are cut to the part that answers.
    Any one of `tags` admits an entry. `since` and `until` go by when it was said, or else recorded,
    and both are included; each is a date, a time, or as in `7d`.
    `all_projects` adds every `repo:` and `project:` scope that you may see. `explain` gives
    each item the parts of its score. `client` names you in the recall log, and `preview`, for
    reviewers, keeps the call out of it.
    """
    log_recall = make_recall_logger(session, client, preview=preview)
    if budget is not None:
        require_count(budget, "budget", None)
    profile = parse_profile(profile)

    # What the caller may see is settled first, so that search cuts to the best among those.
    selection = make_selection(
        session.actor,
        scopes_to_search(session, scopes, all_projects),
        PROFILES[profile],
        kinds=parse_kinds(kinds),
        as_of=times.parse(as_of, "as-of date"),
        include_pending=include_pending,
        include_superseded=include_superseded,
    )
    selection = _add_filters(selection, tags, since, until)

    # What is only listed, as while a person types, does not make a proposal needed either.
    is_looking = preview or client.startswith(LISTED_PREFIX)
    options = {"with_disputed": not trusted_only, "explain": explain, "preview": is_looking}
    most = require_count(at_most, "at_most") if limit is None else require_count(limit, "limit")
    if file is not None:
        path = normalise_path(file)
        pack = _recall_by_file(session, path, query, profile, selection, most, **options)
    elif named := _recall_by_id(session, query, profile, selection, with_disputed=not trusted_only):
        pack = named
    else:
        pack = recall_by_query(
            session, query, profile, selection, most, only_relevant=limit is None, **options
        )
        if for_model and budget is None:
            pack = cut_long_items(pack)

    if budget is not None:
        pack = fit_pack(pack, budget, for_model=for_model)
    log_recall(item.id for item in pack.items)
    return pack


def _add_filters(
    selection: Selection, tags: Many[str] | None, since: times.When | None, until: times.When | None
) -> Selection:
    """Narrow a selection to the tags and the dates that a caller asked for."""
    asked_tags = parse_tag_filter(as_list(tags))
    require_count(len(asked_tags) or 1, "number of tags", limits.LABELS)
    start = times.parse_relative(since, "start", direction=-1)
    end = times.parse_included_end(until, "end")
    if start and end and end <= start:
        raise InvalidRequest("`until` is before `since`; swap them.")
    return replace(selection, asked_tags=asked_tags or None, dated_from=start, dated_until=end)


def recall_by_query(
    session: Session,
    query: str,
    profile: str,
    selection: Selection,
    limit: int,
    *,
    with_disputed: bool = False,
    explain: bool = False,
    preview: bool = False,
    only_relevant: bool = False,
) -> Pack:
    """Return the selected entries that best match a query, with warnings about the result.

    With `only_relevant`, there are fewer than `limit` if relevance falls off sooner.
    """
    query = check_query(query)
    require_count(limit, "limit")

    # Embedding the query is slow, so it happens outside the transaction.
    prepared = session.ledger.searcher.prepare(query, "hybrid")
    with session.ledger.store.read() as tx:
        prepared = session.ledger.searcher.check_query(tx, prepared)
        stops = partial(falls_off, by_meaning=bool(prepared.meaning)) if only_relevant else None
        visible, warnings = rank_visible(
            session, tx, prepared, selection, limit, with_disputed, stops
        )
        items = build_items(session, tx, visible, selection, explain=explain)

        warnings += _explain_poor_result(session, tx, prepared, profile, selection, visible)
        cause: Cause | None = None if preview else "recall"
        warnings += note_pending_matches(session, tx, prepared, selection, visible, cause)
        warnings += warn_about_items(items)
        warnings += describe_search_limits(session, tx, prepared)
        warnings += warn_of_unsearched_scopes(session, selection)
        warnings += hint_at_history(tx, query, selection, items)

    pack = make_pack(session, query, profile, items, warnings, by_meaning=bool(prepared.meaning))
    if not visible:
        return pack
    best = visible[0].ranked
    return replace(pack, strength=round(best.strength, 2), weak=best.weak)


def _recall_by_id(
    session: Session, query: str, profile: str, selection: Selection, *, with_disputed: bool
) -> Pack | None:
    """Return the entry that a query such as "claim_7" names, or None if it is another query."""
    query = check_query(query)
    if (entry_id := parse_full_ref(query)) is None:
        return None
    with session.ledger.store.read() as tx:
        visible, warnings = find_visible(
            tx, lambda _: without_scores([entry_id]), selection, 1, with_disputed=with_disputed
        )
        items = build_items(session, tx, visible, selection)
    if not items and not warnings:
        warnings.append(f"{query} is not among these entries; repeat the options that found it.")
    warnings += warn_about_items(items)
    return make_pack(session, query, profile, items, warnings, by_meaning=False)


def _explain_poor_result(
    session: Session,
    tx: Transaction,
    query: SearchQuery,
    profile: str,
    selection: Selection,
    visible: list[VisibleEntry],
) -> list[str]:
    """Return warnings for a result that is empty or weak, with where else to look."""
    if visible and not visible[0].ranked.weak:
        return []
    warnings = []
    if visible:
        warnings.append("Even the best match is weak; the ledger may not know this.")
    else:
        without_profile = replace(selection, tags=None, confidences=None)
        if _find_best(session, tx, query, without_profile):
            warnings.append(f"Entries outside the profile {profile} were left out.")
    searched_everywhere = (GLOBAL, session.actor.own_scope)
    if all(match.entry.scope in searched_everywhere for match in visible):
        warnings += _hint_at_other_scopes(session, tx, query, selection)
    return warnings


def _find_best(
    session: Session, tx: Transaction, query: SearchQuery, selection: Selection
) -> VisibleEntry | None:
    visible, _warnings = rank_visible(session, tx, query, selection, 1, with_disputed=False)
    return visible[0] if visible else None


def scopes_to_search(session: Session, scopes: Scopes, all_projects: bool) -> tuple[str, ...]:
    """Return the scopes to read, and with `all_projects` every repository and project too."""
    searched = scopes_to_read(session, scopes)
    if all_projects:
        with session.ledger.store.read() as tx:
            searched += list_project_scopes(tx, session.actor)
    return searched


def _hint_at_other_scopes(
    session: Session, tx: Transaction, query: SearchQuery, selection: Selection
) -> list[str]:
    """Name a shared scope that has a good match, without giving any of its text."""
    shared = access.list_shared_scopes(tx, session.actor)
    others = tuple(scope for scope in shared if not selection.covers(scope))
    if not others:
        return []
    best = _find_best(session, tx, query, replace(selection, scopes=others, statuses=("promoted",)))
    if not best or best.ranked.weak:
        return []
    if not query.meaning and best.ranked.score < _GOOD_SHARE_OF_WORDS:
        return []
    return [
        f"The scope {best.entry.scope} has a good match; name it to search there. If that "
        "is this repository's old name, a person can run `brainconnect scope move`."
    ]


def _recall_by_file(
    session: Session,
    path: str,
    query: str,
    profile: str,
    selection: Selection,
    limit: int,
    *,
    with_disputed: bool,
    explain: bool,
    preview: bool,
) -> Pack:
    """Return a file's rules, and the entries anchored to it or naming it. A query orders them."""
    searcher = session.ledger.searcher
    query = mask_secrets(text.clean_text(query, "query", limits.QUERY_BYTES))
    prepared = searcher.prepare(query, "hybrid") if query else None
    with session.ledger.store.read() as tx:
        about = anchor_search.find_entries_about_file(
            tx, session.ledger.store.index, session.actor, selection, path, session.default_scope
        )
        matches = about.ranking
        if prepared:
            prepared = searcher.check_query(tx, prepared)
        if prepared and matches:
            by_query = searcher.rank(tx, prepared, selection, _RANKED_FOR_A_FILE)
            scores = {match.id: match.score for match in by_query}
            matches = [
                match._replace(parts={**match.parts, "query": scores.get(match.id, 0.0)})
                for match in matches
            ]
            matches.sort(key=lambda match: -match.score)
        visible, warnings = find_visible(
            tx, lambda most: matches[:most], selection, limit, with_disputed=with_disputed
        )
        items = build_items(session, tx, visible, selection, explain=explain)
        if len(visible) == limit:
            shown_ids = {match.entry.id for match in visible}
            rest = without_scores(rule.id for rule in about.rules if rule.id not in shown_ids)
            if find_visible(tx, lambda most: rest[:most], selection, 1)[0]:
                warnings.append("More rules apply to this file; ask for more items to get them.")
        warnings += note_pending_about_file(
            session, tx, path, selection, None if preview else "recall"
        )
    warnings += warn_about_items(items)
    warnings += warn_of_unsearched_scopes(session, selection)
    by_meaning = bool(prepared and prepared.meaning)
    return make_pack(session, query, profile, items, warnings, by_meaning=by_meaning)


def build_items(
    session: Session,
    tx: Transaction,
    visible: list[VisibleEntry],
    selection: Selection,
    *,
    explain: bool = False,
) -> tuple[Item, ...]:
    """Return the items of a pack, each with the names of its anchors."""
    names = anchors.read_anchor_names(tx, (match.entry.id for match in visible), session.actor)
    return build_plain_items(tx, visible, selection, explain=explain, anchors=names)


def rank_visible(
    session: Session,
    tx: Transaction,
    query: SearchQuery,
    selection: Selection,
    limit: int,
    with_disputed: bool,
    stops: StopRule | None = None,
) -> tuple[list[VisibleEntry], list[str]]:
    """Rank entries for a query, and return those that the ledger lets through, with warnings."""
    rank = partial(session.ledger.searcher.rank, tx, query, selection)
    return find_visible(tx, rank, selection, limit, with_disputed=with_disputed, stops=stops)


def make_pack(
    session: Session,
    query: str,
    profile: str,
    items: tuple[Item, ...],
    warnings: list[str],
    *,
    by_meaning: bool,
) -> Pack:
    """Put a pack together. `by_meaning` says whether the embedding model had a part in it."""
    return Pack(
        backend=session.ledger.store.index.name,
        profile=profile,
        query=query,
        retrieval_mode="hybrid" if by_meaning else "fts",
        items=items,
        warnings=tuple(warnings),
        note=NOTE,
    )


def warn_of_unsearched_scopes(session: Session, selection: Selection) -> list[str]:
    """Warn the holder of a token with scopes when none of those was searched."""
    token_scopes = set(session.actor.scopes) - {GLOBAL}
    if token_scopes and token_scopes.isdisjoint(selection.scopes or ()):
        return [
            f"Not searched unless you name it as a scope: {', '.join(sorted(token_scopes)[:5])}."
        ]
    return []


def describe_search_limits(session: Session, tx: Transaction, query: SearchQuery) -> list[str]:
    """Return a warning if search is by keyword alone, or many entries have no vector yet.

    A session is told of a fallback once: `retrieval_mode` says it every time, and repeating the
    sentence would only cost an agent tokens.
    """
    is_news = query.fallback != session.fallback_told
    session.fallback_told = query.fallback
    if query.fallback:
        return [describe_keyword_only(query.fallback)] if is_news else []
    if tx.value("any_unembedded", beyond=_JUST_WRITTEN):
        if reembedding.is_unfinished(tx):
            return [f"Many entries match only by keyword so far. {reembedding.IN_BACKGROUND}"]
        return ["Many entries match only by keyword so far; `brainconnect reindex` embeds them."]
    return []


def mask_refused_query(query: str) -> str:
    """Return a refused query, cut and masked so that it can be sent back with the refusal."""
    return mask_secrets(query[: limits.QUERY_BYTES])


def check_query(query: str) -> str:
    """Check a query and mask its secrets: it is echoed, and may go to an embedding endpoint."""
    return mask_secrets(text.require_text(query, "query", limits.QUERY_BYTES))


def parse_profile(name: str | None) -> str:
    """Return the name of a profile, or the default one's."""
    return text.parse_choice(name or DEFAULT_PROFILE, "profile", PROFILES)


def parse_kinds(kinds: Many[str] | None) -> tuple[str, ...] | None:
    """Return the kinds that a caller named, or None for all of them."""
    return tuple(text.parse_choice(kind, "kind", KINDS) for kind in as_list(kinds)) or None
