"""Splits a long run of writes into short transactions, so that other writers get their turn."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import TypeVar

from brainconnect.core.ledger.journal import Journal

T = TypeVar("T")

# Longer than a waiting writer's sleep, so that it finds the lock free.
_PAUSE_SECONDS = 0.008


def write_in_short_transactions(
    begin: Callable[[], AbstractContextManager[Journal]],
    items: Iterable[T],
    write: Callable[[Journal, T], object],
    *,
    seconds: float,
) -> Iterator[int]:
    """Call `write` for each item, and commit about every `seconds`.

    After each commit it yields how many items are saved so far. Nothing is written unless the
    caller iterates.
    """
    waiting = deque(items)
    total = len(waiting)
    while waiting:
        with begin() as journal:
            deadline = time.monotonic() + seconds
            write(journal, waiting.popleft())
            while waiting and time.monotonic() < deadline:
                write(journal, waiting.popleft())
        yield total - len(waiting)
        if waiting:
            time.sleep(_PAUSE_SECONDS)
