"""Reads a wiki.db without touching it."""

import json
import os
import shutil
import tempfile
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import apsw

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.system.files import path_to_text, read_text
from brainconnect.features.importing.products.brainconnect_ai import database
from brainconnect.features.importing.reader_types import FoundLedger
from brainconnect.features.sources.readers import disk

Row = dict[str, Any]
Tables = defaultdict[str, list[Row]]

_IDENTIFYING_TABLES = {"claims", "sources"}
_FILE_ENDINGS = ("", "-wal", "-journal")
_DERIVED_TABLES = ("claims_fts", "summaries_fts", "sqlite_", "embeddings", "gather_events")
_COPY_ATTEMPTS = 5
DATABASE_NAME = "wiki.db"
_USUAL_PLACE = "~/.wiki-brain/wiki.db"


def is_another_programs(path: Path) -> bool:
    """A damaged database is not known to be, so that reading it reports the damage."""
    try:
        with _open_copy(path) as connection:
            return not {*_table_names(connection)} >= _IDENTIFYING_TABLES
    except InvalidRequest:
        return False


def read_tables(path: Path) -> Tables:
    """Every table's rows. A table that an older schema lacks has none."""
    with _open_copy(path) as connection:
        names = _table_names(connection)
        if not {*names} >= _IDENTIFYING_TABLES:
            raise InvalidRequest(_describe_wrong_database(names))
        return defaultdict(list, {name: _read_rows(connection, name) for name in names})


def group_rows(rows: list[Row], column: str) -> defaultdict[Any, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.get(column)].append(row)
    return groups


def index_by_id(rows: list[Row]) -> dict[Any, Row]:
    return {row.get("id"): row for row in rows}


def read_json_column(row: Row, column: str, shape: type) -> Any:
    """A column that holds a JSON list or object."""
    try:
        value = json.loads(row.get(column) or "null")
    except (ValueError, TypeError, RecursionError):
        value = ...
    if value is not None and not isinstance(value, shape):
        raise InvalidRequest(f"Its `{column}` is not the JSON that it should be; correct the row.")
    return value or shape()


@contextmanager
def _open_copy(path: Path) -> Iterator[apsw.Connection]:
    try:
        with (
            _copy_database(path.resolve()) as copy,
            closing(apsw.Connection(str(copy))) as connection,
        ):
            connection.pragma("trusted_schema", False)
            yield connection
    except apsw.Error as error:
        raise InvalidRequest(
            f"The database cannot be read ({error}); import a backup of it, or what the sqlite3 "
            "program's .recover command saves."
        ) from None
    except OSError as error:
        raise InvalidRequest(
            f"The database cannot be copied for reading ({error.strerror}); check its rights, and "
            "the room in the temporary folder."
        ) from None


def _table_names(connection: apsw.Connection) -> list[str]:
    listed = connection.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")
    return [str(name) for (name,) in listed if not str(name).startswith(_DERIVED_TABLES)]


@contextmanager
def _copy_database(path: Path) -> Iterator[Path]:
    """SQLite leaves files beside a database even to read it, or else ignores its log."""
    with tempfile.TemporaryDirectory(prefix="brainconnect-") as scratch:
        for _ in range(_COPY_ATTEMPTS):
            before = _file_stamps(path)
            for ending in _FILE_ENDINGS:
                target = Path(scratch, f"wiki.db{ending}")
                try:
                    shutil.copyfile(f"{path}{ending}", target)
                except FileNotFoundError:
                    target.unlink(missing_ok=True)
            if _file_stamps(path) == before:
                yield Path(scratch, "wiki.db")
                return
    raise InvalidRequest("The database keeps changing; stop brainconnect-ai, and import it again.")


def _file_stamps(path: Path) -> list[tuple[int, int] | None]:
    def stamp(file: Path) -> tuple[int, int] | None:
        try:
            found = file.stat()
        except FileNotFoundError:
            return None
        return found.st_size, found.st_mtime_ns

    return [stamp(Path(f"{path}{ending}")) for ending in _FILE_ENDINGS]


def _read_rows(connection: apsw.Connection, table: str) -> list[Row]:
    columns = connection.execute("SELECT name FROM pragma_table_info(?)", (table,)).fetchall()
    names = [str(name) for (name,) in columns]
    # As bytes, so that one value that is not UTF-8 spoils only its own record.
    values = ", ".join(
        f"iif(typeof({one}) = 'text', CAST({one} AS BLOB), {one})"
        for one in map(_quote_name, names)
    )
    encoding = connection.pragma("encoding")
    return [
        {
            name: value.decode(encoding, "surrogateescape") if isinstance(value, bytes) else value
            for name, value in zip(names, row, strict=True)
        }
        for row in connection.execute(f"SELECT {values} FROM {_quote_name(table)} ORDER BY 1")
    ]


def _quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _describe_wrong_database(tables: list[str]) -> str:
    if {"entries", "citations", "events"} <= {*tables}:
        return (
            "This is a BrainConnect ledger; `brainconnect restore` it, or `export` it and import "
            "that file."
        )
    return "This SQLite database is not brainconnect-ai's; export its rows as CSV or JSON Lines."


def find_database(path: Path, is_named: bool) -> FoundLedger | None:
    """Recognise a database file. In a folder, only one with the usual name is looked at."""
    if is_named:
        return _find_in_file(path)
    if path.name == DATABASE_NAME and _is_wiki_database(path):
        return FoundLedger(path, path.parent)
    return None


def _find_in_file(path: Path) -> FoundLedger | None:
    """Any SQLite file: whether it is a wiki.db shows only once its log has been read too."""
    if not (path.is_file() and disk.is_sqlite(path)):
        return None
    is_below_root = path.parent.name == "db" and os.path.isdir(path.parent.parent / "raw")  # noqa: PTH112
    return FoundLedger(path, path.parent.parent if is_below_root else path.parent)


def _is_wiki_database(path: Path) -> bool:
    return _find_in_file(path) is not None and not database.is_another_programs(path)


def find_in_folder(folder: Path) -> FoundLedger | None:
    try:
        has = {path.name for path in folder.iterdir()}
    except OSError:
        return None
    # Our own home has a config.toml and a raw too, but no inbox.
    is_root = {"config.toml", "inbox", "raw"} <= has or {"config.toml", "db", "raw"} <= has
    if has.isdisjoint({"config.toml", "raw", "inbox"}):
        return None
    configured = _read_configured_path(folder) if "config.toml" in has else None
    places = [folder / DATABASE_NAME, folder / "db" / DATABASE_NAME]
    # A copy's configuration may still name the original, so what lies within the folder wins.
    if (
        configured
        and configured.is_relative_to(folder)
        and (is_root or configured.name == DATABASE_NAME)
    ):
        places.insert(0, configured)
    elsewhere = configured or Path(_USUAL_PLACE).expanduser()
    is_root = is_root and (configured is not None or {"inbox", "wiki"} <= has)
    for place in (*places, *([elsewhere] if is_root else [])):
        if _is_wiki_database(place):
            return FoundLedger(place, folder, is_whole=True)
    if is_root:
        raise InvalidRequest(
            f"This is a brainconnect-ai folder, but no database is at {path_to_text(elsewhere)}; "
            f"copy its {DATABASE_NAME} into the folder, with the -wal file if there is one."
        )
    return None


def _read_configured_path(folder: Path) -> Path | None:
    try:
        named = tomllib.loads(read_text(folder / "config.toml"))["paths"]["db"]
        return folder / Path(named).expanduser()
    except (InvalidRequest, ValueError, LookupError, TypeError, RuntimeError):
        return None
