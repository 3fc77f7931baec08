"""What anyone may read."""

from dataclasses import replace
from functools import partial

from brainconnect.core.ledger import access, anchor_search, anchors, visibility
from brainconnect.core.ledger import answer as ledger_answer
from brainconnect.core.ledger import recall as ledger_recall
from brainconnect.core.ledger.budget import fit_pack
from brainconnect.core.ledger.indexes import describe_keyword_only
from brainconnect.core.model import limits, text, times
from brainconnect.core.model.entry import KINDS, STATEMENT_KINDS
from brainconnect.core.model.profiles import DEFAULT_PROFILE, PROFILES
from brainconnect.core.model.results import Answer, Hits, Item, Pack
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.selection import Selection
from brainconnect.core.operations.anchors import normalise_path
from brainconnect.core.operations.arguments import Many, Scopes, as_list, require_count
from brainconnect.core.operations.checkout_wrappers import (
    mark_stale_citations,
    mark_stale_hits,
    mark_stale_items,
)
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session, make_recall_logger, scopes_to_read
from brainconnect.core.safety.screen import mask_secrets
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
    limit: int = 8,
    as_of: times.When | None = None,
    budget: int | None = None,
    include_pending: bool = False,
    include_superseded: bool = False,
    trusted_only: bool = True,
    explain: bool = False,
    preview: bool = False,
    client: str = "python",
) -> Pack:
    """Find the trusted entries that best answer a question, with their sources.

    With `file`, they are those anchored to it or naming it, and a query only orders them.
    `all_projects` adds every `repo:` and `project:` scope that you may see. `explain` gives
    each item the parts of its score. `client` names you in the recall log, and `preview`, for
    reviewers, keeps the call out of it.
    """
    log = make_recall_logger(session, client, preview=preview)
    budget = None if budget is None else require_count(budget, "budget", None)
    profile, searched = _profile(profile), scopes_to_search(session, scopes, all_projects)
    selection = ledger_recall.make_selection(
        session.actor,
        searched,
        PROFILES[profile],
        kinds=tuple(text.parse_choice(kind, "kind", KINDS) for kind in as_list(kinds)) or None,
        as_of=times.parse(as_of, "as-of date"),
        include_pending=include_pending,
        include_superseded=include_superseded,
    )
    find = (
        partial(_pack, session)
        if file is None
        else partial(_pack_about, session, normalise_path(file))
    )
    pack = find(query, profile, selection, limit, disputed=not trusted_only, explain=explain)
    pack = pack if budget is None else fit_pack(pack, budget)
    log(item.id for item in pack.items)
    return pack


@operation("read", "reads", mark_stale_citations)
def answer(
    session: Session,
    query: str,
    *,
    scopes: Scopes = None,
    all_projects: bool = False,
    profile: str | None = None,
    limit: int = 5,
    as_of: times.When | None = None,
    max_age_days: int = 180,
    client: str = "python",
) -> Answer:
    """Answer with numbered excerpts, their sources, stale marks and known gaps."""
    profile, max_age_days = _profile(profile), require_count(max_age_days, "maximum age", None)
    moment = times.parse(as_of, "as-of date")
    selection = ledger_recall.make_selection(
        session.actor,
        scopes_to_search(session, scopes, all_projects),
        PROFILES[profile],
        as_of=moment,
    )
    pack = _pack(session, query, profile, selection, limit)
    with session.ledger.store.read() as tx:
        result = ledger_answer.build_answer(tx, pack, max_age_days)
    make_recall_logger(session, client)(excerpt.id for excerpt in result.citations)
    return result


@operation("read", "reads", mark_stale_items)
def brief(
    session: Session,
    *,
    scopes: Scopes = None,
    profile: str | None = None,
    budget: int = 2_000,
    limit: int = 50,
    client: str = "python",
) -> Pack:
    """A profile's most important trusted facts for a scope, within a token budget."""
    profile, budget, limit = (
        _profile(profile),
        require_count(budget, "budget", None),
        require_count(limit, "limit"),
    )
    selection = ledger_recall.make_selection(
        session.actor, scopes_to_read(session, scopes), PROFILES[profile], kinds=STATEMENT_KINDS
    )
    with session.ledger.store.read() as tx:
        shown, warnings = visibility.find_visible(
            tx, ledger_recall.make_weight_ranker(tx, selection), selection, limit
        )
        items = build_items(session, tx, shown, selection)
    if not items:
        warnings.append(f"Nothing trusted is known in {', '.join(selection.scopes or ())}.")
    warnings += _scope_warnings(session, selection)
    pack = _packed(session, "", profile, items, warnings + ledger_recall.warn_about_items(items))
    pack = fit_pack(pack, budget)
    make_recall_logger(session, client)(item.id for item in pack.items)
    return pack


