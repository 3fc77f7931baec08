"""Reads a wiki.db without touching it."""

import json
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import apsw

from brainconnect.core.model.errors import InvalidRequest

Row = dict[str, Any]
Tables = defaultdict[str, list[Row]]

_TELLING_TABLES = {"claims", "sources"}
_COMPANIONS = ("", "-wal", "-journal")
_DERIVED = ("claims_fts", "summaries_fts", "sqlite_", "embeddings", "gather_events")
_COPY_ATTEMPTS = 5


def is_another_programs(path: Path) -> bool:
    """A damaged database is not known to be, so that reading it reports the damage."""
    try:
        with _opened(path) as connection:
            return not {*_table_names(connection)} >= _TELLING_TABLES
    except InvalidRequest:
        return False


def read(path: Path) -> Tables:
    """Every table's rows. A table that an older schema lacks has none."""
    with _opened(path) as connection:
        names = _table_names(connection)
        if not {*names} >= _TELLING_TABLES:
            raise InvalidRequest(_not_ours(names))
        return defaultdict(list, {name: _rows(connection, name) for name in names})


def grouped(rows: list[Row], column: str) -> defaultdict[Any, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.get(column)].append(row)
    return groups


def by_id(rows: list[Row]) -> dict[Any, Row]:
    return {row.get("id"): row for row in rows}


def unpacked(row: Row, column: str, shape: type) -> Any:
    """A column that holds a JSON list or object."""
    try:
        value = json.loads(row.get(column) or "null")
    except (ValueError, TypeError, RecursionError):
        value = ...
    if value is not None and not isinstance(value, shape):
        raise InvalidRequest(f"Its `{column}` is not the JSON that it should be; correct the row.")
    return value or shape()


@contextmanager
def _opened(path: Path) -> Iterator[apsw.Connection]:
    try:
        with _copy_of(path.resolve()) as copy, closing(apsw.Connection(str(copy))) as connection:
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
    return [str(name) for (name,) in listed if not str(name).startswith(_DERIVED)]


@contextmanager
def _copy_of(path: Path) -> Iterator[Path]:
    """SQLite leaves files beside a database even to read it, or else ignores its log."""
    with tempfile.TemporaryDirectory(prefix="brainconnect-") as scratch:
        for _ in range(_COPY_ATTEMPTS):
            before = _stamps(path)
            for ending in _COMPANIONS:
                target = Path(scratch, f"wiki.db{ending}")
                try:
                    shutil.copyfile(f"{path}{ending}", target)
                except FileNotFoundError:
                    target.unlink(missing_ok=True)
            if _stamps(path) == before:
                yield Path(scratch, "wiki.db")
                return
    raise InvalidRequest("The database keeps changing; stop brainconnect-ai, and import it again.")


def _stamps(path: Path) -> list[tuple[int, int] | None]:
    def stamp(file: Path) -> tuple[int, int] | None:
        try:
            found = file.stat()
        except FileNotFoundError:
            return None
        return found.st_size, found.st_mtime_ns

    return [stamp(Path(f"{path}{ending}")) for ending in _COMPANIONS]


def _rows(connection: apsw.Connection, table: str) -> list[Row]:
    columns = connection.execute("SELECT name FROM pragma_table_info(?)", (table,)).fetchall()
    names = [str(name) for (name,) in columns]
    # As bytes, so that one value that is not UTF-8 spoils only its own record.
    values = ", ".join(
        f"iif(typeof({one}) = 'text', CAST({one} AS BLOB), {one})" for one in map(_quoted, names)
    )
    encoding = connection.pragma("encoding")
    return [
        {
            name: value.decode(encoding, "surrogateescape") if isinstance(value, bytes) else value
            for name, value in zip(names, row, strict=True)
        }
        for row in connection.execute(f"SELECT {values} FROM {_quoted(table)} ORDER BY 1")
    ]


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _not_ours(tables: list[str]) -> str:
    if {"entries", "citations", "events"} <= {*tables}:
        return (
            "This is a BrainConnect ledger; `brainconnect restore` it, or `export` it and import "
            "that file."
        )
    return "This SQLite database is not brainconnect-ai's; export its rows as CSV or JSON Lines."
