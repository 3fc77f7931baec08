"""Identifies the repository that a folder is a clone of. Nothing that it configures is run."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.scope import derive_project_name
from brainconnect.core.system.git import GitMissing, GitTimeout, offline_environment, run_git

_GIT_SECONDS = 20
_PARTIAL_CLONE_SETTING = re.compile(
    r"extensions\.partialclone|remote\..*\.(?:promisor|partialclonefilter)"
)


class Clone(NamedTuple):
    """One folder that holds a repository."""

    folder: Path
    scope: str
    name: str
    is_worktree: bool
    # The folder that it was cloned from, if its origin is one.
    cloned_from: Path | None


def identify_clone(folder: Path, scope_of: Callable[[Path], str]) -> Clone:
    """Return the scope and name of the repository in a folder, or refuse with the reason."""
    if (folder / ".git").is_symlink():
        raise InvalidRequest("Its .git is a link, which a scan does not follow.")
    settings = _read_git_settings(folder)
    # Finding the scope reads the history, and a partial clone would fetch what it lacks of that.
    if any(map(_PARTIAL_CLONE_SETTING.fullmatch, settings)) and not _has_all_commits(folder):
        raise InvalidRequest("It is a partial clone that lacks some of its commits; fetch them.")
    try:
        scope = scope_of(folder)
    except InvalidRequest as refusal:
        # A scan has no --scope.
        raise InvalidRequest(str(refusal).replace(", or give --scope", " there")) from None
    origin = settings.get("remote.origin.url", "")
    git_dir = (_try_git(folder, "rev-parse", "--git-common-dir") or ".git").strip()
    main_folder = _strip_git_dir((folder / git_dir).resolve())
    name_in_origin = re.split(r"[/:\\]", origin.rstrip("/"))[-1]
    name = derive_project_name(scope) or name_in_origin or main_folder.name
    return Clone(
        folder=folder,
        scope=scope,
        name=os.fsencode(name.removesuffix(".git") or name).decode(errors="replace"),
        is_worktree=main_folder != folder,
        cloned_from=_strip_git_dir(Path(os.path.normpath(folder / origin))) if origin else None,
    )


def require_plain_git() -> None:
    """Refuse if the environment points git at one repository, whatever the folder."""
    for name in ("GIT_DIR", "GIT_COMMON_DIR"):
        if os.environ.get(name):
            raise InvalidRequest(f"{name} makes every folder the same repository; unset it.")


def _read_git_settings(folder: Path) -> dict[str, str]:
    output = _try_git(folder, "config", "--local", "--includes", "--list", "--null")
    if output is None:
        raise InvalidRequest("Git cannot read it; fix what `git status` reports there.")
    settings = {}
    for setting in output.split("\0"):
        name, _, value = setting.partition("\n")
        settings[name] = value
    return settings


def _has_all_commits(folder: Path) -> bool:
    return _try_git(folder, "rev-list", "--count", "--first-parent", "HEAD", "--") is not None


def _strip_git_dir(path: Path) -> Path:
    return path.parent if path.name == ".git" else path


def _try_git(folder: Path, *arguments: str) -> str | None:
    """Run git offline and return its output, or None if it fails or takes too long."""
    try:
        result = run_git(
            folder,
            # Named, so that git never takes a broken repository for the one around it.
            "--git-dir=.git",
            *arguments,
            environment=offline_environment(),
            timeout=_GIT_SECONDS,
        )
    except GitMissing:
        raise InvalidRequest("A scan needs git; install it and scan again.") from None
    except GitTimeout:
        return None
    return os.fsdecode(result.stdout) if result.returncode == 0 else None
