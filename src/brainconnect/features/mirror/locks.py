"""Removes the lock files that a killed git left behind, which would block every later sync."""

import time
from contextlib import suppress
from pathlib import Path

from brainconnect.core.model.errors import Busy

_WAIT_SECONDS = 10.0
_POLL_SECONDS = 0.05
_PATTERNS = ("*.lock", "packed-refs.new", "refs/**/*.lock", "logs/**/*.lock", "objects/*.lock")
_PROCESSES = Path("/proc")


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
