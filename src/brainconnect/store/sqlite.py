"""The SQLite driver: connections, locking, and errors put in the user's terms."""

import copy
import json
import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import apsw

from brainconnect.domain.errors import BackendError, Busy
from brainconnect.store import sqlite_schema
from brainconnect.store.sqlite_index import SqliteIndex
from brainconnect.store.transaction import Row, Transaction

LOCK_WAIT_SECONDS = 120.0

_LIST_PARAMETER = re.compile(r"\bIN :(\w+)")


class SqliteTransaction(Transaction):
    def __init__(self, connection: apsw.Connection) -> None:
        self._connection = connection

    def query(self, sql: str, parameters: dict[str, Any]) -> list[Row]:
        sql, lists = _spell_lists(sql)
        bound = parameters | {name: json.dumps(parameters[name]) for name in lists}
        return self._connection.execute(sql, bound).fetchall()

    def changed_rows(self) -> int:
        return self._connection.changes()


@lru_cache(maxsize=512)
def _spell_lists(sql: str) -> tuple[str, frozenset[str]]:
    spelled = _LIST_PARAMETER.sub(r"IN (SELECT value FROM json_each(:\1))", sql)
    return spelled, frozenset(_LIST_PARAMETER.findall(sql))


class SqliteStore:
    """A ledger file, safe to share between threads and between processes."""

    def __init__(self, path: Path, migrations: Sequence[Path] | None = None) -> None:
        self.path = path
        self._migrations = migrations or sqlite_schema.migrations()
        self.index = SqliteIndex()
        self._idle: list[apsw.Connection] = []
        with self._plain_errors():
            sqlite_schema.claim_file(path)
        with self._connection(LOCK_WAIT_SECONDS) as connection:
            sqlite_schema.migrate(connection, path, self._migrations)

    @property
    def schema_version(self) -> int:
        return len(self._migrations)

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with self._transaction("BEGIN", LOCK_WAIT_SECONDS) as tx:
            yield tx

    @contextmanager
    def write(self, *, wait: float = LOCK_WAIT_SECONDS) -> Iterator[Transaction]:
        """Hold the ledger's one write lock. What was written is on disk when this ends."""
        with self._transaction("BEGIN IMMEDIATE", wait) as tx:
            yield tx

    @contextmanager
    def rehearsal(self) -> Iterator["SqliteStore"]:
        """A throw-away copy for one thread, so that a dry run keeps no writer waiting."""
        with closing(apsw.Connection("")) as scratch:
            with (
                self._connection(LOCK_WAIT_SECONDS) as real,
                scratch.backup("main", real, "main") as backup,
            ):
                backup.step()
            stand_in = copy.copy(self)
            stand_in._idle = [scratch]
            yield stand_in

    def scrub(self) -> None:
        """Rewrite the file and empty its log, so that no freed page keeps deleted text."""
        with self._connection(LOCK_WAIT_SECONDS) as connection:
            connection.execute("VACUUM")
            deadline = time.monotonic() + LOCK_WAIT_SECONDS
            # A checkpoint that another connection is running refuses ours without waiting.
            while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]:
                if time.monotonic() > deadline:
                    raise apsw.BusyError
                time.sleep(0.05)

    def integrity_problems(self) -> list[str]:
        # On a used connection, FTS5 checks its cached outline of the index, and cries corruption
        # if another process has merged the index since.
        with self._plain_errors(), closing(self._connect()) as connection, connection:
            found = [str(row[0]) for row in connection.execute("PRAGMA integrity_check(5)")]
            dangling = {row[0] for row in connection.execute("PRAGMA foreign_key_check")}
        return [line for line in found if line != "ok"] + [
            f"{table} refers to a missing row" for table in sorted(dangling)
        ]

    def backups_holding(self, entry_id: int) -> list[Path]:
        return sqlite_schema.backups_holding(self.path, entry_id)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _transaction(self, begin: str, wait: float) -> Iterator[Transaction]:
        with self._connection(wait) as connection:
            connection.execute(begin)
            # A newer program may have migrated the file since this one opened it.
            sqlite_schema.refuse_newer(connection, self.path, self.schema_version)
            yield SqliteTransaction(connection)
            connection.execute("COMMIT")

    @contextmanager
    def _connection(self, wait: float) -> Iterator[apsw.Connection]:
        deadline = time.monotonic() + wait

        def retry(_attempts: int) -> bool:
            # Short, uneven naps find the gaps between a busy importer's transactions;
            # SQLite's own back-off sleeps through them.
            time.sleep(0.001 + os.urandom(1)[0] / 50_000)
            return time.monotonic() < deadline

        with self._plain_errors():
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            connection.set_busy_handler(retry)
            try:
                yield connection
            finally:
                if connection.in_transaction:
                    connection.execute("ROLLBACK")
                self._idle.append(connection)

    def _connect(self) -> apsw.Connection:
        connection = apsw.Connection(str(self.path), flags=apsw.SQLITE_OPEN_READWRITE)
        connection.set_busy_timeout(int(LOCK_WAIT_SECONDS * 1000))
        connection.execute(
            "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA cache_size = -32000"
        )
        return connection

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except apsw.BusyError as error:
            raise Busy(
                f"Another process is holding the ledger {self.path}; try again when it is done."
            ) from error
        except (apsw.ReadOnlyError, apsw.CantOpenError, apsw.PermissionsError) as error:
            raise BackendError(
                f"The ledger {self.path} is read-only or out of reach, so nothing was saved; "
                "make it and its folder writable, or set BRAINCONNECT_DB to another place."
            ) from error
        except (apsw.FullError, apsw.IOError) as error:
            raise BackendError(
                f"The disk that holds {self.path} is full or failing, so this change was not "
                "saved; free some space and try again."
            ) from error
        except (apsw.CorruptError, apsw.NotADBError) as error:
            raise BackendError(
                f"{self.path} is damaged or is not a database; restore it from a backup, "
                "or set BRAINCONNECT_DB to a new file."
            ) from error
