"""One librarian at a time for each home, and one detached worker at most."""

from collections.abc import Iterator
from pathlib import Path

from brainconnect.core.system.background import BackgroundWorker

LIBRARIAN_LOG = "librarian.log"


def wake_librarian(home: Path) -> bool:
    """Make sure that a worker will look at the sources. Returns whether one was started."""
    arguments = ["brainconnect.cli.librarian", "work", "--home", str(home)]
    return BackgroundWorker(home / "run").wake(arguments, home / LIBRARIAN_LOG)


def iterate_worker_rounds(home: Path) -> Iterator[None]:
    return BackgroundWorker(home / "run").rounds()
