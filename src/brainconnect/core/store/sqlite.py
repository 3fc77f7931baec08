"""The SQLite driver's `Store` and `Transaction`, with SQLite's errors put in plain words."""

import copy
import json
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import apsw

from brainconnect.core.model.errors import BackendError
from brainconnect.core.store import sqlite_schema
from brainconnect.core.store.base import (
    LOCK_WAIT_SECONDS,
    DamagedDatabase,
    Store,
    busy_error,
    migrations,
    require_unchanged,
)
from brainconnect.core.store.sqlite_index import SqliteIndex
from brainconnect.core.store.sqlite_pool import SqlitePool, connect
from brainconnect.core.store.sqlite_read_only import ReadOnlyPool, is_read_only
from brainconnect.core.store.transaction import Row, Transaction

_LIST_PARAMETER = re.compile(r"\bIN :(\w+)")


class SqliteTransaction(Transaction):
    """A transaction on one APSW connection."""

    def __init__(self, connection: apsw.Connection) -> None:
        self._connection = connection

    def query(self, sql: str, parameters: dict[str, Any]) -> list[Row]:
        sql, list_names = _translate_lists(sql)
        bound = parameters | {name: json.dumps(parameters[name]) for name in list_names}
        return self._connection.execute(sql, bound).fetchall()

    def changed_rows(self) -> int:
        return self._connection.changes()

    def execute_many(self, sql: str, rows: Iterable[dict[str, Any]]) -> None:
        self._connection.executemany(sql, rows)

    def columns(self, table: str) -> list[str]:
        return [str(row[1]) for row in self._connection.execute(f"PRAGMA table_info({table})")]

    def stream(self, table: str, columns: Sequence[str]) -> Iterator[Row]:
        return self._connection.execute(f"SELECT {', '.join(columns)} FROM {table}")

    def load(self, table: str, columns: Sequence[str], rows: Iterable[Row]) -> None:
        self._connection.execute("PRAGMA defer_foreign_keys = ON")
        placeholders = ", ".join("?" * len(columns))
        self._connection.executemany(
            f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({placeholders})", rows
        )

    def run_exclusively(self, sql: str) -> None:
        self._connection.execute(sql)

    def refresh_statistics(self) -> None:
        """Do nothing: the statements are written to run well without statistics."""


