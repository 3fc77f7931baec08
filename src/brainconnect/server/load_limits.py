"""The threads in which a server does its calls."""

import math
import time
from collections.abc import Callable
from typing import TypeVar

from anyio import CapacityLimiter, to_thread

from brainconnect.core.model.errors import RateLimited, Unresponsive

T = TypeVar("T")
# Whoever is turned away must not be able to fill the disk with the fact.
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
        return self._limiter.statistics().tasks_waiting

    async def run(self, work: Callable[[], T]) -> T:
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
    """Use it from the event loop only. A caller may spend a minute's requests at once."""

    def __init__(self, per_minute: int) -> None:
        self.per_minute = per_minute
        self._buckets: dict[str, tuple[float, float]] = {}

    def take(self, caller: str) -> None:
        if seconds := self.seconds_to_wait(caller):
            raise RateLimited(
                f"{caller} is over the limit of {self.per_minute:,} requests a minute; "
                f"try again in {seconds} s.",
                seconds,
            )

    def seconds_to_wait(self, caller: str) -> int:
        """Take one request from the caller's allowance, and return 0 if there was one."""
        if not self.per_minute:
            return 0
        now, per_second = time.monotonic(), self.per_minute / 60
        left, since = self._buckets.get(caller, (self.per_minute, now))
        left = min(self.per_minute, left + (now - since) * per_second)
        self._buckets[caller] = (left - 1 if left >= 1 else left, now)
        return 0 if left >= 1 else math.ceil((1 - left) / per_second)
