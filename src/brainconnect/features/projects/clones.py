"""Which repository a folder is a clone of. Nothing that the repository configures is run."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.scope import derive_project_name
from brainconnect.core.system.git import GitMissing, GitTimeout, offline_environment, run_git

_GIT_SECONDS = 20
_FETCHES_LAZILY = re.compile(
    r"extensions\.partialclone|remote\..*\.(?:promisor|partialclonefilter)"
)


class Clone(NamedTuple):
    folder: Path
    scope: str
    name: str
    is_worktree: bool
    # The folder that it was cloned from, if its origin is one.
    cloned_from: Path | None


def identify_clone(folder: Path, scope_of: Callable[[Path], str]) -> Clone:
    if (folder / ".git").is_symlink():
        raise InvalidRequest("Its .git is a link, which a scan does not follow.")
    listed = _git(folder, "config", "--local", "--includes", "--list", "--null")
    if listed is None:
        raise InvalidRequest("Git cannot read it; fix what `git status` reports there.")
    settings = {
        name: value for one in listed.split("\0") for name, _, value in [one.partition("\n")]
    }
    is_partial = any(map(_FETCHES_LAZILY.fullmatch, settings))
    if is_partial and _git(folder, "rev-list", "--count", "--first-parent", "HEAD", "--") is None:
        raise InvalidRequest("It is a partial clone that lacks some of its commits; fetch them.")
    try:
        scope = scope_of(folder)
    except InvalidRequest as refusal:
        raise InvalidRequest(str(refusal).replace(", or give --scope", " there")) from None
    origin = settings.get("remote.origin.url", "")
    shared = (folder / (_git(folder, "rev-parse", "--git-common-dir") or ".git").strip()).resolve()
    home = shared.parent if shared.name == ".git" else shared
    name = derive_project_name(scope) or re.split(r"[/:\\]", origin.rstrip("/"))[-1] or home.name
    source = Path(os.path.normpath(folder / origin)) if origin else None
    return Clone(
        folder=folder,
        scope=scope,
        name=os.fsencode(name.removesuffix(".git") or name).decode(errors="replace"),
        is_worktree=home != folder,
        cloned_from=source.parent if source and source.name == ".git" else source,
    )


def require_plain_git() -> None:
    for name in ("GIT_DIR", "GIT_COMMON_DIR"):
        if os.environ.get(name):
            raise InvalidRequest(f"{name} makes every folder the same repository; unset it.")


def _git(folder: Path, *arguments: str) -> str | None:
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
