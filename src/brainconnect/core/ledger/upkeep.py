"""Counts, checks and rebuilds."""

from collections import Counter

from brainconnect.core.ledger import access
from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.model import times
from brainconnect.core.model.access import Status
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import KINDS, STATEMENT_KINDS
from brainconnect.core.model.errors import (
    ModelUnavailable,
)
from brainconnect.core.model.reports import Health, Progress, Reindexed
from brainconnect.core.safety import baseline
from brainconnect.core.search.terms import index_terms
from brainconnect.core.store.transaction import Transaction


def keyword_only(reason: object) -> str:
    return f"Search is keyword-only. {reason}"


def status(ledger: Ledger, scopes: tuple[str, ...] | None) -> Status:
    with ledger.store.read() as tx:
        counts = _counts(tx, scopes)
        unembedded = tx.value("count_unembedded_promoted", **access.within(scopes))
    return Status(
        backend=ledger.store.index.name,
        schema_version=ledger.store.schema_version,
        semantic=ledger.searcher.model.encoder is not None,
        embedded_claims=counts["claims_promoted"] - unembedded,
        ledger=counts,
        safety_engine=baseline.NAME,
        safety_version=baseline.VERSION,
    )


def health(ledger: Ledger, actor: Actor, stale_days: int) -> Health:
    with ledger.store.read() as tx:
        counts = _counts(tx, actor.visible_scopes)
        [(orphans, unsourced, stale, failures)] = tx.rows(
            "count_problems",
            kinds=STATEMENT_KINDS,
            stale_before=times.days_ago(stale_days),
            **access.within(actor.visible_scopes),
        )
        rechecks = sum(actor.sees(scope) for _, scope in tx.rows("entries_to_recheck"))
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


def embed_waiting(
    ledger: Ledger, progress: Progress, *, afresh: bool = False
) -> tuple[int, tuple[str, ...]]:
    """Embed all that waits, fetching the model first. Returns the count and any warning."""
    done = total = 0

    def advance(count: int) -> None:
        nonlocal done, total
        if not total:
            with ledger.store.read() as tx:
                total = count + tx.value("count_unembedded")
        done += count
        progress("Embedding", min(done, total), total)

    try:
        ledger.searcher.embed_all(advance, afresh=afresh)
    except ModelUnavailable as error:
        return done, (keyword_only(error),)
    return done, ()


def reindex(ledger: Ledger, progress: Progress) -> Reindexed:
    """Rebuild both indexes a page at a time, so that others can search and write meanwhile."""
    entries = 0
    for ids in ledger.id_pages("Indexing", progress):
        with ledger.store.write() as tx:
            for entry in tx.entries_by_id(ids).values():
                if entry.status != "erased":
                    ledger.store.index.put_terms(tx, [(entry.id, index_terms(entry.text))])
                    ledger.searcher.update_clues(tx, None, entry)
                    entries += 1
            ledger.store.index.invalidate_caches(tx)
    embedded, warnings = embed_waiting(ledger, progress, afresh=True)
    return Reindexed(entries=entries, embedded=embedded, warnings=warnings)


def _counts(tx: Transaction, scopes: tuple[str, ...] | None) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for state, kind, count in tx.rows("count_by_status", **access.within(scopes)):
        queued = KINDS[kind].statement or state != "pending"
        counts[state if queued else "unqueued"] += count
    [(sources, feedback, contradictions)] = tx.rows(
        "count_sources_feedback_contradictions", **access.within(scopes)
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
