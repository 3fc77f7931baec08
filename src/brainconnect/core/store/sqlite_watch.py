"""Notices when a ledger's file is removed, replaced or cut short while it is open.

SQLite goes on writing to a file that has lost its name, and reports success. So each transaction
looks at the files first, and a write looks again before it is acknowledged. While nothing has
changed, that costs three calls of `stat`.
"""

import os
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import apsw

from brainconnect.core.store.sqlite_schema import APPLICATION_ID, open_untouched

_FIRST_HASH = "SELECT hash FROM events WHERE seq = 1"


class FileStats(NamedTuple):
    """What the file system says of a ledger."""

    # Of the file, its log and the log's index; None for one that is missing. SQLite deletes the
    # last two only when nobody has the ledger open.
    inodes: tuple[int | None, ...]
    size: int
    modified: int
    log_size: int
    log_modified: int
    # SQLite maps the index into memory, so reading one that was emptied would kill the process.
    is_index_emptied: bool

    @property
    def is_readable(self) -> bool:
        """Opening an empty file would delete its log."""
        return self.size > 0

    def is_same_file_as(self, earlier: "FileStats") -> bool:
        return (self.size, self.modified) == (earlier.size, earlier.modified)

    def is_in_place(self, earlier: "FileStats") -> bool:
        """Whether connections that were opened earlier still have these files."""
        return self.inodes == earlier.inodes and self.is_readable and not self.is_index_emptied

    def has_used_log_of(self, earlier: "FileStats") -> bool:
        """Whether this is the same file, and a process has since written or copied in its log."""
        logs = [(one.inodes[1], one.log_size, one.log_modified) for one in (self, earlier)]
        return self.inodes[0] == earlier.inodes[0] and earlier.log_size > 0 and logs[0] != logs[1]

    def has_only_longer_log(self, earlier: "FileStats") -> bool:
        return self.is_same_file_as(earlier) and self.log_size >= earlier.log_size


class LedgerIdentity(NamedTuple):
    """Tells a ledger from any other, and from an older copy of itself."""

    first_hash: str
    last_seq: int
    last_hash: str
    last_at: str


def stat_files(path: Path) -> FileStats:
    file, log, index = (_stat(f"{path}{ending}") for ending in ("", "-wal", "-shm"))
    return FileStats(
        inodes=tuple(one.st_ino if one else None for one in (file, log, index)),
        is_index_emptied=index is not None and index.st_size == 0,
        size=file.st_size if file else 0,
        modified=file.st_mtime_ns if file else 0,
        log_size=log.st_size if log else 0,
        log_modified=log.st_mtime_ns if log else 0,
    )


def read_identity(connection: apsw.Connection) -> LedgerIdentity | None:
    """None for a ledger in which nothing has happened."""
    last = f"SELECT ({_FIRST_HASH}), seq, hash, at FROM events ORDER BY seq DESC LIMIT 1"
    rows = connection.execute(last).fetchall()
    return LedgerIdentity._make(rows[0]) if rows else None


def read_first_hash_in_file(path: Path, *, check_pages: bool = False) -> str | None:
    """The first event's hash in the file alone, since a log would hide that the file is another.

    It is empty for a file that is no ledger, and None if the file does not say. While a part of
    the log has been copied in, the file is a mixture, so only `check_pages` makes the hash certain.
    """
    try:
        with closing(open_untouched(path)) as connection:
            if connection.pragma("application_id") != APPLICATION_ID:
                return ""
            if check_pages and not has_whole_pages(connection):
                return None
            first_hash: str | None = connection.execute(_FIRST_HASH).get
            return first_hash
    except apsw.NotADBError:
        return ""
    except (apsw.Error, UnicodeError):
        return None


def has_whole_pages(connection: apsw.Connection) -> bool:
    return bool(connection.execute("PRAGMA quick_check(1)").get == "ok")


def has_history(connection: apsw.Connection, known: LedgerIdentity | None) -> bool:
    """Whether this is the known ledger, with all that it had."""
    if known is None:
        return bool(connection.pragma("application_id") == APPLICATION_ID)
    hashes = f"SELECT ({_FIRST_HASH}), (SELECT hash FROM events WHERE seq = ?)"
    found = connection.execute(hashes, (known.last_seq,)).fetchall()
    return found == [(known.first_hash, known.last_hash)]


def was_restored_since(connection: apsw.Connection, known: LedgerIdentity | None) -> bool:
    restores = "SELECT count(*) FROM events WHERE action = 'ledger_restored' AND at >= ?"
    return bool(connection.execute(restores, (known.last_at if known else "",)).get)


def _stat(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)  # noqa: PTH116
    except OSError:
        return None
