"""A connection to PostgreSQL that can tell a long statement from a server that has frozen.

TCP cannot, because the kernel of a frozen server still acknowledges every packet. A time limit on
statements would end an index build too. So while a statement is silent, this asks the server over a
second connection whether it is still at work.
"""

import time
from collections.abc import Generator
from contextlib import closing
from typing import Any, Self, TypeVar

import psycopg
from psycopg import Connection, errors

from brainconnect.core.store.transaction import Row

T = TypeVar("T")
# psycopg runs each exchange with the server as a generator, which yields when it has to wait.
Steps = Generator[Any, Any, T]

_SILENT_SECONDS = 2
_PROBE_SECONDS = 4
# A backend is also idle while a statement is on its way there, so one idle probe proves nothing.
_MOST_IDLE_PROBES = 4
# Tells a server from the one that takes its place, even at the same address or behind a pooler.
SERVER_START = "CAST(extract(epoch FROM pg_postmaster_start_time()) AS text)"


class NoAnswer(psycopg.OperationalError):
    """The server has stopped answering, and the connection has been closed."""


class _TimedConnection(Connection[Row]):
    """A connection that asks `should_keep_waiting` after each spell of silence."""

    def should_keep_waiting(self, silences: int) -> bool:
        """Return whether to wait on, after this many spells of silence in a row."""
        return silences * _SILENT_SECONDS < _PROBE_SECONDS

    def wait(self, gen: Steps[T], *args: Any, **kwargs: Any) -> T:
        """Run one exchange with the server, and close the connection if it gets no answer."""
        try:
            return super().wait(self._watch_steps(gen), *args, **kwargs)
        except NoAnswer:
            self.pgconn.finish()
            raise

    def _watch_steps(self, steps: Steps[T]) -> Steps[T]:
        """Forward psycopg's steps, and raise `NoAnswer` once it is time to give up.

        While nothing arrives, psycopg sends zero into this generator several times a second.
        """
        silences = 0
        has_given_up = False
        silent_since = time.monotonic()
        try:
            waiting_for = next(steps)
            while True:
                ready = yield waiting_for
                if ready:
                    silences = 0
                    has_given_up = False
                    silent_since = time.monotonic()
                elif has_given_up:
                    # One step late, since the answer may have come during `should_keep_waiting`.
                    raise NoAnswer
                elif time.monotonic() - silent_since >= _SILENT_SECONDS:
                    silences += 1
                    has_given_up = not self.should_keep_waiting(silences)
                    silent_since = time.monotonic()
                waiting_for = steps.send(ready)
        except StopIteration as finished:
            result: T = finished.value
            return result


class WatchedConnection(_TimedConnection):
    """A connection that waits for as long as the server says that it is working."""

    _options: dict[str, Any]
    _idle_probes = 0
    # The `SERVER_START` of the server that last answered. A pooler may move on to another.
    server_start = ""

    @classmethod
    def connect(cls, *args: Any, **options: Any) -> Self:
        """Connect, and switch prepared statements off if there is a pooler in between."""
        connection = super().connect(*args, **options)
        connection._options = options
        try:
            [(backend, start)] = connection.execute(f"SELECT pg_backend_pid(), {SERVER_START}")
        except BaseException:
            connection.close()
            raise
        connection.server_start = start
        # A pooler gives a process id of its own making. It may send each transaction to another
        # backend, which would not have the statements that this one has prepared.
        if backend != connection.info.backend_pid:
            connection.prepare_threshold = None
        return connection

    @property
    def address(self) -> dict[str, Any]:
        """The options that reach this connection's host, of the several that a URL may name."""
        return {"host": self.info.host, "hostaddr": self.info.hostaddr, "port": self.info.port}

    def should_keep_waiting(self, silences: int) -> bool:
        """Probe the server, and return whether it may still be working on the statement."""
        try:
            server_start, state = self._probe()
        except (NoAnswer, errors.ConnectionTimeout):
            return False
        except psycopg.Error:
            # A refusal, such as for too many connections, is an answer.
            return True
        if self.server_start and server_start != self.server_start:
            # There has been a failover, and the statement went to the server that is gone.
            return False
        earlier_probes = self._idle_probes if silences > 1 else 0
        self._idle_probes = earlier_probes + 1 if state.startswith("idle") else 0
        return self._idle_probes < _MOST_IDLE_PROBES

    def _probe(self) -> tuple[str, str]:
        """Return the server's start, and what this connection's backend is doing, if it says."""
        options: dict[str, Any] = self._options | self.address | {"connect_timeout": _PROBE_SECONDS}
        with closing(_TimedConnection.connect(**options)) as probe:
            [(server_start, state)] = probe.execute(
                f"SELECT {SERVER_START}, (SELECT state FROM pg_stat_activity WHERE pid = %s)",
                [self.info.backend_pid],
            )
        return server_start, state or ""
