"""Scratch folders for an unfinished backup or restore, and the clean-up of abandoned ones.

Such a folder holds a copy of the ledger, so one that a killed process left must be found again.
"""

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
_POINTER_SUFFIX = ".path"
_LOCK_NAME = "lock"
# An empty folder younger than this may belong to a process that has yet to take its lock.
_STARTING_SECONDS = 60


@contextmanager
def make_scratch_folder(folder: Path, home: Path | None = None) -> Iterator[Path]:
    """Yield a private folder inside `folder`, and delete it afterwards.

    Abandoned ones there are deleted first. With `home`, the folder's path is noted in the home, so
    that it can be found if this process is killed.
    """
    pointer = None
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        clear_abandoned(_list_folders_in(folder))
        with (
            tempfile.TemporaryDirectory(prefix=_PREFIX, dir=folder) as scratch,
            try_lock(Path(scratch, _LOCK_NAME), wait_seconds=None),
        ):
            if home:
                pointer = home / (Path(scratch).name + _POINTER_SUFFIX)
                # A full disk is a reason to back up elsewhere, and must not prevent it.
                with suppress(OSError):
                    pointer.write_bytes(os.fsencode(Path(scratch).absolute()))
            yield Path(scratch)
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
    """Return every scratch folder of this home, in use or not, wherever it is."""
    folders = {*_list_folders_in(home), *_list_folders_in(backups)}
    for pointer in home.glob(f"{_PREFIX}*{_POINTER_SUFFIX}"):
        with suppress(OSError):
            folder = Path(os.fsdecode(pointer.read_bytes()))
            if folder.name == pointer.name.removesuffix(_POINTER_SUFFIX) and folder.is_dir():
                folders.add(folder)
    return sorted(folders)


def is_abandoned(folder: Path) -> bool:
    """Return whether the process that made a scratch folder has died.

    It takes the folder's lock before writing anything, and holds it for as long as it lives.
    """
    try:
        is_empty = {file.name for file in folder.iterdir()} <= {_LOCK_NAME}
        if is_empty and folder.stat().st_mtime > time.time() - _STARTING_SECONDS:
            return False
        with try_lock(folder / _LOCK_NAME) as is_held:
            return is_held
    except OSError:
        return False


def clear_abandoned(folders: Iterable[Path], home: Path | None = None) -> list[Path]:
    """Delete the abandoned folders, and return the remaining ones that hold a copy."""
    remaining = []
    for folder in folders:
        if is_abandoned(folder):
            shutil.rmtree(folder, ignore_errors=True)
        if any(file.name != _LOCK_NAME for file in folder.glob("*")):
            remaining.append(folder)
        elif home and not folder.exists():
            (home / (folder.name + _POINTER_SUFFIX)).unlink(missing_ok=True)
    return remaining


def _list_folders_in(folder: Path) -> list[Path]:
    return [path for path in folder.glob(f"{_PREFIX}*") if path.is_dir()]
