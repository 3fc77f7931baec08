"""Connections to a ledger's file, lent only while the file at its path is still that ledger."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import apsw

from brainconnect.core.model.errors import BackendError
from brainconnect.core.store import sqlite_watch
from brainconnect.core.store.base import LOCK_WAIT_SECONDS
from brainconnect.core.store.sqlite_watch import FileStats, LedgerIdentity

_CHECK_WAIT_MS = 5_000
_RECHECK_SECONDS = 5
_SIGNS_OF_DAMAGE = (apsw.CorruptError, apsw.NotADBError, apsw.SQLError, apsw.IOError)


def connect(path: Path) -> apsw.Connection:
    return _configure(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READWRITE))


def _configure(connection: apsw.Connection) -> apsw.Connection:
    connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0)
    connection.set_busy_timeout(int(LOCK_WAIT_SECONDS * 1000))
    connection.execute(
        "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA cache_size = -32000"
    )
    return connection


class SqlitePool:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._idle: list[apsw.Connection] = []
        self._lent = 0
        # The files as they were when last found in order. None while they are not watched.
        self._files: FileStats | None = None
        self._history: LedgerIdentity | None = None
        self._first_hash_in_file: str | None = None
        self._is_lost = False
        # The files when another ledger's was found beside this one's log, which would mix with it.
        self._mismatched: FileStats | None = None
        # The files as they were when last refused, so that they are not read for every call.
        self._refused: FileStats | None = None
        self._refused_until = 0.0

    @classmethod
    def lending(cls, path: Path, connection: apsw.Connection) -> "SqlitePool":
        """Lends one connection, to a database that is not the file's."""
        connections = cls(path)
        connections._idle.append(connection)
        return connections

    def start_watching(self, connection: apsw.Connection) -> None:
        """Call it with a borrowed connection, once the file has its schema and its log."""
        self._history = sqlite_watch.read_identity(connection)
        self._first_hash_in_file = sqlite_watch.read_first_hash_in_file(self._path)
        self._files = sqlite_watch.stat_files(self._path)

    @contextmanager
    def borrow(self) -> Iterator[apsw.Connection]:
        with self._lock:
            self._require_ledger()
            connection = self._idle.pop() if self._idle else None
            self._lent += 1
        try:
            connection = connection or connect(self._path)
            yield connection
        finally:
            self._give_back(connection)

    def commit(self, connection: apsw.Connection, *, is_write: bool) -> None:
        """Commit, and refuse to call a write saved if its file went meanwhile."""
        history = sqlite_watch.read_identity(connection)
        connection.execute("COMMIT")
        with self._lock:
            if is_write:
                self._require_ledger()
            if not self._is_lost:
                self._history = history or self._history

    def close(self) -> None:
        with self._lock:
            self._drop_idle()
            # The log may have been deleted with the last connection, and that is no loss.
            self._files = None

    def _give_back(self, connection: apsw.Connection | None) -> None:
        try:
            if connection and connection.in_transaction:
                connection.execute("ROLLBACK")
        finally:
            with self._lock:
                self._lent -= 1
                if connection:
                    self._idle.append(connection)
                if self._is_lost:
                    self._drop_idle()

    def _require_ledger(self) -> None:
        if self._files is None:
            return
        files = sqlite_watch.stat_files(self._path)
        if not self._is_lost:
            if self._has_only_moved_on(files, self._files):
                self._files = files
                return
            self._is_lost = True
            self._drop_idle()
        # SQLite would let a new connection share the old files' locks with one that is still lent.
        if self._lent or not self._reopen(files):
            raise BackendError(
                f"The ledger {self._path} was removed, replaced or cut short while it was open, so "
                "nothing is read or saved. Put the file back, or run `brainconnect restore FILE`; "
                "to use the file that is there now, restart this program."
            )

    def _has_only_moved_on(self, files: FileStats, earlier: FileStats) -> bool:
        """Whether the change is SQLite's own, as when it copies the log into the file."""
        if not files.is_in_place(earlier):
            return False
        if files.has_only_longer_log(earlier):
            return True
        # A connection that has been used would answer from its cache.
        connection = self._open_if_ledger(files, check_pages=files.size < earlier.size)
        if connection:
            connection.close()
        return connection is not None

    def _reopen(self, files: FileStats) -> bool:
        if files == self._refused and time.monotonic() < self._refused_until:
            return False
        connection = self._open_if_ledger(files, check_pages=True) if files.is_readable else None
        if connection is None:
            self._refused, self._refused_until = files, time.monotonic() + _RECHECK_SECONDS
            return False
        # It keeps the log in being, and so is what makes the files' identities last.
        self._idle.append(_configure(connection))
        self._files, self._is_lost, self._refused = sqlite_watch.stat_files(self._path), False, None
        return True

    def _open_if_ledger(self, files: FileStats, *, check_pages: bool) -> apsw.Connection | None:
        """A new connection, if the files hold this ledger whole, or a restore has replaced it."""
        first_hash, known = sqlite_watch.read_first_hash_in_file(self._path), self._history
        if self._is_of_another(first_hash):
            first_hash = sqlite_watch.read_first_hash_in_file(self._path, check_pages=True)
            check_pages = True
        is_another = self._is_of_another(first_hash)
        is_mixed = self._mismatched is not None and files.has_used_log_of(self._mismatched)
        if is_another and not is_mixed:
            self._mismatched = files
        with ExitStack() as if_refused, suppress(*_SIGNS_OF_DAMAGE):
            connection = apsw.Connection(str(self._path), flags=apsw.SQLITE_OPEN_READWRITE)
            if_refused.callback(connection.close)
            # Closing would copy the log into a file that may not be the one that it belongs to.
            connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
            connection.set_busy_timeout(_CHECK_WAIT_MS)
            with connection:
                is_same = not (is_another or is_mixed) and sqlite_watch.has_history(
                    connection, known
                )
                if not (is_same or sqlite_watch.was_restored_since(connection, known)):
                    return None
                if check_pages and not sqlite_watch.has_whole_pages(connection):
                    return None
            if_refused.pop_all()
            self._first_hash_in_file = first_hash or self._first_hash_in_file
            self._mismatched = None
            return connection
        return None

    def _is_of_another(self, first_hash_in_file: str | None) -> bool:
        if not (first_hash_in_file and self._history):
            return first_hash_in_file == ""
        # After a restore, the file has the replaced ledger until the log is copied in.
        return first_hash_in_file not in (self._history.first_hash, self._first_hash_in_file)

    def _drop_idle(self) -> None:
        """Close the idle connections. The last to close copies the log into the file.

        That saves the writes in a log that was deleted, but would spoil a file that was rewritten.
        """
        files = sqlite_watch.stat_files(self._path)
        is_rewritten = self._is_lost and not (self._files and files.is_same_file_as(self._files))
        while self._idle:
            connection = self._idle.pop()
            if is_rewritten or files.is_index_emptied:
                connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
            connection.close()
