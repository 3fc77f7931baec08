"""Recognises brainconnect-ai's folder, and finds its database, which may lie elsewhere."""

import os
import tomllib
from pathlib import Path

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.system.files import path_to_text, read_text
from brainconnect.features.importing.products.brainconnect_ai import database
from brainconnect.features.importing.products.interface import FoundLedger
from brainconnect.features.sources.readers import disk

DATABASE = "wiki.db"
_USUAL_PLACE = "~/.wiki-brain/wiki.db"


def find_database(path: Path, is_named: bool) -> FoundLedger | None:
    """Recognise a database file. In a folder, only one with the usual name is looked at."""
    if is_named:
        return in_file(path)
    if path.name == DATABASE and is_wiki(path):
        return FoundLedger(path, path.parent)
    return None


def in_file(path: Path) -> FoundLedger | None:
    """Any SQLite file: whether it is a wiki.db shows only once its log has been read too."""
    if not (path.is_file() and disk.is_sqlite(path)):
        return None
    is_below_root = path.parent.name == "db" and os.path.isdir(path.parent.parent / "raw")  # noqa: PTH112
    return FoundLedger(path, path.parent.parent if is_below_root else path.parent)


def is_wiki(path: Path) -> bool:
    return in_file(path) is not None and not database.is_another_programs(path)


def in_folder(folder: Path) -> FoundLedger | None:
    try:
        has = {path.name for path in folder.iterdir()}
    except OSError:
        return None
    # Our own home has a config.toml and a raw too, but no inbox.
    is_root = {"config.toml", "inbox", "raw"} <= has or {"config.toml", "db", "raw"} <= has
    if has.isdisjoint({"config.toml", "raw", "inbox"}):
        return None
    configured = _configured(folder) if "config.toml" in has else None
    places = [folder / DATABASE, folder / "db" / DATABASE]
    # A copy's configuration may still name the original, so what lies within the folder wins.
    if (
        configured
        and configured.is_relative_to(folder)
        and (is_root or configured.name == DATABASE)
    ):
        places.insert(0, configured)
    elsewhere = configured or Path(_USUAL_PLACE).expanduser()
    is_root = is_root and (configured is not None or {"inbox", "wiki"} <= has)
    for place in (*places, *([elsewhere] if is_root else [])):
        if is_wiki(place):
            return FoundLedger(place, folder, is_whole=True)
    if is_root:
        raise InvalidRequest(
            f"This is a brainconnect-ai folder, but no database is at {path_to_text(elsewhere)}; "
            f"copy its {DATABASE} into the folder, with the -wal file if there is one."
        )
    return None


def _configured(folder: Path) -> Path | None:
    try:
        named = tomllib.loads(read_text(folder / "config.toml"))["paths"]["db"]
        return folder / Path(named).expanduser()
    except (InvalidRequest, ValueError, LookupError, TypeError, RuntimeError):
        return None
