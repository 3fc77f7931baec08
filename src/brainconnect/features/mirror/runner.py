"""What surrounds every sync: one at a time, a note of how it went, and an alert if badly."""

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


def run_under_lock(
    ledger: Ledger, settings: Settings, wait: float, work: Callable[[], Synced]
) -> Synced:
    """Run a sync under the sync lock, and record how it went."""
    busy = Busy("Another sync is under way; try again when it is done.")
    with one_at_a_time(settings.home, "sync", if_busy=busy, wait_seconds=wait):
        return _run_and_record(ledger, settings, work)


def is_sync_due(ledger: Ledger, settings: Settings) -> bool:
    """For a server. After trouble it waits, so that an outage is not met with a storm."""
    if not catalog.is_set_up(settings.home):
        return False
    last = catalog.load_last_run(settings.home)
    age, sync = time.time() - last.get("at", 0), settings.sync
    with ledger.store.read() as tx:
        has_changed = read_chain_head(tx)[0] != last.get("seq")
    if last.get("failed"):
        return bool(age >= min(sync.interval or 60, 60))
    return bool((has_changed and age >= sync.delay) or 0 < sync.interval <= age)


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
        told = str(error) if isinstance(error, BrainError) else "The sync failed."
        _record_run(settings, seq, [told], failed=True)
        raise
    troubles = [f"{one.file}: {one.message}" for one in synced.problems]
    troubles += [f"{one.file}: {one.message}" for one in synced.edits if one.outcome == "conflict"]
    failure = [synced.error] if synced.error else []
    if warning := _record_run(settings, seq, failure + troubles, failed=bool(failure)):
        return replace(synced, warnings=(*synced.warnings, warning))
    return synced


def _record_run(settings: Settings, seq: int, troubles: list[str], *, failed: bool) -> str | None:
    """Each trouble is sent once for as long as it lasts. Returns a warning if sending failed."""
    if not catalog.is_set_up(settings.home):
        return None
    told = catalog.load_last_run(settings.home).get("told", [])
    # Git's own words, in brackets, can differ each time for the same outage.
    kinds = [one.split(" (", 1)[0] for one in troubles]
    news = [one for one, kind in zip(troubles, kinds, strict=True) if kind not in told]
    warning = _send_alert(settings.sync.webhook, news) if settings.sync.webhook and news else None
    told = [kind for kind in kinds if kind in told or not warning]
    # On a full disk, this must not hide the sync's own report.
    with suppress(OSError):
        catalog.save_last_run(settings.home, seq=seq, at=time.time(), failed=failed, told=told)
    return warning


def _send_alert(webhook: str, troubles: list[str]) -> str | None:
    import httpx2

    # In a chat, <!channel> in a file's name would ring everybody.
    text = "\n".join(["BrainConnect sync needs a look:", *troubles[:20]]).replace("<", "‹")
    try:
        httpx2.post(webhook, json={"text": text}, timeout=_ALERT_SECONDS).raise_for_status()
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        return f"The webhook did not take the alert ({type(error).__name__}); check [sync] webhook."
    return None
