"""A client's configuration file: read as plain data, and written back with the rest untouched."""

import json
import os
import shutil
import tomllib
from copy import deepcopy
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from brainconnect.core.model.errors import BackendError, InvalidRequest, StateConflict
from brainconnect.core.system.files import open_atomically
from brainconnect.features.setup import jsonc, toml

# A JSON object or a TOML table.
Table = dict[str, Any]

_BOM = "\ufeff"


class ClientFile:
    """A JSON or TOML file, which need not exist yet. Change its `data`, and then `save` it."""

    def __init__(self, path: Path, *, has_comments: bool = False) -> None:
        self.path = path
        self._has_comments = has_comments
        # Exactly what was read, or None if there is no file.
        self._content = self._read()
        self.exists = self._content is not None
        self._text = (self._content or "").removeprefix(_BOM)
        self._original_data = self._parse(self._text)
        self.data = deepcopy(self._original_data)

    @property
    def is_changed(self) -> bool:
        """Whether `data` differs from what was read."""
        return self.data != self._original_data

    def ensure_table(self, *keys: str) -> Table:
        """Return the table under the keys, making it if it is missing."""
        table = self.data
        for key in keys:
            if table.get(key) is None:
                table[key] = {}
            table = table[key]
            if not isinstance(table, dict):
                raise self.make_error(f"`{key}` must hold named values")
        return table

    def get(self, *keys: str) -> Any:
        """Return the value under the keys, or None."""
        value: Any = self.data
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def remove(self, *keys: str) -> None:
        """Take out a value, and the tables that held nothing else."""
        *parent_keys, key = keys
        parent = self.get(*parent_keys)
        del parent[key]
        if parent_keys and not parent:
            self.remove(*parent_keys)

    def make_text(self) -> str:
        """Return the file's text, edited to hold `data`. Refuse if that would not read back."""
        rewrite = toml.rewrite if self.path.suffix == ".toml" else jsonc.rewrite
        try:
            text = rewrite(self._text, self.data)
            reads_back = self._parse(text) == self.data
        except jsonc.DuplicateKey as key:
            raise self.make_error(f"the key `{key}` is there twice") from None
        except (ValueError, InvalidRequest):
            reads_back = False
        if not reads_back:
            raise InvalidRequest(
                f"{self.path} is laid out in a way that cannot be edited safely; "
                "paste in what `brainconnect mcp info` prints instead."
            )
        had_bom = (self._content or "").startswith(_BOM)
        return _BOM + text if had_bom else text

    def is_emptied(self) -> bool:
        """Return whether the file can go: it has no data or comment left, and is not a link."""
        return not (self.data or self.path.is_symlink() or self.make_text().strip(_BOM + "{} \r\n"))

    def require_writable(self) -> None:
        """Refuse if the file or its folder is read-only."""
        target = self.path.resolve()
        folder = next(parent for parent in target.parents if parent.exists())
        if not os.access(folder, os.W_OK) or (self.exists and not os.access(target, os.W_OK)):
            raise BackendError(f"{self.path} is read-only; make it and its folder writable.")

    def save(self, backup_folder: Path, new_mode: int) -> Path | None:
        """Write the file, or delete it if it is emptied. Return the backup of what was there."""
        text = self.make_text()
        if self._read() != self._content:
            raise StateConflict(f"{self.path} changed just now; close the client and try again.")
        backup = None
        if self._content is not None:
            backup = backup_folder / f"{self.path.name}.{datetime.now(UTC):%Y%m%dT%H%M%S%f}.bak"
            write_client_file(backup, self._content, 0o600)
        if self.is_emptied():
            self.path.unlink()
        else:
            write_client_file(self.path, text, new_mode)
        return backup

    def make_error(self, problem: str) -> InvalidRequest:
        """Return the error for something in the file that the person has to correct."""
        return InvalidRequest(f"In {self.path}, {problem}; correct that. Nothing was changed.")

    def _read(self) -> str | None:
        try:
            return self.path.read_bytes().decode()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise BackendError(
                f"{self.path} cannot be read ({error.strerror}); check it."
            ) from None
        except UnicodeDecodeError:
            raise self.make_error("the text is not UTF-8") from None

    def _parse(self, text: str) -> Table:
        try:
            if self.path.suffix == ".toml":
                return tomllib.loads(text)
            data = jsonc.loads(text) if self._has_comments else json.loads(text.rstrip() or "{}")
        except json.JSONDecodeError as error:
            raise self.make_error(f"line {error.lineno} is not valid JSON ({error.msg})") from None
        except (ValueError, RecursionError) as error:
            raise self.make_error(f"the text cannot be parsed: {error}") from None
        if not isinstance(data, dict):
            raise self.make_error("line 1 must open an object, with {")
        return data


def write_client_file(path: Path, text: str, new_mode: int) -> None:
    """Write a client's file, through any symbolic link. An old one keeps its mode and owner."""
    target = path.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with open_atomically(target, durable=True) as file:
            file.write(text.encode())
            _set_permissions(Path(file.name), target, new_mode)
    except OSError as error:
        raise BackendError(
            f"{path} cannot be written ({error.strerror}); fix that and run this again."
        ) from None


def _set_permissions(draft: Path, target: Path, new_mode: int) -> None:
    """Give a draft the mode and owner of the file that it replaces, or else `new_mode`."""
    draft.chmod(new_mode)
    if target.exists():
        shutil.copymode(target, draft)
        old = target.stat()
        if old.st_uid != draft.stat().st_uid:
            shutil.chown(draft, old.st_uid, old.st_gid)
