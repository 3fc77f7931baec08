"""Ignore files, read as git reads them."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# The patterns in force, each set with its folder, the nearest first.
Ignores = list[tuple[Path, "GitIgnoreSpec"]]


def ignores_in(folder: Path, names: Iterable[str | Path] = (".gitignore",)) -> Ignores:
    """A later file's patterns override an earlier one's."""
    # Git does not follow an ignore file that is a link, either.
    files = [file for name in names if (file := folder / name).is_file() and not file.is_symlink()]
    if not files:
        return []
    from pathspec import GitIgnoreSpec
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    patterns = []
    for file in files:
        for line in file.read_text("utf-8-sig", "surrogateescape").splitlines():
            # Git passes over a malformed pattern too.
            with suppress(ValueError):
                patterns.append(GitIgnoreSpecPattern(line))
    return [(folder, GitIgnoreSpec(patterns))]


def is_ignored(path: Path, ignores: Ignores) -> bool:
    ending = "/" if path.is_dir() else ""
    for base, patterns in ignores:
        verdict = patterns.check_file(path.relative_to(base).as_posix() + ending).include
        if verdict is not None:
            return verdict
    return False
