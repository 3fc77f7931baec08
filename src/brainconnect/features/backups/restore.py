"""Restoring. A copy of the backup is checked and made ready, and then takes the ledger's place."""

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
from brainconnect.features.backups import create
from brainconnect.features.backups.records import Restored, WouldReplace
from brainconnect.features.backups.transfer import copy_rows, is_used
from brainconnect.features.erasure import erasure_log, places
from brainconnect.features.erasure.backup_search import (
    backups_folder,
    clear_leftovers,
    find_remaining_places,
    has_entry_text,
)
from brainconnect.features.erasure.erasure_log import Erasure, read_copy, read_erasures
from brainconnect.features.erasure.removal import blank_entry, remove_copies


def restore(
    settings: Settings, actor: Actor, path: Path, progress: Progress, *, replace: bool
) -> Restored:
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
                restoring = _Restore(settings, actor, path, made_at, staged, progress)
            if not replace:
                restoring.require_nothing_at_stake()
            with backup_file.refuse_if_damaged(path):
                if problems := create.problems_in(staged):
                    raise backup_file.unusable_error(path, "; ".join(problems))
            progress("Checking", 1, 1)
            return restoring.run(replace=replace)


class _Restore:
    def __init__(
        self,
        settings: Settings,
        actor: Actor,
        path: Path,
        made_at: str | None,
        staged: SqliteStore,
        progress: Progress,
    ) -> None:
        self._database, self._folder = settings.database, backups_folder(settings.home)
        self._actor, self._path, self._made_at = actor, path, made_at
        self._staged, self._progress = staged, progress
        self._ledger = Ledger(
            staged, Searcher(staged, EmbeddingModel(EmbedSettings(enabled=False)))
        )
        self._safety_backup: Path | None = None
        self._erased: list[int] = []
        self._kept_tokens: set[str] = set()
        self._noted = read_copy(settings.home)
        self._carried: list[Erasure] | None = None
        self._knows_erasures = False
        self._warnings: list[str] = []
        with staged.read() as tx:
            if not is_used(tx):
                raise backup_file.unusable_error(path, "it is an empty ledger")
            self._extent, self._described = create.extent(tx), _in_words(tx)

    def require_nothing_at_stake(self) -> None:
        if self._is_missing():
            return
        try:
            with closing(open_store(self._database)) as target, target.read() as live:
                self._require_unused(target, live)
        except DamagedDatabase:
            raise WouldReplace(f"{self._database} is damaged, or is not a database.") from None

    def run(self, *, replace: bool) -> Restored:
        entries, events, head = self._extent
        refresh_terms(self._ledger)
        if self._is_missing():
            self._clear_remains()
        try:
            location = self._take_place(head, replace=replace)
        except DamagedDatabase:
            if not (replace and isinstance(self._database, Path)):
                raise
            self._keep_damaged(self._database)
            backup_file.reset_damaged_ledger(self._database)
            location = self._take_place(head, replace=True)
            self._warn_if_unguarded()
        return Restored(
            path=str(self._path),
            target=location,
            made_at=self._made_at,
            entries=entries,
            events=events,
            head=head,
            safety_backup=str(self._safety_backup) if self._safety_backup else None,
            erased_again=tuple(self._erased),
            warnings=(*self._warnings, *self._what_came_back()),
        )

    def _take_place(self, head: str, *, replace: bool) -> str:
        with closing(open_store(self._database)) as target:
            # Erasing is slow, so most of it is done before writers are kept waiting.
            self._carry_over(target)
            with target.replacing(self._staged.path, partial(self._fill, target)):
                with target.read() as live:
                    if not replace:
                        self._require_unused(target, live)
                    replaced = create.extent(live)[2] if is_used(live) else None
                self._carry_over(target)
                self._carry_audit_log(target)
                if replaced is not None:
                    self._safety_backup = create.keep_before_restore(
                        target, self._folder, self._progress
                    )
                with self._ledger.writing(self._actor) as journal:
                    told = {"head": head, "replaced": replaced, "tokens": sorted(self._kept_tokens)}
                    journal.append("ledger_restored", told)
                    # A login that has ended since must not come back.
                    journal.tx.run("drop_logins")
                    self._staged.index.invalidate_caches(journal.tx)
            return target.location

    def _fill(self, target: Store, new: Transaction) -> None:
        with self._staged.read() as old:
            copy_rows(self._staged, old, target, new, partial(self._progress, "Restoring"))

    def _require_unused(self, target: Store, live: Transaction) -> None:
        if is_used(live):
            raise WouldReplace(
                f"{target.location} has {_in_words(live)}. The backup has {self._described}."
            )

    def _carry_over(self, target: Store) -> None:
        """Going back in time must not undo a revocation or an erasure."""
        self._carry_tokens(target)
        self._carry_erasures(target)

    def _carry_tokens(self, target: Store) -> None:
        with target.read() as live, self._staged.write() as tx:
            columns = live.columns("tokens")
            rows = list(live.stream("tokens", columns))
            names = [row[columns.index("name")] for row in rows]
            tx.run("drop_tokens", names=names)
            tx.load("tokens", columns, rows)
            if tokens.is_anonymous_forbidden(live):
                tokens.forbid_anonymous(tx)
        self._kept_tokens.update(names)

    def _carry_erasures(self, target: Store) -> None:
        with target.read() as live:
            known, is_in_use = read_erasures(live), is_used(live)
        self._knows_erasures |= is_in_use
        if known == self._carried:
            return
        with self._ledger.writing(self._actor) as journal:
            repeated = repeat_erasures(journal, [*known, *self._noted])
        if repeated.has_removed:
            self._staged.scrub()
        self._carried = known
        self._erased += repeated.entry_ids
        self._warnings += repeated.warnings

    def _carry_audit_log(self, target: Store) -> None:
        with target.read() as live, self._staged.write() as tx:
            columns, last = live.columns("calls"), tx.value("last_call")
            at = columns.index("microsecond")
            tx.load("calls", columns, (r for r in live.stream("calls", columns) if r[at] > last))

    def _what_came_back(self) -> list[str]:
        with self._staged.read() as tx:
            active = [one.name for one in tokens.list_tokens(tx) if one.status == "active"]
        told = []
        if self._made_at is None:
            told.append("The file has no checksum; its tables and its history were checked.")
        if revived := [name for name in active if name not in self._kept_tokens]:
            told.append(
                f"These tokens work again, even if they were revoked or rotated after the backup: "
                f"{', '.join(revived)}. Check `brainconnect token list`."
            )
        if not self._knows_erasures:
            told.append(
                "If an entry was erased after this backup was made, on another machine or with "
                "another home, it is back; erase it again."
            )
        return told

    def _warn_if_unguarded(self) -> None:
        with self._staged.read() as tx:
            if not tokens.is_anonymous_forbidden(tx):
                self._warnings.append(
                    "The backup has no tokens. If this ledger is served, make them again."
                )

    def _is_missing(self) -> bool:
        return isinstance(self._database, Path) and not self._database.exists()

    def _clear_remains(self) -> None:
        """The log of a file that was deleted would be taken for the new one's."""
        ledger = Path(self._database)
        remains = [ledger.with_name(ledger.name + ending) for ending in ("-wal", "-shm")]
        if any(file.exists() for file in remains):
            self._keep_damaged(ledger)
            for file in remains:
                file.unlink(missing_ok=True)
            self._warnings.append(
                f"{ledger} was deleted while it was in use; what its log held is in {self._folder}."
            )

    def _keep_damaged(self, ledger: Path) -> None:
        now = times.now()
        with make_scratch_folder(self._folder) as scratch:
            for ending, file in backup_file.list_ledger_files(ledger).items():
                copied = scratch / file.name
                shutil.copyfile(file, copied)
                kept = create.publish_in(self._folder, copied, "damaged", now, f".db{ending}")
                self._safety_backup = self._safety_backup or kept


