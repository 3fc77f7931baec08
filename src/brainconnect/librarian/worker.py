"""One librarian at a time for each home, and one detached worker at most."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from brainconnect import StateConflict
from brainconnect.domain.settings import LIBRARIAN_MARK

LOG = "librarian.log"
# A worker that has not taken over by then has died on the way.
_START_SECONDS = 60
_LOG_BYTES = 1_000_000


class AtWork(StateConflict):
    """Another librarian has the turn."""


@contextmanager
def turn(home: Path, wait: float = 0) -> Iterator[None]:
    try:
        with _lock(home, "librarian", wait):
            _flag(home, LIBRARIAN_MARK).touch()
            yield
    except Timeout:
        raise AtWork(f"Another librarian is at work on {home}; let it finish.") from None


def wake(home: Path) -> bool:
    """Make sure that a worker will look at the sources. Returns whether one was started."""
    with _lock(home, "worker-start", -1):
        _flag(home, "wanted").touch()
        starting = _flag(home, "starting")
        if starting.exists() and time.time() - starting.stat().st_mtime < _START_SECONDS:
            return False
        try:
            with _lock(home, "worker", 0):
                starting.touch()
        except Timeout:
            return False
        log = home / LOG
        with log.open("ab" if log.exists() and log.stat().st_size < _LOG_BYTES else "wb") as output:
            subprocess.Popen(
                [sys.executable, "-P", "-m", "brainconnect.cli.librarian", "work", "--home", home],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=home,
                start_new_session=True,
                creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
            )
        return True


def rounds(home: Path) -> Iterator[None]:
    """In the worker: yields for as long as somebody has asked for more since the last round."""
    alive = _lock(home, "worker", 0)
    with _lock(home, "worker-start", -1):
        try:
            alive.acquire()
        except Timeout:
            return
        _flag(home, "starting").unlink(missing_ok=True)
    while True:
        # Under the lock that `wake` takes, so that no wish falls between the look and the exit.
        with _lock(home, "worker-start", -1):
            if not _flag(home, "wanted").exists():
                alive.release()
                return
            _flag(home, "wanted").unlink()
        yield


def _lock(home: Path, name: str, wait: float) -> FileLock:
    return FileLock(_flag(home, f"{name}.lock"), timeout=wait)


def _flag(home: Path, name: str) -> Path:
    (home / "run").mkdir(mode=0o700, parents=True, exist_ok=True)
    return home / "run" / name
