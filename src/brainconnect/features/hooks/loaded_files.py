"""Works out which instruction files a client loads by itself, from what is on disk now.

Their passages would only be in the agent's context twice. Where it is unsure whether a client loads
a file, the file is not listed: a repeat costs less than a rule that never arrives.
"""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from brainconnect.core.system.invocation import absolute_path, get_environment
from brainconnect.features.importing.includes import MOST_INCLUDE_STEPS, find_includes

_MOST_FILES = 500
_MOST_BYTES_READ = 500_000


class _Habits(NamedTuple):
    """What a client loads. Each name is a glob pattern that starts at a folder."""

    # In each folder from the repository's root down to the one where the conversation started.
    at_start: tuple[str, ...]
    # In each folder above a file that the agent edits.
    nested: tuple[str, ...] = ()
    # In the client's own folder, which a variable can move.
    personal: tuple[str, ...] = ()
    folder: str = ""
    folder_variable: str = ""
    follows_includes: bool = False


_AGENTS = "AGENTS.md"
_CODEX_OVERRIDE = "AGENTS.override.md"
_CLAUDE = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_CLAUDE_RULES = ".claude/rules/**/*.md"
_CURSOR_RULES = ".cursor/rules/**/*.mdc"
_COPILOT = (".github/copilot-instructions.md", ".github/instructions/**/*.instructions.md")
_COPILOT_CLI = (*_COPILOT, _AGENTS, "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md")
_CLIENTS = {
    "claude-code": _Habits(
        at_start=(*_CLAUDE, _CLAUDE_RULES),
        nested=(*_CLAUDE, _CLAUDE_RULES),
        personal=("CLAUDE.md", "rules/**/*.md"),
        folder="~/.claude",
        folder_variable="CLAUDE_CONFIG_DIR",
        follows_includes=True,
    ),
    "codex": _Habits(
        at_start=(_CODEX_OVERRIDE, _AGENTS),
        personal=(_CODEX_OVERRIDE, _AGENTS),
        folder="~/.codex",
        folder_variable="CODEX_HOME",
    ),
    "copilot": _Habits(at_start=_COPILOT_CLI, nested=_COPILOT_CLI, follows_includes=True),
    "cursor": _Habits(
        at_start=(_AGENTS, "CLAUDE.md", ".cursorrules", _CURSOR_RULES), nested=(_AGENTS,)
    ),
    "gemini": _Habits(
        at_start=("GEMINI.md",),
        nested=("GEMINI.md",),
        personal=("GEMINI.md",),
        folder="~/.gemini",
        follows_includes=True,
    ),
    "vscode": _Habits(at_start=(*_COPILOT, _AGENTS, *_CLAUDE, _CLAUDE_RULES)),
}
_ALL_NAMES = tuple(dict.fromkeys(name for habits in _CLIENTS.values() for name in habits.at_start))


def find_loaded_files(
    client: str, start: Path, edited: Path | None, attached: Sequence[Path]
) -> list[str]:
    """Return the files whose text a client gives its agent, with their links and copies.

    `start` is the conversation's folder, and `attached` has the files that its log shows were
    loaded since. A path starts at the root of the repository of `edited`, or else of `start`. One
    outside that repository is absolute.
    """
    habits = _CLIENTS.get(client.removesuffix("-cli"))
    if habits is None:
        return []
    if client == "claude-code":
        # The conversation's folder follows the agent's `cd`, and what was loaded does not.
        start_folders = _list_folders(
            absolute_path(get_environment().get("CLAUDE_PROJECT_DIR") or start)
        )
    else:
        start_folders = _list_folders(start)
    edited_folders = _list_folders(edited.parent) if edited else []
    # A client loads nothing from another repository.
    nested_folders = edited_folders if start_folders[-1] in edited_folders else []

    files = [*attached, *_find_files(start_folders, habits.at_start)]
    files += _find_files(nested_folders, habits.nested)
    files += _find_files([_get_own_folder(habits)], habits.personal)
    if client == "claude-code" and _claude_loads_agents_md(start_folders[0]):
        # It loads a nested one only when the agent reads in that folder, as `attached` shows.
        files += _find_files(start_folders, (_AGENTS,))
    if client == "codex":
        files = [file for file in files if not _is_overridden(file)]

    texts = _read_files(files, follow_includes=habits.follows_includes)
    loaded = set(texts)
    loaded_texts = set(texts.values())
    for other in _find_files(dict.fromkeys([*start_folders, *edited_folders]), _ALL_NAMES):
        if other not in loaded and _read_text(other) in loaded_texts:
            loaded.add(other)
    root = (edited_folders or _list_folders(start))[-1]
    return sorted({name for file in loaded for name in _list_names(file, root)})[:_MOST_FILES]


def _list_folders(folder: Path) -> list[Path]:
    """Return a folder and those above it, as far as its repository's root, if it has one."""
    folder = Path(os.path.realpath(folder))
    folders = []
    for each in (folder, *folder.parents):
        folders.append(each)
        if os.path.lexists(each / ".git"):
            break
    return folders


def _get_own_folder(habits: _Habits) -> Path:
    return absolute_path(get_environment().get(habits.folder_variable) or habits.folder)


def _find_files(folders: Iterable[Path], names: Sequence[str]) -> Iterator[Path]:
    for folder in folders:
        for name in names:
            with suppress(OSError):
                found = folder.glob(name) if "*" in name else [folder / name]
                yield from filter(Path.is_file, found)


def _claude_loads_agents_md(start: Path) -> bool:
    """Return whether Claude Code loads AGENTS.md. By default it does if there is no CLAUDE.md."""
    own_folder = _get_own_folder(_CLIENTS["claude-code"])
    mode = "claude-md-or-agents-md"
    with suppress(OSError, ValueError, LookupError, TypeError):
        settings = json.loads((own_folder / "settings.json").read_bytes())
        mode = settings["pluginConfigs"]["agents-md@builtin"]["options"]["instructionFiles"]
    if mode != "claude-md-or-agents-md":
        return mode == "claude-md-and-agents-md"
    return all(file.parent == own_folder for file in _find_files((start, *start.parents), _CLAUDE))


def _is_overridden(file: Path) -> bool:
    return file.name == _AGENTS and file.with_name(_CODEX_OVERRIDE).is_file()


def _read_files(files: list[Path], *, follow_includes: bool) -> dict[Path, str]:
    """Return the texts of these files, and optionally of those that they pull in with `@path`."""
    texts: dict[Path, str] = {}
    for _ in range(MOST_INCLUDE_STEPS + 1):
        included = []
        for file in files:
            if file in texts or len(texts) == _MOST_FILES or not (text := _read_text(file)):
                continue
            texts[file] = text
            for name in find_includes(text) if follow_includes else ():
                # Unlike that of `Path`, this raises nothing for an unknown user.
                target = file.parent / os.path.expanduser(name)  # noqa: PTH111
                included.append(Path(os.path.normpath(target)))
        files = included
    return texts


def _read_text(file: Path) -> str:
    """Return a file's text, whatever its line ends. It is empty if there is no such file."""
    with suppress(OSError, ValueError):
        if file.is_file():
            with file.open(encoding="utf-8-sig", errors="replace") as opened:
                return opened.read(_MOST_BYTES_READ).strip()
    return ""


def _list_names(file: Path, root: Path) -> Iterator[str]:
    """Yield the names under which a file, or what it links to, may have been imported."""
    for path in (file, Path(os.path.realpath(file))):
        if path.is_relative_to(root) and os.path.lexists(root / ".git"):
            yield path.relative_to(root).as_posix()
        yield str(path)
