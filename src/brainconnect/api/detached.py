"""At most one detached process for a kind of work, which leaves when nobody wants more.

Hooks call this, so it imports little.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

# A worker that has not taken over by then has died on the way.
_START_SECONDS = 60
_LOG_BYTES = 1_000_000


class Worker:
    """`folder` holds its locks and flags, and is what tells it from other workers."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._door, self._alive = folder / "worker-start.lock", folder / "worker.lock"
        self._wanted, self._starting = folder / "wanted", folder / "starting"

    def wake(
        self,
        arguments: Sequence[str | Path],
        log: Path,
        environment: Mapping[str, str] | None = None,
    ) -> bool:
        """Make sure of one more round, by `python -m ARGUMENTS` if need be. Returns if it was."""
        with _lock(self._door, wait=True):
            self._wanted.touch()
            with _lock(self._alive, wait=False) as is_free:
                if not is_free or self._is_starting():
                    return False
            with log.open(
                "ab" if log.exists() and log.stat().st_size < _LOG_BYTES else "wb"
            ) as out:
                subprocess.Popen(
                    [sys.executable, "-P", "-m", *arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=out,
                    stderr=out,
                    cwd=log.parent,
                    env=environment,
                    start_new_session=True,
                    creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
                )
            self._starting.touch()
            return True

    def rounds(self) -> Iterator[None]:
        """In the worker: yields for as long as somebody has asked for more since the last round."""
        with ExitStack() as alive:
            with _lock(self._door, wait=True):
                if not alive.enter_context(_lock(self._alive, wait=False)):
                    return
                self._starting.unlink(missing_ok=True)
            while True:
                # Under the lock that `wake` takes, so that no wish falls between look and exit.
                with _lock(self._door, wait=True):
                    if not self._wanted.exists():
                        alive.close()
                        return
                    self._wanted.unlink()
                yield

    def _is_starting(self) -> bool:
        starting = self._starting
        return (
            starting.exists() and 0 <= time.time() + 1 - starting.stat().st_mtime < _START_SECONDS
        )


@contextmanager
def _lock(path: Path, *, wait: bool) -> Iterator[bool]:
    """Yields whether it was had. The system frees it when its holder dies."""
    with ExitStack() as held:
        try:
            if sys.platform == "win32":
                from filelock import FileLock

                held.enter_context(FileLock(path, timeout=-1 if wait else 0))
            else:
                # Importing filelock, and with it asyncio, would be most of a hook's time.
                import fcntl

                descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
                held.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except (BlockingIOError, TimeoutError):
            is_had = False
        else:
            is_had = True
        yield is_had
