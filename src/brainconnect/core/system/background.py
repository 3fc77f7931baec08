"""Runs a kind of work in at most one background process, which exits when no more is requested.

Hooks use this module, so it imports little.
"""

import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from brainconnect.core.system.locks import try_lock_from_hook

# A worker that has not taken its lock after this long is assumed to have died while starting.
_START_SECONDS = 60
# A log of this size is emptied when the next worker starts.
_LOG_BYTES = 1_000_000
_POLL_SECONDS = 0.05


class BackgroundWorker:
    """Both ends of one kind of work: callers use `wake`, and the worker loops over `rounds`.

    They coordinate through files in `folder`, so each kind of work needs a folder of its own.
    """

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Held briefly by whoever decides whether a worker starts or exits.
        self._start_lock = folder / "worker-start.lock"
        # Held by the worker for as long as it runs.
        self._running_lock = folder / "worker.lock"
        # Exists while another round has been requested.
        self._request_flag = folder / "wanted"
        # Exists from when a worker is launched until it has taken its lock.
        self._starting_flag = folder / "starting"

    def wake(
        self,
        arguments: Sequence[str | Path],
        log: Path,
        environment: Mapping[str, str] | None = None,
        *,
        keep_session: bool = False,
    ) -> bool:
        """Request one more round, and launch `python -m ARGUMENTS` unless a worker is running.

        Return whether a new process was launched. It gets a session of its own, or with
        `keep_session` only a process group. Either way it outlives the caller and its terminal.
        """
        with try_lock_from_hook(self._start_lock, wait=True):
            self._request_flag.touch()
            with try_lock_from_hook(self._running_lock, wait=False) as is_free:
                if not is_free or self._is_starting():
                    return False
            should_append = log.exists() and log.stat().st_size < _LOG_BYTES
            with log.open("ab" if should_append else "wb") as output:
                subprocess.Popen(
                    [sys.executable, "-P", "-m", *arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    cwd=log.parent,
                    env=environment,
                    start_new_session=not keep_session,
                    process_group=0 if keep_session else None,
                    creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
                )
            self._starting_flag.touch()
            return True

    def rounds(self, *, linger: float = 0) -> Iterator[None]:
        """In the worker, yield again for as long as `wake` was called since the last round began.

        It waits `linger` seconds for another request before it ends. If another worker is already
        running, it yields nothing.
        """
        with ExitStack() as running:
            with try_lock_from_hook(self._start_lock, wait=True):
                if not running.enter_context(try_lock_from_hook(self._running_lock, wait=False)):
                    return
                self._starting_flag.unlink(missing_ok=True)
            while True:
                # Hold the start lock, so that a request made just before exit is not missed.
                with try_lock_from_hook(self._start_lock, wait=True):
                    if not self._request_flag.exists():
                        running.close()
                        return
                    self._request_flag.unlink()
                yield
                deadline = time.monotonic() + linger
                while time.monotonic() < deadline and not self._request_flag.exists():
                    time.sleep(_POLL_SECONDS)

    def _is_starting(self) -> bool:
        if not self._starting_flag.exists():
            return False
        # The extra second allows for a file system whose clock is slightly ahead.
        age = time.time() + 1 - self._starting_flag.stat().st_mtime
        return 0 <= age < _START_SECONDS
