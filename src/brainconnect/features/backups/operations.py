"""The `backup`, `restore` and `transfer` operations. Each needs the database itself."""

import os
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

from brainconnect.core import config
from brainconnect.core.config import locations
from brainconnect.core.ledger.audit_log import AuditLog
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import BackendError, InvalidRequest
from brainconnect.core.model.reports import Progress
from brainconnect.core.operations import workspace
from brainconnect.core.operations.arguments import ignore_progress
from brainconnect.core.operations.checkouts import CheckoutRegistry
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session
from brainconnect.core.store.opening import open_store
from brainconnect.core.system.invocation import absolute_path
from brainconnect.features.backups.create import BACKUP_SUFFIX, create_backup
from brainconnect.features.backups.records import BackedUp, Restored, Transferred
from brainconnect.features.backups.restore import restore_backup
from brainconnect.features.backups.transfer import transfer_ledger
from brainconnect.features.erasure.backup_search import backups_folder


class UnopenedSession(Session):
    """A session that does not open the ledger, so that `restore` can replace a damaged one."""

    def __init__(
        self,
        home: config.PathLike | None = None,
        *,
        db: config.PathLike | None = None,
        via: str = "python",
    ) -> None:
        if config.load_remote(db, None, None, False):
            raise _needs_database_error("restore")
        self.actor = Actor(workspace.user_name(), "admin", via=via)
        self.settings = config.load(home, db)

    def _audit_call(self, name: str, given: Iterable[str], outcome: str, seconds: float) -> None:
        """Open the ledger just long enough to log the call, if it can be opened."""
        database = self.settings.database
        # A refused restore must not leave an empty ledger where there was none.
        if isinstance(database, Path) and outcome != "ok" and not database.exists():
            return
        with (
            suppress(BackendError),
            closing(open_store(database)) as store,
            closing(AuditLog(store, self.settings.audit)) as audit_log,
        ):
            audit_log.record_call(self.actor, name, given, outcome, seconds)


@operation("administer", "local")
def backup(
    session: Session, path: config.PathLike | None = None, *, progress: Progress | None = None
) -> BackedUp:
    """Write the whole ledger to one new, verified file. Others may go on writing.

    `path` is a file or a folder. By default it is `backups` in the home.
    """
    if session.remote:
        raise _needs_database_error("backup")
    home = session.settings.home
    if path is None:
        target = backups_folder(home)
        is_folder = True
    else:
        target = _parse_backup_path(path)
        # Unlike `Path.is_dir`, this does not raise for a path that cannot be looked at.
        is_folder = os.fspath(path).endswith(("/", os.sep)) or os.path.isdir(target)  # noqa: PTH112
    session.audit_log.flush()
    return create_backup(
        session.ledger.store, home, target, progress or ignore_progress, is_folder=is_folder
    )


@operation("administer", "local")
def restore(
    session: Session,
    path: config.PathLike,
    *,
    replace: bool = False,
    progress: Progress | None = None,
) -> Restored:
    """Make the ledger what a backup holds, all at once. One that is in use needs `replace`.

    What is replaced is backed up first. Its tokens, erasures and audit log stay in force.
    """
    if session.remote:
        raise _needs_database_error("restore")
    _refuse_mirror_or_folder(os.fspath(path))
    file = _parse_backup_path(path)
    restored = restore_backup(
        session.settings, session.actor, file, progress or ignore_progress, replace=replace
    )
    # The backup may be from before a repository changed its name.
    CheckoutRegistry(session.settings.home).forget_ledgers()
    return restored


@operation("administer", "local")
def transfer(
    session: Session, to: config.PathLike, *, progress: Progress | None = None
) -> Transferred:
    """Copy the whole ledger to an empty SQLite file or PostgreSQL database, and verify it."""
    if session.remote:
        raise InvalidRequest(
            "A transfer reads the database itself; unset BRAINCONNECT_URL, and run it on the "
            "server's host."
        )
    if not to:
        raise InvalidRequest("The target is empty; give a postgresql:// URL or a file's path.")
    with session.ledger.store.read() as tx:
        if not tx.rows("last_event"):
            raise InvalidRequest(
                f"{session.location} is empty, so there is nothing to copy; check "
                "BRAINCONNECT_DB and --home."
            )
    session.audit_log.flush()
    with closing(open_store(locations.parse_database(to))) as target:
        return transfer_ledger(session.ledger.store, target, progress or ignore_progress)


def _parse_backup_path(path: config.PathLike) -> Path:
    typed = os.fspath(path)
    if not typed.strip() or "://" in typed or "\0" in typed:
        raise InvalidRequest(
            "A backup is a file on this machine; give its path. To copy a ledger to another "
            "database, use `brainconnect transfer`."
        )
    return absolute_path(path)


def _refuse_mirror_or_folder(path: str) -> None:
    """Say what to do if `path` is a folder of backups or a git mirror.

    They are the other things that a person has in hand after losing a machine.
    """
    # Unlike `Path`, `os.path` does not raise for a path that cannot be looked at.
    if not path.strip() or os.path.isfile(path):  # noqa: PTH113
        return
    if os.path.isdir(path):  # noqa: PTH112
        folder = Path(path)
        if backups := [file for file in folder.glob(f"*{BACKUP_SUFFIX}") if file.is_file()]:
            newest = max(backups, key=lambda file: (file.stat().st_mtime, file.name))
            raise InvalidRequest(f"That is a folder; name a backup. The newest in it is {newest}")
        is_mirror = (folder / ".git").exists() or (folder / "HEAD").exists()
    else:
        is_mirror = path.rstrip("/").endswith(".git") or path.startswith(("git@", "ssh://"))
    if is_mirror:
        raise InvalidRequest(
            "That is a git repository; to restore from a mirror, run `brainconnect sync init` "
            "with its address."
        )


def _needs_database_error(action: str) -> InvalidRequest:
    return InvalidRequest(
        f"A {action} needs the database itself; unset BRAINCONNECT_URL, and run it on the "
        "server's host."
    )
