"""A background process that works on one ledger, at a low priority."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from brainconnect.core.model.text import sha256
from brainconnect.core.system.background import BackgroundWorker

_NICENESS = 15


class LedgerWorker:
    """Both ends of one kind of work on a ledger. It has at most one process on each machine."""

    def __init__(self, kind: str, home: Path, database: Path | str) -> None:
        self._kind = kind
        self._home = home
        self._database = database

    def wake(self, module: str) -> None:
        """Request one more round, and run `module` unless it is running.

        Its argument is the home, BRAINCONNECT_DB names the ledger, and it writes to KIND.log.
        """
        # A database's URL may hold a password, which must not show in the list of processes.
        environment = os.environ | {"BRAINCONNECT_DB": str(self._database)}
        log = self._home / f"{self._kind}.log"
        # Linux may share the processors equally between sessions, and heed niceness only within
        # one. In a session of its own, the process would take as much as a whole busy server.
        self._open().wake([module, self._home], log, environment, keep_session=True)

    def rounds(self, *, linger: float = 0) -> Iterator[None]:
        """In the process, lower its priority, and return the rounds that are requested.

        End the process if the ledger has just been deleted, since opening it would make it again.
        """
        if isinstance(self._database, Path) and not self._database.exists():
            sys.exit()
        if sys.platform != "win32":
            os.nice(_NICENESS)
        return self._open().rounds(linger=linger)

    def _open(self) -> BackgroundWorker:
        # One at a time, because `mkdir` does not give its mode to the parents that it makes.
        for parent in (self._home, self._home / "run"):
            parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        name = f"{self._kind}-{sha256(ascii(str(self._database)))[:16]}"
        return BackgroundWorker(self._home / "run" / name)
