"""Lists entries in a given order instead of by a query, under the same rules as a recall."""

from collections.abc import Callable, Sequence
from dataclasses import replace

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
    """Return the first `limit` entries that may be shown, and warnings.

    `ids(n)` gives the first n ids in order. Unlike a recall, a list includes disputed entries,
    marked as untrusted.
    """

    def rank(wanted: int) -> list[Ranked]:
        return without_scores(ids(wanted))

    return visibility.find_visible(tx, rank, selection, limit, with_disputed=True)


def list_by_ids(
    tx: Transaction, ids: Sequence[int], selection: Selection, limit: int
) -> tuple[list[visibility.VisibleEntry], list[str]]:
    """Return the first `limit` of these entries that may be shown, and warnings."""
    return list_first(tx, lambda wanted: ids[:wanted], selection, limit)


def list_newest(
    tx: Transaction, selection: Selection, limit: int
) -> tuple[list[visibility.VisibleEntry], list[str]]:
    """Return the newest entries that may be shown, and warnings, with one if there are more."""

    def newest_ids(wanted: int) -> list[int]:
        return query_ids(tx, "newest_ids", selection, wanted)

    shown, warnings = list_first(tx, newest_ids, selection, limit + 1)
    return shown[:limit], warnings + warn_if_truncated(len(shown), limit)


def query_ids(
    tx: Transaction, statement: str, selection: Selection, limit: int, **values: object
) -> list[int]:
    """Run an SQL statement that takes a selection and a limit, and return its first column."""
    return [row[0] for row in tx.rows(statement, selection, limit=limit, **values)]


def find_latest_version_ids(
    tx: Transaction, actor: Actor, ids: list[int] | None, selection: Selection
) -> list[int]:
    """Return the ids of the latest versions of those of these entries that the caller may access.

    With None for `ids`, start from the entries that have the selection's external id.
    """
    if ids is None:
        any_status = Selection(
            statuses=STATUSES,
            scopes=selection.scopes,
            with_withdrawn=True,
            only_external_id=selection.only_external_id,
        )
        ids = query_ids(tx, "newest_ids", any_status, limits.RESULTS)
    entries = tx.entries_by_id(ids)
    accessible = (
        entries[entry_id]
        for entry_id in ids
        if entry_id in entries and access.can_access(actor, entries[entry_id])
    )
    return list(dict.fromkeys(versions.find_latest_version(tx, entry).id for entry in accessible))


def describe_listed(
    tx: Transaction, shown: Sequence[visibility.VisibleEntry], *, with_scores: bool = False
) -> tuple[Listed, ...]:
    """Turn visible entries into the rows of a listing, with how often each has been used."""
    ids = [visible.entry.id for visible in shown]
    usage = {row[0]: row[1:] for row in tx.rows("use_of_entries", ids=ids)}
    listed = []
    for visible in shown:
        entry = visible.entry
        times_recalled, last_recalled_at, useful_count, feedback_count = usage[entry.id]
        listed.append(
            Listed(
                id=entry.ref,
                text=entry.text,
                kind=entry.kind,
                scope=entry.scope,
                status=entry.status,
                trusted=visible.trusted,
                tier=entry.tier,
                tags=entry.tags,
                author=entry.author,
                proposed_by=entry.proposed_by,
                at=entry.occurred_at or entry.recorded_at,
                recorded_at=entry.recorded_at,
                reviewed_at=entry.reviewed_at,
                source_ref=entry.source_ref,
                times_recalled=int(times_recalled),
                last_recalled_at=last_recalled_at,
                usefulness=round(useful_count / feedback_count, 2) if feedback_count else None,
                score=round(visible.ranked.score, 4) if with_scores else None,
                metadata=entry.data if entry.status == "pending" and entry.data else None,
                contradicted=visible.contradicted,
                external_id=entry.external_id,
                thread=entry.thread,
                doubts=visible.doubts,
            )
        )
    return tuple(listed)


def warn_if_truncated(count: int, limit: int) -> list[str]:
    """Return a warning if more were found than the limit lets through."""
    if count > limit:
        return [f"There are more than {limit:,}; raise the limit to see them."]
    return []


def warn_of_own_pending(tx: Transaction, selection: Selection, author: str) -> list[str]:
    """Return a warning if the selection leaves out the author's own pending entries.

    Someone who has just proposed an entry should learn why it is not listed.
    """
    own = replace(selection, statuses=("pending",), pending_author=author)
    if "pending" in selection.statuses or not tx.value("any_entry", own):
        return []
    return ["Some of your proposals wait for review; --include-pending shows them."]
