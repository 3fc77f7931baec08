"""Wakes the judge's background process, and waits a little for it.

The judge runs in a process of its own, which ends when its queue is empty. So no call waits for
the model, and no server keeps it in memory. A ledger has one such process on each machine.
"""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from brainconnect.core.config.settings import Settings
from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.model.errors import BackendError, ModelUnavailable
from brainconnect.core.store.transaction import Transaction

# Every operation loads this module, and few of them need these.
if TYPE_CHECKING:
    from brainconnect.core.judge import Judge
    from brainconnect.core.system.ledger_worker import LedgerWorker

# The file in the home folder that the process's output goes to.
LOG_NAME = "judge.log"
_CARD_WAIT_SECONDS = 1.0
_POLL_SECONDS = 0.05


def make_judge(settings: Settings) -> "Judge":
    """Return the configured judge. Its model is not loaded until it is used."""
    from brainconnect.core.judge import Judge

    return Judge(settings.judge, settings.embed)


def is_available(settings: Settings) -> bool:
    """Return whether the judge is switched on and its model is on this machine."""
    return settings.judge.enabled and make_judge(settings).is_present()


def locate_worker(settings: Settings) -> "LedgerWorker":
    """Return both ends of this ledger's background process."""
    from brainconnect.core.system.ledger_worker import LedgerWorker

    return LedgerWorker("judge", settings.home, settings.database)


def wake(ledger: Ledger, settings: Settings, *, download: bool = False) -> None:
    """See to it that whatever waits for the judge is judged, and return at once.

    It never fails the call that has just succeeded: the queue stays for the next call. With
    `download`, a missing model is fetched first, by a thread.
    """
    if not settings.judge.enabled:
        return
    if download and settings.embed.enabled and not is_available(settings):
        threading.Thread(target=_download_and_wake, args=(ledger, settings), daemon=True).start()
        return
    with suppress(BackendError, OSError):
        with ledger.store.read() as tx:
            is_wanted = bool(tx.rows("next_unjudged"))
        if is_wanted and is_available(settings):
            locate_worker(settings).wake("brainconnect.core.operations.judge_worker")


def _download_and_wake(ledger: Ledger, settings: Settings) -> None:
    """Fetch the model if it is missing, and then wake the judge. `doctor` reports a failure."""
    with suppress(ModelUnavailable):
        make_judge(settings).download()
    wake(ledger, settings)


def wait_for(
    ledger: Ledger, settings: Settings, count_left: Callable[[Transaction], int], seconds: float
) -> int:
    """Wait up to so many seconds until a count of unjudged entries is 0, and return that count.

    With no judge nothing is to come, so it is 0.
    """
    if not is_available(settings):
        return 0
    wake(ledger, settings)
    deadline = time.monotonic() + seconds
    while True:
        with ledger.store.read() as tx:
            left = count_left(tx)
        if not left or time.monotonic() >= deadline:
            return left
        time.sleep(_POLL_SECONDS)


def hurry(ledger: Ledger, settings: Settings, ids: Sequence[int]) -> set[int]:
    """Have these entries judged first, wait a moment, and return those that still wait."""
    waiting: set[int] = set()

    def count_left(tx: Transaction) -> int:
        waiting.intersection_update(row[0] for row in tx.rows("unjudged_among", ids=list(waiting)))
        return len(waiting)

    if not (ids and is_available(settings)):
        return waiting
    waiting.update(ids)
    with ledger.store.read() as tx:
        if not count_left(tx):
            return waiting
    with suppress(BackendError), ledger.store.write(wait=_POLL_SECONDS) as tx:
        tx.run_many("hurry_judge", ({"id": each} for each in reversed(ids) if each in waiting))
    wait_for(ledger, settings, count_left, _CARD_WAIT_SECONDS)
    return waiting
