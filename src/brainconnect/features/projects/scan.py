"""The part of a project scan that needs the caller's disk."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.reports import Progress
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.system.files import path_to_text
from brainconnect.features.projects import clones, folders
from brainconnect.features.projects.clones import Clone
from brainconnect.features.projects.records import Outcome, Project, Repository, Scanned

ScopeOf = Callable[[Path], str]


@dataclass
class FolderSurvey:
    # Each repository to index, with its other folders and notes on reading it.
    found: list[tuple[Repository, tuple[str, ...], tuple[str, ...]]] = field(default_factory=list)
    # The folders about which the ledger has nothing to decide.
    settled: list[Scanned] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def resolve_root(directory: str | os.PathLike[str]) -> Path:
    if not isinstance(directory, str | os.PathLike) or directory == "":
        raise InvalidRequest("The path is empty; name the folder that holds your repositories.")
    root = Path(os.path.realpath(os.path.expanduser(directory)))  # noqa: PTH111
    if not root.is_dir():
        raise InvalidRequest(
            f"{path_to_text(root)} is not a folder; name the one that holds your repositories."
        )
    return root


def survey_folder(
    root: Path,
    depth: int,
    read_index: Callable[[], Sequence[Project]],
    scope_of: ScopeOf,
    progress: Progress,
) -> FolderSurvey:
    clones.require_plain_git()
    result = FolderSurvey()
    listed = list(folders.find_repositories(root, depth, result.warnings.append))
    identified: dict[Path, Clone] = {}
    for done, folder in enumerate(listed, start=1):
        try:
            identified[folder] = clones.identify_clone(folder, scope_of)
        except InvalidRequest as reason:
            name, path = path_to_text(Path(folder.name)), mask_secrets(path_to_text(folder))
            skipped = Scanned(
                name=mask_secrets(name), path=path, outcome="skipped", notes=(str(reason),)
            )
            result.settled.append(skipped)
        progress("Finding repositories", done, len(listed))
    groups: dict[tuple[str, str], list[Clone]] = {}
    for clone in identified.values():
        original = identified.get(clone.cloned_from or clone.folder, clone)
        groups.setdefault((original.scope, original.name), []).append(clone)
    # Only now, since finding a repository's scope may have moved its entry to a new one.
    indexed = {(one.scope, one.name): one for one in read_index()}
    for done, ((scope, name), copies) in enumerate(groups.items(), start=1):
        _read(result, scope, name, copies, indexed.get((scope, name)), scope_of)
        progress("Reading them", done, len(groups))
    for project in indexed.values():
        if (project.scope, project.name) not in groups and project.path:
            folder = Path(os.path.expanduser(project.path))  # noqa: PTH111
            if folder.is_relative_to(root) and (why := _loss(project, folder, identified)):
                note = f"{why}. The entry stays until you run `brainconnect archive {project.id}`."
                result.settled.append(_left_as_it_is(project, "gone", [note]))
    if not listed:
        result.warnings.append(f"There is no git repository in {path_to_text(root)}.")
    return result


def _read(
    result: FolderSurvey,
    scope: str,
    name: str,
    copies: list[Clone],
    known: Project | None,
    scope_of: ScopeOf,
) -> None:
    """Read one copy, and the same one every time: their READMEs may be of different branches."""
    paths = {path_to_text(one.folder): one for one in copies}
    if (
        known
        and known.path
        and known.path not in paths
        and _still_holds(Path(known.path), scope, scope_of)
    ):
        note = "It is indexed from a clone outside this scan; scan that one to update it."
        result.settled.append(_left_as_it_is(known, "unchanged", [note], paths))
        return
    chosen = paths.get(known.path or "") if known else None
    chosen = chosen or min(
        copies, key=lambda one: (one.is_worktree, one.scope != scope, one.folder.name != name)
    )
    found, notes = folders.describe_repository(chosen.folder, name, scope)
    others = tuple(mask_secrets(path) for path, one in paths.items() if one is not chosen)
    if known and known.summary and notes and not found.summary:
        # A file that cannot be read today must not cost the project its description.
        result.settled.append(_left_as_it_is(known, "skipped", notes, others))
        return
    if not (found.summary or notes):
        notes.append("It has no description; put a sentence under the title of its README.")
    result.found.append((found, others, tuple(notes)))


def _still_holds(folder: Path, scope: str, scope_of: ScopeOf) -> bool:
    try:
        return (
            os.path.lexists(folder / ".git")
            and clones.identify_clone(folder, scope_of).scope == scope
        )
    except InvalidRequest:
        return False


def _loss(project: Project, folder: Path, identified: dict[Path, Clone]) -> str | None:
    if not os.path.lexists(folder):
        return "Its folder has gone"
    # An entry in another type of scope was moved there, or imported, and is not out of date.
    now = identified.get(folder)
    if now and project.scope.startswith("repo:") and now.scope != project.scope:
        return f"Its folder now holds {now.scope}"
    return None


def _left_as_it_is(
    project: Project, outcome: Outcome, notes: Iterable[str], copies: Iterable[str] = ()
) -> Scanned:
    return Scanned(
        name=project.name,
        path=project.path or "",
        outcome=outcome,
        scope=project.scope,
        id=project.id,
        pending=project.pending,
        summary=project.summary,
        copies=tuple(map(mask_secrets, copies)),
        notes=tuple(map(mask_secrets, notes)),
    )
