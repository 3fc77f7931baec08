"""The format of a backup: a SQLite ledger, then one line with its date and its SHA-256.

SQLite ignores that line, so any of its tools can read a backup.
"""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import apsw

from brainconnect.core.model.errors import BackendError, InvalidRequest, StateConflict
from brainconnect.core.store import sqlite_schema
from brainconnect.core.store.base import DamagedDatabase, migrations, refuse_newer
from brainconnect.core.store.sqlite import SqliteTransaction
from brainconnect.core.store.sqlite_schema import APPLICATION_ID, BACKUP_ID
from brainconnect.core.store.transaction import Transaction
from brainconnect.core.system.files import flush_to_disk

_MAGIC = b"SQLite format 3\0"
# Where SQLite's header keeps the schema's version, and the id of the program that owns the file.
_VERSION_AT = slice(60, 64)
_OWNER_AT = slice(68, 72)
_HEADER_BYTES = 100
# Pages of 4,096 bytes, a write-ahead log, and the three sizes that the format fixes.
_BLANK_HEADER = (_MAGIC + bytes.fromhex("1000 0202 00 402020")).ljust(_HEADER_BYTES, b"\0")
_LAST_LINE = re.compile(rb"\nBrainConnect backup of ([0-9TZ:-]{20}) sha256 ([0-9a-f]{64})\n")
_LAST_LINE_BYTES = 117
_PIECE_BYTES = 1 << 20
_RESET_WAIT_MS = 10_000


def finish_backup(path: Path, made_at: str) -> None:
    """Turn a closed copy of a ledger into a backup."""
    try:
        with closing(apsw.Connection(str(path))) as connection:
            connection.execute("PRAGMA journal_mode = DELETE").fetchall()
            connection.pragma("application_id", BACKUP_ID)
    except (apsw.CorruptError, apsw.NotADBError) as error:
        raise DamagedDatabase("The ledger is damaged; see `brainconnect doctor`.") from error
    except (apsw.FullError, apsw.IOError) as error:
        raise OSError(0, "the disk is full or failing") from error
    with path.open("r+b") as file:
        digest = hashlib.file_digest(file, "sha256")
        line_start = f"\nBrainConnect backup of {made_at} sha256 ".encode()
        digest.update(line_start)
        file.write(line_start + digest.hexdigest().encode() + b"\n")


def move_into_place(finished: Path, path: Path) -> None:
    """Make a finished file private and durable, and name it `path` unless that exists."""
    with suppress(PermissionError):
        finished.chmod(0o600)
    with finished.open("r+b") as file:
        flush_to_disk(file)
    try:
        try:
            # Unlike a rename, a link fails if the name is taken.
            os.link(finished, path)
        except FileExistsError:
            raise
        except OSError:
            # Memory sticks and some network disks have no links.
            path.touch(mode=0o600, exist_ok=False)
            finished.replace(path)
    except FileExistsError:
        raise name_taken_error(path) from None
    # Make the new name durable too, on the systems that can sync a folder.
    with suppress(OSError):
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def name_taken_error(path: Path) -> StateConflict:
    """Build the error for a backup's path that already exists."""
    return StateConflict(f"{path} is there already, and was left untouched; name a new file.")


def unpack_backup(path: Path, ledger: Path) -> str | None:
    """Copy a backup to a new ledger file, verify its checksum, and return when it was made.

    A plain ledger file, such as a migration or `transfer` leaves, is accepted too. It has no
    checksum and no date.
    """
    with _open_backup(path) as file, ledger.open("xb") as output:
        header = bytearray(file.read(_HEADER_BYTES))
        is_backup = _require_our_file(path, bytes(header)) == BACKUP_ID
        database_size = file.seek(0, os.SEEK_END)
        if is_backup:
            database_size -= _LAST_LINE_BYTES
        file.seek(max(database_size, 0))
        last_line = _LAST_LINE.fullmatch(file.read())
        if is_backup and not last_line:
            raise unusable_error(path, "it is cut short, or was changed")

        file.seek(len(header))
        digest = hashlib.sha256(header)
        version = int.from_bytes(header[_VERSION_AT])
        header[_OWNER_AT] = APPLICATION_ID.to_bytes(4)
        output.write(header)
        while piece := file.read(max(0, min(_PIECE_BYTES, database_size - file.tell()))):
            digest.update(piece)
            output.write(piece)
    if last_line:
        # The checksum covers everything before it, including the start of its own line.
        digest.update(last_line.string[: last_line.start(2)])
        if digest.hexdigest().encode() != last_line[2]:
            raise unusable_error(path, "it does not match its checksum")
    refuse_newer(str(path), version, len(migrations("sqlite")))
    if version < 1:
        raise unusable_error(path, "it has no schema")
    return last_line[1].decode() if last_line else None


