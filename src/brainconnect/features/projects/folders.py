"""Finds the repositories under a folder, and reads their READMEs and package manifests."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.limits import format_size
from brainconnect.core.model.profiles import PROFILES
from brainconnect.core.system.files import path_to_text
from brainconnect.features.projects import manifests, readme
from brainconnect.features.projects.readme import ProjectDescription
from brainconnect.features.projects.records import Repository
from brainconnect.features.sources.readers.plain_text import decode_plain_text

MAX_FILE_BYTES = 1_000_000
_DEPENDENCY_FOLDERS = frozenset({"node_modules", "site-packages", "vendor", "venv", "__pycache__"})
_README_NAMES = ("readme.md", "readme.markdown", "readme.rst", "readme.txt", "readme")
_README_FOLDERS = ("", ".github", "docs")
# The first of these words in the one-liner gives the category.
_CATEGORIES = {
    "plugin": r"plug-?ins?|extension for|add-?on",
    "cli": r"cli|command[ -]line (?:tool|utility|program|app\w*|client)|tui",
    "library": r"library|framework|sdk|toolkit|bindings|python (?:module|package)",
    "service": r"server|service|daemon|backend|bot|(?:rest|http|graphql) api",
    "website": r"web ?site|blog|home ?page",
    "app": r"(?:web ?)?app|application|dashboard",
    "game": r"game",
    "config": r"dotfiles|terraform|ansible|helm charts?",
    "docs": r"notes|handbook|tutorial",
}
_LINKING_WORD = r"(?:that|which|to|for|from|with|into|of|in|on|by|using|built|written|designed)\b"
# One group for each category. The word must end its phrase: "a plugin system" is no plugin.
_CATEGORY = re.compile(
    rf"(?i)\b(?:{'|'.join(f'({words})' for words in _CATEGORIES.values())})"
    rf"(?=[.,:;!]?$|[.,:;!] | {_LINKING_WORD}| and | \w+ing\b| (?:tool|makes|provides|allows)\b)"
)
# The word must come before this: "a client for the billing service" is no service.
_END_OF_SUBJECT = re.compile(rf"(?i) {_LINKING_WORD}")
# A category is a tag, and a stranger's README must not choose one that briefs select by.
_RESERVED_TAGS = {tag for profile in PROFILES.values() for tag in profile.tags} | {"unclassified"}


def find_repositories(root: Path, depth: int, warn: Callable[[str], None]) -> Iterator[Path]:
    """Yield the folders that hold a `.git`. One inside another repository is part of that."""
    has_deeper_folders = False

    def warn_unreadable(error: OSError) -> None:
        warn(f"{path_to_text(Path(error.filename))} was not searched: {error.strerror}.")

    for here, subfolders, files in os.walk(root, onerror=warn_unreadable):
        folder = Path(here)
        if ".git" in subfolders or ".git" in files:
            yield folder
            # The root may be a home folder that is itself under git.
            if folder != root:
                subfolders.clear()
        subfolders[:] = sorted(
            name
            for name in subfolders
            if not name.startswith(".") and name not in _DEPENDENCY_FOLDERS
        )
        for name in subfolders:
            child = folder / name
            if child.is_symlink() and not Path(os.path.realpath(child)).is_relative_to(root):
                warn(f"{path_to_text(child)} is a link out of the folder, and was not followed.")
        if len(folder.relative_to(root).parts) >= depth:
            if subfolders:
                has_deeper_folders = True
            subfolders.clear()
    if has_deeper_folders:
        warn(f"Folders more than {depth} levels down were not searched; --depth goes further.")


def describe_repository(folder: Path, name: str, scope: str) -> tuple[Repository, list[str]]:
    """Return what a repository's README and manifests say, and notes on any unreadable file."""
    descriptions, notes = _read_descriptions(folder, name)
    # Take the first summary that stands where a description belongs, or else the first of any.
    with_summary = [path for path, description in descriptions.items() if description.summary]
    with_summary.sort(key=lambda path: not descriptions[path].is_sure)
    read_from = with_summary[0] if with_summary else ""
    summary = descriptions[read_from].summary if read_from else ""
    # A category that the README states comes first, and one that a manifest implies last.
    stated = []
    implied = []
    for path, description in descriptions.items():
        if path in manifests.READERS:
            implied.append(description.category)
        else:
            stated.append(_make_tag(description.category))
    categories = (*stated, _guess_category(summary), *implied)
    statuses = (description.status for description in descriptions.values())
    repository = Repository(
        name=name,
        scope=scope,
        path=path_to_text(folder),
        summary=summary,
        category=next(filter(None, categories), ""),
        status=next(filter(None, statuses), ""),
        read_from=read_from,
    )
    return repository, notes


def _read_descriptions(folder: Path, name: str) -> tuple[dict[str, ProjectDescription], list[str]]:
    """Return what each file says by its path, the README first, and notes on unreadable files."""
    descriptions = {}
    notes = []
    manifest_files = [folder / file_name for file_name in manifests.READERS]
    for file in (*_list_readmes(folder)[:1], *manifest_files):
        if not os.path.lexists(file):
            continue
        path = path_to_text(file.relative_to(folder))
        try:
            content = _read_repository_file(file, folder)
            if file.name in manifests.READERS:
                descriptions[path] = manifests.describe_manifest(content, file.name)
            else:
                descriptions[path] = readme.describe_readme(content, file.name, name)
        except InvalidRequest as reason:
            notes.append(f"{path} was not read. {reason}")
        except OSError as error:
            notes.append(f"{path} was not read: {error.strerror}.")
        except (ValueError, RecursionError):
            notes.append(f"{path} was not read: it does not parse.")
    return descriptions, notes


def _list_readmes(folder: Path) -> list[Path]:
    """Return a repository's READMEs, the likeliest to describe it first."""
    readmes = []
    for folder_name in _README_FOLDERS:
        directory = folder / folder_name
        if os.access(directory, os.R_OK) and not directory.is_symlink() and directory.is_dir():
            files = {file.name.lower(): file for file in sorted(directory.iterdir(), reverse=True)}
            readmes += [files[name] for name in _README_NAMES if name in files]
    return readmes


def _read_repository_file(file: Path, folder: Path) -> str:
    target = Path(os.path.realpath(file))
    # A stranger's README could be a link to the secrets of the project next to it.
    if not target.is_relative_to(folder) or ".git" in target.relative_to(folder).parts:
        raise InvalidRequest("It is a link out of the repository's files.")
    if not target.is_file():
        raise InvalidRequest("It is not a regular file.")
    if target.stat().st_size > MAX_FILE_BYTES:
        raise InvalidRequest(f"It is over the limit of {format_size(MAX_FILE_BYTES)}.")
    return decode_plain_text(target.read_bytes()).text


def _make_tag(category: str) -> str:
    """Return a stated category as a tag, or "" if it cannot be one."""
    tag = "-".join(re.findall(r"\w+", category.partition(",")[0].lower()))
    return "" if tag in _RESERVED_TAGS or len(tag) > 40 else tag


def _guess_category(summary: str) -> str:
    """Return the category of the noun that a one-liner opens with, or ""."""
    match = _CATEGORY.search(summary)
    end_of_subject = _END_OF_SUBJECT.search(summary)
    if match is None or (end_of_subject and end_of_subject.start() < match.start()):
        return ""
    return list(_CATEGORIES)[(match.lastindex or 1) - 1]
