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
    """What the file system reports about a ledger's file, its log and the log's index."""

    # One for each of the three, or None if it is missing. SQLite deletes the last two only when
    # nobody has the ledger open.
    inodes: tuple[int | None, ...]
    size: int
    modified: int
    log_size: int
    log_modified: int
    # SQLite maps the index into memory, so reading one that was emptied would kill the process.
    is_index_emptied: bool

    @property
    def is_readable(self) -> bool:
        """Whether the file is safe to open. Opening an empty one would delete its log."""
        return self.size > 0

    def is_unmodified_since(self, earlier: "FileStats") -> bool:
        """Return whether the main file has the same size and time as it had earlier."""
        return (self.size, self.modified) == (earlier.size, earlier.modified)

    def are_same_files(self, earlier: "FileStats") -> bool:
        """Return whether connections that were opened earlier still have these files."""
        return self.inodes == earlier.inodes and self.is_readable and not self.is_index_emptied

    def was_log_used_since(self, earlier: "FileStats") -> bool:
        """Return whether this is the same file, and its log has since been written or copied in."""
        log_now = (self.inodes[1], self.log_size, self.log_modified)
        log_earlier = (earlier.inodes[1], earlier.log_size, earlier.log_modified)
        is_same_file = self.inodes[0] == earlier.inodes[0]
        return is_same_file and earlier.log_size > 0 and log_now != log_earlier

    def has_only_log_grown_since(self, earlier: "FileStats") -> bool:
        """Return whether the main file is unchanged, and its log is no shorter."""
        return self.is_unmodified_since(earlier) and self.log_size >= earlier.log_size


class LedgerIdentity(NamedTuple):
    """A ledger's first and last events, which tell it from others and from its older copies."""

    first_hash: str
    last_seq: int
    last_hash: str
    last_at: str


def stat_files(path: Path) -> FileStats:
    """Return the current state of a ledger's files."""
    file, log, index = (_stat(f"{path}{suffix}") for suffix in ("", "-wal", "-shm"))
    return FileStats(
        inodes=tuple(stat.st_ino if stat else None for stat in (file, log, index)),
        is_index_emptied=index is not None and index.st_size == 0,
        size=file.st_size if file else 0,
        modified=file.st_mtime_ns if file else 0,
        log_size=log.st_size if log else 0,
        log_modified=log.st_mtime_ns if log else 0,
    )


def read_identity(connection: apsw.Connection) -> LedgerIdentity | None:
    """Return the ledger's identity, or None if it has no events yet."""
    query = f"SELECT ({_FIRST_HASH}), seq, hash, at FROM events ORDER BY seq DESC LIMIT 1"
    rows = connection.execute(query).fetchall()
    return LedgerIdentity._make(rows[0]) if rows else None


def read_first_hash_in_file(path: Path, *, check_pages: bool = False) -> str | None:
    """Return the first event's hash from the main file, without reading the log.

    The log would hide that the file has been swapped. The result is "" for a file that is not a
    ledger, and None if it cannot be told. During a checkpoint the file mixes old and new pages, so
    only `check_pages` makes the hash certain.
    """
    try:
        with closing(open_untouched(path)) as connection:
            if connection.pragma("application_id") != APPLICATION_ID:
                return ""
            if check_pages and not has_sound_pages(connection):
                return None
            first_hash: str | None = connection.execute(_FIRST_HASH).get
            return first_hash
    except apsw.NotADBError:
        return ""
    except (apsw.Error, UnicodeError):
        return None


def has_sound_pages(connection: apsw.Connection) -> bool:
    """Return whether the database passes SQLite's quick check for corruption."""
    return bool(connection.execute("PRAGMA quick_check(1)").get == "ok")


def is_same_ledger(connection: apsw.Connection, known: LedgerIdentity | None) -> bool:
    """Return whether this is the known ledger, with every event that it had."""
    if known is None:
        return bool(connection.pragma("application_id") == APPLICATION_ID)
    query = f"SELECT ({_FIRST_HASH}), (SELECT hash FROM events WHERE seq = ?)"
    hashes = connection.execute(query, (known.last_seq,)).fetchall()
    return hashes == [(known.first_hash, known.last_hash)]


def was_restored_since(connection: apsw.Connection, known: LedgerIdentity | None) -> bool:
    """Return whether `restore` has run since the last event of the known ledger."""
    query = "SELECT count(*) FROM events WHERE action = 'ledger_restored' AND at >= ?"
    return bool(connection.execute(query, (known.last_at if known else "",)).get)


def _stat(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)  # noqa: PTH116
    except OSError:
        return None
