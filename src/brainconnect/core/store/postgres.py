"""The PostgreSQL driver's `Store` and `Transaction`."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, cast

from psycopg import Connection, errors

from brainconnect.core.store import postgres_schema
from brainconnect.core.store.base import (
    LOCK_WAIT_SECONDS,
    JoinedStore,
    Store,
    migrations,
    require_unchanged,
)
from brainconnect.core.store.postgres_connection import SERVER_START, WatchedConnection
from brainconnect.core.store.postgres_index import PostgresIndex
from brainconnect.core.store.postgres_pool import PostgresPool
from brainconnect.core.store.statements import find_statement
from brainconnect.core.store.transaction import Row, Transaction

# `:name` or `IN :name`, but not the cast in `x::text`.
_PARAMETER = re.compile(r"(\bIN )?(?<!:):([a-z_]\w*)")
_ROWS_AT_ONCE = 2_000
# Readers queue behind whoever waits for a table's exclusive lock, so each wait must be short.
_SHORT_WAITS = "lock_timeout = 200"
# LOCK takes no snapshot, so a reader that waits here for a restore then sees all of it.
_LOCK_AND_READ_VERSION = f"""LOCK TABLE brainconnect_schema IN ACCESS SHARE MODE;
    SELECT version, {SERVER_START} FROM brainconnect_schema"""
# JIT compilation takes longer than any of our statements runs. The rest frees the locks of a host
# that has vanished after ten seconds, where TCP's defaults take two hours.
_SETTINGS = """SET LOCAL jit = off; SET LOCAL tcp_user_timeout = 10000;
    SET LOCAL tcp_keepalives_idle = 5; SET LOCAL tcp_keepalives_interval = 1"""
_TABLES_WITH_TEXT = (
    "entries",
    "sources",
    "citations",
    "imported",
    "notes",
    "anchors",
    "sightings",
    "replies",
    "entry_terms",
    "documents",
    "originals",
    "passages",
    "passage_terms",
    "escalations",
    "writeups",
    "skills",
    "skill_versions",
)
# A dry run of an import neither reads nor writes these, and they are most of a ledger's size.
_TABLES_NOT_COPIED = (
    "vectors",
    "token_signs",
    "calls",
    "recalls",
    "replies",
    "originals",
    "passage_terms",
)


class PostgresTransaction(Transaction):
    """A transaction on one psycopg connection."""

    def __init__(self, connection: Connection[Row]) -> None:
        self._connection = connection
        self._cursor = connection.cursor()

    def query(self, sql: str, parameters: dict[str, Any]) -> list[Row]:
        translated, bound = _bind_parameters(sql, parameters)
        # Results in text form would send every vector in hexadecimal.
        self._cursor.execute(translated, bound or None, binary=bool(bound))
        result = self._cursor.pgresult
        return self._cursor.fetchall() if result and result.nfields else []

    def execute_many(self, sql: str, rows: Iterable[dict[str, Any]]) -> None:
        rows = iter(rows)
        while page := list(islice(rows, _ROWS_AT_ONCE)):
            if len(page) == 1:
                self.query(sql, page[0])
            else:
                self._cursor.executemany(_translate_sql(sql)[0], page)

    def changed_rows(self) -> int:
        return self._cursor.rowcount

    def columns(self, table: str) -> list[str]:
        self._cursor.execute(f"SELECT * FROM {table} LIMIT 0".encode())
        return [column.name for column in self._cursor.description or ()]

    def stream(self, table: str, columns: Sequence[str]) -> Iterator[Row]:
        with self._connection.cursor(f"all_{table}") as cursor:
            cursor.itersize = _ROWS_AT_ONCE
            yield from cursor.execute(f"SELECT {', '.join(columns)} FROM {table}".encode())

    def load(self, table: str, columns: Sequence[str], rows: Iterable[Row]) -> None:
        with self._cursor.copy(f"COPY {table} ({', '.join(columns)}) FROM STDIN".encode()) as copy:
            for row in rows:
                copy.write_row(row)

    def run_exclusively(self, sql: str) -> None:
        def attempt() -> None:
            with self._connection.transaction():
                self._cursor.execute(sql.encode())

        self._cursor.execute(f"SET LOCAL {_SHORT_WAITS}")
        _retry_while_locked(attempt)

    def refresh_statistics(self) -> None:
        tables = postgres_schema.list_ledger_tables(self._connection)
        self._cursor.execute(f"ANALYZE {', '.join(tables)}".encode())


class PostgresStore(Store):
    """A ledger in a PostgreSQL schema. Opening it creates or migrates the tables."""

    erasure_caveats = (
        "PostgreSQL's write-ahead log keeps the text until it is recycled; "
        "so do your own archives and backups of the database.",
    )

    def __init__(self, url: str) -> None:
        scripts = migrations("postgres")
        self._pool = PostgresPool(url)
        self.index = PostgresIndex()
        self.location = self._pool.location
        self.schema_version = len(scripts)
        with self._pool.own() as connection:
            self.migration_backup = postgres_schema.migrate(connection, self.location, scripts)
            self._search_path_sql = postgres_schema.search_path_sql(connection, self.location)

    def read(self) -> AbstractContextManager[Transaction]:
        return self._transaction("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def write(self, *, wait: float = LOCK_WAIT_SECONDS) -> AbstractContextManager[Transaction]:
        # Each statement takes a new snapshot, so all that follows the lock sees the last writer's
        # work. The idle limit frees the lock from a process that froze while holding it.
        return self._transaction(
            f"""BEGIN ISOLATION LEVEL READ COMMITTED;
            SET LOCAL lock_timeout = {_milliseconds(wait)};
            SET LOCAL idle_in_transaction_session_timeout = {_milliseconds(LOCK_WAIT_SECONDS)};
            {postgres_schema.TAKE_LOCK}""",
            wait,
        )

    def write_log(self, *, wait: float) -> AbstractContextManager[Transaction]:
        return self._transaction(
            f"""BEGIN ISOLATION LEVEL READ COMMITTED;
            SET LOCAL lock_timeout = {_milliseconds(wait)};
            SET LOCAL synchronous_commit = off""",
            wait,
        )

    @contextmanager
    def rehearsal(self) -> Iterator[Store]:
        with self._pool.own() as connection:
            begin = "BEGIN ISOLATION LEVEL REPEATABLE READ"
            opening = f"{begin}; {self._search_path_sql} {_LOCK_AND_READ_VERSION}"
            connection.execute(opening.encode())
            [(schema,)] = connection.execute("SELECT quote_ident(current_schema())")
            # A temporary table hides the real one of its name, for this connection alone.
            for table in postgres_schema.list_ledger_tables(connection):
                create = (
                    f"CREATE TEMPORARY TABLE {table} (LIKE {schema}.{table} INCLUDING INDEXES);"
                )
                if table not in _TABLES_NOT_COPIED:
                    create += f"INSERT INTO pg_temp.{table} TABLE {schema}.{table}; ANALYZE {table}"
                connection.execute(create.encode())
            yield JoinedStore(self, PostgresTransaction(connection))

    @contextmanager
    def replacing(self, new: Path, fill: Callable[[Transaction], object]) -> Iterator[None]:
        with self.write() as tx:
            tx.select("SET LOCAL idle_in_transaction_session_timeout = 0")
            yield
            with self._pool.own() as connection:
                tables = set(postgres_schema.list_ledger_tables(connection)) - {
                    "brainconnect_schema"
                }
            # An older snapshot would see a truncated table as empty, so all others wait outside.
            tx.run_exclusively(
                f"LOCK TABLE brainconnect_schema; TRUNCATE {', '.join(sorted(tables))}"
            )
            self.index.clear_vectors(tx)
            fill(tx)

    def scrub(self) -> None:
        # Rewriting a table pauses its readers. The write-ahead log cannot be emptied from here.
        with self._pool.own() as connection:
            [(now,)] = connection.execute("SELECT CAST(pg_current_xact_id() AS text)")
            _retry_while_locked(partial(_require_no_snapshot_before, connection, now))
            for table in _TABLES_WITH_TEXT:
                _retry_while_locked(partial(_rewrite_table, connection, table))
            # Rewriting these would build the vectors' index again, and keep readers out meanwhile.
            connection.execute("VACUUM (SKIP_LOCKED) vectors, token_signs, clues")

    def integrity_problems(self) -> list[str]:
        # Foreign keys are enforced, and `doctor` reads every row, so only indexes need a check.
        with self.read() as tx:
            invalid = tx.select(
                """SELECT relname FROM pg_index JOIN pg_class c ON c.oid = indexrelid
                WHERE NOT indisvalid AND pg_table_is_visible(c.oid)"""
            )
        return [f"the index {name} is not valid" for (name,) in invalid]

    def find_backups_with_text(self, entry_id: int) -> list[str]:
        with self._pool.own() as connection:
            return postgres_schema.find_backups_with_text(connection, entry_id)

    def has_rows(self, name: str) -> bool:
        # One round trip, where a transaction takes three.
        with self._pool.transaction(find_statement(name), LOCK_WAIT_SECONDS) as cursor:
            return cursor.rowcount > 0

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def _transaction(self, begin: str, wait: float = LOCK_WAIT_SECONDS) -> Iterator[Transaction]:
        opening = f"{begin}; {_SETTINGS}; {self._search_path_sql} {_LOCK_AND_READ_VERSION}"
        with self._pool.transaction(opening, wait) as cursor:
            connection = cast(WatchedConnection, cursor.connection)
            [(version, connection.server_start)] = cursor.set_result(-1)
            require_unchanged(self.location, version, self.schema_version)
            yield PostgresTransaction(connection)


@lru_cache(maxsize=512)
def _translate_sql(sql: str) -> tuple[bytes, dict[str, bool]]:
    """Return a statement in psycopg's syntax, and whether each of its parameters is a list."""

    def translate(parameter: re.Match[str]) -> str:
        is_list, name = parameter.groups()
        return f"= ANY(%({name})s)" if is_list else f"%({name})s"

    is_list_by_name = {name: bool(is_list) for is_list, name in _PARAMETER.findall(sql)}
    return _PARAMETER.sub(translate, sql).encode(), is_list_by_name