def _in_words(tx: Transaction) -> str:
    entries, events, _ = create.extent(tx)
    changed = f", last changed at {tx.value('event_time', seq=events)}" if events else ""
    return f"{entries:,} {'entry' if entries == 1 else 'entries'}{changed}"


@dataclass
class Repeated:
    # The entries that the backup still had.
    entry_ids: list[int] = field(default_factory=list)
    has_removed: bool = False
    warnings: list[str] = field(default_factory=list)


def repeat_erasures(journal: Journal, erasures: Iterable[Erasure]) -> Repeated:
    """Remove from a backup's copy what these erasures removed, and keep their records in it."""
    tx, repeated = journal.tx, Repeated()
    known = erasure_log.merge([*read_erasures(tx), *erasures])
    for erasure in known:
        erasure_log.save(tx, erasure)
        if has_entry_text(tx, erasure):
            repeated.entry_ids.append(erasure.entry_id)
            repeated.warnings += _erase_entry(journal, erasure)
    # The backup may be older than the entry, and have the document that it was drawn from.
    repeated.has_removed = bool(repeated.entry_ids)
    removed = erasure_log.join_places(erasure.removed for erasure in known)
    # A cut in a skill changes its key, to the one under which a later erasure knew it.
    while found := find_remaining_places(tx, removed):
        places.remove(tx, [(place, removed.pop(place.key)) for place in found], None)
        repeated.has_removed = True
    return repeated


def _erase_entry(journal: Journal, erasure: Erasure) -> list[str]:
    """Returns a warning for each place that quotes it, if the erasure did not list those."""
    entry = journal.tx.entry(erasure.entry_id)
    search = erasure.everywhere or not erasure.was_searched
    outcome = remove_copies(journal, entry, everywhere=erasure.everywhere, search=search)
    blank_entry(journal, entry)
    erasure_log.save(journal.tx, outcome.erasure)
    return [
        f"Entry {entry.id} is erased, but {label} quotes it; "
        f"`brainconnect erase {entry.id} --everywhere` removes that."
        for label in dict.fromkeys(outcome.listed)
    ]
