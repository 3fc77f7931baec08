"""The checks that `lint` makes of the ledger: facts that clash, and decisions that are overdue."""

from collections.abc import Iterator
from pathlib import Path

from brainconnect.core.ledger import access, conflicts, inbox, rivals, state, uncertain
from brainconnect.core.ledger.journal import Journal, Ledger, read_chain_head
from brainconnect.core.model import times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.reports import Progress
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.store.transaction import NO_LIMIT, Transaction
from brainconnect.features.admin.lint_bookmark import find_ids_to_compare, save_bookmark
from brainconnect.features.wiki.records import LintFinding


def find_clashes(ledger: Ledger, actor: Actor, home: Path, progress: Progress) -> list[LintFinding]:
    """Return the pairs of promoted entries that conflict or are duplicates, and were never judged.

    Each entry is compared with its few nearest, and each page of entries has its own transaction.
    In a large ledger, an entry that was found clear is not compared again until it changes.
    """
    # The bookmark is about the whole ledger, so it is not for a caller who sees a part.
    sees_all = actor.sees_everyone
    with ledger.store.read() as tx:
        seq, head = read_chain_head(tx)
        wanted_ids = find_ids_to_compare(tx, home) if sees_all else None
    findings: list[LintFinding] = []
    seen_pairs: set[tuple[int, ...]] = set()
    for page in ledger.id_pages("Comparing", progress):
        ids = page if wanted_ids is None else wanted_ids.intersection(page)
        with ledger.store.read() as tx:
            for _, entry in sorted(tx.entries_by_id(ids).items()):
                if entry.status == "promoted" and actor.lists(entry.scope):
                    findings += _find_clashes_with(tx, ledger, actor, entry, seen_pairs)
    if sees_all:
        save_bookmark(home, seq, head, {entry_id for pair in seen_pairs for entry_id in pair})
    return findings


def find_rivals(tx: Transaction, actor: Actor) -> Iterator[LintFinding]:
    """Yield the pairs of trusted facts of which the newer may replace the older."""
    suspicions = rivals.read_open_suspicions(tx, actor.visible_scopes)
    for older, newer, suspicion in rivals.load_pairs(tx, suspicions):
        reason = suspicion.explain(older, newer)
        message = f"{newer.ref} may replace {older.ref}" + (f" ({reason})." if reason else ".")
        yield LintFinding("rivals", message, (older.id, newer.id))


def find_overdue(
    tx: Transaction, actor: Actor, stale_days: int, contradiction_days: int
) -> Iterator[LintFinding]:
    """Yield the proposals and the open contradictions that have waited more than so many days."""
    pending = inbox.select_pending(actor)
    cutoff = times.days_ago(stale_days)
    for entry in tx.entries(
        "oldest_entries", pending, proposed_by=None, author=None, source_id=None, limit=NO_LIMIT
    ):
        if entry.recorded_at < cutoff:
            message = f"{entry.ref} has waited for review since {entry.recorded_at[:10]}."
            yield LintFinding("stale_candidate", message, (entry.id,))
    for contradiction in access.list_contradictions(tx, actor, ["open"]):
        opened_at = tx.events("events_of_contradictions", ids=[contradiction.id])[0].at
        if opened_at < times.days_ago(contradiction_days):
            message = f"Contradiction {contradiction.id} has been open since {opened_at[:10]}."
            sides = (contradiction.claim_a, contradiction.claim_b)
            yield LintFinding("stale_contradiction", message, sides)


def find_uncertain(tx: Transaction, actor: Actor) -> Iterator[LintFinding]:
    """Yield the open contradictions whose sides may both be true."""
    for pair in uncertain.list_uncertain(tx, actor):
        message = (
            f"Contradiction {pair.id} keeps claim_{pair.claim_a} and claim_{pair.claim_b} out of "
            "recall, though both may be true."
        )
        yield LintFinding("uncertain_contradiction", message, (pair.claim_a, pair.claim_b))


def open_contradictions(journal: Journal, findings: list[LintFinding]) -> int:
    """Open a contradiction for each conflict that still stands, and return how many."""
    opened = 0
    for finding in findings:
        if finding.check != "conflict":
            continue
        first, second = (journal.tx.entry(entry_id) for entry_id in finding.entries)
        may_change_both = all(journal.actor.may_change(side.scope) for side in (first, second))
        if (
            may_change_both
            and state.can_contradict(first, second)
            and not _was_judged(journal.tx, first, second)
        ):
            with journal.deciding(second.id):
                contradiction = state.add_contradiction(journal, first, second, "open")
            if contradiction.status == "open":
                opened += 1
    return opened


def _find_clashes_with(
    tx: Transaction, ledger: Ledger, actor: Actor, entry: Entry, seen_pairs: set[tuple[int, ...]]
) -> Iterator[LintFinding]:
    """Yield one entry's clashes that are not yet in `seen_pairs`, and add them to it."""
    nearby = conflicts.find_nearby(
        tx, ledger.searcher, entry, "promoted", within=actor.visible_scopes
    )
    for other, (verdict, reason) in nearby:
        pair = tuple(sorted((other.id, entry.id)))
        if verdict == "related" or pair in seen_pairs or not state.can_conflict(entry, other):
            continue
        seen_pairs.add(pair)
        if not _was_judged(tx, entry, other):
            relation = "conflicts with" if verdict == "conflict" else "duplicates"
            message = mask_secrets(f"{entry.ref} {relation} {other.ref} ({reason}).")
            yield LintFinding(verdict, message, pair)


def _was_judged(tx: Transaction, entry: Entry, other: Entry) -> bool:
    """Return whether a contradiction between the two is on record, open or not."""
    known = tx.contradictions("contradictions_of", ids=[entry.id])
    return any(contradiction.other(entry.id) == other.id for contradiction in known)
