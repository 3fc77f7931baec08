"""The source files under a folder. Links are never followed, so a walk stays inside it."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from brainconnect.core.model import limits
from brainconnect.core.model.reports import Remark
from brainconnect.core.system.git import IgnoreRules, is_ignored, read_ignore_files
from brainconnect.features.code.parsing.languages import (
    PARSER_VERSION,
    detect_language,
    is_manifest,
)

_IGNORE_FILES = (".gitignore", ".ignore", ".braneignore", ".brainconnectignore")
_OTHER_PEOPLES = ("node_modules", "__pycache__", "site-packages")
_MINIFIED_LINE_BYTES = 500


class SourceFile(NamedTuple):
    path: str
    content: bytes
    hash: str


def find_inherited_ignores(
    root: Path, start: Path, excludes: Iterable[Path] = ()
) -> IgnoreRules | None:
    """The patterns in force at `start`, or None if a walk from the root would not get there."""
    ignores, folder = read_ignore_files(root, excludes), root
    for name in start.relative_to(root).parts:
        ignores = read_ignore_files(folder, _IGNORE_FILES) + ignores
        folder /= name
        if _is_passed_over(folder, ignores):
            return None
    return ignores


def walk_source_files(
    root: Path, path: Path, ignores: IgnoreRules
) -> Iterator[SourceFile | Remark]:
    name = path.relative_to(root).as_posix()
    try:
        if not path.is_dir():
            if path.is_file() and (detect_language(name) or is_manifest(name)):
                yield _read(path, name)
            return
        ignores = read_ignore_files(path, _IGNORE_FILES) + ignores
        children = sorted(path.iterdir())
    except OSError as error:
        yield _skipped(name, f"it cannot be read ({error.strerror}); check its rights")
        return
    for child in children:
        is_folder, inner = child.is_dir(), child.relative_to(root).as_posix()
        is_wanted = is_folder or detect_language(inner) or is_manifest(inner)
        if not is_wanted or _is_passed_over(child, ignores):
            continue
        if child.is_symlink():
            yield _skipped(inner, "it is a link, which could lead outside the folder")
        elif is_folder and _holds(child, ".git"):
            yield _skipped(inner, "it is a repository of its own; learn it there")
        else:
            yield from walk_source_files(root, child, ignores)


def _is_passed_over(path: Path, ignores: IgnoreRules) -> bool:
    is_installed = path.name in _OTHER_PEOPLES or _holds(path, "pyvenv.cfg")
    return path.name.startswith(".") or is_installed or is_ignored(path, ignores)


def _holds(folder: Path, name: str) -> bool:
    try:
        return (folder / name).exists()
    except OSError:
        return False


def _read(path: Path, name: str) -> SourceFile | Remark:
    if not is_valid_source_path(name):
        return _skipped(name, "its path is too long, or has :: or an unprintable character")
    with path.open("rb") as file:
        content = file.read(limits.CODE_FILE_BYTES + 1)
    if len(content) > limits.CODE_FILE_BYTES:
        limit = limits.format_size(limits.CODE_FILE_BYTES)
        return _skipped(name, f"it is over the limit of {limit}")
    if b"\0" in content:
        return _skipped(name, "it is binary or UTF-16; save it as UTF-8")
    is_dense = len(content) > _MINIFIED_LINE_BYTES * (content.count(b"\n") + 10)
    if detect_language(name) == "javascript" and (is_dense or ".min." in path.name):
        return _skipped(name, "it is minified")
    return SourceFile(name, content, f"{PARSER_VERSION}:{hashlib.sha256(content).hexdigest()[:32]}")


def is_valid_source_path(path: str) -> bool:
    is_relative = not {"", ".", ".."} & set(path.split("/"))
    is_short = len(path.encode(errors="replace")) <= limits.LABEL_BYTES
    return is_relative and is_short and path.isprintable() and "::" not in path


def _skipped(name: str, reason: str) -> Remark:
    return Remark(name.encode(errors="replace").decode(), None, f"Skipped: {reason}.")
