"""Finds the proposals that would have answered a recall or a prompt, had they been promoted.

They move up the review queue, and a recall says that they wait. Their text is never given.
"""

from collections.abc import Sequence
from dataclasses import replace

from brainconnect.core.ledger.anchor_search import find_entries_about_file
from brainconnect.core.ledger.needs import Cause
from brainconnect.core.ledger.visibility import VisibleEntry
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import STATEMENT_KINDS
from brainconnect.core.model.selection import Selection
from brainconnect.core.operations.session import Session
from brainconnect.core.search.ranking import Ranked
from brainconnect.core.search.searcher import SearchQuery
from brainconnect.core.search.strong_matches import (
    MANY_ENTRIES,
    MIN_SHARE_OF_BEST,
    make_strength_test,
)
from brainconnect.core.store.transaction import Transaction

_MOST_COUNTED = 20
# A broad question must not make a whole queue needed.
_MOST_NEEDED = 3


def select_proposals(selection: Selection) -> Selection:
    """Select everybody's proposals that a read with this selection would see once promoted."""
    kinds = tuple(kind for kind in selection.kinds or STATEMENT_KINDS if kind in STATEMENT_KINDS)
    return replace(
        selection, statuses=("pending",), kinds=kinds, pending_author=None, conversations_of=None
    )


def note_pending_matches(
    session: Session,
    tx: Transaction,
    query: SearchQuery,
    selection: Selection,
    given: Sequence[VisibleEntry],
    cause: Cause | None,
) -> list[str]:
    """Record the proposals that match a query as needed, and return a warning that they wait.

    `given` is what the query found without them. With no `cause`, nothing is recorded.
    """
    readable_ids = find_pending_matches(session, tx, query, selection, given, cause)
    warnings = _warn_of_waiting(len(readable_ids), selection, session.actor)
    return warnings or _warn_of_messages(session, tx, query, selection, given)


def find_pending_matches(
    session: Session,
    tx: Transaction,
    query: SearchQuery,
    selection: Selection,
    given: Sequence[VisibleEntry],
    cause: Cause | None,
) -> list[int]:
    """Do as `note_pending_matches`, but return those that the caller may read, best first."""
    best_score = _find_best_score(given)
    proposals = select_proposals(selection)
    ids = _find_matches(session, tx, query, proposals, best_score)
    _record_needs(session, ids, cause)
    readable = _select_readable(session, proposals)
    if ids and readable != proposals and len(tx.admitted_entries(ids, readable)) < len(ids):
        # Other people's proposals must neither be counted, nor crowd out the caller's own.
        return _find_matches(session, tx, query, readable, best_score)
    return ids


def note_pending_about_file(
    session: Session, tx: Transaction, path: str, selection: Selection, cause: Cause | None
) -> list[str]:
    """Do as `note_pending_matches`, for the proposals that a recall by this file would give."""
    proposals = select_proposals(selection)
    if not tx.value("any_entry", proposals):
        return []
    about = find_entries_about_file(
        tx, session.ledger.store.index, session.actor, proposals, path, session.default_scope
    )
    ids = [ranked.id for ranked in about.ranking]
    _record_needs(session, ids, cause)
    readable = tx.rows("selected_among", _select_readable(session, proposals), ids=ids)
    return _warn_of_waiting(len(readable), selection, session.actor)


def _find_best_score(given: Sequence[VisibleEntry]) -> float:
    return max((match.ranked.score for match in given), default=0.0)


def _find_matches(
    session: Session, tx: Transaction, query: SearchQuery, proposals: Selection, best_score: float
) -> list[int]:
    """Return the proposals that match strongly, and about as well as the best fact, best first."""
    count = len(tx.rows("some_entries", proposals, limit=MANY_ENTRIES))
    if not count:
        return []
    ranking = session.ledger.searcher.rank(
        tx, query, proposals, _MOST_COUNTED, least_score=MIN_SHARE_OF_BEST * best_score
    )
    if not ranking:
        return []
    # One that has no vectors yet was scored by its words alone.
    ids = [ranked.id for ranked in ranking]
    unembedded = {row[0] for row in tx.rows("unembedded_ids_among", ids=ids)}
    by_keyword = make_strength_test(replace(query, meaning=None), count)
    as_asked = make_strength_test(query, count)

    def is_strong(ranked: Ranked, text: str) -> bool:
        return (by_keyword if ranked.id in unembedded else as_asked)(ranked, text)

    # A text can only count against a match, so most proposals need not be read.
    ranking = [ranked for ranked in ranking if is_strong(ranked, "")]
    entries = tx.admitted_entries((ranked.id for ranked in ranking), proposals)
    return [
        ranked.id
        for ranked in ranking
        if (entry := entries.get(ranked.id)) and not entry.retired and is_strong(ranked, entry.text)
    ]


def _select_readable(session: Session, proposals: Selection) -> Selection:
    """Narrow a selection to the proposals that `include_pending` would give the caller."""
    if session.actor.may("review"):
        return proposals
    return replace(proposals, pending_author=session.actor.name)


def _record_needs(session: Session, ids: list[int], cause: Cause | None) -> None:
    # Needs order the team's review queue, on which an application's users have no say.
    if cause and not session.actor.is_app_user:
        session.audit_log.record_needs(ids[:_MOST_NEEDED], cause, session.actor.name)


def _warn_of_messages(
    session: Session,
    tx: Transaction,
    query: SearchQuery,
    selection: Selection,
    given: Sequence[VisibleEntry],
) -> list[str]:
    """Tell an application's user that their messages may match. Most of their memory is those."""
    actor = session.actor
    if not actor.is_app_user or "pending" in selection.statuses:
        return []
    if selection.kinds is not None and "episode" not in selection.kinds:
        return []
    messages = replace(
        selection, statuses=("pending",), kinds=("episode",), scopes=(actor.own_scope,)
    )
    if not tx.value("any_entry", messages):
        return []
    least_score = MIN_SHARE_OF_BEST * _find_best_score(given)
    ranking = session.ledger.searcher.rank(tx, query, messages, 1, least_score=least_score)
    if not tx.admitted_entries((ranked.id for ranked in ranking), messages):
        return []
    return ["Unreviewed messages may match; recall with include_pending to read them."]


def _warn_of_waiting(count: int, selection: Selection, actor: Actor) -> list[str]:
    if not count or "pending" in selection.statuses:
        return []
    flag = "" if actor.is_app_user else " (--include-pending)"
    how = f"recall with include_pending{flag} to read"
    if count == 1:
        return [f"1 matching proposal waits for review; {how} it."]
    number = f"{_MOST_COUNTED} or more" if count >= _MOST_COUNTED else count
    return [f"{number} matching proposals wait for review; {how} them."]
