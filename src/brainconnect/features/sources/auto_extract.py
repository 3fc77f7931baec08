"""The detached librarian that reads new sources when `[librarian] auto_extract` is on.

It is started by its module's name, so that adding a source imports nothing of the librarian.
"""

from collections.abc import Iterator
from pathlib import Path

from brainconnect.core.system.background import BackgroundWorker

LIBRARIAN_LOG = "librarian.log"


def wake_librarian(home: Path) -> bool:
    """Make sure that a worker will look at the sources. Returns whether one was started."""
    arguments = ["brainconnect.cli.librarian", "work", "--home", str(home)]
    return BackgroundWorker(home / "run").wake(arguments, home / LIBRARIAN_LOG)


def iterate_worker_rounds(home: Path) -> Iterator[None]:
    """In the worker, yield once for each round, for as long as it has been woken again."""
    return BackgroundWorker(home / "run").rounds()
