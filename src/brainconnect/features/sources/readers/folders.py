"""Lists the files to read in a source folder, and moves them aside once they are read."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from brainconnect.core.config.settings import SourceFolder
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.reports import Remark
from brainconnect.core.system.files import path_to_text
from brainconnect.core.system.git import IgnoreRules, is_ignored, read_ignore_files

_PROCESSED_FOLDER = ".processed"
_PARTIAL_SUFFIXES = (".part", ".partial", ".crdownload", ".download", ".opdownload", ".tmp")
_EDITOR_PATTERNS = ("~$*", "*~", "#*#", "*.swp", "*.swo")
_SYSTEM_FILES = ("thumbs.db", "desktop.ini")


def list_files(folder: SourceFolder) -> tuple[list[Path], list[Remark]]:
    """Return the files to read, sorted, and a remark for each file or folder that is skipped."""
    try:
        results = list(_walk(folder.path, folder, []))
    except (FileNotFoundError, NotADirectoryError):
        raise InvalidRequest(f"There is no folder {folder.path}; check the path.") from None
    except OSError as error:
        raise InvalidRequest(
            f"{folder.path} cannot be read ({error.strerror}); check its rights."
        ) from None
    return (
        [result for result in results if isinstance(result, Path)],
        [result for result in results if isinstance(result, Remark)],
    )


def move_to_processed(path: Path, folder: SourceFolder) -> Path:
    """Move a file to the same place under .processed/, numbering it if the name is taken."""
    processed = folder.path / _PROCESSED_FOLDER
    if processed.is_symlink():
        raise InvalidRequest(f"{processed} is a link, which could lead anywhere; remove it.")
    target = None
    try:
        target = _reserve_name(processed / path.relative_to(folder.path))
        return path.replace(target)
    except OSError as error:
        if target:
            target.unlink()
        raise InvalidRequest(
            f"It could not be moved to {_PROCESSED_FOLDER}/ ({error.strerror}); "
            "check the folder's rights, or move it yourself."
        ) from None


def _reserve_name(wanted: Path) -> Path:
    """Create an empty file under this name or a numbered one, and return its path.

    Creating the file reserves its name, even against another process.
    """
    wanted.parent.mkdir(parents=True, exist_ok=True)
    numbers = itertools.count(2)
    target = wanted
    while True:
        with suppress(FileExistsError):
            target.touch(exist_ok=False)
            return target
        target = wanted.with_stem(f"{wanted.stem}-{next(numbers)}")


def _walk(directory: Path, folder: SourceFolder, ignores: IgnoreRules) -> Iterator[Path | Remark]:
    paths = sorted(directory.iterdir())
    names = {path.name for path in paths}
    ignores = read_ignore_files(directory) + ignores
    for path in paths:
        relative = path.relative_to(folder.path)
        try:
            if relative == Path(_PROCESSED_FOLDER):
                continue
            if not path.is_dir() and not _is_included(relative, folder):
                continue
            if reason := _find_skip_reason(path, names, folder, ignores):
                yield Remark(path_to_text(relative), None, f"Skipped: {reason}.")
            elif path.is_dir():
                yield from _walk(path, folder, ignores)
            else:
                yield path
        except OSError as error:
            problem = f"Skipped: cannot be read ({error.strerror}); check its rights."
            yield Remark(path_to_text(relative), None, problem)


def _is_included(relative: Path, folder: SourceFolder) -> bool:
    """Return whether a file's name or path matches the folder's `include`, if it has one."""
    spellings = (relative.name.lower(), relative.as_posix().lower())
    return not folder.include or any(
        fnmatchcase(spelling, pattern.lower().removeprefix("**/"))
        for pattern in folder.include
        for spelling in spellings
    )


def _find_skip_reason(
    path: Path, sibling_names: set[str], folder: SourceFolder, ignores: IgnoreRules
) -> str | None:
    name = path.name.lower()
    if name.startswith(".") or name in _SYSTEM_FILES:
        return "hidden"
    if path.is_symlink():
        return "a link, which could lead outside the folder"
    if is_ignored(path, ignores):
        return "ignored by .gitignore"
    # Firefox holds the final name with an empty file until the download is done.
    if name.endswith(_PARTIAL_SUFFIXES) or f"{path.name}.part" in sibling_names:
        return "an unfinished download or a temporary file"
    if path.is_dir():
        if name == "node_modules":
            return "a folder of packages"
        return None if folder.recursive else "a subfolder, and this folder is not read recursively"
    if any(fnmatchcase(name, pattern) for pattern in _EDITOR_PATTERNS):
        return "an editor's lock or backup file"
    return None if path.is_file() else "a pipe, a socket or a device"
