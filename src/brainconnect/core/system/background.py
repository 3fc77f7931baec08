"""At most one detached process for a kind of work, which leaves when nobody wants more.

Hooks call this, so it imports little.
"""

import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from brainconnect.core.system.locks import try_lock_from_hook

# A worker that has not taken over by then has died on the way.
_START_SECONDS = 60
_LOG_BYTES = 1_000_000


class BackgroundWorker:
    """`folder` holds its locks and flags, and is what tells it from other workers."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._start_lock, self._alive = folder / "worker-start.lock", folder / "worker.lock"
        self._wanted, self._starting = folder / "wanted", folder / "starting"

    def wake(
        self,
        arguments: Sequence[str | Path],
        log: Path,
        environment: Mapping[str, str] | None = None,
    ) -> bool:
        """Make sure of one more round, by `python -m ARGUMENTS` if need be. Returns if it was."""
        with try_lock_from_hook(self._start_lock, wait=True):
            self._wanted.touch()
            with try_lock_from_hook(self._alive, wait=False) as is_free:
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
            with try_lock_from_hook(self._start_lock, wait=True):
                if not alive.enter_context(try_lock_from_hook(self._alive, wait=False)):
                    return
                self._starting.unlink(missing_ok=True)
            while True:
                # Hold the start lock, so that a request made just before exit is not missed.
                with try_lock_from_hook(self._start_lock, wait=True):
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
