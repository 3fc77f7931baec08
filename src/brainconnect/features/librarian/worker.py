"""One librarian at a time for each home, and one detached worker at most."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from brainconnect.core.config.settings import LIBRARIAN_MARK
from brainconnect.core.model.errors import StateConflict
from brainconnect.core.system.background import Worker
from brainconnect.core.system.locks import one_at_a_time

LOG = "librarian.log"


class AtWork(StateConflict):
    """Another librarian has the turn."""


@contextmanager
def turn(home: Path, wait: float = 0) -> Iterator[None]:
    """Hold the librarian's lock, or raise `AtWork` if it is not free within `wait` seconds."""
    busy = AtWork(f"Another librarian is at work on {home}; let it finish.")
    with one_at_a_time(home, "librarian", if_busy=busy, wait_seconds=wait):
        (home / "run" / LIBRARIAN_MARK).touch()
        yield


def wake(home: Path) -> bool:
    """Make sure that a worker will look at the sources. Returns whether one was started."""
    arguments = ["brainconnect.cli.librarian", "work", "--home", str(home)]
    return Worker(home / "run").wake(arguments, home / LOG)


def rounds(home: Path) -> Iterator[None]:
    return Worker(home / "run").rounds()
