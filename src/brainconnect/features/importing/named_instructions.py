"""Gives the files that a person named what only the repository around them can tell.

So `import docs` reads a file as `import` alone does, and `import CLAUDE.md` follows its includes.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.reports import Remark
from brainconnect.core.operations import workspace
from brainconnect.core.operations.session import Session
from brainconnect.features.code.anchors.checkout import Checkout
from brainconnect.features.importing import knowledge
from brainconnect.features.importing.discovery import FoundFiles
from brainconnect.features.importing.documents import is_markdown_name
from brainconnect.features.importing.instruction_names import (
    is_personal_file,
    parse_instruction_path,
)
from brainconnect.features.importing.instruction_tree import FileTree, trace_instructions
from brainconnect.features.importing.knowledge import NOT_FOR_THE_TEAM, make_remark


def add_context(session: Session, discoveries: Sequence[FoundFiles]) -> list[FoundFiles]:
    """Set the files' `included_by`, and return the further files that the named ones pull in."""
    with_markdown = [found for found in discoveries if any(map(is_markdown_name, found.files))]
    if not with_markdown:
        return []
    is_shared = knowledge.is_shared(session)
    if is_shared:
        for found_files in with_markdown:
            _leave_out_personal_files(found_files)
    roots = {folder: _find_root(folder) for folder in {*map(_folder, with_markdown)}}
    # Outside a repository, includes stay within the named folder.
    by_root: dict[tuple[Path, bool], list[FoundFiles]] = {}
    for found_files in with_markdown:
        root = roots[_folder(found_files)]
        by_root.setdefault((root or _folder(found_files), bool(root)), []).append(found_files)
    return [
        _add_context_in(FileTree(root), Checkout(root, "") if in_git else None, group, is_shared)
        for (root, in_git), group in by_root.items()
    ]


def _add_context_in(
    tree: FileTree, checkout: Checkout | None, group: list[FoundFiles], is_shared: bool
) -> FoundFiles:
    """Do what `add_context` does, for the files of one repository."""
    given = [
        (found_files, path, _path_in_tree(tree, found_files, path))
        for found_files in group
        for path in filter(is_markdown_name, found_files.files)
    ]
    own = [relative for _, _, relative in given if parse_instruction_path(relative)]
    includers = _find_includers(tree, checkout, own, is_shared)
    taken = set()
    for found_files, path, relative in given:
        real = tree.resolve(relative) or ""
        taken.add(real)
        if including := includers.get(real):
            found_files.included_by[path] = including

    followed = FoundFiles(tree.root, is_checkout=True)
    for found_files, path, relative in given:
        is_named = path == found_files.root and parse_instruction_path(relative)
        start = tree.resolve_markdown(relative) if is_named else None
        for included in tree.follow_includes(start) if start else ():
            if included in taken or tree.is_pointer(included):
                continue
            taken.add(included)
            if is_shared and checkout and not checkout.list_paths(included):
                followed.notes.append(make_remark(included, NOT_FOR_THE_TEAM))
                continue
            followed.files.append(tree.root / included)
            followed.notes.append(make_remark(included, f"Read too: {path.name} pulls it in."))
            if including := includers.get(included):
                followed.included_by[tree.root / included] = including
    return followed


def _find_includers(
    tree: FileTree, checkout: Checkout | None, named: list[str], is_shared: bool
) -> dict[str, str | None]:
    """Trace the repository's instruction files, as a search of it would."""
    # Listing untracked files would walk all of a home folder that is kept in git.
    tracked = checkout.list_paths(untracked=False) if checkout else []
    paths = {*knowledge.find_instruction_files(tree, tracked), *knowledge.USUAL_NAMES, *named}
    personal = set(filter(is_personal_file, paths))
    of_the_team = trace_instructions(tree, paths - personal)
    return of_the_team if is_shared else trace_instructions(tree, personal) | of_the_team


def _leave_out_personal_files(found_files: FoundFiles) -> None:
    """Drop those that were only found in a folder. To name one is to choose to share it."""
    for path in found_files.files[:]:
        if path != found_files.root and is_personal_file(path.name):
            found_files.files.remove(path)
            found_files.notes.append(Remark(found_files.display_name(path), None, NOT_FOR_THE_TEAM))


def _find_root(folder: Path) -> Path | None:
    """Return the root of a folder's repository, unless git refuses to read that."""
    with suppress(InvalidRequest):
        return workspace.repository_root(folder)
    return None


def _folder(found_files: FoundFiles) -> Path:
    """Return the real path of the named folder, or of the named file's."""
    named = found_files.root
    return (named if named.is_dir() else named.parent).resolve()


def _path_in_tree(tree: FileTree, found_files: FoundFiles, path: Path) -> str:
    below = path.name if path == found_files.root else path.relative_to(found_files.root)
    return Path(os.path.relpath(_folder(found_files) / below, tree.root)).as_posix()
