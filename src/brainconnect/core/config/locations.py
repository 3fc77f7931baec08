"""Finds the home folder, the database and the server, without loading any other setting."""

import os
import re
from pathlib import Path

from brainconnect.core.config import aliases
from brainconnect.core.config.declarations import Setting
from brainconnect.core.config.file import ConfigFile
from brainconnect.core.model.errors import BackendError
from brainconnect.core.system.invocation import absolute_path, get_environment, locate_home

# How the names begin of the files in the home folder that hold the choice of `lens use`.
ACTIVE_LENS_PREFIX = "active-lens-"
PathLike = str | os.PathLike[str]

DATABASE = Setting(
    "ledger.db",
    "The ledger: a file, or a postgresql:// URL. BRAINCONNECT_DB wins over this.\n"
    "A relative path starts in this folder.",
    table="paths",
    key="db",
    blank_is_default=True,
)

_POSTGRES = re.compile(r"(?is)\s*postgres(?:ql)?(?:\+\w+)?://(.*?)\s*")
_NOT_A_PATH = re.compile(r"(?i)://|^\W*postgres(?:ql)?:|(?:^|\s)(?:host|dbname|password)=")


def locate_ledger(
    home: PathLike | None, db: PathLike | None
) -> tuple[Path, ConfigFile, Path | str]:
    """Return the home folder, its configuration file, and the database."""
    folder = locate_home(home)
    file = ConfigFile(folder)
    configured = DATABASE.read(file)
    if override := db or find_database_in_environment():
        return folder, file, parse_database(override)
    return folder, file, parse_database(configured, folder)


def find_database_in_environment() -> str | None:
    """Return the database that an environment variable names, if one does."""
    return get_environment().get("BRAINCONNECT_DB") or get_environment().get(aliases.DATABASE)


def parse_database(value: PathLike, base: Path | None = None) -> Path | str:
    """Return a SQLite file's absolute path, or a PostgreSQL URL as libpq reads it."""
    text = os.fspath(value)
    if postgres := _POSTGRES.fullmatch(text):
        return f"postgresql://{postgres[1]}"
    if text.startswith("sqlite:///"):
        return absolute_path(text.removeprefix("sqlite:///"), base)
    # Taken for a path, it would become an empty ledger with a password in its name.
    if _NOT_A_PATH.search(text):
        raise BackendError(
            "The database must be a file's path or postgresql://USER:PASSWORD@HOST/NAME; "
            "a server's address goes in BRAINCONNECT_URL."
        )
    return absolute_path(value, base)


def find_server_url(url: str | None = None) -> str:
    """Return the URL of the server to call, or "" if there is none."""
    return (url or get_environment().get("BRAINCONNECT_URL", "")).strip()


def is_server_url(url: str) -> bool:
    """Return whether a URL is plain enough for connect cards to put it in shell commands."""
    return re.fullmatch(r"https?://[\w.:\[\]-]+(?:/[\w./-]*)?", url) is not None


def locate_claude_folder() -> Path:
    """Return the folder of Claude Code's settings, skills, logs and memory."""
    return Path(get_environment().get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()


def has_chosen_lens(home: Path) -> bool:
    """Return whether `lens use` has chosen a lens for any ledger that this home is used with."""
    return any(home.glob(f"{ACTIVE_LENS_PREFIX}*"))
