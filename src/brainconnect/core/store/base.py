"""`Store`, the interface that each database driver implements, and what the drivers share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NoReturn

from brainconnect.core.model.errors import BackendError, Busy
from brainconnect.core.store.index import SearchIndex
from brainconnect.core.store.transaction import Transaction

LOCK_WAIT_SECONDS = 120.0


class DamagedDatabase(BackendError):
    """The ledger's file is corrupt, or is no database at all."""


class Store(ABC):
    """One ledger's database, safe to share between threads and between processes."""

    index: SearchIndex
    schema_version: int
    # The path or URL, without any password, so that it can be shown.
    location: str
    # Warnings about places where erased text may remain, which this program cannot clean.
    erasure_caveats: tuple[str, ...] = ()
    # If opening this store migrated it: where the ledger is kept as it was.
    migration_backup: str | None = None

    @abstractmethod
    def read(self) -> AbstractContextManager[Transaction]:
        """Open a transaction that reads one consistent snapshot, and blocks no writer."""

    @abstractmethod
    def write(self, *, wait: float = LOCK_WAIT_SECONDS) -> AbstractContextManager[Transaction]:
        """Open a transaction that holds the ledger's only write lock. Its commit is durable.

        If another writer keeps the lock for `wait` seconds, this raises `Busy`.
        """

    @abstractmethod
    def write_log(self, *, wait: float) -> AbstractContextManager[Transaction]:
        """Open a cheaper transaction, for logs. A power cut may lose its last few writes."""

    @abstractmethod
    def rehearsal(self) -> AbstractContextManager["Store"]:
        """Open a temporary copy for one thread to use, so that a dry run blocks no writer."""

    @abstractmethod
    def replacing(
        self, new: Path, fill: Callable[[Transaction], object]
    ) -> AbstractContextManager[None]:
        """Hold the write lock for the block, then replace the whole ledger with the file `new`.

        The replacement is atomic, and `new`, a SQLite ledger, may change until then. A database
        that cannot copy SQLite's pages empties its tables and calls `fill` instead.
        """

    @abstractmethod
    def scrub(self) -> None:
        """Rewrite the tables that hold text, so that no freed space keeps what was deleted."""

    @abstractmethod
    def integrity_problems(self) -> list[str]:
        """Run the database's own consistency checks, and describe each problem."""

    @abstractmethod
    def find_backups_with_text(self, entry_id: int) -> list[str]:
        """List the pre-migration backups that have this entry's text, or cannot be read."""

    @abstractmethod
    def close(self) -> None:
        """Close the store's connections."""

    def has_rows(self, name: str) -> bool:
        """Return whether a named statement without parameters finds anything.

        Use it only to see whether there is work. A driver may skip a transaction's checks for it.
        """
        with self.read() as tx:
            return bool(tx.rows(name))


class JoinedStore(Store):
    """A store whose every read and write is part of one transaction that is already open."""

    def __init__(self, store: Store, tx: Transaction) -> None:
        self.index, self.location = store.index, store.location
        self.schema_version = store.schema_version
        self._tx = tx

    @contextmanager
    def read(self, *, wait: float = 0) -> Iterator[Transaction]:
        """Yield the open transaction. Whoever opened it commits it."""
        yield self._tx

    write = write_log = read

    def _needs_own_transaction(self, *_arguments: object, **_named: object) -> NoReturn:
        raise RuntimeError("This cannot be part of another transaction.")

    rehearsal = replacing = scrub = integrity_problems = close = _needs_own_transaction

    def find_backups_with_text(self, entry_id: int) -> NoReturn:
        """Refuse, like the other methods that need a connection of their own."""
        self._needs_own_transaction()


def migrations(dialect: str) -> list[Path]:
    """Return the scripts that build one database's schema, in order.

    The schema's version is the number of scripts that have run.
    """
    return sorted(
        script
        for script in (Path(__file__).parent / "migrations").glob("*.sql")
        if script.suffixes in ([".sql"], [f".{dialect}", ".sql"])
    )


def busy_error(location: str) -> Busy:
    """Build the error for a write lock that could not be had in time."""
    return Busy(f"Another process is holding the ledger {location}; try again when it is done.")


def replaced_error(location: str) -> BackendError:
    """Build the error for a database that is no longer the one that was opened."""
    return BackendError(
        f"The ledger {location} was emptied or replaced while it was open; if a restore is under "
        "way, try again when it is done, and otherwise restart this program."
    )


def require_unchanged(location: str, version: int, version_when_opened: int) -> None:
    """Raise an error if another process has migrated or emptied the database since it opened."""
    if refuse_newer(location, version, version_when_opened) < version_when_opened:
        raise replaced_error(location)


def refuse_newer(location: str, version: int, known_version: int) -> int:
    """Return a schema's version, or raise an error if it is newer than this program knows."""
    if version > known_version:
        raise BackendError(
            f"{location} was written by a newer BrainConnect (schema {version}; this one knows "
            f"{known_version}) and was left untouched; upgrade BrainConnect to open it."
        )
    return version
