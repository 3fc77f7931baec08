"""Counts, checks and rebuilds."""

from collections import Counter
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Literal

from brainconnect.domain import times
from brainconnect.domain.access import Status
from brainconnect.domain.actor import Actor
from brainconnect.domain.errors import BackendError, ModelChanged, ModelUnavailable, Unresponsive
from brainconnect.domain.kinds import KINDS, STATEMENT_KINDS
from brainconnect.domain.reports import Check, Health, Progress, Reindexed
from brainconnect.ledger import reach
from brainconnect.ledger.history_check import history_problems
from brainconnect.ledger.journal import Ledger, last_event
from brainconnect.safety import baseline
from brainconnect.safety.inspection import inspector
from brainconnect.search.terms import index_terms
from brainconnect.store.transaction import Transaction


def keyword_only(reason: object) -> str:
    return f"Search is keyword-only. {reason}"


def status(ledger: Ledger, scopes: tuple[str, ...] | None) -> Status:
    with ledger.store.read() as tx:
        counts = _counts(tx, scopes)
        unembedded = tx.value("count_unembedded_promoted", **reach.within(scopes))
    return Status(
        backend=ledger.store.index.name,
        schema_version=ledger.store.schema_version,
        semantic=ledger.finder.model.encoder is not None,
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
            **reach.within(actor.visible_scopes),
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


def checks(ledger: Ledger, home: Path | None = None) -> list[Check]:
    results = []
    for name, check in (
        ("database", _check_database),
        ("history", _check_history),
        ("sources", _check_sources),
        ("leftovers", partial(_check_leftovers, home=home)),
        ("index", _check_index),
        ("model", _check_model),
    ):
        try:
            results.append(check(ledger))
        except BackendError as error:
            results.append(Check(name, "failed", str(error)))
            # Every later check would wait as long, to say the same.
            if isinstance(error, Unresponsive):
                break
    return results + _check_safety_engines()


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
        ledger.finder.embed_all(advance, afresh=afresh)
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
                    ledger.finder.refile(tx, None, entry)
                    entries += 1
            ledger.store.index.outdate_caches(tx)
    embedded, warnings = embed_waiting(ledger, progress, afresh=True)
    return Reindexed(entries=entries, embedded=embedded, warnings=warnings)


def _counts(tx: Transaction, scopes: tuple[str, ...] | None) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for state, kind, count in tx.rows("count_by_status", **reach.within(scopes)):
        queued = KINDS[kind].statement or state != "pending"
        counts[state if queued else "unqueued"] += count
    [(sources, feedback, contradictions)] = tx.rows("count_others", **reach.within(scopes))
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


def _check_database(ledger: Ledger) -> Check:
    store = ledger.store
    if problems := store.integrity_problems():
        return Check("database", "failed", f"{'; '.join(problems)}. Restore it from a backup.")
    return Check("database", "ok", f"{store.location} is intact, at schema {store.schema_version}.")


def _check_history(ledger: Ledger) -> Check:
    with ledger.store.read() as tx:
        problems = list(islice(history_problems(tx), 5))
        seq, head = last_event(tx)
    if problems:
        return _changed_outside("history", problems)
    told = f"The hash chain of {seq} events holds; its head is {head[:16] or 'empty'}."
    return Check("history", "ok", told)


def _check_sources(ledger: Ledger) -> Check:
    from brainconnect.ledger.source_check import source_problems

    with ledger.store.read() as tx:
        problems = list(islice(source_problems(tx), 5))
    if problems:
        return _changed_outside("sources", problems)
    return Check("sources", "ok", "Every stored text and file matches its hash.")


def _changed_outside(name: str, problems: list[str]) -> Check:
    advice = "The database was changed outside BrainConnect; compare it with a backup."
    return Check(name, "failed", f"Found that {'; '.join(problems)}. {advice}")


def _check_leftovers(ledger: Ledger, home: Path | None) -> Check:
    """What a killed `erase`, `backup` or `restore` left. Any of it may hold erased text."""
    from brainconnect.ledger.backups.making import find_leftovers
    from brainconnect.ledger.erasure.records import read_unfinished

    with ledger.store.read() as tx:
        unfinished = [
            f"The erasure of entry {one.entry_id} is not finished, so traces of it may remain; "
            f"run `brainconnect erase {one.entry_id} --yes`."
            for one in read_unfinished(tx)
        ]
    folders = [
        f"An interrupted backup or restore left a copy of the ledger in {folder}; delete it. "
        "The next `backup`, `restore` or `erase` does so too."
        for folder in (find_leftovers(home) if home else ())
    ]
    if unfinished or folders:
        status: Literal["failed", "warning"] = "failed" if unfinished else "warning"
        return Check("leftovers", status, " ".join([*unfinished, *folders]))
    return Check("leftovers", "ok", "No erasure, backup or restore was left unfinished.")


def _check_index(ledger: Ledger) -> Check:
    with ledger.store.read() as tx:
        missing, waiting = ledger.store.index.unindexed(tx), tx.value("count_unembedded")
    if missing:
        return Check(
            "index", "failed", f"Entries not indexed: {missing}. Run `brainconnect reindex`."
        )
    return Check("index", "ok", f"Every entry is indexed; waiting for vectors: {waiting:,}.")


def _check_safety_engines() -> list[Check]:
    if (enabled := inspector()) is None:
        return []
    from brainconnect.safety.engines.checks import check

    return [check(engine) for engine in enabled.engines]


def _check_model(ledger: Ledger) -> Check:
    try:
        return Check("model", "ok", f"{ledger.finder.check_model()} works.")
    except ModelChanged as error:
        return Check("model", "failed", keyword_only(error))
    except ModelUnavailable as error:
        return Check("model", "warning", keyword_only(error))
