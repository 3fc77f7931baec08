"""A pool of PostgreSQL connections that survives a restart, with errors put in plain words."""

import logging
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import psycopg
from psycopg import Connection, Cursor, errors
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool, PoolTimeout

from brainconnect.core.model.errors import BackendError, InvalidRequest, Unresponsive
from brainconnect.core.store.base import busy_error, replaced_error
from brainconnect.core.store.postgres_connection import NoAnswer, WatchedConnection
from brainconnect.core.store.transaction import Row

CONNECTIONS = 16
_CONNECT_SECONDS = 3
# The URL's own values win. With these, a host that vanishes is noticed within a minute.
_DEFAULTS = {
    "connect_timeout": _CONNECT_SECONDS,
    "application_name": "brainconnect",
    "keepalives_idle": 20,
    "keepalives_interval": 5,
    "keepalives_count": 4,
    "tcp_user_timeout": 40_000,
}

# Every failure reaches the caller as an error, so the pool need not print it too.
logging.getLogger("psycopg").addHandler(logging.NullHandler())
logging.getLogger("psycopg.pool").propagate = False
logging.getLogger("psycopg.pool").addHandler(logging.NullHandler())


class PostgresPool:
    """Lends connections to one database, for a transaction at a time."""

    def __init__(self, url: str) -> None:
        parts = _parse_url(url)
        self.location = _format_without_password(parts)
        self._options: dict[str, Any] = (
            _DEFAULTS | parts | {"client_encoding": "UTF8", "autocommit": True}
        )
        self._free_slots = threading.BoundedSemaphore(CONNECTIONS)
        self._lock = threading.Lock()
        # When the server last failed to answer.
        self._unresponsive_at = float("-inf")
        self._pool: ConnectionPool[Connection[Row]] | None = None

    @contextmanager
    def own(self) -> Iterator[Connection[Row]]:
        """Yield a new connection outside the pool. Work that it has not committed is dropped."""
        with self._translate_errors():
            connection = WatchedConnection.connect(**self._options)
            try:
                yield connection
            finally:
                connection.close()

    @contextmanager
    def transaction(self, opening: str, wait: float) -> Iterator[Cursor[Row]]:
        """Run the SQL `opening`, which begins a transaction, and commit unless the block fails.

        An `opening` without BEGIN is a transaction by itself. Wait at most `wait` seconds for a
        free connection.
        """
        queued_at = time.monotonic()
        if not self._free_slots.acquire(timeout=wait):
            raise busy_error(self.location)
        try:
            # If the server froze while this call was queued, fail now and spare it another wait.
            if queued_at < self._unresponsive_at:
                raise self._unresponsive_error()
            with self._translate_errors():
                pool, cursor = self._begin(opening)
                try:
                    yield cursor
                    cursor.connection.commit()
                finally:
                    self._give_back(pool, cursor.connection)
        finally:
            self._free_slots.release()

    def close(self) -> None:
        """Close the pool. A later transaction opens a new one."""
        self._discard_pool(self._pool)

    def _begin(self, opening: str) -> tuple[ConnectionPool[Connection[Row]], Cursor[Row]]:
        """Take a connection and run `opening` on it. Return the pool that it is from, too."""
        # After a restart every idle connection is dead. Nothing is done yet, so try a new one.
        for is_last_try in (False, True):
            pool = self._open_pool()
            try:
                connection = pool.getconn()
            except psycopg.OperationalError as error:
                if isinstance(error, PoolTimeout):
                    self._discard_pool(pool)
                if is_last_try:
                    raise
                continue
            try:
                return pool, connection.execute(opening.encode(), prepare=False)
            except BaseException as error:
                was_dead = connection.broken and not isinstance(error, NoAnswer)
                self._give_back(pool, connection)
                # An opening names only tables that every ledger has.
                if isinstance(error, errors.UndefinedTable):
                    raise replaced_error(self.location) from error
                if is_last_try or not was_dead:
                    raise
        raise AssertionError("unreachable")

    def _open_pool(self) -> ConnectionPool[Connection[Row]]:
        if pool := self._pool:
            return pool
        # A pool waits and backs off in silence. A plain connection fails at once and says why,
        # so a pool exists only while the server is known to answer.
        with closing(WatchedConnection.connect(**self._options)) as trial:
            # Otherwise every connection would first wait for each dead host that the URL names.
            options = self._options | trial.address
        with self._lock:
            if self._pool is None:
                self._pool = ConnectionPool(
                    connection_class=WatchedConnection,
                    kwargs=options,
                    min_size=1,
                    max_size=CONNECTIONS,
                    timeout=_CONNECT_SECONDS,
                    num_workers=1,
                    open=True,
                )
                # For a program that ends without closing its `Brain`.
                weakref.finalize(self, self._pool.close, 0.1)
            return self._pool

    def _give_back(
        self, pool: ConnectionPool[Connection[Row]], connection: Connection[Row]
    ) -> None:
        """Roll back and return a connection. If it is broken, assume that the others are too."""
        try:
            if not connection.broken:
                connection.rollback()
        except psycopg.OperationalError:
            pass
        if connection.broken:
            self._discard_pool(pool)
        pool.putconn(connection)

    def _discard_pool(self, pool: ConnectionPool[Connection[Row]] | None) -> None:
        with self._lock:
            if self._pool is pool:
                self._pool = None
        if pool:
            pool.close(timeout=0.1)

    def _unresponsive_error(self) -> Unresponsive:
        return Unresponsive(
            f"PostgreSQL at {self.location} cannot be used (it does not answer); check that it is "
            "running and that the URL is right, then try again. A write that was under way may "
            "have been saved."
        )

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except (errors.LockNotAvailable, errors.DeadlockDetected) as error:
            raise busy_error(self.location) from error
        except errors.ProgramLimitExceeded as error:
            raise InvalidRequest(
                "A scope, id and file path are too long together for PostgreSQL to index; "
                "shorten one of them."
            ) from error
        except (errors.InsufficientPrivilege, errors.ReadOnlySqlTransaction) as error:
            raise BackendError(
                f"{self.location} is read-only for this role, so nothing was saved; connect to "
                "the primary server, as the role that owns the database."
            ) from error
        except errors.DiskFull as error:
            raise BackendError(
                f"The disk that holds {self.location} is full, so this change was not saved; "
                "free some space and try again."
            ) from error
        except (NoAnswer, errors.ConnectionTimeout, PoolTimeout) as error:
            self._unresponsive_at = time.monotonic()
            raise self._unresponsive_error() from error
        except psycopg.OperationalError as error:
            cause = str(error).partition("\n")[0].rpartition("failed:")[2].removeprefix(" FATAL:")
            raise BackendError(
                f"PostgreSQL at {self.location} cannot be used ({cause.strip()}); "
                "check that it is running and that the URL is right, then try again."
            ) from error


def _parse_url(url: str) -> dict[str, Any]:
    """Return a URL's connection options, or raise an error that does not quote the URL."""
    with suppress(psycopg.ProgrammingError):
        parts = conninfo_to_dict(url)
        # A bare @ or / in a password moves part of it into the host, the name or the port, which
        # errors quote.
        has_stray_at = any("@" in str(parts.get(name, "")) for name in ("host", "dbname"))
        ports = str(parts.get("port", "")).replace(",", "")
        if not has_stray_at and (not ports or ports.isdigit()):
            return parts
    raise BackendError(
        "The PostgreSQL URL cannot be read; write it as postgresql://USER:PASSWORD@HOST/NAME, "
        "with %40 for @, %2F for / and %25 for % in the password."
    )


def _format_without_password(parts: dict[str, Any]) -> str:
    user = f"{parts['user']}@" if "user" in parts else ""
    port = f":{parts['port']}" if "port" in parts else ""
    return f"postgresql://{user}{parts.get('host', '')}{port}/{parts.get('dbname', '')}"
