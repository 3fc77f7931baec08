"""Sweeps the whole ledger for what a person should look at."""

from collections.abc import Iterator

from brainconnect.core.ledger import access, conflicts, inbox, state
from brainconnect.core.ledger.journal import Journal, Ledger
from brainconnect.core.model import times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.reports import Progress
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.store.transaction import NO_LIMIT, Transaction
from brainconnect.features.wiki.records import LintFinding


def clashes(ledger: Ledger, actor: Actor, progress: Progress) -> Iterator[LintFinding]:
    """Compare each promoted statement with its few nearest, a page to a transaction."""
    seen: set[tuple[int, ...]] = set()
    for ids in ledger.id_pages("Comparing", progress):
        with ledger.store.read() as tx:
            for entry in tx.entries_by_id(ids).values():
                if entry.status == "promoted" and actor.sees(entry.scope):
                    yield from _findings_about(tx, ledger, actor, entry, seen)


def overdue(
    tx: Transaction, actor: Actor, stale_days: int, contradiction_days: int
) -> Iterator[LintFinding]:
    waiting = inbox.select_pending(actor)
    limit = times.days_ago(stale_days)
    for entry in tx.entries(
        "oldest_entries", waiting, proposed_by=None, author=None, source_id=None, limit=NO_LIMIT
    ):
        if entry.recorded_at < limit:
            message = f"{entry.ref} has waited for review since {entry.recorded_at[:10]}."
            yield LintFinding("stale_candidate", message, (entry.id,))
    for one in access.filter_contradictions(tx, actor, conflicts.list_open_contradictions(tx)):
        opened = tx.events("events_of_contradictions", ids=[one.id])[0].at
        if opened < times.days_ago(contradiction_days):
            message = f"Contradiction {one.id} has been open since {opened[:10]}."
            yield LintFinding("stale_contradiction", message, (one.claim_a, one.claim_b))


def open_found(journal: Journal, findings: list[LintFinding]) -> int:
    """Open a contradiction for each conflict that still stands. Returns how many."""
    opened = 0
    for finding in findings:
        if finding.check == "conflict":
            first, second = (journal.tx.entry(entry_id) for entry_id in finding.entries)
            in_charge = all(journal.actor.may_change(side.scope) for side in (first, second))
            if (
                in_charge
                and state.can_contradict(first, second)
                and not _was_judged(journal.tx, first, second)
            ):
                with journal.deciding(second.id):
                    added = state.add_contradiction(journal, first, second, "open")
                opened += added.status == "open"
    return opened


def _findings_about(
    tx: Transaction, ledger: Ledger, actor: Actor, entry: Entry, seen: set[tuple[int, ...]]
) -> Iterator[LintFinding]:
    near = conflicts.find_nearby(
        tx, ledger.searcher, entry, "promoted", within=actor.visible_scopes
    )
    for other, (verdict, reason) in near:
        pair = tuple(sorted((other.id, entry.id)))
        if verdict == "related" or pair in seen or not state.can_conflict(entry, other):
            continue
        seen.add(pair)
        if not _was_judged(tx, entry, other):
            relation = "conflicts with" if verdict == "conflict" else "duplicates"
            yield LintFinding(
                verdict, mask_secrets(f"{entry.ref} {relation} {other.ref} ({reason})."), pair
            )


def _was_judged(tx: Transaction, one: Entry, other: Entry) -> bool:
    known = tx.contradictions("contradictions_of", ids=[one.id])
    return any(contradiction.other(one.id) == other.id for contradiction in known)
