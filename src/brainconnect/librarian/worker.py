"""One librarian at a time for each home, and one detached worker at most."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from brainconnect import StateConflict
from brainconnect.api.detached import Worker
from brainconnect.domain.settings import LIBRARIAN_MARK

LOG = "librarian.log"


class AtWork(StateConflict):
    """Another librarian has the turn."""


@contextmanager
def turn(home: Path, wait: float = 0) -> Iterator[None]:
    (home / "run").mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with FileLock(home / "run" / "librarian.lock", timeout=wait):
            (home / "run" / LIBRARIAN_MARK).touch()
            yield
    except Timeout:
        raise AtWork(f"Another librarian is at work on {home}; let it finish.") from None


def wake(home: Path) -> bool:
    """Make sure that a worker will look at the sources. Returns whether one was started."""
    arguments = ["brainconnect.cli.librarian", "work", "--home", str(home)]
    return Worker(home / "run").wake(arguments, home / LOG)


def rounds(home: Path) -> Iterator[None]:
    return Worker(home / "run").rounds()
