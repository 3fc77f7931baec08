"""A connection to PostgreSQL that tells a long statement from a server that has stopped.

TCP cannot: the kernel of a frozen server still acknowledges every packet. A time limit on
statements would end an index build too. So while a statement is silent, this asks the server over
a second connection whether it is still at work.
"""

import time
from collections.abc import Generator
from contextlib import closing
from typing import Any, Self, TypeVar

import psycopg
from psycopg import Connection, errors

from brainconnect.core.store.transaction import Row

T = TypeVar("T")
Steps = Generator[Any, Any, T]

_SILENT_SECONDS = 2
_PROBE_SECONDS = 4
# A backend is idle too while a statement is still on its way there, so once proves nothing.
_MOST_IDLE_PROBES = 4


class NoAnswer(psycopg.OperationalError):
    """The server has stopped answering, and the connection has been closed."""


class _TimedConnection(Connection[Row]):
    """Asks `keeps_waiting` whenever the server has been silent for a while."""

    def keeps_waiting(self, silences: int) -> bool:
        return silences * _SILENT_SECONDS < _PROBE_SECONDS

    def wait(self, gen: Steps[T], *args: Any, **kwargs: Any) -> T:
        try:
            return super().wait(self._timed(gen), *args, **kwargs)
        except NoAnswer:
            self.pgconn.finish()
            raise

    def _timed(self, steps: Steps[T]) -> Steps[T]:
        """Pass on psycopg's steps. It sends zero several times a second while nothing arrives."""
        silences, is_given_up, since = 0, False, time.monotonic()
        try:
            wanted = next(steps)
            while True:
                if ready := (yield wanted):
                    silences, is_given_up, since = 0, False, time.monotonic()
                elif is_given_up:
                    # Only now, since the answer may have come while `keeps_waiting` was asked.
                    raise NoAnswer
                elif time.monotonic() - since >= _SILENT_SECONDS:
                    silences += 1
                    is_given_up, since = not self.keeps_waiting(silences), time.monotonic()
                wanted = steps.send(ready)
        except StopIteration as finished:
            result: T = finished.value
            return result


class WatchedConnection(_TimedConnection):
    _options: dict[str, Any]
    _idle_probes = 0

    @classmethod
    def connect(cls, *args: Any, **options: Any) -> Self:
        connection = super().connect(*args, **options)
        connection._options = options
        try:
            [(backend,)] = connection.execute("SELECT pg_backend_pid()")
        except BaseException:
            connection.close()
            raise
        # A pooler gives a process id of its own making. It may send each transaction to another
        # backend, which would not have the statements that this one has prepared.
        if backend != connection.info.backend_pid:
            connection.prepare_threshold = None
        return connection

    def keeps_waiting(self, silences: int) -> bool:
        try:
            state = self._read_backend_state()
        except (NoAnswer, errors.ConnectionTimeout):
            return False
        except psycopg.Error:
            # A refusal, such as for too many connections, is an answer.
            return True
        earlier = self._idle_probes if silences > 1 else 0
        self._idle_probes = earlier + 1 if state.startswith("idle") else 0
        return self._idle_probes < _MOST_IDLE_PROBES

    def _read_backend_state(self) -> str:
        """What this connection's backend is doing. It is empty if the server does not say."""
        # The URL may name several hosts.
        here = {"host": self.info.host, "hostaddr": self.info.hostaddr, "port": self.info.port}
        options: dict[str, Any] = self._options | here | {"connect_timeout": _PROBE_SECONDS}
        with closing(_TimedConnection.connect(**options)) as probe:
            found = probe.execute(
                "SELECT state FROM pg_stat_activity WHERE pid = %s", [self.info.backend_pid]
            ).fetchone()
        return (found and found[0]) or ""
