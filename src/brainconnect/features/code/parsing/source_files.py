"""Finds and reads the source files under a folder. No link is followed, so it stays inside."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from brainconnect.core.config import aliases
from brainconnect.core.model import limits
from brainconnect.core.model.reports import Remark
from brainconnect.core.system.git import IgnoreRules, is_ignored, read_ignore_files
from brainconnect.features.code.parsing.languages import (
    PARSER_VERSION,
    detect_language,
    is_manifest,
)

_IGNORE_FILES = (".gitignore", ".ignore", aliases.IGNORE_FILE, ".brainconnectignore")
_GENERATED_FOLDERS = ("node_modules", "__pycache__", "site-packages")
# JavaScript whose lines are longer than this on average is taken to be minified.
_MINIFIED_LINE_BYTES = 500


class SourceFile(NamedTuple):
    """A source file or a manifest. Its path is from the root, with forward slashes."""

    path: str
    content: bytes
    hash: str


def find_inherited_ignores(
    root: Path, start: Path, excludes: Iterable[Path] = ()
) -> IgnoreRules | None:
    """Return the ignore rules of the folders above `start`, or None if `start` is itself ignored.

    `excludes` are further files of rules, which apply from the root.
    """
    ignores = read_ignore_files(root, excludes)
    folder = root
    for name in start.relative_to(root).parts:
        ignores = read_ignore_files(folder, _IGNORE_FILES) + ignores
        folder /= name
        if _is_excluded(folder, ignores):
            return None
    return ignores


def walk_source_files(
    root: Path, path: Path, ignores: IgnoreRules
) -> Iterator[SourceFile | Remark]:
    """Yield the source files and manifests at or under a path, in order of name.

    One that cannot be used gives a remark that says why. One that is ignored gives nothing.
    """
    relative_path = path.relative_to(root).as_posix()
    try:
        if not path.is_dir():
            if path.is_file() and _is_parsed(relative_path):
                yield _read_file(path, relative_path)
            return
        ignores = read_ignore_files(path, _IGNORE_FILES) + ignores
        children = sorted(path.iterdir())
    except OSError as error:
        yield _report_skip(relative_path, f"it cannot be read ({error.strerror}); check its rights")
        return

    for child in children:
        child_path = child.relative_to(root).as_posix()
        is_folder = child.is_dir()
        if not (is_folder or _is_parsed(child_path)) or _is_excluded(child, ignores):
            continue
        if child.is_symlink():
            yield _report_skip(child_path, "it is a link, which could lead outside the folder")
        elif is_folder and _has_child(child, ".git"):
            yield _report_skip(child_path, "it is a repository of its own; learn it there")
        else:
            yield from walk_source_files(root, child, ignores)


def is_valid_source_path(path: str) -> bool:
    """Return whether a path is relative, printable and short enough to be part of a symbol's id."""
    is_relative = {"", ".", ".."}.isdisjoint(path.split("/"))
    is_short = len(path.encode(errors="replace")) <= limits.LABEL_BYTES
    return is_relative and is_short and path.isprintable() and "::" not in path


def _is_parsed(path: str) -> bool:
    return detect_language(path) is not None or is_manifest(path)


def _is_excluded(path: Path, ignores: IgnoreRules) -> bool:
    """Return whether a file or a folder is hidden, generated, a virtual environment, or ignored."""
    is_generated = path.name in _GENERATED_FOLDERS or _has_child(path, "pyvenv.cfg")
    return path.name.startswith(".") or is_generated or is_ignored(path, ignores)


def _has_child(folder: Path, name: str) -> bool:
    try:
        return (folder / name).exists()
    except OSError:
        return False


def _read_file(path: Path, relative_path: str) -> SourceFile | Remark:
    if not is_valid_source_path(relative_path):
        reason = "its path is too long, or has :: or an unprintable character"
        return _report_skip(relative_path, reason)
    with path.open("rb") as file:
        content = file.read(limits.CODE_FILE_BYTES + 1)
    if len(content) > limits.CODE_FILE_BYTES:
        limit = limits.format_size(limits.CODE_FILE_BYTES)
        return _report_skip(relative_path, f"it is over the limit of {limit}")
    if b"\0" in content:
        return _report_skip(relative_path, "it is binary or UTF-16; save it as UTF-8")
    # The ten spare lines keep a small file with one long line from counting.
    has_long_lines = len(content) > _MINIFIED_LINE_BYTES * (content.count(b"\n") + 10)
    if detect_language(relative_path) == "javascript" and (has_long_lines or ".min." in path.name):
        return _report_skip(relative_path, "it is minified")
    digest = hashlib.sha256(content).hexdigest()[:32]
    return SourceFile(relative_path, content, f"{PARSER_VERSION}:{digest}")


def _report_skip(path: str, reason: str) -> Remark:
    return Remark(path.encode(errors="replace").decode(), None, f"Skipped: {reason}.")
