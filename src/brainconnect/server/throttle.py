"""A token bucket for each caller, in this worker's memory, so that counting costs no write."""

import math
import time

from brainconnect.core.model.errors import RateLimited

# Whoever is turned away must not be able to fill the disk with the fact.
AUDITED_REFUSALS_A_MINUTE = 120


class Throttle:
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
