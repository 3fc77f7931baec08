"""Finds a wiki.db, which may lie outside its folder, and reads it without changing it."""

import json
import os
import shutil
import tempfile
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import apsw

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.system.files import path_to_text, read_text
from brainconnect.features.importing.reader_types import FoundLedger
from brainconnect.features.sources.readers import disk

Row = dict[str, Any]
Tables = defaultdict[str, list[Row]]

_IDENTIFYING_TABLES = {"claims", "sources"}
_FILE_ENDINGS = ("", "-wal", "-journal")
_DERIVED_TABLES = ("claims_fts", "summaries_fts", "sqlite_", "embeddings", "gather_events")
_COPY_ATTEMPTS = 5
DATABASE_NAME = "wiki.db"
_DEFAULT_PATH = "~/.wiki-brain/wiki.db"


def find_database(path: Path, is_named: bool) -> FoundLedger | None:
    """Recognise a database file. In a folder, only one with the usual name is looked at."""
    if is_named:
        return _find_in_file(path)
    if path.name == DATABASE_NAME and _is_wiki_database(path):
        return FoundLedger(path, path.parent)
    return None


def find_in_folder(folder: Path) -> FoundLedger | None:
    """Find a folder's database. Refuse a folder that is clearly brainconnect-ai's, but has none."""
    try:
        names = {path.name for path in folder.iterdir()}
    except OSError:
        return None
    if names.isdisjoint({"config.toml", "raw", "inbox"}):
        return None
    # Our own home has a config.toml and a raw too, but no inbox.
    looks_like_root = {"config.toml", "raw"} <= names and ("inbox" in names or "db" in names)
    configured = _read_configured_path(folder) if "config.toml" in names else None
    is_root = looks_like_root and (configured is not None or {"inbox", "wiki"} <= names)

    # A copy's configuration may still name the original, so what lies within the folder wins.
    paths = [folder / DATABASE_NAME, folder / "db" / DATABASE_NAME]
    if (
        configured
        and configured.is_relative_to(folder)
        and (looks_like_root or configured.name == DATABASE_NAME)
    ):
        paths.insert(0, configured)
    elsewhere = configured or Path(_DEFAULT_PATH).expanduser()
    if is_root:
        paths.append(elsewhere)
    for path in paths:
        if _is_wiki_database(path):
            return FoundLedger(path, folder, is_whole=True)
    if is_root:
        raise InvalidRequest(
            f"This is a brainconnect-ai folder, but no database is at {path_to_text(elsewhere)}; "
            f"copy its {DATABASE_NAME} into the folder, with the -wal file if there is one."
        )
    return None


def read_tables(path: Path) -> Tables:
    """Return every table's rows. A table that an older schema lacks has none."""
    with _open_copy(path) as connection:
        names = _table_names(connection)
        if not {*names} >= _IDENTIFYING_TABLES:
            raise InvalidRequest(_describe_wrong_database(names))
        return defaultdict(list, {name: _read_rows(connection, name) for name in names})


def group_rows(rows: list[Row], column: str) -> defaultdict[Any, list[Row]]:
    """List the rows under their values in a column."""
    groups = defaultdict(list)
    for row in rows:
        groups[row.get(column)].append(row)
    return groups


def index_by_id(rows: list[Row]) -> dict[Any, Row]:
    """Return the rows by their `id`."""
    return {row.get("id"): row for row in rows}


def read_json_column(row: Row, column: str, shape: type) -> Any:
    """Return a column's JSON list or object, as `shape` says. Null gives an empty one."""
    with suppress(ValueError, TypeError, RecursionError):
        value = json.loads(row.get(column) or "null")
        if value is None or isinstance(value, shape):
            return value or shape()
    raise InvalidRequest(f"Its `{column}` is not the JSON that it should be; correct the row.")


def _find_in_file(path: Path) -> FoundLedger | None:
    """Accept any SQLite file. Whether it is a wiki.db shows only once it is read with its log."""
    if not (path.is_file() and disk.is_sqlite(path)):
        return None
    is_below_root = path.parent.name == "db" and os.path.isdir(path.parent.parent / "raw")  # noqa: PTH112
    return FoundLedger(path, path.parent.parent if is_below_root else path.parent)


def _is_wiki_database(path: Path) -> bool:
    """Return whether a file is a wiki.db. A damaged database counts, so that it gets reported."""
    if _find_in_file(path) is None:
        return False
    try:
        with _open_copy(path) as connection:
            return set(_table_names(connection)) >= _IDENTIFYING_TABLES
    except InvalidRequest:
        return True


def _read_configured_path(folder: Path) -> Path | None:
    try:
        configured = tomllib.loads(read_text(folder / "config.toml"))["paths"]["db"]
        return folder / Path(configured).expanduser()
    except (InvalidRequest, ValueError, LookupError, TypeError, RuntimeError):
        return None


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
    """Copy a database and its log to a temporary folder, retrying if they change meanwhile.

    To read it in place, SQLite would either create files beside it or ignore its log.
    """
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
            status = file.stat()
        except FileNotFoundError:
            return None
        return status.st_size, status.st_mtime_ns

    return [stamp(Path(f"{path}{ending}")) for ending in _FILE_ENDINGS]


def _read_rows(connection: apsw.Connection, table: str) -> list[Row]:
    columns = connection.execute("SELECT name FROM pragma_table_info(?)", (table,)).fetchall()
    names = [str(name) for (name,) in columns]
    # As bytes, so that one value that is not UTF-8 spoils only its own record.
    values = ", ".join(
        f"iif(typeof({name}) = 'text', CAST({name} AS BLOB), {name})"
        for name in map(_quote_name, names)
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
