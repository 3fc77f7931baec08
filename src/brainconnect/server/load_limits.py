"""What limits the load on one worker: its few threads, and a rate limit for each caller."""

import math
import time
from collections.abc import Callable
from typing import TypeVar

from anyio import CapacityLimiter, to_thread

from brainconnect.core.model.errors import RateLimited, Unresponsive

T = TypeVar("T")
# A caller who keeps being refused must not be able to fill the disk with audit lines.
AUDITED_REFUSALS_PER_MINUTE = 120


class WorkerThreads:
    """A few threads and their queue.

    When one call finds that the database has stopped answering, those in the queue are refused
    with it. Otherwise each would wait for the same verdict in turn.
    """

    def __init__(self, count: int) -> None:
        self._limiter = CapacityLimiter(count)
        self._unresponsive_at = float("-inf")

    @property
    def waiting(self) -> int:
        """How many calls are queued for a thread."""
        return self._limiter.statistics().tasks_waiting

    async def run(self, work: Callable[[], T]) -> T:
        """Run blocking work once a thread is free, and return its result."""
        return await to_thread.run_sync(self._run, work, time.monotonic(), limiter=self._limiter)

    def _run(self, work: Callable[[], T], queued_at: float) -> T:
        if queued_at < self._unresponsive_at:
            raise Unresponsive("The ledger's database is not answering; try again shortly.")
        try:
            return work()
        except Unresponsive:
            self._unresponsive_at = time.monotonic()
            raise


class RateLimiter:
    """A token bucket for each caller, kept in memory so that counting costs no write.

    A caller may spend a whole minute's requests at once. A limit of 0 means none. It has no lock,
    so use it only from the event loop.
    """

    def __init__(self, per_minute: int) -> None:
        self.per_minute = per_minute
        # For each caller: the requests left, and when that was computed.
        self._buckets: dict[str, tuple[float, float]] = {}

    def take(self, caller: str) -> None:
        """Take one request from the caller's allowance, or raise `RateLimited`."""
        if seconds := self.try_take(caller):
            raise RateLimited(
                f"{caller} is over the limit of {self.per_minute:,} requests a minute; "
                f"try again in {seconds} s.",
                seconds,
            )

    def try_take(self, caller: str) -> int:
        """Take one request from the allowance and return 0, or return the seconds to wait."""
        if not self.per_minute:
            return 0
        now = time.monotonic()
        per_second = self.per_minute / 60
        left, since = self._buckets.get(caller, (self.per_minute, now))
        left = min(self.per_minute, left + (now - since) * per_second)
        if left < 1:
            self._buckets[caller] = (left, now)
            return math.ceil((1 - left) / per_second)
        self._buckets[caller] = (left - 1, now)
        return 0
