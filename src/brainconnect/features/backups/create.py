"""Making a backup: one file from one snapshot of either database, made while others write."""

import os
from contextlib import closing, suppress
from functools import partial
from itertools import count, islice
from pathlib import Path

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

SUFFIX = ".backup"


def back_up(
    store: Store, home: Path, path: Path, progress: Progress, *, is_folder: bool
) -> BackedUp:
    """Write a verified backup to a new file: `path`, or one that is named by the time in it."""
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
        file, made_at = scratch / "ledger.db", times.now()
        _snapshot(store, file, progress)
        progress("Verifying", 0, 1)
        with closing(SqliteStore(file)) as copied:
            if problems := problems_in(copied):
                raise BackendError(
                    f"No backup was made: in {store.location}, {'; '.join(problems)}. "
                    "See `brainconnect doctor`, and keep your earlier backups."
                )
            with copied.read() as tx:
                entries, events, head = extent(tx)
                has_erased_text = bool(erasure_log.read_unfinished(tx))
            # A copy of the pages includes their freed space.
            if has_erased_text:
                copied.scrub()
        backup_file.finish_backup(file, made_at)
        progress("Verifying", 1, 1)
        if is_folder:
            path = publish_in(path, file, "ledger", made_at)
        else:
            backup_file.move_into_place(file, path)
    return BackedUp(
        path=str(path),
        source=store.location,
        made_at=made_at,
        entries=entries,
        events=events,
        head=head,
        size=path.stat().st_size,
        verified=True,
    )


def keep_before_restore(store: Store, folder: Path, progress: Progress) -> Path:
    """Not verified: a ledger that fails its checks is the one most likely to be replaced."""
    with make_scratch_folder(folder) as scratch:
        file, made_at = scratch / "ledger.db", times.now()
        _snapshot(store, file, progress)
        backup_file.finish_backup(file, made_at)
        return publish_in(folder, file, "before-restore", made_at)


def publish_in(folder: Path, file: Path, stem: str, made_at: str, suffix: str = SUFFIX) -> Path:
    moment = made_at.replace(":", "")
    for number in count(1):
        path = folder / f"{stem}-{moment}{f'_{number}' if number > 1 else ''}{suffix}"
        with suppress(StateConflict):
            backup_file.move_into_place(file, path)
            break
    return path


def problems_in(store: Store) -> list[str]:
    try:
        if problems := store.integrity_problems():
            return problems[:3]
        with store.read() as tx:
            return list(islice(find_history_problems(tx), 3))
    except DamagedDatabase:
        return ["the database is damaged"]


def extent(tx: Transaction) -> tuple[int, int, str]:
    """How many entries and events there are, and the last event's hash."""
    return tx.value("count_entries"), *read_chain_head(tx)


def _snapshot(store: Store, file: Path, progress: Progress) -> None:
    advance = partial(progress, "Backing up")
    if isinstance(store, SqliteStore):
        advance(0, 1)
        store.copy_to(file)
        advance(1, 1)
        return
    with closing(SqliteStore(file)) as copied, store.read() as old, copied.write() as new:
        copy_rows(store, old, copied, new, advance)
