"""A pool of SQLite connections that checks that the file at its path is still the ledger.

If the file is removed or replaced, the ledger is "lost" and every call is refused. It is opened
again once the same ledger is back, or `restore` has replaced it. `sqlite_watch` has the checks, and
"the log" is SQLite's write-ahead log.
"""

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
    """Open a new connection to a ledger file that exists."""
    return _configure(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READWRITE))


class SqlitePool:
    """Lends connections to one ledger file, and is safe to share between threads."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._idle: list[apsw.Connection] = []
        self._borrowed_count = 0
        # The files when they last passed the check. None while they are not watched.
        self._files: FileStats | None = None
        self._identity: LedgerIdentity | None = None
        self._first_hash_in_file: str | None = None
        self._is_lost = False
        # The files when another ledger's file was found beside this one's log. If the log is used
        # after that, the two ledgers are mixed.
        self._files_at_mismatch: FileStats | None = None
        # The files when they were last refused, so that they are not read again for every call.
        self._files_at_refusal: FileStats | None = None
        self._refused_until = 0.0

    @classmethod
    def from_connection(cls, path: Path, connection: apsw.Connection) -> "SqlitePool":
        """Return a pool that lends only this connection, which is to a copy of the ledger."""
        pool = cls(path)
        pool._idle.append(connection)
        return pool

    def start_watching(self, connection: apsw.Connection) -> None:
        """Note the ledger's identity and files, and check them from now on.

        Call it with a borrowed connection, once the file has its schema and its log.
        """
        self._identity = sqlite_watch.read_identity(connection)
        self._first_hash_in_file = sqlite_watch.read_first_hash_in_file(self._path)
        self._files = sqlite_watch.stat_files(self._path)

    @contextmanager
    def borrow(self) -> Iterator[apsw.Connection]:
        """Lend a connection for the block, and roll back whatever it leaves uncommitted."""
        with self._lock:
            self._require_ledger()
            connection = self._idle.pop() if self._idle else None
            self._borrowed_count += 1
        try:
            connection = connection or connect(self._path)
            yield connection
        finally:
            self._give_back(connection)

    def commit(self, connection: apsw.Connection, *, is_write: bool) -> None:
        """Commit. Raise an error if the file was lost during a write, which is then not saved."""
        identity = sqlite_watch.read_identity(connection)
        connection.execute("COMMIT")
        with self._lock:
            if is_write:
                self._require_ledger()
            if not self._is_lost:
                self._identity = identity or self._identity

    def close(self) -> None:
        """Close the idle connections, and stop watching the files."""
        with self._lock:
            self._close_idle()
            # The log may have been deleted with the last connection, and that is no loss.
            self._files = None

    def _give_back(self, connection: apsw.Connection | None) -> None:
        try:
            if connection and connection.in_transaction:
                connection.execute("ROLLBACK")
        finally:
            with self._lock:
                self._borrowed_count -= 1
                if connection:
                    self._idle.append(connection)
                if self._is_lost:
                    self._close_idle()

    def _require_ledger(self) -> None:
        """Raise an error unless the path still holds the ledger. Call it with the lock held."""
        if self._files is None:
            return
        files = sqlite_watch.stat_files(self._path)
        if not self._is_lost:
            if self._is_ordinary_change(files, self._files):
                self._files = files
                return
            self._is_lost = True
            self._close_idle()
        # SQLite would let a new connection share the old files' locks with one that is still lent.
        if self._borrowed_count or not self._reopen(files):
            raise BackendError(
                f"The ledger {self._path} was removed, replaced or cut short while it was open, so "
                "nothing is read or saved. Put the file back, or run `brainconnect restore FILE`; "
                "to use the file that is there now, restart this program."
            )

    def _is_ordinary_change(self, files: FileStats, earlier: FileStats) -> bool:
        """Return whether any change is SQLite's own, as when it copies the log into the file."""
        if not files.are_same_files(earlier):
            return False
        if files.has_only_log_grown_since(earlier):
            return True
        # A connection that has been used would answer from its cache.
        connection = self._open_if_ledger(files, check_pages=files.size < earlier.size)
        if connection:
            connection.close()
        return connection is not None

    def _reopen(self, files: FileStats) -> bool:
        """Try to open a lost ledger again, and return whether that worked."""
        if files == self._files_at_refusal and time.monotonic() < self._refused_until:
            return False
        connection = self._open_if_ledger(files, check_pages=True) if files.is_readable else None
        if connection is None:
            self._files_at_refusal = files
            self._refused_until = time.monotonic() + _RECHECK_SECONDS
            return False
        # While a connection is open SQLite keeps the log, so the files' inodes stay the same.
        self._idle.append(_configure(connection))
        self._files = sqlite_watch.stat_files(self._path)
        self._is_lost = False
        self._files_at_refusal = None
        return True

    def _open_if_ledger(self, files: FileStats, *, check_pages: bool) -> apsw.Connection | None:
        """Return a new connection if the files hold all of this ledger, or a restored one."""
        known = self._identity
        first_hash = sqlite_watch.read_first_hash_in_file(self._path)
        if self._is_another_ledger(first_hash):
            # The file may only be halfway through a checkpoint, so look again with more care.
            first_hash = sqlite_watch.read_first_hash_in_file(self._path, check_pages=True)
            check_pages = True
        is_another = self._is_another_ledger(first_hash)
        mismatch = self._files_at_mismatch
        is_mixed = mismatch is not None and files.was_log_used_since(mismatch)
        if is_another and not is_mixed:
            self._files_at_mismatch = files

        with ExitStack() as if_refused, suppress(*_SIGNS_OF_DAMAGE):
            connection = apsw.Connection(str(self._path), flags=apsw.SQLITE_OPEN_READWRITE)
            if_refused.callback(connection.close)
            # Closing would copy the log into a file that may not be the one that it belongs to.
            connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
            connection.set_busy_timeout(_CHECK_WAIT_MS)
            with connection:
                may_be_same = not (is_another or is_mixed)
                is_same = may_be_same and sqlite_watch.is_same_ledger(connection, known)
                if not (is_same or sqlite_watch.was_restored_since(connection, known)):
                    return None
                if check_pages and not sqlite_watch.has_sound_pages(connection):
                    return None
            if_refused.pop_all()
            self._first_hash_in_file = first_hash or self._first_hash_in_file
            self._files_at_mismatch = None
            return connection
        return None

    def _is_another_ledger(self, first_hash_in_file: str | None) -> bool:
        """Return whether a result of `read_first_hash_in_file` shows that the file is not ours."""
        if not (first_hash_in_file and self._identity):
            return first_hash_in_file == ""
        # After a restore, the file has the replaced ledger until the log is copied in.
        return first_hash_in_file not in (self._identity.first_hash, self._first_hash_in_file)

    def _close_idle(self) -> None:
        """Close the idle connections. The last one to close copies the log into the file.

        That saves the writes in a log that was deleted. It would corrupt a file that was rewritten,
        so in that case it is switched off.
        """
        files = sqlite_watch.stat_files(self._path)
        is_unmodified = self._files is not None and files.is_unmodified_since(self._files)
        is_rewritten = self._is_lost and not is_unmodified
        while self._idle:
            connection = self._idle.pop()
            if is_rewritten or files.is_index_emptied:
                connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
            connection.close()


def _configure(connection: apsw.Connection) -> apsw.Connection:
    """Apply the settings that every working connection has.

    A write is synced to disk before it is acknowledged. The log does not work over a network file
    system, and needs a writable folder; `sqlite_read_only` does without one.
    """
    connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0)
    connection.set_busy_timeout(int(LOCK_WAIT_SECONDS * 1000))
    connection.execute(
        "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA cache_size = -32000"
    )
    return connection
