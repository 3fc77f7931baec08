"""Makes a backup: one SQLite file, from one snapshot of either database, while others write."""

import os
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from brainconnect.core.ledger.history_check import find_history_problems
from brainconnect.core.ledger.journal import read_chain_head
from brainconnect.core.model import times
from brainconnect.core.model.errors import BackendError, InvalidRequest, StateConflict
from brainconnect.core.model.reports import Progress
from brainconnect.core.store import backup_file
from brainconnect.core.store.base import DamagedDatabase, Store
from brainconnect.core.store.scratch import make_scratch_folder
from brainconnect.core.store.sqlite import SqliteStore
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.backups.records import BackedUp
from brainconnect.features.backups.transfer import copy_rows, is_used
from brainconnect.features.erasure import erasure_log
from brainconnect.features.erasure.backup_search import clear_leftovers

BACKUP_SUFFIX = ".backup"


class LedgerSize(NamedTuple):
    """How many entries and events a ledger has, and the hash of its last event."""

    entries: int
    events: int
    head: str


def create_backup(
    store: Store, home: Path, path: Path, progress: Progress, *, is_folder: bool
) -> BackedUp:
    """Write a verified backup to the new file `path` or, if that is a folder, to a file in it."""
    with store.read() as tx:
        if not is_used(tx):
            raise InvalidRequest(
                f"{store.location} is empty, so there is nothing to back up; check "
                "BRAINCONNECT_DB and --home."
            )
    if not is_folder and os.path.lexists(path):
        raise backup_file.name_taken_error(path)
    clear_leftovers(home)
    with make_scratch_folder(path if is_folder else path.parent, home) as scratch:
        file = scratch / "ledger.db"
        made_at = times.now()
        _write_snapshot(store, file, progress)
        progress("Verifying", 0, 1)
        size = _verify_snapshot(file, store.location)
        backup_file.finish_backup(file, made_at)
        progress("Verifying", 1, 1)
        if is_folder:
            path = move_into_folder(file, path, "ledger", made_at)
        else:
            backup_file.move_into_place(file, path)
    return BackedUp(
        path=str(path),
        source=store.location,
        made_at=made_at,
        entries=size.entries,
        events=size.events,
        head=size.head,
        size=path.stat().st_size,
        verified=True,
    )


def create_safety_backup(store: Store, folder: Path, progress: Progress) -> Path:
    """Back up a ledger that a restore is about to replace, as `before-restore-TIME.backup`.

    It is not verified: a ledger that fails its checks is the one most likely to be replaced.
    """
    with make_scratch_folder(folder) as scratch:
        file = scratch / "ledger.db"
        made_at = times.now()
        _write_snapshot(store, file, progress)
        backup_file.finish_backup(file, made_at)
        return move_into_folder(file, folder, "before-restore", made_at)


def move_into_folder(
    file: Path, folder: Path, prefix: str, made_at: str, suffix: str = BACKUP_SUFFIX
) -> Path:
    """Move a file to `PREFIX-TIME` in a folder, with a number if that is taken. Return its path."""
    stem = f"{prefix}-{made_at.replace(':', '')}"
    path = folder / f"{stem}{suffix}"
    number = 1
    while True:
        try:
            backup_file.move_into_place(file, path)
            return path
        except StateConflict:
            number += 1
            path = folder / f"{stem}_{number}{suffix}"


def find_ledger_problems(store: Store) -> list[str]:
    """Return up to three faults in a database's tables or, if those are sound, in its history."""
    try:
        if problems := store.integrity_problems():
            return problems[:3]
        with store.read() as tx:
            return list(islice(find_history_problems(tx), 3))
    except DamagedDatabase:
        return ["the database is damaged"]


def measure_ledger(tx: Transaction) -> LedgerSize:
    """Count a ledger's entries and events."""
    return LedgerSize(tx.value("count_entries"), *read_chain_head(tx))


def _write_snapshot(store: Store, file: Path, progress: Progress) -> None:
    """Copy the ledger to a SQLite file: page by page from SQLite, and otherwise row by row."""
    advance = partial(progress, "Backing up")
    if isinstance(store, SqliteStore):
        advance(0, 1)
        store.copy_to(file)
        advance(1, 1)
        return
    with (
        closing(SqliteStore(file)) as snapshot,
        store.read() as source_tx,
        snapshot.write() as target_tx,
    ):
        copy_rows(store, source_tx, snapshot, target_tx, advance)


def _verify_snapshot(file: Path, source_location: str) -> LedgerSize:
    """Refuse a snapshot that has faults, clear it of erased text, and return its size."""
    with closing(SqliteStore(file)) as snapshot:
        if problems := find_ledger_problems(snapshot):
            raise BackendError(
                f"No backup was made: in {source_location}, {'; '.join(problems)}. "
                "See `brainconnect doctor`, and keep your earlier backups."
            )
        with snapshot.read() as tx:
            size = measure_ledger(tx)
            has_unfinished_erasure = bool(erasure_log.read_unfinished(tx))
        # A copy of the pages includes their freed space, where such an erasure's text still is.
        if has_unfinished_erasure:
            snapshot.scrub()
    return size
