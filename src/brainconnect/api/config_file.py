"""Typed values out of `config.toml`, with a message for each way in which one can be wrong."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from brainconnect.domain.errors import BackendError

T = TypeVar("T", str, bool, int)

_TYPE_NAMES = {str: "text in quotes", bool: "true or false", int: "a whole number"}


def absolute(path: str | os.PathLike[str], base: Path | None = None) -> Path:
    return ((base or Path()) / os.path.expanduser(path)).absolute()  # noqa: PTH111


class ConfigFile:
    """Taking a key removes it, so what is left is what nothing reads."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._tables: dict[str, Any] = {}
        try:
            content = path.read_text(encoding="utf-8-sig")
            import tomllib

            self._tables = tomllib.loads(content)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            raise self.mistake(f"it cannot be read ({error.strerror})") from None
        except UnicodeDecodeError:
            raise self.mistake("it is not UTF-8 text") from None
        except ValueError as error:
            raise self.mistake(f"it is not valid TOML: {error}") from None

    def take(self, table: str, key: str, default: T) -> T:
        value: T = self._table(table).pop(key, default)
        if type(value) is not type(default) or "\0" in str(value):
            raise self.mistake(f"[{table}] {key} must be {_TYPE_NAMES[type(default)]}")
        return value

    def count(self, table: str, key: str, default: int, *, least: int = 1, most: int) -> int:
        value = self.take(table, key, default)
        if not least <= value <= most:
            raise self.mistake(f"[{table}] {key} must be from {least} to {most}")
        return value

    def number(self, table: str, key: str, default: float, *, least: float, most: float) -> float:
        value = self._table(table).pop(key, default)
        if type(value) not in (int, float) or not least <= value <= most:
            raise self.mistake(f"[{table}] {key} must be a number from {least:g} to {most:g}")
        return float(value)

    def names(self, table: str, key: str) -> tuple[str, ...]:
        value = self._table(table).pop(key, [])
        names = value if isinstance(value, list) else [value]
        if not all(isinstance(name, str) and "\0" not in name for name in names):
            raise self.mistake(f'[{table}] {key} must be a list of names, as in ["one", "two"]')
        return tuple(names)

    def keys(self, table: str) -> list[str]:
        return list(self._table(table))

    def repeated(self, table: str, key: str) -> list[str]:
        """The names under which each `[[table.key]]` can be read as a table."""
        parent = self._table(table)
        listed = parent.get(key, [])
        if not (isinstance(listed, list) and all(isinstance(one, dict) for one in listed)):
            raise self.mistake(f"each of {table}.{key} must be a table, written [[{table}.{key}]]")
        parent[key] = {str(number): one for number, one in enumerate(listed, start=1)}
        return [f"{table}.{key}.{number}" for number in parent[key]]

    def untaken(self) -> tuple[str, ...]:
        return tuple(_leaves(self._tables, ()))

    def mistake(self, what: str) -> BackendError:
        return BackendError(f"In {self._path}, {what}; correct the file or remove it.")

    def _table(self, table: str) -> dict[str, Any]:
        values = self._tables
        for name in table.split("."):
            values = values.get(name, {})
            if not isinstance(values, dict):
                raise self.mistake(f"{table} must be a table, written [{table}]")
        return values


def _leaves(values: dict[str, Any], table: tuple[str, ...]) -> Iterator[str]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*table, key))
        else:
            yield f"[{'.'.join(table)}] {key}" if table else key
