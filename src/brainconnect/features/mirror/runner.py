"""Runs one sync at a time, records how it went, and sends an alert about new problems."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from brainconnect.core.config.settings import Settings
from brainconnect.core.ledger.journal import Ledger, read_chain_head
from brainconnect.core.model.errors import BackendError, BrainError, Busy
from brainconnect.core.system.locks import one_at_a_time
from brainconnect.features.mirror import catalog
from brainconnect.features.mirror.git import GitFailed
from brainconnect.features.mirror.records import Synced

_ALERT_SECONDS = 10
_RETRY_SECONDS = 60


def run_under_lock(
    ledger: Ledger, settings: Settings, wait: float, work: Callable[[], Synced]
) -> Synced:
    """Run a sync under the sync lock, and record how it went."""
    busy = Busy("Another sync is under way; try again when it is done.")
    with one_at_a_time(settings.home, "sync", if_busy=busy, wait_seconds=wait):
        return _run_and_record(ledger, settings, work)


def is_sync_due(ledger: Ledger, settings: Settings) -> bool:
    """Return whether a server should sync now. After a failure it waits before it tries again."""
    if not catalog.is_set_up(settings.home):
        return False
    last_run = catalog.load_last_run(settings.home)
    age: float = time.time() - last_run.get("at", 0)
    interval = settings.sync.interval
    with ledger.store.read() as tx:
        seq, _ = read_chain_head(tx)
    if last_run.get("failed"):
        return age >= min(interval or _RETRY_SECONDS, _RETRY_SECONDS)
    if seq != last_run.get("seq") and age >= settings.sync.delay:
        return True
    return 0 < interval <= age


def _run_and_record(ledger: Ledger, settings: Settings, work: Callable[[], Synced]) -> Synced:
    with ledger.store.read() as tx:
        seq, _ = read_chain_head(tx)
    try:
        try:
            synced = work()
        except (GitFailed, OSError) as error:
            raise BackendError(
                f"The sync stopped ({getattr(error, 'strerror', None) or error}), and nothing is "
                f"lost; see to that in {catalog.mirror_folder(settings.home)}, and sync again."
            ) from error
    except Exception as error:
        message = str(error) if isinstance(error, BrainError) else "The sync failed."
        _record_run(settings, seq, [message], failed=True)
        raise
    problems = [synced.error] if synced.error else []
    problems += [f"{problem.file}: {problem.message}" for problem in synced.problems]
    problems += [
        f"{edit.file}: {edit.message}" for edit in synced.edits if edit.outcome == "conflict"
    ]
    if warning := _record_run(settings, seq, problems, failed=bool(synced.error)):
        return replace(synced, warnings=(*synced.warnings, warning))
    return synced


def _record_run(settings: Settings, seq: int, problems: list[str], *, failed: bool) -> str | None:
    """Save how a sync went and alert about new problems. Return a warning if the alert failed.

    Each problem is sent only once for as long as it lasts.
    """
    if not catalog.is_set_up(settings.home):
        return None
    alerted = catalog.load_last_run(settings.home).get("told", [])
    # Git's own words, in brackets, can differ each time for the same outage.
    keys = [problem.split(" (", 1)[0] for problem in problems]
    new_problems = [
        problem for problem, key in zip(problems, keys, strict=True) if key not in alerted
    ]
    warning = None
    if settings.sync.webhook and new_problems:
        warning = _send_alert(settings.sync.webhook, new_problems)
    if warning:
        # The new problems are sent again next time.
        keys = [key for key in keys if key in alerted]
    # On a full disk, this must not hide the sync's own report.
    with suppress(OSError):
        catalog.save_last_run(settings.home, seq=seq, at=time.time(), failed=failed, alerted=keys)
    return warning


def _send_alert(webhook: str, problems: list[str]) -> str | None:
    import httpx2  # Slow to load, and most syncs send nothing.

    # In a chat, <!channel> in a file's name would ring everybody.
    text = "\n".join(["BrainConnect sync needs a look:", *problems[:20]]).replace("<", "‹")
    try:
        httpx2.post(webhook, json={"text": text}, timeout=_ALERT_SECONDS).raise_for_status()
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        return f"The webhook did not take the alert ({type(error).__name__}); check [sync] webhook."
    return None
