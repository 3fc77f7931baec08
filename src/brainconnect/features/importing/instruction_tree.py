"""Follows the links and `@path` includes of a folder's instruction files, never out of it."""

import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.system.files import read_text
from brainconnect.features.code.anchors.checkout import Checkout
from brainconnect.features.importing.documents import is_markdown_name
from brainconnect.features.importing.includes import (
    MOST_INCLUDE_STEPS,
    find_includes,
    resolve_include,
)
from brainconnect.features.importing.instruction_names import (
    InstructionPath,
    is_personal_file,
    parse_instruction_path,
)
from brainconnect.features.importing.knowledge_paths import is_own_instruction_file, is_vendored
from brainconnect.features.importing.markdown_filler import only_points
from brainconnect.features.importing.rule_settings import split_settings

_HEADING_OR_COMMENT = re.compile(r"(?ms)^#{1,6} [^\n]{0,40}$|<!--.*?(?:-->|\Z)")
_PATH_IN_PROSE = re.compile(r"[\w./-]+")


class FileTree:
    """The files below one folder, each read once. Paths are relative, with forward slashes."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._texts: dict[str, str | None] = {}

    def resolve(self, path: str) -> str | None:
        """Follow any links, and return the real path if it is below the root."""
        if "\0" in path:
            return None
        real = Path(os.path.realpath(self.root / path))
        if not real.is_relative_to(self.root):
            return None
        relative = real.relative_to(self.root)
        # A submodule, or a clone inside this one, is another repository.
        folders = [self.root / folder for folder in relative.parents[:-1]]
        is_foreign = ".git" in relative.parts or any(
            os.path.lexists(folder / ".git") for folder in folders
        )
        return None if is_foreign else relative.as_posix()

    def resolve_markdown(self, path: str) -> str | None:
        """Return the real path of a Markdown file below the root, or else None."""
        real = self.resolve(path)
        # Unlike `Path.is_file`, this raises nothing, even for a name that is too long.
        is_file = real is not None and os.path.isfile(self.root / real)  # noqa: PTH113
        return real if is_file and is_markdown_name(PurePosixPath(real or "")) else None

    def read(self, path: str) -> str | None:
        """Return a file's text. It is None if that fails, which its import will explain."""
        if path not in self._texts:
            try:
                self._texts[path] = read_text(self.root / path)
            except InvalidRequest:
                self._texts[path] = None
        return self._texts[path]

    def is_pointer(self, path: str) -> bool:
        """Return whether a file has nothing to say but which other files to read."""
        text = self.read(path)
        if text is None:
            return False
        _, body = split_settings(text)
        return only_points(_HEADING_OR_COMMENT.sub("", body))

    def follow_includes(self, start: str) -> list[str]:
        """Return the real paths of the Markdown files that a file pulls in, at any depth."""
        reached = {start: None}
        latest = [start]
        for _ in range(MOST_INCLUDE_STEPS):
            found = (included for path in latest for included in self._find_included(path))
            latest = [path for path in dict.fromkeys(found) if path not in reached]
            reached |= dict.fromkeys(latest)
        return list(reached)[1:]

    def _find_included(self, path: str) -> list[str]:
        text = self.read(path) or ""
        written = find_includes(text)
        if self.is_pointer(path):
            # "See AGENTS.md" means the same without the `@`.
            words = _PATH_IN_PROSE.findall(_HEADING_OR_COMMENT.sub("", text))
            written += [word.rstrip(".") for word in words]
        inner = filter(None, (resolve_include(path, include) for include in written))
        real = filter(None, map(self.resolve_markdown, inner))
        return [included for included in real if not is_vendored(included)]


def trace_instructions(tree: FileTree, paths: Iterable[str]) -> dict[str, str | None]:
    """Return each real file that these instruction files give an agent, with its `included_by`.

    A link or a copy counts as pulling in its original, so that the text is imported once.
    """
    # For each file, the instruction files that pass their own condition on to it.
    includers: dict[str, list[str]] = {}
    originals: dict[tuple[InstructionPath | None, str], str] = {}
    copies = set()
    for path in sorted(paths, key=_rank_as_original):
        real = tree.resolve_markdown(path)
        if real is None:
            continue
        text = tree.read(real)
        original = real
        if text and not tree.is_pointer(real):
            original = originals.setdefault((parse_instruction_path(path), text.strip()), real)
        if original != real == path:
            copies.add(real)
        includers.setdefault(original, [])
        if original != path and _may_take_over(path, original, is_alias=True):
            includers[original].append(path)
        settings, _ = split_settings(text or "")
        pulled_in = tree.follow_includes(real)
        is_alias = len(pulled_in) == 1 and tree.is_pointer(real)
        for included in pulled_in:
            includers.setdefault(included, [])
            # A `File` cannot carry its includer's patterns, so it must not pass for their rule.
            if not settings.patterns and _may_take_over(path, included, is_alias=is_alias):
                includers[included].append(path)
    return {path: _choose_includer(by) for path, by in includers.items() if path not in copies}


def is_pulled_in(checkout: Checkout, path: str, last_includer: str) -> bool:
    """Return whether an instruction file pulls in this one. `last_includer` is tried first."""
    tree = FileTree(checkout.root)
    includer = tree.resolve_markdown(last_includer)
    if includer and (includer == path or path in tree.follow_includes(includer)):
        return True
    return path in trace_instructions(tree, filter(is_own_instruction_file, checkout.list_paths()))


def _may_take_over(including: str, included: str, *, is_alias: bool) -> bool:
    """Return whether a file's rules apply wherever those of the file that pulls it in do.

    A nested instruction file keeps to its own folder, unless it is merely kept there.
    """
    own = parse_instruction_path(included)
    if own is None:
        return True
    folder = _folder_of(including)
    if not own.folder.startswith(folder):
        return False
    below = own.folder.removeprefix(folder)
    return not below or is_alias or below in (".agents/", ".ai/", ".claude/", ".codex/")


def _choose_includer(includers: list[str]) -> str | None:
    """Return the includer whose folder covers the others', if there is one."""
    if not includers:
        return None
    widest = min(includers, key=_rank_as_includer)
    covers_all = all(_folder_of(other).startswith(_folder_of(widest)) for other in includers)
    return widest if covers_all else None


def _folder_of(path: str) -> str:
    place = parse_instruction_path(path)
    return place.folder if place else ""


def _rank_as_original(path: str) -> tuple[int, bool, bool, str]:
    """Of several copies, keep the one that most clients read."""
    return len(_folder_of(path)), is_personal_file(path), not path.endswith("AGENTS.md"), path


def _rank_as_includer(path: str) -> tuple[bool, int, bool, bool, str]:
    """Prefer one that is always on, and then Claude Code's, which does follow `@path`."""
    place = parse_instruction_path(path)
    is_on_request = place is not None and not place.is_on_by_default
    is_claudes = path.endswith("CLAUDE.md")
    return is_on_request, len(_folder_of(path)), is_personal_file(path), not is_claudes, path
