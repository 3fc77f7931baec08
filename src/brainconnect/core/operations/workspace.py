"""Asks the operating system who the user is, and git which repository a folder is in."""

import hashlib
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.scope import parse_scope
from brainconnect.core.system.git import GitMissing, offline_environment, run_git
from brainconnect.core.system.invocation import get_environment

if sys.platform == "win32":
    import getpass
else:
    import pwd

# scheme://[user@]host/path, or scp's [user@]host:path. A one-letter host is a Windows drive.
_REMOTE = re.compile(
    r"(?:(?!file:)[\w+]+://(?P<url_host>[^/]+)/|(?P<scp_host>[^/\\:]{2,}):(?!//))"
    r"/?(?P<path>.+?)(?:\.git)?/*"
)
# Path segments that only one of a host's SSH and HTTPS spellings has.
_TRANSPORT_SEGMENTS = re.compile(r"^(?:v3|scm)/(?=.+/)|(?<=/)_git/")
_ALL_ROOTS = ("rev-list", "--max-parents=0", "--all", "--")


class GitRepository(NamedTuple):
    """What git says of one repository."""

    root: Path
    # Shared by its worktrees.
    git_dir: Path
    # From `git config brainconnect.scope`. This and the next two are empty if there is none.
    override: str
    host: str
    # The scopes that its remotes' addresses spell.
    origin: str
    other_remotes: tuple[str, ...]

    @property
    def folder(self) -> Path:
        """The folder that it is named after."""
        return repository_folder(self.git_dir)

    @property
    def scope_by_path(self) -> str:
        """Its scope while it has neither an origin nor a commit."""
        return self.scope_with(hashlib.sha256(os.fsencode(self.folder)).hexdigest())

    def scope_with(self, identity: str) -> str:
        """Return a scope from its folder's name, with a hash that tells it from others."""
        name = os.fsencode(self.folder.name).decode(errors="replace")
        return parse_scope(f"repo:{name}-{identity[:8]}")


def user_name() -> str:
    """Return the operating system's user. It is not $USER, which any caller can set."""
    if sys.platform == "win32":
        return getpass.getuser()
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:
        return f"uid-{os.geteuid()}"


def repository_root(inside: Path) -> Path | None:
    """Return the top folder of the checkout around a folder, or None outside one."""
    root = _ask_git(inside, "rev-parse", "--show-toplevel")
    return Path(root).resolve() if root else None


def read_repository(inside: Path) -> GitRepository | None:
    """Return the repository around a folder, or None outside one."""
    paths = _ask_git(inside, "rev-parse", "--git-common-dir", "--show-cdup")
    if not paths:
        return None
    common_dir, _, up = paths.partition("\n")
    settings = _read_git_config(inside, r"^(brainconnect\.scope|remote\..*\.url)$")
    override = settings.pop("brainconnect.scope", "").strip()
    try:
        override = parse_scope(override) if override else ""
    except InvalidRequest as error:
        raise InvalidRequest(f"In `git config brainconnect.scope`: {error}") from None
    host, origin = _parse_remote_url(settings.pop("remote.origin.url", ""))
    return GitRepository(
        root=(inside / up).resolve(),
        git_dir=(inside / common_dir).resolve(),
        override=override,
        host=host,
        origin=parse_scope(origin) if origin and not override else "",
        other_remotes=tuple(_parse_remote_url(url)[1] for url in settings.values()),
    )


def repository_folder(git_dir: Path) -> Path:
    """Return the folder that a repository is named after: its main worktree, or its git folder."""
    return git_dir.parent if git_dir.name == ".git" else git_dir


def root_commit(inside: Path) -> str:
    """Return the repository's first commit, or an empty string before there is one."""
    roots = _ask_git(inside, "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--").split()
    return roots[-1] if roots else ""


def are_unrelated(first: Path, second: Path) -> bool:
    """Return whether two git folders certainly have different histories."""
    if any((git_dir / "shallow").exists() for git_dir in (first, second)):
        return False
    with suppress(InvalidRequest):
        roots = [set(_ask_git(git_dir, *_ALL_ROOTS).split()) for git_dir in (first, second)]
        return all(roots) and roots[0].isdisjoint(roots[1])
    return False


def creation_stamp(git_dir: Path) -> str:
    """Tell a git folder from any other that was or will be at its path. Empty if it is gone.

    Git writes `description` once, and a move keeps a file's time. Without a template there is no
    such file, and then the folder's inode has to do.
    """
    with suppress(OSError):
        return f"time {(git_dir / 'description').stat().st_mtime_ns}"
    with suppress(OSError):
        return f"inode {git_dir.stat().st_ino}"
    return ""


def clone_fingerprint(repository: GitRepository) -> str:
    """Return a hash of the reflog's line about the clone. It is empty if there was no clone."""
    with suppress(OSError), (repository.git_dir / "logs/HEAD").open("rb") as reflog:
        if b"\tclone: " in (line := reflog.readline()):
            return hashlib.sha256(line).hexdigest()[:16]
    return ""


def find_superproject(root: Path) -> Path | None:
    """Return the repository that has the one at `root` as a submodule.

    Asking git itself would run whatever program that repository's settings name for `fsmonitor`.
    """
    for parent in root.parents:
        if os.path.isfile(listing := parent / ".gitmodules"):  # noqa: PTH113 (never raises)
            with suppress(InvalidRequest):
                paths = _read_git_config(parent, r"^submodule\..*\.path$", "--file", str(listing))
                if any(parent / path == root for path in paths.values()):
                    return repository_root(parent)
    return None


def find_exclude_files(root: Path) -> list[Path]:
    """Return the user's ignore file, then the clone's, which a worktree keeps elsewhere."""
    settings = Path(get_environment().get("XDG_CONFIG_HOME") or Path.home() / ".config")
    users = _ask_git(root, "config", "--path", "core.excludesFile") or settings / "git/ignore"
    clones = _ask_git(root, "rev-parse", "--git-path", "info/exclude")
    return [Path(os.path.realpath(root / path)) for path in (users, clones)]


def folder_scope(folder: Path) -> str:
    """Return the scope for code that is in no repository."""
    return parse_scope(f"project:{os.fsencode(folder.name).decode(errors='replace') or 'root'}")


def _parse_remote_url(url: str) -> tuple[str, str]:
    """Return a remote's host, and the scope that its path spells. A folder has neither."""
    match = _REMOTE.fullmatch(url.strip())
    if not match:
        return "", ""
    host = (match["url_host"] or match["scp_host"]).rpartition("@")[2].partition(":")[0]
    return host.lower(), f"repo:{_TRANSPORT_SEGMENTS.sub('', match['path'])}"


def _read_git_config(inside: Path, names: str, *options: str) -> dict[str, str]:
    """Return the git settings whose names match a pattern. Of several values, the last counts."""
    listed = _ask_git(inside, "config", *options, "--null", "--get-regexp", names)
    lines = (line.partition("\n") for line in listed.split("\0") if line)
    return {name: value for name, _, value in lines}


def _ask_git(inside: Path, *arguments: str) -> str:
    """Return what git prints, or an empty string if it fails or is not installed."""
    try:
        result = run_git(inside, *arguments, environment=offline_environment() | {"LC_ALL": "C"})
    except GitMissing:
        return ""
    # Falling back to global here would hand one repository's facts to all the others.
    if b"safe.directory" in result.stderr or b"bad config" in result.stderr:
        raise InvalidRequest(
            "Git refuses to read this repository, so its scope is unknown; "
            "fix what `git status` reports, or give --scope."
        )
    return os.fsdecode(result.stdout).strip() if result.returncode == 0 else ""
