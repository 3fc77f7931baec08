"""The part of a project scan that reads the caller's disk."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.reports import Progress
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.system.files import path_to_text
from brainconnect.features.projects import clones, folders
from brainconnect.features.projects.clones import Clone
from brainconnect.features.projects.records import Outcome, Project, Repository, Scanned

ScopeOf = Callable[[Path], str]


class SurveyedRepository(NamedTuple):
    """A repository that has been read, with its other folders and notes on reading it."""

    repository: Repository
    other_paths: tuple[str, ...]
    notes: tuple[str, ...]


@dataclass
class FolderSurvey:
    """What was found under a folder, before anything is stored."""

    to_index: list[SurveyedRepository] = field(default_factory=list)
    # The final results for folders that were skipped, have gone, or are indexed from elsewhere.
    not_to_index: list[Scanned] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def resolve_root(directory: str | os.PathLike[str]) -> Path:
    """Return the real path of the folder to scan, or refuse what is no folder."""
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
    *,
    read_index: Callable[[], Sequence[Project]],
    scope_of: ScopeOf,
    progress: Progress,
) -> FolderSurvey:
    """Read each repository under a folder once, and notice the indexed ones that have gone."""
    clones.require_plain_git()
    survey = FolderSurvey()
    repository_folders = list(folders.find_repositories(root, depth, survey.warnings.append))
    identified: dict[Path, Clone] = {}
    for done, folder in enumerate(repository_folders, start=1):
        try:
            identified[folder] = clones.identify_clone(folder, scope_of)
        except InvalidRequest as reason:
            survey.not_to_index.append(_build_skipped(folder, str(reason)))
        progress("Finding repositories", done, len(repository_folders))

    # A clone of another folder in this scan counts as a copy of that one.
    groups: dict[tuple[str, str], list[Clone]] = {}
    for clone in identified.values():
        original = identified.get(clone.cloned_from or clone.folder, clone)
        groups.setdefault((original.scope, original.name), []).append(clone)
    # Read the index only now, since finding a repository's scope may have moved its entry.
    indexed = {(project.scope, project.name): project for project in read_index()}
    for done, ((scope, name), copies) in enumerate(groups.items(), start=1):
        _read_repository(survey, scope, name, copies, indexed.get((scope, name)), scope_of)
        progress("Reading them", done, len(groups))

    for key, project in indexed.items():
        if key not in groups and (why := _explain_loss(project, root, identified)):
            note = f"{why}. The entry stays until you run `brainconnect archive {project.id}`."
            survey.not_to_index.append(_build_untouched(project, "gone", [note]))
    if not repository_folders:
        survey.warnings.append(f"There is no git repository in {path_to_text(root)}.")
    return survey


def _read_repository(
    survey: FolderSurvey,
    scope: str,
    name: str,
    copies: list[Clone],
    known: Project | None,
    scope_of: ScopeOf,
) -> None:
    """Read one copy of a repository, and add it to the survey. `known` is its entry, if any.

    It is the same copy every time, since the others may have another branch's README.
    """
    copies_by_path = {path_to_text(clone.folder): clone for clone in copies}
    if (
        known
        and known.path
        and known.path not in copies_by_path
        and _holds_scope(Path(known.path), scope, scope_of)
    ):
        note = "It is indexed from a clone outside this scan; scan that one to update it."
        survey.not_to_index.append(_build_untouched(known, "unchanged", [note], copies_by_path))
        return
    chosen = copies_by_path.get(known.path or "") if known else None
    if not chosen:
        # Prefer a main checkout, then the original of the clones, then a folder of the same name.
        chosen = min(
            copies,
            key=lambda clone: (clone.is_worktree, clone.scope != scope, clone.folder.name != name),
        )
    repository, notes = folders.describe_repository(chosen.folder, name, scope)
    other_paths = tuple(
        mask_secrets(path) for path, clone in copies_by_path.items() if clone is not chosen
    )
    if known and known.summary and notes and not repository.summary:
        # A file that cannot be read today must not cost the project its description.
        survey.not_to_index.append(_build_untouched(known, "skipped", notes, other_paths))
        return
    if not (repository.summary or notes):
        notes.append("It has no description; put a sentence under the title of its README.")
    survey.to_index.append(SurveyedRepository(repository, other_paths, tuple(notes)))


def _holds_scope(folder: Path, scope: str, scope_of: ScopeOf) -> bool:
    try:
        return (
            os.path.lexists(folder / ".git")
            and clones.identify_clone(folder, scope_of).scope == scope
        )
    except InvalidRequest:
        return False


def _explain_loss(project: Project, root: Path, identified: dict[Path, Clone]) -> str | None:
    """Return why a project that was indexed from under `root` is no longer there, or None."""
    if not project.path:
        return None
    folder = Path(os.path.expanduser(project.path))  # noqa: PTH111
    if not folder.is_relative_to(root):
        return None
    if not os.path.lexists(folder):
        return "Its folder has gone"
    # An entry in another type of scope was moved there, or imported, and is not out of date.
    clone = identified.get(folder)
    if clone and project.scope.startswith("repo:") and clone.scope != project.scope:
        return f"Its folder now holds {clone.scope}"
    return None


def _build_skipped(folder: Path, reason: str) -> Scanned:
    return Scanned(
        name=mask_secrets(path_to_text(Path(folder.name))),
        path=mask_secrets(path_to_text(folder)),
        outcome="skipped",
        notes=(reason,),
    )


def _build_untouched(
    project: Project, outcome: Outcome, notes: Iterable[str], copies: Iterable[str] = ()
) -> Scanned:
    """Return the result for a project whose entry this scan leaves as it is."""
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