def unusable_error(path: Path, why: str) -> InvalidRequest:
    """Build the error for a backup that cannot be restored."""
    return InvalidRequest(
        f"{path} cannot be restored: {why}. Nothing was changed; copy it again from where it is "
        "kept, or use an earlier backup."
    )


@contextmanager
def refuse_if_damaged(path: Path) -> Iterator[None]:
    """Report any sign of a corrupt database in the block as a backup that cannot be restored."""
    try:
        yield
    except (DamagedDatabase, apsw.SQLError, ValueError) as error:
        raise unusable_error(path, "the database in it is damaged") from error


@contextmanager
def read_backup(path: Path) -> Iterator[Transaction]:
    """Open a transaction that reads a backup without changing its file."""
    try:
        with closing(sqlite_schema.open_untouched(path)) as connection:
            yield SqliteTransaction(connection)
    except apsw.Error as error:
        raise DamagedDatabase(f"{path} cannot be read.") from error


def list_ledger_files(ledger: Path) -> dict[str, Path]:
    """Return a SQLite ledger's file and its log, by suffix, leaving out any that is empty."""
    files = {suffix: ledger.with_name(ledger.name + suffix) for suffix in ("", "-wal")}
    return {
        suffix: file for suffix, file in files.items() if file.is_file() and file.stat().st_size
    }


def reset_damaged_ledger(ledger: Path) -> None:
    """Empty a damaged ledger through SQLite, so that a process that has it open notices."""
    try:
        # Without a header that names the log, SQLite would wait for that process to leave.
        with ledger.open("r+b") as file:
            file.write(_BLANK_HEADER)
        with closing(apsw.Connection(str(ledger))) as connection:
            connection.set_busy_timeout(_RESET_WAIT_MS)
            # Reading first tells the connection that there is a log.
            with suppress(apsw.CorruptError, apsw.NotADBError):
                connection.execute("SELECT 1 FROM sqlite_schema").fetchall()
            connection.config(apsw.SQLITE_DBCONFIG_RESET_DATABASE, 1)
            connection.execute("VACUUM")
            # Opening a ledger looks at the file alone first, so copy the log into it now.
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
    except (apsw.Error, OSError) as error:
        raise BackendError(
            f"{ledger} is damaged and cannot be emptied; stop all that uses it, delete it, and "
            "restore again."
        ) from error


def _open_backup(path: Path) -> BinaryIO:
    try:
        if path.exists() and not path.is_file():
            raise InvalidRequest(f"{path} is not a file; name one that `brainconnect backup` made.")
        return path.open("rb")
    except OSError as error:
        raise InvalidRequest(f"{path} cannot be read ({error.strerror}); check the path.") from None


def _require_our_file(path: Path, header: bytes) -> int:
    """Return the header's application id, if it is that of a backup or a closed ledger."""
    owner = int.from_bytes(header[_OWNER_AT]) if header.startswith(_MAGIC) else None
    if owner == APPLICATION_ID and "-wal" in list_ledger_files(path):
        raise InvalidRequest(
            f"{path} is a ledger in use, and part of it is in its log; run "
            f"`BRAINCONNECT_DB={path} brainconnect backup`, and restore that."
        )
    if owner not in (APPLICATION_ID, BACKUP_ID):
        raise InvalidRequest(
            f"{path} is not a BrainConnect backup, and nothing was changed; name a file that "
            "`brainconnect backup` made. An export or another program's data goes in by "
            "`brainconnect import`."
        )
    return owner
