"""Restores a backup. A staged copy of it is checked and made ready, and then replaces the ledger.

Going back in time must not undo a revocation or an erasure, so the live ledger's tokens, erasures
and audit log are carried into the staged copy first. Writers wait during the swap, and on
PostgreSQL readers do too.
"""

import shutil
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from brainconnect.core.config.settings import EmbedSettings, Settings
from brainconnect.core.ledger import tokens
from brainconnect.core.ledger.indexes import refresh_terms
from brainconnect.core.ledger.journal import Journal, Ledger
from brainconnect.core.model import times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.reports import Progress
from brainconnect.core.search.embedding_model import EmbeddingModel
from brainconnect.core.search.searcher import Searcher
from brainconnect.core.store import backup_file
from brainconnect.core.store.base import DamagedDatabase, Store
from brainconnect.core.store.opening import open_store
from brainconnect.core.store.scratch import make_scratch_folder
from brainconnect.core.store.sqlite import SqliteStore
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.backups.create import (
    create_safety_backup,
    find_ledger_problems,
    measure_ledger,
    move_into_folder,
)
from brainconnect.features.backups.records import Restored, WouldReplace
from brainconnect.features.backups.transfer import copy_rows, is_used
from brainconnect.features.erasure import erasure_log
from brainconnect.features.erasure.backup_search import (
    backups_folder,
    clear_leftovers,
    find_remaining_places,
    has_entry_text,
)
from brainconnect.features.erasure.erasure_log import Erasure
from brainconnect.features.erasure.places import apply_cuts
from brainconnect.features.erasure.removal import blank_entry, remove_copies
from brainconnect.features.users.erasure import remove_users_entries


@dataclass
class _RepeatedErasures:
    """What repeating erasures did to the staged copy."""

    # The erased entries that the backup still had.
    entry_ids: list[int] = field(default_factory=list)
    has_removed_text: bool = False
    warnings: list[str] = field(default_factory=list)


def restore_backup(
    settings: Settings, actor: Actor, path: Path, progress: Progress, *, replace: bool
) -> Restored:
    """Make the ledger what the backup at `path` holds. One that is in use needs `replace`."""
    database = settings.database
    with suppress(OSError):
        if isinstance(database, Path) and path.samefile(database):
            raise InvalidRequest(f"{path} is the ledger itself; name a backup of it.")
    clear_leftovers(settings.home)
    with make_scratch_folder(settings.home) as scratch:
        file = scratch / "ledger.db"
        progress("Checking", 0, 1)
        made_at = backup_file.unpack_backup(path, file)
        with backup_file.refuse_if_damaged(path):
            staged = SqliteStore(file)
        with closing(staged):
            with backup_file.refuse_if_damaged(path):
                restore = _Restore(settings, actor, path, made_at, staged, progress)
            if not replace:
                restore.require_nothing_to_replace()
            with backup_file.refuse_if_damaged(path):
                if problems := find_ledger_problems(staged):
                    raise backup_file.unusable_error(path, "; ".join(problems))
            progress("Checking", 1, 1)
            return restore.run(replace=replace)