@operation("read", "reads", mark_stale_hits)
def search(
    session: Session,
    terms: str,
    *,
    scopes: Scopes = None,
    mode: SearchMode = "exact",
    promoted_only: bool = True,
    limit: int = 20,
    client: str = "python",
) -> Hits:
    """Find entries that have every term, or with another `mode`, that mean the same.

    Without `promoted_only`, pending, disputed, expired and superseded entries are found too.
    """
    terms, limit = check_query(terms), require_count(limit, "limit")
    selection = ledger_recall.make_selection(
        session.actor,
        scopes_to_read(session, scopes),
        ledger_recall.SEARCH_PROFILE,
        include_pending=not promoted_only,
        include_superseded=not promoted_only,
    )
    if not promoted_only:
        selection = replace(selection, valid_at=None)
    prepared = session.ledger.searcher.prepare(terms, text.parse_choice(mode, "mode", MODES))
    with session.ledger.store.read() as tx:
        prepared = session.ledger.searcher.check_query(tx, prepared)
        shown, warnings = _find(session, tx, prepared, selection, limit, not promoted_only)
        tied = anchors.read_anchor_names(tx, (one.entry.id for one in shown), session.actor)
    make_recall_logger(session, client)(one.entry.id for one in shown)
    return Hits(
        query=terms,
        mode="hybrid" if prepared.meaning else "fts",
        promoted_only=promoted_only,
        count=len(shown),
        results=tuple(
            replace(ledger_recall.build_hit(one), anchors=tied.get(one.entry.id, ()))
            for one in shown
        ),
        fallback=prepared.fallback and describe_keyword_only(prepared.fallback),
        warnings=tuple(warnings),
    )


def scopes_to_search(session: Session, scopes: Scopes, all_projects: bool) -> tuple[str, ...]:
    if not all_projects:
        return scopes_to_read(session, scopes)
    with session.ledger.store.read() as tx:
        return scopes_to_read(session, scopes) + ledger_recall.list_project_scopes(
            tx, session.actor
        )


def _pack(
    session: Session,
    query: str,
    profile: str,
    selection: Selection,
    limit: int,
    *,
    disputed: bool = False,
    explain: bool = False,
) -> Pack:
    query, limit = check_query(query), require_count(limit, "limit")
    prepared = session.ledger.searcher.prepare(query, "hybrid")
    with session.ledger.store.read() as tx:
        prepared = session.ledger.searcher.check_query(tx, prepared)
        shown, warnings = _find(session, tx, prepared, selection, limit, disputed)
        items = build_items(session, tx, shown, selection, explain=explain)
        weak = bool(shown) and shown[0].ranked.weak
        if weak:
            warnings.append("Even the best match is weak; the ledger may not know this.")
        if not shown:
            unprofiled = replace(selection, tags=None, confidences=None)
            if _find(session, tx, prepared, unprofiled, 1, False)[0]:
                warnings.append(f"Entries outside the profile {profile} were left out.")
        everywhere = (GLOBAL, session.actor.own_scope)
        if not shown or (weak and all(one.entry.scope in everywhere for one in shown)):
            warnings += _hint_at_other_scopes(session, tx, prepared, selection)
        warnings += ledger_recall.warn_about_items(items) + describe_search_limits(
            session, tx, prepared
        )
        warnings += _scope_warnings(session, selection)
        warnings += ledger_recall.hint_at_history(tx, query, selection, items)
    return replace(
        _packed(session, query, profile, items, warnings),
        retrieval_mode="hybrid" if prepared.meaning else "fts",
        strength=round(shown[0].ranked.strength, 2) if shown else None,
        weak=weak,
    )