def _bind_parameters(sql: str, values: dict[str, Any]) -> tuple[bytes, dict[str, Any]]:
    """Return a statement in psycopg's syntax, and the values that it uses."""
    translated, is_list_by_name = _translate_sql(sql)
    bound = {
        name: list(values[name] or ()) if is_list else values[name]
        for name, is_list in is_list_by_name.items()
    }
    return translated, bound


def _retry_while_locked(attempt: Callable[[], object]) -> None:
    """Repeat an attempt while a lock is in its way, for as long as a writer would wait."""
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while time.monotonic() < deadline:
        with suppress(errors.LockNotAvailable):
            attempt()
            return
        time.sleep(0.1)
    attempt()


def _milliseconds(seconds: float) -> int:
    return max(1, round(seconds * 1_000))


def _rewrite_table(connection: Connection[Row], table: str) -> None:
    """Do what VACUUM FULL does, but in a transaction, since a pooler keeps no setting outside."""
    with connection.transaction():
        rewrite = f"CLUSTER {table} USING {table}_pkey; ALTER TABLE {table} SET WITHOUT CLUSTER"
        connection.execute(f"SET LOCAL {_SHORT_WAITS}; {rewrite}; ANALYZE {table}".encode())


def _require_no_snapshot_before(connection: Connection[Row], transaction_id: str) -> None:
    """Raise `LockNotAvailable` while a transaction older than this one is still open.

    A vacuum keeps deleted rows for as long as any transaction could still see them.
    """
    [(has_older,)] = connection.execute(
        """SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database()
        AND backend_type = 'client backend'
        AND age(backend_xmin) >= age(xid(CAST(%s AS xid8))))""",
        [transaction_id],
    )
    if has_older:
        raise errors.LockNotAvailable
