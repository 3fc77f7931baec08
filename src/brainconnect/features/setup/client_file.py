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

Table = dict[str, Any]

_BOM = "\ufeff"


class ClientFile:
    """Change `data`, then `save`. `has_comments` is for a client that reads JSON with comments."""

    def __init__(self, path: Path, *, has_comments: bool = False) -> None:
        self.path, self._has_comments = path, has_comments
        self._found = self._read()
        self.exists = self._found is not None
        self._text = (self._found or "").removeprefix(_BOM)
        self._original = self._parsed(self._text)
        self.data = deepcopy(self._original)

    @property
    def is_changed(self) -> bool:
        return self.data != self._original

    def table(self, *keys: str) -> Table:
        """The table under the keys, which is made if it is missing."""
        table = self.data
        for key in keys:
            if table.get(key) is None:
                table[key] = {}
            if not isinstance(table := table[key], dict):
                raise self.mistake(f"`{key}` must hold named values")
        return table

    def get(self, *keys: str) -> Any:
        value: Any = self.data
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def remove(self, *keys: str) -> None:
        """Take out a value, and the tables that held nothing else."""
        del self.get(*keys[:-1])[keys[-1]]
        if keys[:-1] and not self.get(*keys[:-1]):
            self.remove(*keys[:-1])

    def new_text(self) -> str:
        try:
            rewritten = toml.rewrite if self.path.suffix == ".toml" else jsonc.rewrite
            text = rewritten(self._text, self.data)
            is_faithful = self._parsed(text) == self.data
        except jsonc.Ambiguous as twice:
            raise self.mistake(f"the key `{twice}` is there twice") from None
        except (ValueError, InvalidRequest):
            is_faithful = False
        if not is_faithful:
            raise InvalidRequest(
                f"{self.path} is laid out in a way that cannot be edited safely; "
                "paste in what `brainconnect mcp info` prints instead."
            )
        return _BOM * (self._found or "").startswith(_BOM) + text

    def is_emptied(self) -> bool:
        """Whether nothing is left of it, not even a comment or a link."""
        return not (self.data or self.path.is_symlink() or self.new_text().strip(_BOM + "{} \r\n"))

    def require_writable(self) -> None:
        target = self.path.resolve()
        folder = next(one for one in target.parents if one.exists())
        if not os.access(folder, os.W_OK) or (self.exists and not os.access(target, os.W_OK)):
            raise BackendError(f"{self.path} is read-only; make it and its folder writable.")

    def save(self, backups: Path, new_mode: int) -> Path | None:
        """Returns the copy of what was there before."""
        text = self.new_text()
        if self._read() != self._found:
            raise StateConflict(f"{self.path} changed just now; close the client and try again.")
        backup = None
        if self._found is not None:
            backup = backups / f"{self.path.name}.{datetime.now(UTC):%Y%m%dT%H%M%S%f}.bak"
            write_client_file(backup, self._found, 0o600)
        if self.is_emptied():
            self.path.unlink()
        else:
            write_client_file(self.path, text, new_mode)
        return backup

    def mistake(self, what: str) -> InvalidRequest:
        return InvalidRequest(f"In {self.path}, {what}; correct that. Nothing was changed.")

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
            raise self.mistake("the text is not UTF-8") from None

    def _parsed(self, text: str) -> Table:
        try:
            if self.path.suffix == ".toml":
                return tomllib.loads(text)
            data = jsonc.loads(text) if self._has_comments else json.loads(text.rstrip() or "{}")
        except json.JSONDecodeError as error:
            raise self.mistake(f"line {error.lineno} is not valid JSON ({error.msg})") from None
        except (ValueError, RecursionError) as error:
            raise self.mistake(f"the text cannot be parsed: {error}") from None
        if not isinstance(data, dict):
            raise self.mistake("line 1 must open an object, with {")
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
        if (owner := target.stat()).st_uid != draft.stat().st_uid:
            shutil.chown(draft, owner.st_uid, owner.st_gid)
