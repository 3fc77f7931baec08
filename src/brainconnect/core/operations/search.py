"""The other ways of reading entries, besides `recall`: `answer`, `brief`, `search`."""

from dataclasses import replace

from brainconnect.core.ledger import anchors
from brainconnect.core.ledger.answer import build_answer
from brainconnect.core.ledger.budget import fit_pack
from brainconnect.core.ledger.importance import make_weight_ranker
from brainconnect.core.ledger.indexes import describe_keyword_only
from brainconnect.core.ledger.recall import (
    SEARCH_PROFILE,
    build_hit,
    make_selection,
    warn_about_items,
)
from brainconnect.core.ledger.visibility import find_visible
from brainconnect.core.model import text, times
from brainconnect.core.model.entry import STATEMENT_KINDS
from brainconnect.core.model.profiles import PROFILES
from brainconnect.core.model.results import Answer, Hits, Pack
from brainconnect.core.operations.arguments import Scopes, require_count
from brainconnect.core.operations.checkout_wrappers import (
    mark_stale_citations,
    mark_stale_in,
    mark_stale_items,
)
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.recall import (
    MODES,
    build_items,
    check_query,
    make_pack,
    parse_profile,
    rank_visible,
    recall_by_query,
    scopes_to_search,
    warn_of_unsearched_scopes,
)
from brainconnect.core.operations.session import Session, make_recall_logger, scopes_to_read
from brainconnect.core.search.searcher import SearchMode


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
    profile = parse_profile(profile)
    require_count(max_age_days, "maximum age", None)
    moment = times.parse(as_of, "as-of date")
    searched = scopes_to_search(session, scopes, all_projects)
    selection = make_selection(session.actor, searched, PROFILES[profile], as_of=moment)
    pack = recall_by_query(session, query, profile, selection, limit)
    with session.ledger.store.read() as tx:
        result = build_answer(tx, pack, max_age_days)
    log_recall = make_recall_logger(session, client)
    log_recall(excerpt.id for excerpt in result.citations)
    return result


@operation("read", "reads", mark_stale_items)
def brief(
    session: Session,
    *,
    scopes: Scopes = None,
    profile: str | None = None,
    budget: int = 2_000,
    limit: int = 50,
    for_model: bool = False,
    client: str = "python",
) -> Pack:
    """A profile's most important trusted facts for a scope, within a token budget.

    With `for_model`, the budget measures the short form that MCP sends.
    """
    profile = parse_profile(profile)
    require_count(budget, "budget", None)
    require_count(limit, "limit")
    selection = make_selection(
        session.actor, scopes_to_read(session, scopes), PROFILES[profile], kinds=STATEMENT_KINDS
    )
    with session.ledger.store.read() as tx:
        visible, warnings = find_visible(tx, make_weight_ranker(tx, selection), selection, limit)
        items = build_items(session, tx, visible, selection)
    if not items:
        warnings.append(f"Nothing trusted is known in {', '.join(selection.scopes or ())}.")
    warnings += warn_of_unsearched_scopes(session, selection)
    warnings += warn_about_items(items)
    pack = make_pack(session, "", profile, items, warnings, by_meaning=False)
    pack = fit_pack(pack, budget, for_model=for_model)
    log_recall = make_recall_logger(session, client)
    log_recall(item.id for item in pack.items)
    return pack


@operation("read", "reads", mark_stale_in("results"))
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
    terms = check_query(terms)
    require_count(limit, "limit")
    with_untrusted = not promoted_only
    selection = make_selection(
        session.actor,
        scopes_to_read(session, scopes),
        SEARCH_PROFILE,
        include_pending=with_untrusted,
        include_superseded=with_untrusted,
    )
    if with_untrusted:
        selection = replace(selection, valid_at=None)
    prepared = session.ledger.searcher.prepare(terms, text.parse_choice(mode, "mode", MODES))
    with session.ledger.store.read() as tx:
        prepared = session.ledger.searcher.check_query(tx, prepared)
        visible, warnings = rank_visible(session, tx, prepared, selection, limit, with_untrusted)
        ids = [match.entry.id for match in visible]
        anchor_names = anchors.read_anchor_names(tx, ids, session.actor)
    log_recall = make_recall_logger(session, client)
    log_recall(ids)
    hits = tuple(
        replace(build_hit(match), anchors=anchor_names.get(match.entry.id, ())) for match in visible
    )
    return Hits(
        query=terms,
        mode="hybrid" if prepared.meaning else "fts",
        promoted_only=promoted_only,
        count=len(hits),
        results=hits,
        fallback=describe_keyword_only(prepared.fallback) if prepared.fallback else None,
        warnings=tuple(warnings),
    )
