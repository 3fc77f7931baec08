"""Reads entries in a given order instead of by a query, by the same rules as a recall."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from brainconnect.core.ledger import access, versions, visibility
from brainconnect.core.model import limits
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import STATUSES
from brainconnect.core.model.listing import Listed
from brainconnect.core.model.selection import Selection
from brainconnect.core.search.ranking import Ranked, without_scores
from brainconnect.core.store.transaction import Transaction


def list_first(
    tx: Transaction, ids: Callable[[int], Sequence[int]], selection: Selection, limit: int
) -> tuple[list[visibility.VisibleEntry], list[str]]:
    """The first that may be shown, and warnings. A disputed entry is included, as untrusted."""

    def rank(wanted: int) -> list[Ranked]:
        return without_scores(ids(wanted))

    return visibility.find_visible(tx, rank, selection, limit, with_disputed=True)


def list_by_ids(
    tx: Transaction, ids: Sequence[int], selection: Selection, limit: int
) -> tuple[list[visibility.VisibleEntry], list[str]]:
    return list_first(tx, lambda wanted: ids[:wanted], selection, limit)


def list_newest(
    tx: Transaction, selection: Selection, limit: int
) -> tuple[list[visibility.VisibleEntry], list[str]]:
    shown, warnings = list_first(
        tx, partial(query_ids, tx, "newest_ids", selection), selection, limit + 1
    )
    return shown[:limit], warnings + warn_if_truncated(len(shown), limit)


def query_ids(
    tx: Transaction, statement: str, selection: Selection, limit: int, **values: object
) -> list[int]:
    return [row[0] for row in tx.rows(statement, selection, limit=limit, **values)]


def find_latest_version_ids(
    tx: Transaction, actor: Actor, ids: list[int] | None, selection: Selection
) -> list[int]:
    """The latest versions of these entries, or of those with the selection's external id."""
    if ids is None:
        ever = Selection(
            statuses=STATUSES,
            scopes=selection.scopes,
            with_withdrawn=True,
            only_external_id=selection.only_external_id,
        )
        ids = query_ids(tx, "newest_ids", ever, limits.RESULTS)
    named = tx.entries_by_id(ids)
    known = (named[one] for one in ids if one in named and access.can_access(actor, named[one]))
    return list(dict.fromkeys(versions.find_latest_version(tx, entry).id for entry in known))


def describe_listed(
    tx: Transaction, shown: Sequence[visibility.VisibleEntry], *, with_scores: bool = False
) -> tuple[Listed, ...]:
    uses = {row[0]: row[1:] for row in tx.rows("use_of_entries", ids=[s.entry.id for s in shown])}
    return tuple(
        Listed(
            id=entry.ref,
            text=entry.text,
            kind=entry.kind,
            scope=entry.scope,
            status=entry.status,
            trusted=one.trusted,
            tier=entry.tier,
            tags=entry.tags,
            author=entry.author,
            proposed_by=entry.proposed_by,
            at=entry.occurred_at or entry.recorded_at,
            recorded_at=entry.recorded_at,
            reviewed_at=entry.reviewed_at,
            source_ref=entry.source_ref,
            times_recalled=int(times),
            last_recalled_at=last,
            usefulness=round(useful / reports, 2) if reports else None,
            score=round(one.ranked.score, 4) if with_scores else None,
            metadata=entry.data if entry.status == "pending" and entry.data else None,
            contradicted=one.contradicted,
            external_id=entry.external_id,
            thread=entry.thread,
        )
        for one in shown
        for entry, (times, last, useful, reports) in [(one.entry, uses[one.entry.id])]
    )


def warn_if_truncated(found: int, limit: int) -> list[str]:
    return [f"There are more than {limit:,}; raise the limit to see them."] * (found > limit)


def warn_of_own_pending(tx: Transaction, selection: Selection, author: str) -> list[str]:
    """Someone who has just proposed an entry should learn why it is not listed."""
    own = replace(selection, statuses=("pending",), pending_author=author)
    if "pending" in selection.statuses or not tx.value("any_entry", own):
        return []
    return ["Some of your proposals wait for review; --include-pending shows them."]