def _hint_at_other_scopes(
    session: Session, tx: Transaction, query: SearchQuery, selection: Selection
) -> list[str]:
    """Name a shared scope that has a good match, without giving any of its text."""
    others = [
        one for one in access.list_shared_scopes(tx, session.actor) if not selection.covers(one)
    ]
    if not others:
        return []
    elsewhere = replace(selection, scopes=tuple(others), statuses=("promoted",))
    found = _find(session, tx, query, elsewhere, 1, False)[0]
    if not found or found[0].ranked.weak:
        return []
    if not query.meaning and found[0].ranked.score < _GOOD_SHARE_OF_WORDS:
        return []
    return [
        f"The scope {found[0].entry.scope} has a good match; name it to search there. If that "
        "is this repository's old name, a person can run `brainconnect scope move`."
    ]


def _pack_about(
    session: Session,
    path: str,
    query: str,
    profile: str,
    selection: Selection,
    limit: int,
    *,
    disputed: bool,
    explain: bool,
) -> Pack:
    searcher, limit = session.ledger.searcher, require_count(limit, "limit")
    query = mask_secrets(text.clean_text(query, "query", limits.QUERY_BYTES))
    prepared = searcher.prepare(query, "hybrid") if query else None
    with session.ledger.store.read() as tx:
        about = anchor_search.rank_entries_about_file(
            tx, session.ledger.store.index, session.actor, selection, path, session.default_scope
        )
        prepared = prepared and searcher.check_query(tx, prepared)
        if prepared and about:
            ranked = searcher.rank(tx, prepared, selection, _RANKED_FOR_A_FILE)
            scores = {one.id: one.score for one in ranked}
            about = [
                one._replace(parts={**one.parts, "query": scores.get(one.id, 0.0)}) for one in about
            ]
            about.sort(key=lambda one: -one.score)
        shown, warnings = visibility.find_visible(
            tx, lambda most: about[:most], selection, limit, with_disputed=disputed
        )
        items = build_items(session, tx, shown, selection, explain=explain)
    warnings += ledger_recall.warn_about_items(items) + _scope_warnings(session, selection)
    return replace(
        _packed(session, query, profile, items, warnings),
        retrieval_mode="hybrid" if prepared and prepared.meaning else "fts",
    )


def build_items(
    session: Session,
    tx: Transaction,
    shown: list[visibility.VisibleEntry],
    selection: Selection,
    *,
    explain: bool = False,
) -> tuple[Item, ...]:
    names = anchors.read_anchor_names(tx, (one.entry.id for one in shown), session.actor)
    return ledger_recall.build_items(tx, shown, selection, explain=explain, anchors=names)


def _find(
    session: Session,
    tx: Transaction,
    query: SearchQuery,
    selection: Selection,
    limit: int,
    disputed: bool,
) -> tuple[list[visibility.VisibleEntry], list[str]]:
    rank = partial(session.ledger.searcher.rank, tx, query, selection)
    return visibility.find_visible(tx, rank, selection, limit, with_disputed=disputed)


def _packed(
    session: Session,
    query: str,
    profile: str,
    items: tuple[Item, ...],
    warnings: list[str],
) -> Pack:
    return Pack(
        backend=session.ledger.store.index.name,
        profile=profile,
        query=query,
        retrieval_mode="fts",
        items=items,
        warnings=tuple(warnings),
        note=ledger_recall.NOTE,
    )


def _scope_warnings(session: Session, selection: Selection) -> list[str]:
    listed = set(session.actor.scopes) - {GLOBAL}
    if listed and listed.isdisjoint(selection.scopes or ()):
        return [f"Not searched unless you name it as a scope: {', '.join(sorted(listed)[:5])}."]
    return []


def describe_search_limits(session: Session, tx: Transaction, query: SearchQuery) -> list[str]:
    # `retrieval_mode` says it every time; the sentence would only cost an agent tokens.
    is_news, session.fallback_told = query.fallback != session.fallback_told, query.fallback
    if query.fallback:
        return [describe_keyword_only(query.fallback)] if is_news else []
    if tx.value("any_unembedded", beyond=_JUST_WRITTEN):
        return ["Many entries match only by keyword so far; `brainconnect reindex` embeds them."]
    return []


def mask_refused_query(query: str) -> str:
    """A refused query, fit to be sent back beside the refusal."""
    return mask_secrets(query[: limits.QUERY_BYTES])


def check_query(query: str) -> str:
    # It is echoed in the answer, and may be sent to an embedding endpoint.
    return mask_secrets(text.require_text(query, "query", limits.QUERY_BYTES))


def _profile(name: str | None) -> str:
    return text.parse_choice(name or DEFAULT_PROFILE, "profile", PROFILES)
