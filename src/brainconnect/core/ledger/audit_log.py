"""Records who called what and who was given which entry, off the caller's thread."""

import atexit
import threading
import time
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any

from brainconnect.core.config.settings import AuditSettings
from brainconnect.core.model import times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import BackendError
from brainconnect.core.store.base import Store
from brainconnect.core.store.transaction import Transaction

_GATHER_SECONDS = 0.1
_RETRY_SECONDS = 2.0
_LOCK_WAIT_SECONDS = 0.5
_LAST_LOCK_WAIT_SECONDS = 10.0
_PRUNE_SECONDS = 600.0
# While the database is away, the oldest lines beyond this many are dropped.
_MOST_WAITING = 200_000

Given = tuple[int, str, str, str]


class AuditLog:
    def __init__(self, store: Store, settings: AuditSettings) -> None:
        self._store = store
        self._settings = settings
        self._lock = threading.Lock()
        self._writing = threading.Lock()
        self._given: deque[Given] = deque(maxlen=_MOST_WAITING)
        self._calls: deque[dict[str, Any]] = deque(maxlen=_MOST_WAITING)
        self._timer: threading.Timer | None = None
        self._prune_at = 0.0

    def record_recall(self, entry_ids: Iterable[int], actor: str, client: str) -> None:
        now = times.now()
        self._add([(entry_id, actor, client, now) for entry_id in entry_ids], [], _GATHER_SECONDS)

    def record_call(
        self,
        actor: Actor,
        operation: str,
        arguments: Iterable[str],
        outcome: str,
        seconds: float,
        *,
        is_known: bool = True,
    ) -> None:
        if self._settings.enabled:
            call = {
                "microsecond": time.time_ns() // 1_000,
                "actor": actor.name,
                "role": actor.role if is_known else "",
                "via": actor.via,
                "operation": operation,
                "arguments": " ".join(arguments),
                "outcome": outcome,
                "duration_us": round(seconds * 1e6),
            }
            self._add([], [call], _GATHER_SECONDS)

    called = record_call

    def flush(self) -> None:
        """Write what has gathered. If the ledger is busy or away, try again later."""
        self._write(_LOCK_WAIT_SECONDS, _RETRY_SECONDS)

    def close(self) -> None:
        self._write(_LAST_LOCK_WAIT_SECONDS, None)

    def _write(self, wait: float, retry_in: float | None) -> None:
        with self._writing:
            with self._lock:
                given, calls = list(self._given), list(self._calls)
                self._given.clear()
                self._calls.clear()
                if self._timer:
                    self._timer.cancel()
                    self._timer = None
                    atexit.unregister(self.close)
            if not (given or calls):
                return
            try:
                with self._store.write_log(wait=wait) as tx:
                    tx.run_many("add_recalls", _by_day(given))
                    tx.run_many("add_call", calls)
                    self._prune(tx)
            except BackendError:
                self._add(given, calls, retry_in)

    def _add(
        self, given: Sequence[Given], calls: Sequence[dict[str, Any]], delay: float | None
    ) -> None:
        with self._lock:
            self._given += given
            self._calls += calls
            if delay and (given or calls) and self._timer is None:
                self._timer = threading.Timer(delay, self.flush)
                self._timer.daemon = True
                self._timer.start()
                # For a program that ends without closing its `Brain`.
                atexit.register(self.close)

    def _prune(self, tx: Transaction) -> None:
        if time.monotonic() >= self._prune_at:
            kept_from = times.to_microseconds(times.days_ago(self._settings.retention_days))
            tx.run("drop_old_calls", before=kept_from)
            self._prune_at = time.monotonic() + _PRUNE_SECONDS


def _by_day(given: list[Given]) -> list[dict[str, Any]]:
    # Every worker updates rows in the same order, so that two cannot deadlock.
    rows: dict[Given, dict[str, Any]] = {}
    for entry_id, actor, client, at in sorted(given):
        who = {"entry_id": entry_id, "actor": actor, "client": client, "day": at[:10]}
        row = rows.setdefault((entry_id, actor, client, at[:10]), who | {"first_at": at})
        row |= {"times": row.get("times", 0) + 1, "last_at": at}
    return list(rows.values())
