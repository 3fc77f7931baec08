"""Recovers from a sync that was killed. The lock files of its git would block every later one."""

import time
from contextlib import suppress
from pathlib import Path

from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.model.errors import Busy
from brainconnect.core.system.files import PARTIAL_PREFIX
from brainconnect.features.mirror import checkout, recovery
from brainconnect.features.mirror.catalog import MirrorCatalog, mirror_folder
from brainconnect.features.mirror.git import MirrorRepository
from brainconnect.features.mirror.working_folder import discard_damaged_index

_WAIT_SECONDS = 10.0
_POLL_SECONDS = 0.05
_PATTERNS = ("*.lock", "packed-refs.new", "refs/**/*.lock", "logs/**/*.lock", "objects/*.lock")
_PROCESSES = Path("/proc")
# This file exists during a push, so that the next sync knows if one was killed.
PUSH_MARKER = "pushing"


def clear_stale_locks(repository: Path) -> None:
    """Remove a repository's lock files once no git can be holding them.

    The caller holds the sync's own lock, so a running git is a person's, or the last act of a sync
    that was killed. Where processes cannot be listed, a lock is stale if it outlasts the wait.
    """
    git_folder = repository / ".git" if (repository / ".git").is_dir() else repository
    deadline = time.monotonic() + _WAIT_SECONDS
    while locks := [lock for pattern in _PATTERNS for lock in git_folder.glob(pattern)]:
        process_ids = _find_git_processes(repository)
        is_late = time.monotonic() > deadline
        if process_ids and is_late:
            raise Busy(
                f"Git is at work in {repository} (process {process_ids[0]}); sync when it is done."
            )
        # None would mean that the processes cannot be listed.
        if process_ids == [] or is_late:
            for lock in locks:
                lock.unlink(missing_ok=True)
            return
        time.sleep(_POLL_SECONDS)


def _find_git_processes(repository: Path) -> list[str] | None:
    """Return the ids of the git processes that run in a folder, or None where that is unknown."""
    if not (_PROCESSES / "self" / "cwd").exists():
        return None
    folder = repository.resolve()
    process_ids = []
    for process in _PROCESSES.glob("[0-9]*"):
        # The process has ended, or is another user's.
        with suppress(OSError):
            is_inside = (process / "cwd").readlink().is_relative_to(folder)
            if is_inside and (process / "comm").read_bytes().startswith(b"git"):
                process_ids.append(process.name)
    return process_ids


def is_catalog_of_ledger(catalog: MirrorCatalog, ledger: Ledger) -> bool:
    """Return whether the last event that the catalog reflects is in this ledger's chain."""
    with ledger.store.read() as tx:
        return bool((tx.value("event_hash", seq=catalog.seq) or "") == catalog.head)


def recover_from_stop(home: Path) -> None:
    """Clear what a stopped sync left and finish its checkout, which replaces the catalog."""
    repository = MirrorRepository(mirror_folder(home))
    recovery.clear_stale_locks(repository.folder)
    for partial in repository.state_folder.glob(f"{PARTIAL_PREFIX}*"):
        partial.unlink()
    if (repository.state_folder / PUSH_MARKER).exists():
        # If the remote is a local folder, the killed push may have left locks there too.
        remote = Path(repository.run_or_none("config", "remote.origin.url") or "")
        if remote.is_absolute() and remote.is_dir():
            recovery.clear_stale_locks(remote)
        (repository.state_folder / PUSH_MARKER).unlink()
    discard_damaged_index(repository)
    checkout.finish_stopped_checkout(repository)
