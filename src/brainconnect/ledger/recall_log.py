"""Records who was given which entry, off the reader's thread."""

import atexit
import threading
from collections import Counter
from collections.abc import Iterable

from brainconnect.domain import times
from brainconnect.domain.errors import BackendError
from brainconnect.store.sqlite import SqliteStore

_GATHER_SECONDS = 2.0
_LOCK_WAIT_SECONDS = 0.5


class RecallLog:
    def __init__(self, store: SqliteStore) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._writing = threading.Lock()
        self._waiting: Counter[tuple[str, int, str, str]] = Counter()
        self._timer: threading.Timer | None = None

    def note(self, entry_ids: Iterable[int], actor: str, client: str) -> None:
        now = times.now()
        with self._lock:
            self._waiting.update((now, entry_id, actor, client) for entry_id in entry_ids)
            if self._waiting and self._timer is None:
                self._timer = threading.Timer(_GATHER_SECONDS, self.flush)
                self._timer.daemon = True
                self._timer.start()
                # For a program that ends without closing its `Brain`.
                atexit.register(self.flush)

    def flush(self) -> None:
        """Write what has gathered. If the ledger is busy or full, keep it for the next time."""
        with self._writing:
            with self._lock:
                gathered, self._waiting = self._waiting, Counter()
                if self._timer:
                    self._timer.cancel()
                    self._timer = None
                    atexit.unregister(self.flush)
            if not gathered:
                return
            try:
                with self._store.write(wait=_LOCK_WAIT_SECONDS) as tx:
                    for (at, entry_id, actor, client), count in sorted(gathered.items()):
                        who = {"entry_id": entry_id, "actor": actor, "client": client}
                        tx.run("add_recalls", **who, day=at[:10], times=count, last_at=at)
            except BackendError:
                with self._lock:
                    self._waiting.update(gathered)
