"""Counts what a ledger holds and what is wrong with it, for its status and health reports."""

from collections import Counter

from brainconnect.core.ledger import access
from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.model import times
from brainconnect.core.model.access import Status
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import KINDS, STATEMENT_KINDS
from brainconnect.core.model.reports import Health
from brainconnect.core.safety import baseline
from brainconnect.core.store.transaction import Transaction


def read_status(ledger: Ledger, scopes: tuple[str, ...] | None) -> Status:
    """Return the ledger's backend, versions and counts, for these scopes or, with None, for all."""
    with ledger.store.read() as tx:
        counts = _count_contents(tx, scopes)
        unembedded = tx.value("count_unembedded_promoted", **access.scope_parameters(scopes))
    return Status(
        backend=ledger.store.index.name,
        schema_version=ledger.store.schema_version,
        semantic=ledger.searcher.model.encoder is not None,
        embedded_claims=counts["claims_promoted"] - unembedded,
        ledger=counts,
        safety_engine=baseline.NAME,
        safety_version=baseline.VERSION,
    )


def read_health(ledger: Ledger, actor: Actor, stale_days: int) -> Health:
    """Count the problems that the caller may see. The score weighs them, and 0 is the best.

    A proposal counts as stale once it has waited for `stale_days`.
    """
    with ledger.store.read() as tx:
        counts = _count_contents(tx, actor.visible_scopes)
        [(orphans, unsourced, stale, failures)] = tx.rows(
            "count_problems",
            kinds=STATEMENT_KINDS,
            stale_before=times.days_ago(stale_days),
            **access.scope_parameters(actor.visible_scopes),
        )
        rechecks = sum(actor.lists(scope) for _, scope in tx.rows("entries_to_recheck"))
    contradictions = counts["contradictions_open"]
    return Health(
        open_contradictions=contradictions,
        orphans=orphans,
        unsourced_promoted=unsourced,
        stale_candidates=stale,
        fetch_failures=failures,
        score=3 * contradictions + orphans + 5 * unsourced + stale + failures,
        rechecks=rechecks,
        ledger=counts,
    )


def _count_contents(tx: Transaction, scopes: tuple[str, ...] | None) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for status, kind, count in tx.rows("count_by_status", **access.scope_parameters(scopes)):
        if status == "pending" and not KINDS[kind].statement:
            # Episodes and sessions are pending too, but do not wait in the review queue.
            counts["unqueued"] += count
        else:
            counts[status] += count
    [(sources, feedback, contradictions)] = tx.rows(
        "count_sources_feedback_contradictions", **access.scope_parameters(scopes)
    )
    return {
        "sources": sources,
        "claims_promoted": counts["promoted"],
        "claims_superseded": counts["superseded"],
        "candidates_pending": counts["pending"],
        "episodes_pending": counts["unqueued"],
        "rejected": counts["rejected"],
        "archived": counts["archived"],
        "contradictions_open": contradictions,
        "feedback": feedback,
    }
