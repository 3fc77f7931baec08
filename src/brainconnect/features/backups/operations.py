"""Backing a ledger up, and restoring it."""

import os
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

from brainconnect.core import config
from brainconnect.core.config import locations
from brainconnect.core.config.file import absolute_path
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
from brainconnect.features.backups.records import BackedUp, Restored, Transferred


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
    from brainconnect.features.backups.restore import restore

    if session.remote:
        raise _not_through_a_server("restore")
    _refuse_a_mirror_or_folder(os.fspath(path))
    file = _file(path)
    done = restore(
        session.settings, session.actor, file, progress or ignore_progress, replace=replace
    )
    # The backup may be from before a repository changed its name.
    CheckoutRegistry(session.settings.home).forget_ledgers()
    return done


@operation("administer", "local")
def backup(
    session: Session, path: config.PathLike | None = None, *, progress: Progress | None = None
) -> BackedUp:
    """Write the whole ledger to one new, verified file. Others may go on writing.

    `path` is a file or a folder. By default it is `backups` in the home.
    """
    from brainconnect.features.backups import create
    from brainconnect.features.erasure.backup_search import backups_folder

    if session.remote:
        raise _not_through_a_server("backup")
    place = backups_folder(session.settings.home) if path is None else _file(path)
    is_folder = path is None or os.fspath(path).endswith(("/", os.sep)) or os.path.isdir(place)  # noqa: PTH112
    session.audit_log.flush()
    store, home = session.ledger.store, session.settings.home
    return create.back_up(store, home, place, progress or ignore_progress, is_folder=is_folder)


class UnopenedSession(Session):
    """Restores a ledger without opening it first, which a damaged one does not allow."""

    def __init__(
        self,
        home: config.PathLike | None = None,
        *,
        db: config.PathLike | None = None,
        via: str = "python",
    ) -> None:
        if config.load_remote(db, None, None, False):
            raise _not_through_a_server("restore")
        self.actor = Actor(workspace.user_name(), "admin", via=via)
        self.settings = config.load(home, db)

    def _audit_call(self, name: str, given: Iterable[str], outcome: str, seconds: float) -> None:
        database = self.settings.database
        # A refused restore must not leave an empty ledger where there was none.
        if isinstance(database, Path) and outcome != "ok" and not database.exists():
            return
        with (
            suppress(BackendError),
            closing(open_store(database)) as store,
            closing(AuditLog(store, self.settings.audit)) as logbook,
        ):
            logbook.record_call(self.actor, name, given, outcome, seconds)


def _file(path: config.PathLike) -> Path:
    spelled = os.fspath(path)
    if not spelled.strip() or "://" in spelled or "\0" in spelled:
        raise InvalidRequest(
            "A backup is a file on this machine; give its path. To copy a ledger to another "
            "database, use `brainconnect transfer`."
        )
    return absolute_path(path)


def _refuse_a_mirror_or_folder(spelled: str) -> None:
    """They are the other things that a person has in hand after losing a machine."""
    from brainconnect.features.backups.create import SUFFIX

    if not spelled.strip() or os.path.isfile(spelled):  # noqa: PTH113
        return
    if os.path.isdir(spelled):  # noqa: PTH112
        folder = Path(spelled)
        if backups := [one for one in folder.glob(f"*{SUFFIX}") if one.is_file()]:
            newest = max(backups, key=lambda one: (one.stat().st_mtime, one.name))
            raise InvalidRequest(f"That is a folder; name a backup. The newest in it is {newest}")
        is_mirror = (folder / ".git").exists() or (folder / "HEAD").exists()
    else:
        is_mirror = spelled.rstrip("/").endswith(".git") or spelled.startswith(("git@", "ssh://"))
    if is_mirror:
        raise InvalidRequest(
            "That is a git repository; to restore from a mirror, run `brainconnect sync init` "
            "with its address."
        )


def _not_through_a_server(what: str) -> InvalidRequest:
    return InvalidRequest(
        f"A {what} needs the database itself; unset BRAINCONNECT_URL, and run it on the "
        "server's host."
    )


@operation("administer", "local")
def transfer(
    session: Session, to: config.PathLike, *, progress: Progress | None = None
) -> Transferred:
    """Copy the whole ledger to an empty SQLite file or PostgreSQL database, and verify it."""
    from brainconnect.features.backups.transfer import transfer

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
        return transfer(session.ledger.store, target, progress or ignore_progress)