class SqliteStore(Store):
    """A ledger in a SQLite file. Opening it creates or migrates the file."""

    def __init__(self, path: Path) -> None:
        scripts = migrations("sqlite")
        self.path = path
        self.index = SqliteIndex()
        self.location = str(path)
        self.schema_version = len(scripts)
        with self._translate_errors():
            sqlite_schema.create_or_check_file(path)
            self._pool = ReadOnlyPool(path) if is_read_only(path) else SqlitePool(path)
        with self._connection(LOCK_WAIT_SECONDS) as connection:
            self.migration_backup = sqlite_schema.migrate(connection, path, scripts)
            self._pool.start_watching(connection)

    def read(self) -> AbstractContextManager[Transaction]:
        return self._transaction("BEGIN", LOCK_WAIT_SECONDS, is_write=False)

    def write(self, *, wait: float = LOCK_WAIT_SECONDS) -> AbstractContextManager[Transaction]:
        return self._transaction("PRAGMA synchronous = FULL; BEGIN IMMEDIATE", wait)

    def write_log(self, *, wait: float) -> AbstractContextManager[Transaction]:
        return self._transaction("PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE", wait)

    @contextmanager
    def rehearsal(self) -> Iterator[Store]:
        # An empty name is a temporary file, which a sandbox may not allow.
        name = ":memory:" if isinstance(self._pool, ReadOnlyPool) else ""
        with closing(apsw.Connection(name)) as scratch:
            with (
                self._connection(LOCK_WAIT_SECONDS) as real,
                scratch.backup("main", real, "main") as backup,
            ):
                backup.step()
            temporary = copy.copy(self)
            temporary._pool = SqlitePool.from_connection(self.path, scratch)
            yield temporary

    def copy_to(self, path: Path) -> None:
        """Write one snapshot to a new file, page for page, without keeping a writer waiting."""
        with (
            self._translate_errors(writing_to=path),
            self._pool.borrow(),
            closing(connect(self.path)) as source,
            closing(apsw.Connection(str(path))) as target,
            target.backup("main", source, "main") as backup,
        ):
            backup.step()

    @contextmanager
    def replacing(self, new: Path, fill: Callable[[Transaction], object]) -> Iterator[None]:
        with (
            self._connection(LOCK_WAIT_SECONDS) as target,
            closing(apsw.Connection(str(new))) as source,
        ):
            target.execute("PRAGMA synchronous = FULL")
            with target.backup("main", source, "main") as backup:
                # A step of zero pages copies nothing, but takes the write lock and keeps it.
                backup.step(0)
                yield
                backup.step()
            # The log now holds a whole ledger. If a reader is in the way, SQLite tidies it later.
            target.set_busy_timeout(1_000)
            with suppress(apsw.Error):
                target.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def scrub(self) -> None:
        with self._connection(LOCK_WAIT_SECONDS) as connection:
            connection.execute("PRAGMA synchronous = FULL; VACUUM")
            deadline = time.monotonic() + LOCK_WAIT_SECONDS
            # A checkpoint that another connection is running refuses ours without waiting.
            while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]:
                if time.monotonic() > deadline:
                    raise apsw.BusyError
                time.sleep(0.05)

    def integrity_problems(self) -> list[str]:
        # This needs a new connection. On a used one, FTS5 checks its cached outline of the index,
        # and reports corruption if another process has merged the index since.
        with (
            self._connection(LOCK_WAIT_SECONDS),
            closing(connect(self.path)) as connection,
            connection,
        ):
            report = [str(row[0]) for row in connection.execute("PRAGMA integrity_check(5)")]
            dangling = {row[0] for row in connection.execute("PRAGMA foreign_key_check")}
        problems = [line for line in report if line != "ok"]
        return problems + [f"{table} refers to a missing row" for table in sorted(dangling)]

    def find_backups_with_text(self, entry_id: int) -> list[str]:
        return list(map(str, sqlite_schema.find_backups_with_text(self.path, entry_id)))

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def _transaction(
        self, begin: str, wait: float, *, is_write: bool = True
    ) -> Iterator[Transaction]:
        with self._connection(wait) as connection:
            connection.execute(begin)
            version = connection.execute("PRAGMA user_version").get
            require_unchanged(self.location, version, self.schema_version)
            yield SqliteTransaction(connection)
            self._pool.commit(connection, is_write=is_write)

    @contextmanager
    def _connection(self, wait: float) -> Iterator[apsw.Connection]:
        """Borrow a connection that waits up to `wait` seconds for locks."""
        deadline = time.monotonic() + wait

        def retry(_attempts: int) -> bool:
            # Short sleeps of random length find the gaps between a busy importer's transactions.
            # SQLite's own back-off sleeps through them.
            time.sleep(0.001 + os.urandom(1)[0] / 50_000)
            return time.monotonic() < deadline

        with self._translate_errors(), self._pool.borrow() as connection:
            connection.set_busy_handler(retry)
            yield connection

    @contextmanager
    def _translate_errors(self, writing_to: Path | None = None) -> Iterator[None]:
        try:
            yield
        except apsw.BusyError as error:
            raise busy_error(self.location) from error
        except (apsw.ReadOnlyError, apsw.CantOpenError, apsw.PermissionsError) as error:
            raise BackendError(
                f"The ledger {self.path} is read-only or out of reach, so nothing was saved. In "
                "an agent's sandbox, use the MCP tools, such as brain_capture. Elsewhere, make it "
                "and its folder writable, or set BRAINCONNECT_DB to another place."
            ) from error
        except (apsw.FullError, apsw.IOError) as error:
            raise BackendError(
                f"The disk that holds {writing_to or self.path} is full or failing, so this change "
                "was not saved; free some space and try again."
            ) from error
        except (apsw.CorruptError, apsw.NotADBError) as error:
            raise DamagedDatabase(
                f"{self.path} is damaged or is not a database; restore it from a backup with "
                "`brainconnect restore FILE`, or set BRAINCONNECT_DB to a new file."
            ) from error


def needs_migration(path: Path) -> bool:
    """Return whether opening this ledger would migrate it.

    The write-ahead log is read too, so this takes a lock.
    """
    sqlite_schema.create_or_check_file(path)
    with suppress(apsw.Error), closing(apsw.Connection(str(path))) as connection:
        return bool(0 < connection.pragma("user_version") < len(migrations("sqlite")))
    return False


@lru_cache(maxsize=512)
def _translate_lists(sql: str) -> tuple[str, frozenset[str]]:
    """Rewrite each `IN :name` to read a JSON array. Return the SQL, and those names."""
    translated = _LIST_PARAMETER.sub(r"IN (SELECT value FROM json_each(:\1))", sql)
    return translated, frozenset(_LIST_PARAMETER.findall(sql))
