"""Where the ledger is. The statusline needs no other setting, and has no time to load them."""

import os
import re
from pathlib import Path

from brainconnect.api.config_file import ConfigFile, absolute
from brainconnect.domain.errors import BackendError

PathLike = str | os.PathLike[str]

_POSTGRES = re.compile(r"(?is)\s*postgres(?:ql)?(?:\+\w+)?://(.*?)\s*")
_NOT_A_PATH = re.compile(r"(?i)://|^\W*postgres(?:ql)?:|(?:^|\s)(?:host|dbname|password)=")


def locate(home: PathLike | None, db: PathLike | None) -> tuple[Path, ConfigFile, Path | str]:
    """The home, its configuration file, and the database."""
    folder = absolute(home or os.environ.get("BRAINCONNECT_HOME") or "~/.brainconnect")
    file = ConfigFile(folder / "config.toml")
    configured = file.take("paths", "db", "") or "ledger.db"
    named = db or os.environ.get("BRAINCONNECT_DB") or os.environ.get("WIKIBRAIN_DB")
    return folder, file, database(named) if named else database(configured, folder)


def database(named: PathLike, base: Path | None = None) -> Path | str:
    """A SQLite file's absolute path, or a PostgreSQL URL as libpq reads it."""
    spelled = os.fspath(named)
    if postgres := _POSTGRES.fullmatch(spelled):
        return f"postgresql://{postgres[1]}"
    if spelled.startswith("sqlite:///"):
        return absolute(spelled.removeprefix("sqlite:///"), base)
    # Taken for a path, it would become an empty ledger with a password in its name.
    if _NOT_A_PATH.search(spelled):
        raise BackendError(
            "The database must be a file's path or postgresql://USER:PASSWORD@HOST/NAME; "
            "a server's address goes in BRAINCONNECT_URL."
        )
    return absolute(named, base)


def server_url(named: str | None = None) -> str:
    """Empty when there is no server to call."""
    return (named or os.environ.get("BRAINCONNECT_URL", "")).strip()
