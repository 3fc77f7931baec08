"""Copies a whole ledger into an empty database of either kind, and proves the copy."""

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
    "unembedded",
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
_STEPS = len(TABLES) + 4


@dataclass
class _Tally:
    """Sums up rows in a way that does not depend on their order."""

    count: int = 0
    digest: int = 0

    def passing(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            self.count += 1
            self.digest += int.from_bytes(hashlib.sha256(ascii(row).encode()).digest())
            yield row

    @classmethod
    def of(cls, rows: Iterable[Row]) -> "_Tally":
        tally = cls()
        for _ in tally.passing(rows):
            pass
        return tally


def transfer(source: Store, target: Store, progress: Progress) -> Transferred:
    """One snapshot goes over in one transaction, so a failure leaves the target empty."""
    with source.read() as old, target.write() as new:
        _refuse_used(new, target)
        if problems := list(islice(find_history_problems(old), 3)):
            raise BackendError(
                f"Nothing was copied: in {source.location}, {'; '.join(problems)}. "
                "See `brainconnect doctor`."
            )
        rows = copy_rows(source, old, target, new, partial(progress, "Transferring"))
        _require(not any(find_history_problems(new)), "history")
        events, head = read_chain_head(new)
    with source.read() as old:
        missed = read_chain_head(old)[0] - events
    late = (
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
        warnings=(late,) if missed else (),
    )


def copy_rows(
    source: Store,
    old: Transaction,
    target: Store,
    new: Transaction,
    advance: Callable[[int, int], None],
) -> dict[str, int]:
    """Fill an empty ledger, read each table back, and return how many rows each was sent."""
    rows = {}
    for step, table in enumerate(TABLES):
        advance(step, _STEPS)
        columns = old.columns(table)
        # A target that was only looked at already has lines in its audit log.
        expected = _Tally.of(new.stream(table, columns))
        already_there = expected.count
        new.load(table, columns, expected.passing(old.stream(table, columns)))
        rows[table] = expected.count - already_there
        if table != "calls":
            _require(_Tally.of(new.stream(table, columns)) == expected, table)
    new.run_many("set_meta", _settings(old))
    advance(len(TABLES), _STEPS)
    texts = (entry for page in old.entry_pages() for entry in page if entry.status != "erased")
    target.index.put_terms(new, ((entry.id, index_terms(entry.text)) for entry in texts))
    advance(len(TABLES) + 1, _STEPS)
    rows["vectors"] = _copy_vectors(source, old, target, new)
    advance(len(TABLES) + 3, _STEPS)
    new.refresh_statistics()
    advance(_STEPS, _STEPS)
    return rows


def is_used(tx: Transaction) -> bool:
    return bool(tx.rows("last_event") or tx.value("next_source_id") > 1)


def _refuse_used(new: Transaction, target: Store) -> None:
    if is_used(new):
        raise StateConflict(
            f"{target.location} already holds entries or tokens, and was left untouched; "
            "transfer to an empty database."
        )


def _settings(old: Transaction) -> list[dict[str, str]]:
    rows = old.stream("meta", ("name", "value"))
    return [{"name": name, "value": value} for name, value in rows if name != "generation"]


def _copy_vectors(source: Store, old: Transaction, target: Store, new: Transaction) -> int:
    vectors, sent = source.index.all_vectors(old), _Tally()
    target.index.invalidate_caches(new)
    if first := next(vectors, None):
        target.index.put_vectors(new, sent.passing(chain([first], vectors)))
        # A graph is built much faster over all the rows than one row at a time.
        target.index.prepare_vector_index(new, len(first[1]))
    _require(_Tally.of(target.index.all_vectors(new)) == sent, "vectors")
    return sent.count


def _require(is_same: bool, what: str) -> None:
    if not is_same:
        raise BackendError(
            f"The copy's {what} did not read back as sent, so it was dropped and the ledger is "
            "as it was; check the target's disk and try again."
        )
