"""Locks that let one process at a time do a job. The system frees a lock when its holder dies.

Hooks use this module, so it imports little.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

if sys.platform != "win32":
    import fcntl


def lock_path(home: Path, job: str) -> Path:
    """Return the path of a job's lock. The file stays there after the job has ended."""
    return home / "run" / f"{job}.lock"


@contextmanager
def one_at_a_time(
    home: Path, job: str, *, if_busy: Exception, wait_seconds: float = 0
) -> Iterator[None]:
    """Hold a job's lock for the length of the block, or raise `if_busy` if another has it."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    (home / "run").mkdir(mode=0o700, exist_ok=True)
    with try_lock(lock_path(home, job), wait_seconds=wait_seconds) as is_held:
        if not is_held:
            raise if_busy
        yield


@contextmanager
def try_lock(path: Path, *, wait_seconds: float | None = 0) -> Iterator[bool]:
    """Lock a file for the length of the block, and yield whether that succeeded.

    With `wait_seconds=None` it waits for as long as it takes.
    """
    from filelock import FileLock, Timeout  # Slow to load: see `try_lock_from_hook`.

    with ExitStack() as stack:
        try:
            timeout = -1 if wait_seconds is None else wait_seconds
            stack.enter_context(FileLock(path, timeout=timeout))
        except Timeout:
            is_held = False
        else:
            is_held = True
        yield is_held


@contextmanager
def try_lock_from_hook(path: Path, *, wait: bool) -> Iterator[bool]:
    """Take the same lock as `try_lock`, either at once or with no time limit.

    Importing filelock, and with it asyncio, would be most of a hook's time. Other callers should
    use `try_lock`, since filelock copes with more kinds of disk.
    """
    if sys.platform == "win32":
        with try_lock(path, wait_seconds=None if wait else 0) as is_held:
            yield is_held
        return
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            is_held = False
        else:
            is_held = True
        yield is_held
    finally:
        os.close(descriptor)