class _Restore:
    """One restore. `staged` is the unpacked backup, and `target` the ledger that it replaces."""

    def __init__(
        self,
        settings: Settings,
        actor: Actor,
        path: Path,
        made_at: str | None,
        staged: SqliteStore,
        progress: Progress,
    ) -> None:
        self._database = settings.database
        self._backups_folder = backups_folder(settings.home)
        self._actor = actor
        self._path = path
        self._made_at = made_at
        self._progress = progress
        self._staged = staged
        no_model = EmbeddingModel(EmbedSettings(enabled=False))
        self._staged_ledger = Ledger(staged, Searcher(staged, no_model))
        self._erasures_in_log_file = erasure_log.read_log_file(settings.home)
        # The target's erasures when they were last carried over.
        self._carried_erasures: list[Erasure] | None = None
        # Without a target that was in use, some erasures may be unknown.
        self._target_was_used = False
        self._carried_token_names: set[str] = set()
        self._safety_backup: Path | None = None
        self._erased_again: list[int] = []
        self._warnings: list[str] = []
        with staged.read() as tx:
            if not is_used(tx):
                raise backup_file.unusable_error(path, "it is an empty ledger")
            self._backup_size = measure_ledger(tx)
            self._backup_description = _describe_ledger(tx)

    def require_nothing_to_replace(self) -> None:
        """Raise `WouldReplace` unless the ledger is missing or empty."""
        if self._is_ledger_missing():
            return
        try:
            with closing(open_store(self._database)) as target, target.read() as live:
                self._require_unused(target, live)
        except DamagedDatabase:
            raise WouldReplace(f"{self._database} is damaged, or is not a database.") from None

    def run(self, *, replace: bool) -> Restored:
        """Put the staged copy in the ledger's place, even if that is a damaged SQLite file."""
        refresh_terms(self._staged_ledger)
        if self._is_ledger_missing():
            self._clear_orphaned_log()
        try:
            location = self._swap_in(replace=replace)
        except DamagedDatabase:
            if not (replace and isinstance(self._database, Path)):
                raise
            self._keep_damaged_files(self._database)
            backup_file.reset_damaged_ledger(self._database)
            location = self._swap_in(replace=True)
            self._warn_if_no_tokens()
        return Restored(
            path=str(self._path),
            target=location,
            made_at=self._made_at,
            entries=self._backup_size.entries,
            events=self._backup_size.events,
            head=self._backup_size.head,
            safety_backup=str(self._safety_backup) if self._safety_backup else None,
            erased_again=tuple(self._erased_again),
            warnings=(*self._warnings, *self._list_caveats()),
        )

    def _swap_in(self, *, replace: bool) -> str:
        """Back the target up and replace it, under its write lock. Return its location."""
        with closing(open_store(self._database)) as target:
            # Erasing is slow, so most of it is done before writers are kept waiting.
            self._carry_tokens(target)
            self._carry_erasures(target)
            with target.replacing(self._staged.path, partial(self._copy_staged_rows, target)):
                with target.read() as live:
                    if not replace:
                        self._require_unused(target, live)
                    replaced_head = measure_ledger(live).head if is_used(live) else None
                # Again, for what changed before the lock was taken.
                self._carry_tokens(target)
                self._carry_erasures(target)
                self._carry_audit_log(target)
                if replaced_head is not None:
                    self._safety_backup = create_safety_backup(
                        target, self._backups_folder, self._progress
                    )
                self._record_restore(replaced_head)
            return target.location

    def _copy_staged_rows(self, target: Store, target_tx: Transaction) -> None:
        advance = partial(self._progress, "Restoring")
        with self._staged.read() as staged_tx:
            copy_rows(self._staged, staged_tx, target, target_tx, advance)

    def _record_restore(self, replaced_head: str | None) -> None:
        """Add the restore to the staged copy's history, and end its logins and caches."""
        details = {
            "head": self._backup_size.head,
            "replaced": replaced_head,
            "tokens": sorted(self._carried_token_names),
        }
        with self._staged_ledger.writing(self._actor) as journal:
            journal.append("ledger_restored", details)
            # A login that has ended since must not come back.
            journal.tx.run("drop_logins")
            self._staged.index.invalidate_caches(journal.tx)

    def _require_unused(self, target: Store, live: Transaction) -> None:
        if is_used(live):
            raise WouldReplace(
                f"{target.location} has {_describe_ledger(live)}. "
                f"The backup has {self._backup_description}."
            )

    def _carry_tokens(self, target: Store) -> None:
        """Put the target's tokens in the staged copy, in place of those with the same names."""
        with target.read() as live, self._staged.write() as tx:
            columns = live.columns("tokens")
            rows = list(live.stream("tokens", columns))
            names = [row[columns.index("name")] for row in rows]
            tx.run("drop_tokens", names=names)
            tx.load("tokens", columns, rows)
            if tokens.is_anonymous_forbidden(live):
                tokens.forbid_anonymous(tx)
        self._carried_token_names.update(names)

    def _carry_erasures(self, target: Store) -> None:
        """Repeat in the staged copy the target's erasures, and those in the home's log file."""
        with target.read() as live:
            erasures = erasure_log.read_erasures(live)
            if is_used(live):
                self._target_was_used = True
        if erasures == self._carried_erasures:
            return
        with self._staged_ledger.writing(self._actor) as journal:
            repeated = _repeat_erasures(journal, [*erasures, *self._erasures_in_log_file])
        if repeated.has_removed_text:
            self._staged.scrub()
        self._carried_erasures = erasures
        self._erased_again += repeated.entry_ids
        self._warnings += repeated.warnings

    def _carry_audit_log(self, target: Store) -> None:
        """Add to the staged copy the target's calls that are later than its own last one."""
        with target.read() as live, self._staged.write() as tx:
            columns = live.columns("calls")
            time_column = columns.index("microsecond")
            last_time = tx.value("last_call")
            later = (row for row in live.stream("calls", columns) if row[time_column] > last_time)
            tx.load("calls", columns, later)

    def _list_caveats(self) -> list[str]:
        """Return warnings of what could not be checked, and of what may have come back."""
        with self._staged.read() as tx:
            active = [token.name for token in tokens.list_tokens(tx) if token.status == "active"]
        caveats = []
        if self._made_at is None:
            caveats.append("The file has no checksum; its tables and its history were checked.")
        if revived := [name for name in active if name not in self._carried_token_names]:
            caveats.append(
                f"These tokens work again, even if they were revoked or rotated after the backup: "
                f"{', '.join(revived)}. Check `brainconnect token list`."
            )
        if not self._target_was_used:
            caveats.append(
                "If an entry was erased after this backup was made, on another machine or with "
                "another home, it is back; erase it again."
            )
        return caveats

    def _warn_if_no_tokens(self) -> None:
        with self._staged.read() as tx:
            if not tokens.is_anonymous_forbidden(tx):
                self._warnings.append(
                    "The backup has no tokens. If this ledger is served, make them again."
                )

    def _is_ledger_missing(self) -> bool:
        return isinstance(self._database, Path) and not self._database.exists()

    def _clear_orphaned_log(self) -> None:
        """Move away a deleted ledger's write-ahead log, which SQLite would apply to the new one."""
        ledger = Path(self._database)
        log_files = [ledger.with_name(ledger.name + ending) for ending in ("-wal", "-shm")]
        if any(file.exists() for file in log_files):
            self._keep_damaged_files(ledger)
            for file in log_files:
                file.unlink(missing_ok=True)
            self._warnings.append(
                f"{ledger} was deleted while it was in use; what its log held is in "
                f"{self._backups_folder}."
            )

    def _keep_damaged_files(self, ledger: Path) -> None:
        """Copy a ledger's files among the backups as `damaged-TIME.db`, for SQLite's `.recover`."""
        now = times.now()
        with make_scratch_folder(self._backups_folder) as scratch:
            for ending, file in backup_file.list_ledger_files(ledger).items():
                copy = scratch / file.name
                shutil.copyfile(file, copy)
                path = move_into_folder(copy, self._backups_folder, "damaged", now, f".db{ending}")
                if self._safety_backup is None:
                    self._safety_backup = path


