"""Finds the repositories under a folder and reads what they say of themselves. It only reads."""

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

LARGEST_FILE = 1_000_000
_OTHERS_CODE = frozenset({"node_modules", "site-packages", "vendor", "venv", "__pycache__"})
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
_LINKING = r"(?:that|which|to|for|from|with|into|of|in|on|by|using|built|written|designed)\b"
# It must end its phrase: "a plugin system" is no plugin.
_CATEGORY = re.compile(
    rf"(?i)\b(?:{'|'.join(f'({one})' for one in _CATEGORIES.values())})"
    rf"(?=[.,:;!]?$|[.,:;!] | {_LINKING}| and | \w+ing\b| (?:tool|makes|provides|allows)\b)"
)
# "A client for the billing service" is no service.
_OBJECT = re.compile(rf"(?i) {_LINKING}")
# A category is a tag, and a stranger's README must not choose one that briefs select by.
_RESERVED = {tag for profile in PROFILES.values() for tag in profile.tags} | {"unclassified"}


def find_repositories(root: Path, depth: int, warn: Callable[[str], None]) -> Iterator[Path]:
    """Folders that hold a `.git`. Those inside another repository are part of it."""
    too_deep = 0

    def unreadable(error: OSError) -> None:
        warn(f"{path_to_text(Path(error.filename))} was not searched: {error.strerror}.")

    for here, folders, files in os.walk(root, onerror=unreadable):
        folder = Path(here)
        if ".git" in folders or ".git" in files:
            yield folder
            # The root may be a home folder that is itself under git.
            if folder != root:
                folders.clear()
        folders[:] = sorted(f for f in folders if f[0] != "." and f not in _OTHERS_CODE)
        for link in (folder / name for name in folders if (folder / name).is_symlink()):
            if not Path(os.path.realpath(link)).is_relative_to(root):
                warn(f"{path_to_text(link)} is a link out of the folder, and was not followed.")
        if len(folder.relative_to(root).parts) >= depth:
            too_deep += bool(folders)
            folders.clear()
    if too_deep:
        warn(f"Folders more than {depth} levels down were not searched; --depth goes further.")


def describe_repository(folder: Path, name: str, scope: str) -> tuple[Repository, list[str]]:
    """The repository as its README and manifests tell it, and notes on unreadable files."""
    notes: list[str] = []
    said: list[tuple[str, ProjectDescription]] = []
    for file in (*_readmes(folder)[:1], *(folder / one for one in manifests.READERS)):
        within = path_to_text(file.relative_to(folder))
        try:
            if not os.path.lexists(file):
                continue
            if file.name in manifests.READERS:
                said.append((within, manifests.describe_manifest(_text(file, folder), file.name)))
            else:
                said.append((within, readme.describe_readme(_text(file, folder), file.name, name)))
        except InvalidRequest as reason:
            notes.append(f"{within} was not read. {reason}")
        except OSError as error:
            notes.append(f"{within} was not read: {error.strerror}.")
        except (ValueError, RecursionError):
            notes.append(f"{within} was not read: it does not parse.")
    summaries = sorted((one for one in said if one[1].summary), key=lambda one: not one[1].is_sure)
    read_from, summary = (summaries[0][0], summaries[0][1].summary) if summaries else ("", "")
    stated = [_as_tag(one.category) for file, one in said if file not in manifests.READERS]
    implied = [one.category for file, one in said if file in manifests.READERS]
    categories = (*stated, _category(summary), *implied)
    found = Repository(
        name=name,
        scope=scope,
        path=path_to_text(folder),
        summary=summary,
        category=next(filter(None, categories), ""),
        status=next((one.status for _, one in said if one.status), ""),
        read_from=read_from,
    )
    return found, notes


def _readmes(folder: Path) -> list[Path]:
    found = []
    for place in (folder / name for name in _README_FOLDERS):
        if os.access(place, os.R_OK) and not place.is_symlink() and place.is_dir():
            files = {file.name.lower(): file for file in sorted(place.iterdir(), reverse=True)}
            found += [files[name] for name in _README_NAMES if name in files]
    return found


def _text(file: Path, folder: Path) -> str:
    target = Path(os.path.realpath(file))
    # Not even to a neighbour: a stranger's README could be a link to another project's secrets.
    if not target.is_relative_to(folder) or ".git" in target.relative_to(folder).parts:
        raise InvalidRequest("It is a link out of the repository's files.")
    if not target.is_file():
        raise InvalidRequest("It is not a regular file.")
    if target.stat().st_size > LARGEST_FILE:
        raise InvalidRequest(f"It is over the limit of {format_size(LARGEST_FILE)}.")
    return decode_plain_text(target.read_bytes()).text


def _as_tag(category: str) -> str:
    tag = "-".join(re.findall(r"\w+", category.partition(",")[0].lower()))
    return "" if tag in _RESERVED or len(tag) > 40 else tag


def _category(summary: str) -> str:
    found, rest = _CATEGORY.search(summary), _OBJECT.search(summary)
    if found is None or (rest and rest.start() < found.start()):
        return ""
    return list(_CATEGORIES)[(found.lastindex or 1) - 1]
