"""Reads a ledger where nothing can be written, as in a coding agent's sandbox.

SQLite reads through a write-ahead log that another process has made, but cannot make one, and the
last process to close a ledger deletes it. So while there is no log, the main file is read alone.
"""

import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import apsw

from brainconnect.core.store import sqlite_watch
from brainconnect.core.store.base import LOCK_WAIT_SECONDS
from brainconnect.core.store.sqlite_pool import SqlitePool, connect
from brainconnect.core.store.sqlite_schema import open_untouched

_POLL_SECONDS = 0.01


def is_read_only(path: Path) -> bool:
    """Return whether this process is unable to write a ledger, or to make a log beside it."""
    # Some sandboxes refuse only the opening itself, and tell `access` that all is allowed.
    with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READWRITE)) as connection:
        return connection.readonly("main") or not os.access(path.resolve().parent, os.W_OK)


class ReadOnlyPool(SqlitePool):
    """Opens a connection for each loan, since a log may have come or gone since the last."""

    def start_watching(self, connection: apsw.Connection) -> None:
        """Do nothing: no write can be lost, and each loan opens the file that is there."""

    @contextmanager
    def borrow(self) -> Iterator[apsw.Connection]:
        """Lend a connection that reads all that has been committed, and refuses to write."""
        path = self._path.resolve()
        with _hold_shared_lock(path):
            before = sqlite_watch.stat_files(path)
            has_log = before.log_size > 0
            with closing(connect(path) if has_log else open_untouched(path)) as connection:
                connection.execute("PRAGMA query_only = ON; PRAGMA temp_store = MEMORY")
                try:
                    yield connection
                finally:
                    # A writer of several megabytes copies its new log in without waiting for us.
                    # What was read may then mix old and new pages, or look damaged.
                    if not (has_log or sqlite_watch.stat_files(path).is_unmodified_since(before)):
                        raise apsw.BusyError


@contextmanager
def _hold_shared_lock(path: Path) -> Iterator[None]:
    """Take a reader's lock, so that a process that closes the ledger leaves the files as they are.

    It is taken through SQLite, because closing a file of our own would drop SQLite's locks too.
    """
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_MAIN_DB
    file = apsw.VFSFile("", str(path), [flags, 0])
    try:
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while not _try_lock(file):
            if time.monotonic() > deadline:
                raise apsw.BusyError
            time.sleep(_POLL_SECONDS)
        yield
    finally:
        file.xClose()


def _try_lock(file: apsw.VFSFile) -> bool:
    with suppress(apsw.BusyError):
        file.xLock(apsw.SQLITE_LOCK_SHARED)
        return True
    return False