def _describe_ledger(tx: Transaction) -> str:
    entries, events, _ = measure_ledger(tx)
    last_changed = f", last changed at {tx.value('event_time', seq=events)}" if events else ""
    return f"{entries:,} {'entry' if entries == 1 else 'entries'}{last_changed}"


def _repeat_erasures(journal: Journal, erasures: Iterable[Erasure]) -> _RepeatedErasures:
    """Remove from the staged copy what these erasures removed, and keep their records in it."""
    tx = journal.tx
    repeated = _RepeatedErasures()
    known = erasure_log.merge_by_entry([*erasure_log.read_erasures(tx), *erasures])
    users_entry_ids = []
    for erasure in known:
        erasure_log.save_erasure(tx, erasure)
        if has_entry_text(tx, erasure):
            repeated.entry_ids.append(erasure.entry_id)
            repeated.has_removed_text = True
            if erasure.with_user:
                users_entry_ids.append(erasure.entry_id)
            else:
                repeated.warnings += _erase_entry(journal, erasure)
    if users_entry_ids:
        remove_users_entries(journal, users_entry_ids)
        journal.ledger.store.index.compact(tx)
    # The backup may be older than the entry, and have the document that it was drawn from.
    removed = erasure_log.merge_spans(erasure.removed for erasure in known)
    # This loops because a cut in a skill changes its key, to the one that a later erasure recorded.
    while remaining := find_remaining_places(tx, removed):
        apply_cuts(tx, [(place, removed.pop(place.key)) for place in remaining], None)
        repeated.has_removed_text = True
    return repeated


def _erase_entry(journal: Journal, erasure: Erasure) -> list[str]:
    """Erase an entry again. Return a warning for each quote of it that was never reported."""
    entry = journal.tx.entry(erasure.entry_id)
    search = erasure.everywhere or not erasure.was_searched
    removal = remove_copies(journal, entry, everywhere=erasure.everywhere, search=search)
    blank_entry(journal, entry)
    erasure_log.save_erasure(journal.tx, removal.erasure)
    return [
        f"Entry {entry.id} is erased, but {label} quotes it; "
        f"`brainconnect erase {entry.id} --everywhere` removes that."
        for label in dict.fromkeys(removal.listed)
    ]
