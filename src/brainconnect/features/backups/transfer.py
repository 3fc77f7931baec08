"""Copies a whole ledger into an empty database of either kind, and verifies the copy."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

from brainconnect.core.ledger.history_check import find_history_problems
from brainconnect.core.ledger.journal import read_chain_head
from brainconnect.core.model.errors import BackendError, StateConflict
from brainconnect.core.model.reports import Progress
from brainconnect.core.search.terms import index_terms
from brainconnect.core.store.base import Store
from brainconnect.core.store.transaction import Row, Transaction
from brainconnect.features.backups.records import Transferred

# Each comes after those that it refers to. Logins stay behind: people log in again.
TABLES = (
    "entries",
    "sources",
    "citations",
    "imported",
    "contradictions",
    "challenges",
    "events",
    "notes",
    "feedback",
    "recalls",
    "needs",
    "unembedded",
    "verdicts",
    "unjudged",
    "tokens",
    "calls",
    "replies",
    "clues",
    "token_signs",
    "documents",
    "originals",
    "passages",
    "passage_terms",
    "drafts",
    "escalations",
    "writeups",
    "skills",
    "skill_versions",
    "turns",
    "code_maps",
    "code_files",
    "code_bookmarks",
    "code_vectors",
    "anchors",
    "sightings",
)
# For the progress bar: one step a table, one for the keyword index, two for the vectors, and one
# for the statistics.
_STEPS = len(TABLES) + 4


@dataclass
class _Checksum:
    """A count and a digest of rows, which do not depend on the rows' order."""

    count: int = 0
    digest: int = 0

    def add(self, row: Row) -> None:
        """Count one row."""
        self.count += 1
        self.digest += int.from_bytes(hashlib.sha256(ascii(row).encode()).digest())

    def track(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Yield the rows, counting each as it passes."""
        for row in rows:
            self.add(row)
            yield row


def transfer_ledger(source: Store, target: Store, progress: Progress) -> Transferred:
    """Copy one snapshot of a ledger in one transaction, so that a failure leaves the target empty.

    Before it commits, it compares every table but the audit log, and checks the hash chain.
    """
    with source.read() as source_tx, target.write() as target_tx:
        if is_used(target_tx):
            raise StateConflict(
                f"{target.location} already holds entries or tokens, and was left untouched; "
                "transfer to an empty database."
            )
        if problems := list(islice(find_history_problems(source_tx), 3)):
            raise BackendError(
                f"Nothing was copied: in {source.location}, {'; '.join(problems)}. "
                "See `brainconnect doctor`."
            )
        rows = copy_rows(source, source_tx, target, target_tx, partial(progress, "Transferring"))
        if any(find_history_problems(target_tx)):
            raise _mismatch_error("history")
        events, head = read_chain_head(target_tx)
    with source.read() as source_tx:
        events_now, _ = read_chain_head(source_tx)
    warnings = []
    if missed := events_now - events:
        warnings.append(
            f"The ledger was written to during the transfer, and the copy lacks the last {missed} "
            "events; stop its writers, and transfer again to a new database."
        )
    return Transferred(
        source=source.location,
        target=target.location,
        entries=rows["entries"],
        events=events,
        head=head,
        rows=rows,
        verified=True,
        warnings=tuple(warnings),
    )


def copy_rows(
    source: Store,
    source_tx: Transaction,
    target: Store,
    target_tx: Transaction,
    advance: Callable[[int, int], None],
) -> dict[str, int]:
    """Fill an empty ledger, read each table back, and return how many rows each was sent."""
    row_counts = {}
    for step, table in enumerate(TABLES):
        advance(step, _STEPS)
        row_counts[table] = _copy_table(source_tx, target_tx, table)
    target_tx.run_many("set_meta", _read_meta(source_tx))
    advance(len(TABLES), _STEPS)
    # The two databases index text differently, so the keyword index is built again.
    entries = chain.from_iterable(source_tx.entry_pages())
    terms = ((entry.id, index_terms(entry.text)) for entry in entries if entry.status != "erased")
    target.index.put_terms(target_tx, terms)
    advance(len(TABLES) + 1, _STEPS)
    row_counts["vectors"] = _copy_vectors(source, source_tx, target, target_tx)
    advance(len(TABLES) + 3, _STEPS)
    target_tx.refresh_statistics()
    advance(_STEPS, _STEPS)
    return row_counts


def is_used(tx: Transaction) -> bool:
    """Return whether a ledger has any event or source."""
    return bool(tx.rows("last_event") or tx.value("next_source_id") > 1)


def _copy_table(source_tx: Transaction, target_tx: Transaction, table: str) -> int:
    """Copy a table, verify it unless it is the audit log, and return how many rows were sent."""
    columns = source_tx.columns(table)
    # A target that was only looked at already has lines in its audit log.
    expected = _sum_rows(target_tx.stream(table, columns))
    already_there = expected.count
    target_tx.load(table, columns, expected.track(source_tx.stream(table, columns)))
    if table != "calls" and _sum_rows(target_tx.stream(table, columns)) != expected:
        raise _mismatch_error(table)
    return expected.count - already_there


def _read_meta(tx: Transaction) -> list[dict[str, str]]:
    """Return the rows of `meta`, without `generation`, which belongs to one database's caches."""
    rows = tx.stream("meta", ("name", "value"))
    return [{"name": name, "value": value} for name, value in rows if name != "generation"]


def _copy_vectors(
    source: Store, source_tx: Transaction, target: Store, target_tx: Transaction
) -> int:
    """Copy and verify the entries' vectors, and return how many there are."""
    vectors = source.index.all_vectors(source_tx)
    sent = _Checksum()
    target.index.invalidate_caches(target_tx)
    target.index.put_vectors(target_tx, sent.track(vectors))
    if _sum_rows(target.index.all_vectors(target_tx)) != sent:
        raise _mismatch_error("vectors")
    return sent.count


def _sum_rows(rows: Iterable[Row]) -> _Checksum:
    checksum = _Checksum()
    for row in rows:
        checksum.add(row)
    return checksum


def _mismatch_error(part: str) -> BackendError:
    return BackendError(
        f"The copy's {part} did not read back as sent, so it was dropped and the ledger is "
        "as it was; check the target's disk and try again."
    )
