"""Folders for the unfinished copy of a backup or a restore, and those that killed ones left."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from brainconnect.core.model.errors import BackendError
from brainconnect.core.system.locks import try_lock

_PREFIX = ".brainconnect-partial-"
# The ending of a file in the home that holds the path of a scratch folder somewhere else.
_POINTER = ".path"
_LOCK = "lock"
_STARTING_SECONDS = 60


@contextmanager
def make_scratch_folder(folder: Path, home: Path | None = None) -> Iterator[Path]:
    """A private folder that is gone afterwards. Those that killed processes left go first.

    With `home`, its place is noted there, so that it can be found if this process is killed.
    """
    pointer = None
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        clear_abandoned(_folders_in(folder))
        with (
            tempfile.TemporaryDirectory(prefix=_PREFIX, dir=folder) as made,
            try_lock(Path(made, _LOCK), wait_seconds=None),
        ):
            if home:
                pointer = home / (Path(made).name + _POINTER)
                # A full disk is a reason to back up elsewhere, and must not prevent it.
                with suppress(OSError):
                    pointer.write_bytes(os.fsencode(Path(made).absolute()))
            yield Path(made)
    except OSError as error:
        raise BackendError(
            f"{folder} cannot be written ({error.strerror}); free some space there, or make it "
            "a folder that you may write to."
        ) from error
    finally:
        if pointer:
            with suppress(OSError):
                pointer.unlink()


def find_scratch_folders(home: Path, backups: Path) -> list[Path]:
    """Every scratch folder of this home, in use or not, and wherever it is."""
    found = {*_folders_in(home), *_folders_in(backups)}
    for pointer in home.glob(f"{_PREFIX}*{_POINTER}"):
        with suppress(OSError):
            folder = Path(os.fsdecode(pointer.read_bytes()))
            if folder.name == pointer.name.removesuffix(_POINTER) and folder.is_dir():
                found.add(folder)
    return sorted(found)


def is_abandoned(folder: Path) -> bool:
    """Its owner holds the lock for as long as it lives, and takes it before writing anything."""
    try:
        is_empty = {file.name for file in folder.iterdir()} <= {_LOCK}
        if is_empty and folder.stat().st_mtime > time.time() - _STARTING_SECONDS:
            return False
        with try_lock(folder / _LOCK) as is_held:
            return is_held
    except OSError:
        return False


def clear_abandoned(folders: Iterable[Path], home: Path | None = None) -> list[Path]:
    """Delete the folders that killed processes left. Returns the others that hold a copy."""
    remaining = []
    for folder in folders:
        if is_abandoned(folder):
            shutil.rmtree(folder, ignore_errors=True)
        if any(file.name != _LOCK for file in folder.glob("*")):
            remaining.append(folder)
        elif home and not folder.exists():
            (home / (folder.name + _POINTER)).unlink(missing_ok=True)
    return remaining


def _folders_in(folder: Path) -> list[Path]:
    return [path for path in folder.glob(f"{_PREFIX}*") if path.is_dir()]
