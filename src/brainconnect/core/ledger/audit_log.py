"""Records who called which operation, who was given which entry, and which proposals were missed.

The rows are buffered and written by a timer thread, so a read never waits for the write lock.
"""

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

_FLUSH_DELAY_SECONDS = 0.1
_RETRY_SECONDS = 2.0
_LOCK_WAIT_SECONDS = 0.5
_LAST_LOCK_WAIT_SECONDS = 10.0
_PRUNE_SECONDS = 600.0
# While the database cannot be reached, the oldest rows beyond this many are dropped.
_MOST_BUFFERED_ROWS = 200_000

# The entry's id, the reader, the client and the time.
_Recall = tuple[int, str, str, str]
# The proposal's id, the cause, the reader and the day.
_Need = tuple[int, str, str, str]


class AuditLog:
    """A buffered, thread-safe writer of the log of calls and the log of recalls."""

    def __init__(self, store: Store, settings: AuditSettings) -> None:
        self._store = store
        self._settings = settings
        self._buffer_lock = threading.Lock()
        self._write_lock = threading.Lock()
        self._recalls: deque[_Recall] = deque(maxlen=_MOST_BUFFERED_ROWS)
        self._calls: deque[dict[str, Any]] = deque(maxlen=_MOST_BUFFERED_ROWS)
        self._needs: deque[_Need] = deque(maxlen=_MOST_BUFFERED_ROWS)
        self._timer: threading.Timer | None = None
        self._prune_at = 0.0

    def record_recall(self, entry_ids: Iterable[int], actor: str, client: str) -> None:
        """Record that a reader was given these entries. The query is never stored.

        There is one row for each entry, reader, client and day. A client whose name begins with
        `listed:` was only shown the entry in a list or a preview, which does not count as use.
        """
        now = times.now()
        recalls = [(entry_id, actor, client, now) for entry_id in entry_ids]
        self._buffer(_FLUSH_DELAY_SECONDS, recalls=recalls)

    def record_needs(self, entry_ids: Iterable[int], cause: str, actor: str) -> None:
        """Record that these proposals would have answered a reader. See `needs`."""
        day = times.now()[:10]
        needs = [(entry_id, cause, actor, day) for entry_id in entry_ids]
        self._buffer(_FLUSH_DELAY_SECONDS, needs=needs)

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
        """Record one call, if the audit log is enabled.

        `arguments` are names, never values. With `is_known` false, the caller was not
        authenticated, and no role is recorded.
        """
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
            self._buffer(_FLUSH_DELAY_SECONDS, calls=[call])

    def flush(self) -> None:
        """Write the buffered rows. If the ledger is busy or cannot be reached, try again later."""
        self._write(_LOCK_WAIT_SECONDS, _RETRY_SECONDS)

    def close(self) -> None:
        """Write the buffered rows, waiting longer for the lock, and do not try again."""
        self._write(_LAST_LOCK_WAIT_SECONDS, None)

    def _write(self, wait: float, retry_in: float | None) -> None:
        with self._write_lock:
            with self._buffer_lock:
                recalls, calls = list(self._recalls), list(self._calls)
                # Sorted, so that two workers cannot deadlock.
                needs = sorted(set(self._needs))
                self._needs.clear()
                self._recalls.clear()
                self._calls.clear()
                if self._timer:
                    self._timer.cancel()
                    self._timer = None
                    atexit.unregister(self.close)
            if not (recalls or calls or needs):
                return
            try:
                with self._store.write_log(wait=wait) as tx:
                    tx.run_many("add_recalls", _sum_by_day(recalls))
                    tx.run_many("add_call", calls)
                    tx.run_many("add_need", map(_name_columns, needs))
                    self._prune(tx)
            except BackendError:
                self._buffer(retry_in, recalls=recalls, calls=calls, needs=needs)

    def _buffer(
        self,
        delay: float | None,
        *,
        recalls: Sequence[_Recall] = (),
        calls: Sequence[dict[str, Any]] = (),
        needs: Sequence[_Need] = (),
    ) -> None:
        """Add rows to the buffer. Unless `delay` is None, see that a timer will flush it."""
        with self._buffer_lock:
            self._recalls += recalls
            self._calls += calls
            self._needs += needs
            if delay and (recalls or calls or needs) and self._timer is None:
                self._timer = threading.Timer(delay, self.flush)
                self._timer.daemon = True
                self._timer.start()
                # For a program that ends without closing its `Brain`.
                atexit.register(self.close)

    def _prune(self, tx: Transaction) -> None:
        """Delete the calls that are past their retention, at most once in `_PRUNE_SECONDS`."""
        if time.monotonic() >= self._prune_at:
            kept_from = times.to_microseconds(times.days_ago(self._settings.retention_days))
            tx.run("drop_old_calls", before=kept_from)
            self._prune_at = time.monotonic() + _PRUNE_SECONDS


class HeldAuditLog(AuditLog):
    """Writes nothing until it is closed, so the rows of work that nobody used can be dropped."""

    def _buffer(self, delay: float | None, **rows: Any) -> None:
        super()._buffer(None, **rows)


def _name_columns(need: _Need) -> dict[str, Any]:
    return dict(zip(("entry_id", "cause", "actor", "day"), need, strict=True))


def _sum_by_day(recalls: list[_Recall]) -> list[dict[str, Any]]:
    """Return one row for each entry, reader, client and day, with its count and times."""
    rows: dict[tuple[int, str, str, str], dict[str, Any]] = {}
    # Sorted, so that every worker updates rows in the same order and two cannot deadlock.
    for entry_id, actor, client, at in sorted(recalls):
        day = at[:10]
        key = (entry_id, actor, client, day)
        if key not in rows:
            rows[key] = {
                "entry_id": entry_id,
                "actor": actor,
                "client": client,
                "day": day,
                "first_at": at,
                "times": 0,
            }
        rows[key]["times"] += 1
        rows[key]["last_at"] = at
    return list(rows.values())
