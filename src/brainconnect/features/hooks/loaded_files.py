"""Works out which instruction files a client loads by itself, from what is on disk now.

Their passages would only be in the agent's context twice. Where it is unsure whether a client loads
a file, the file is not listed: a repeat costs less than a rule that never arrives.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from brainconnect.core.system.invocation import absolute_path, get_environment
from brainconnect.features.hooks.clients import load_clients
from brainconnect.features.hooks.clients.description import Client
from brainconnect.features.importing.includes import MOST_INCLUDE_STEPS, find_includes

_MOST_FILES = 500
_MOST_BYTES_READ = 500_000


def find_loaded_files(
    client: Client, start: Path, edited: Path | None, attached: Sequence[Path]
) -> list[str]:
    """Return the files whose text a client gives its agent, with their links and copies.

    `start` is the conversation's folder, and `attached` has the files that its log shows were
    loaded since. A path starts at the root of the repository of `edited`, or else of `start`. One
    outside that repository is absolute.
    """
    habits = client.instructions
    if not habits.at_start:
        return []
    first_folder = get_environment().get(habits.start_variable) if habits.start_variable else None
    start_folders = _list_folders(absolute_path(first_folder or start))
    edited_folders = _list_folders(edited.parent) if edited else []
    # A client loads nothing from another repository.
    nested_folders = edited_folders if start_folders[-1] in edited_folders else []

    files = [*attached, *_find_files(start_folders, habits.at_start)]
    files += _find_files(nested_folders, habits.nested)
    files += _find_files([client.find_folder()], habits.personal)
    files = habits.adjust(files, start_folders)

    texts = _read_files(files, follow_includes=habits.follows_includes)
    loaded = set(texts)
    loaded_texts = set(texts.values())
    all_names = {name for each in load_clients() for name in each.instructions.at_start}
    for other in _find_files({*start_folders, *edited_folders}, sorted(all_names)):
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


def _find_files(folders: Iterable[Path], names: Sequence[str]) -> Iterator[Path]:
    for folder in folders:
        for name in names:
            with suppress(OSError):
                found = folder.glob(name) if "*" in name else [folder / name]
                yield from filter(Path.is_file, found)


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
