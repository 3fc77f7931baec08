"""The threads in which a server does its calls."""

import time
from collections.abc import Callable
from typing import TypeVar

from anyio import CapacityLimiter, to_thread

from brainconnect.core.model.errors import Unresponsive

T = TypeVar("T")


class Threads:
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
