"""Parses `config.toml`, and keeps track of the keys that nothing has read."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from brainconnect.core.model.errors import BackendError


class ConfigFile:
    """The tables of a home's `config.toml`. A missing file counts as an empty one."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self._path = home / "config.toml"
        self._tables: dict[str, Any] = {}
        try:
            content = self._path.read_text(encoding="utf-8-sig")
            # Imported only when there is a file, to keep start-up short.
            import tomllib

            self._tables = tomllib.loads(content)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            raise self.error(f"it cannot be read ({error.strerror})") from None
        except UnicodeDecodeError:
            raise self.error("it is not UTF-8 text") from None
        except ValueError as error:
            raise self.error(f"it is not valid TOML: {error}") from None

    def pop(self, table: str, key: str, default: object) -> Any:
        """Return a key's unchecked value and remove the key, so that only unread keys remain."""
        return self._table(table).pop(key, default)

    def unread_in(self, table: str) -> list[str]:
        """List the keys of one table that have not been read yet."""
        return list(self._table(table))

    def unread_keys(self) -> tuple[str, ...]:
        """List every key that has not been read, as `[table] key`."""
        return tuple(_list_keys(self._tables, ()))

    def split_array(self, name: str) -> list[str]:
        """Turn the tables written `[[name]]` into `name.1`, `name.2`..., and return those names."""
        table, _, key = name.rpartition(".")
        parent = self._table(table)
        items = parent.get(key, [])
        if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
            raise self.error(f"each of {name} must be a table, written [[{name}]]")
        parent[key] = {str(number): item for number, item in enumerate(items, start=1)}
        return [f"{name}.{number}" for number in parent[key]]

    def error(self, problem: str) -> BackendError:
        """Build the error to raise for a problem in this file."""
        return BackendError(f"In {self._path}, {problem}; correct the file or remove it.")

    def _table(self, table: str) -> dict[str, Any]:
        values = self._tables
        for name in table.split("."):
            values = values.get(name, {})
            if not isinstance(values, dict):
                raise self.error(f"{table} must be a table, written [{table}]")
        return values


def _list_keys(values: dict[str, Any], table: tuple[str, ...]) -> Iterator[str]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _list_keys(value, (*table, key))
        else:
            yield f"[{'.'.join(table)}] {key}" if table else key
