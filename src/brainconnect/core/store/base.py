"""What the layers above need of a database, whichever it is."""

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
    # Where it is, fit to be shown: it holds no password.
    location: str
    # Where erased text may remain, out of this program's reach.
    erasure_caveats: tuple[str, ...] = ()

    @abstractmethod
    def read(self) -> AbstractContextManager[Transaction]:
        """One consistent view, which keeps no writer waiting."""

    @abstractmethod
    def write(self, *, wait: float = LOCK_WAIT_SECONDS) -> AbstractContextManager[Transaction]:
        """Hold the ledger's one write lock. What was written is on disk when this ends."""

    @abstractmethod
    def write_log(self, *, wait: float) -> AbstractContextManager[Transaction]:
        """Write to a log beside the ledger. A power cut may lose the last moments of it."""

    @abstractmethod
    def rehearsal(self) -> AbstractContextManager["Store"]:
        """A throw-away copy for one thread, so that a dry run keeps no writer waiting."""

    @abstractmethod
    def replacing(
        self, new: Path, fill: Callable[[Transaction], object]
    ) -> AbstractContextManager[None]:
        """Hold the write lock, and at the end become the SQLite ledger `new`, all at once.

        `new` may change until then. A database that cannot copy its pages calls `fill`.
        """

    @abstractmethod
    def scrub(self) -> None:
        """Rewrite the tables that hold text, so that no freed space keeps what was deleted."""

    @abstractmethod
    def integrity_problems(self) -> list[str]: ...

    @abstractmethod
    def find_backups_with_text(self, entry_id: int) -> list[str]:
        """Our pre-migration backups that still have this entry's text, or cannot be checked."""

    @abstractmethod
    def close(self) -> None: ...


class JoinedStore(Store):
    """A store whose every read and write is part of one transaction that is already open."""

    def __init__(self, store: Store, tx: Transaction) -> None:
        self.index, self.location = store.index, store.location
        self.schema_version = store.schema_version
        self._tx = tx

    @contextmanager
    def read(self, *, wait: float = 0) -> Iterator[Transaction]:
        yield self._tx

    write = write_log = read

    def _needs_own_transaction(self, *_arguments: object, **_named: object) -> NoReturn:
        raise RuntimeError("This cannot be part of another transaction.")

    rehearsal = replacing = scrub = integrity_problems = close = _needs_own_transaction

    def find_backups_with_text(self, entry_id: int) -> NoReturn:
        self._needs_own_transaction()


def migrations(dialect: str) -> list[Path]:
    """The scripts that build one database's schema, in order. Their count is its version."""
    return sorted(
        script
        for script in (Path(__file__).parent / "migrations").glob("*.sql")
        if script.suffixes in ([".sql"], [f".{dialect}", ".sql"])
    )


def busy_error(location: str) -> Busy:
    return Busy(f"Another process is holding the ledger {location}; try again when it is done.")


def replaced_error(location: str) -> BackendError:
    return BackendError(
        f"The ledger {location} was emptied or replaced while it was open; if a restore is under "
        "way, try again when it is done, and otherwise restart this program."
    )


def require_unchanged(location: str, version: int, opened_at: int) -> None:
    """Another process may have migrated or emptied the database since this one opened it."""
    if refuse_newer(location, version, opened_at) < opened_at:
        raise replaced_error(location)


def refuse_newer(location: str, version: int, known_version: int) -> int:
    if version > known_version:
        raise BackendError(
            f"{location} was written by a newer BrainConnect (schema {version}; this one knows "
            f"{known_version}) and was left untouched; upgrade BrainConnect to open it."
        )
    return version
