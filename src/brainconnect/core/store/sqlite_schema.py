"""Creates, recognises and upgrades a ledger file."""

import time
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

import apsw

from brainconnect.core.model import times
from brainconnect.core.model.errors import BackendError
from brainconnect.core.store.base import DamagedDatabase, refuse_newer

APPLICATION_ID = 0x42434C47  # "BCLG"
# A backup has its own, so that it is never opened as a ledger and changed.
BACKUP_ID = 0x4243424B  # "BCBK"


def create_or_check_file(path: Path) -> None:
    """Create the file, private to the user, or check that it is not another program's."""
    try:
        if path.is_dir():
            raise BackendError(f"{path} is a folder; name a database file, such as ledger.db.")
        _refuse_log_without_file(path)
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with suppress(FileExistsError):
                path.touch(mode=0o600, exist_ok=False)
    except OSError as error:
        raise BackendError(
            f"The ledger {path} cannot be created ({error.strerror}); make its folder writable, "
            "or set BRAINCONNECT_HOME to another place."
        ) from error
    # An ordinary connection would checkpoint another program's log, or leave files beside it. This
    # one takes no lock, so it may see a half-written page; `migrate` checks again under a lock.
    with suppress(apsw.CorruptError), closing(open_untouched(path)) as connection:
        _refuse_foreign(connection, path)


def migrate(connection: apsw.Connection, path: Path, scripts: Sequence[Path]) -> str | None:
    """Create the schema, or back the ledger up and run the scripts that are still to run.

    Return the backup's path, if one was made.
    """
    backup = None
    with connection:
        _refuse_foreign(connection, path)
        version = _read_version(connection, path, len(scripts))
    if version < len(scripts):
        connection.execute("BEGIN IMMEDIATE")
        # Another process may have done the work while this one waited for the lock.
        version = _read_version(connection, path, len(scripts))
        if 0 < version < len(scripts):
            backup = str(_back_up(path, version))
        for script in scripts[version:]:
            connection.execute(script.read_text(encoding="utf-8"))
        connection.pragma("application_id", APPLICATION_ID)
        connection.pragma("user_version", len(scripts))
        connection.execute("COMMIT")
    _switch_to_wal(connection)
    return backup


def find_backups_with_text(path: Path, entry_id: int) -> list[Path]:
    """Return the backups, made before migrations, that have this entry's text or are unreadable."""
    has_text = "SELECT 1 FROM entries WHERE id = ? AND text <> ''"
    backups = []
    for backup in sorted(path.parent.iterdir()):
        if not (backup.name.startswith(f"{path.name}.schema-") and backup.suffix == ".bak"):
            continue
        with suppress(apsw.Error), closing(open_untouched(backup)) as connection:
            if not connection.execute(has_text, (entry_id,)).get:
                continue
        backups.append(backup)
    return backups


def open_untouched(path: Path) -> apsw.Connection:
    """Open a database to read its main file alone, taking no lock and creating no files."""
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    return apsw.Connection(f"{path.absolute().as_uri()}?immutable=1", flags=flags)


def _refuse_log_without_file(path: Path) -> None:
    """Raise an error if there is a write-ahead log but its database is gone.

    A new ledger there would destroy the log, and hide the loss of the old one.
    """
    log = path.with_name(f"{path.name}-wal")
    # The log is looked at first, since a ledger that is being made has its file before its log.
    if log.exists() and not (path.exists() and path.stat().st_size):
        raise DamagedDatabase(
            f"{path} was removed or emptied while it was in use. Put it back, or run "
            f"`brainconnect restore FILE`; to start an empty ledger, delete {log.name}."
        )


def _read_version(connection: apsw.Connection, path: Path, known_version: int) -> int:
    return refuse_newer(str(path), connection.execute("PRAGMA user_version").get, known_version)


def _refuse_foreign(connection: apsw.Connection, path: Path) -> None:
    """Raise an error if the database is a backup, or belongs to another program."""
    # Tables first: once they exist, so does the id that was committed with them.
    tables = {row[0] for row in connection.execute("SELECT name FROM sqlite_schema")}
    owner_id = connection.pragma("application_id")
    if owner_id == BACKUP_ID:
        raise BackendError(
            f"{path} is a backup, and was left untouched; set BRAINCONNECT_DB to another place, "
            f"and run `brainconnect restore {path}`."
        )
    if tables and owner_id != APPLICATION_ID:
        is_predecessor = {"claims", "pages"} <= tables
        owner = "brainconnect-ai's" if is_predecessor else "another program's"
        next_step = f", and run `brainconnect import {path} --promote`" if is_predecessor else ""
        raise BackendError(
            f"{path} is {owner} database, not a ledger, and was left untouched; "
            f"set BRAINCONNECT_DB or [paths] db to a new file{next_step}."
        )


def _back_up(path: Path, version: int) -> Path:
    moment = times.now().replace(":", "")
    backup = path.with_name(f"{path.name}.schema-{version}-{moment}.bak")
    backup.unlink(missing_ok=True)
    backup.touch(mode=0o600)
    with closing(apsw.Connection(str(path))) as reader:
        reader.execute("VACUUM INTO ?", (str(backup),))
    return backup


def _switch_to_wal(connection: apsw.Connection) -> None:
    # SQLite does not call the busy handler for this one change, so wait here.
    for _ in range(2_000):
        with suppress(apsw.BusyError):
            connection.execute("PRAGMA journal_mode = WAL").fetchall()
            return
        time.sleep(0.01)
    raise apsw.BusyError
