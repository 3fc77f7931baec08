"""Who is running this, and in which repository."""

import getpass
import hashlib
import os
import re
import subprocess
from pathlib import Path

from brainconnect.domain.errors import InvalidRequest
from brainconnect.domain.scope import GLOBAL, parse_scope

# scheme://[user@]host/path, or scp's [user@]host:path. A one-letter host is a Windows drive.
_REMOTE = re.compile(r"(?:(?!file:)[\w+]+://[^/]+/|[^/\\:]{2,}:(?!//))/?(?P<path>.+?)(?:\.git)?/*")
# Path segments that only one of a host's SSH and HTTPS spellings has.
_TRANSPORT_SEGMENTS = re.compile(r"^(?:v3|scm)/(?=.+/)|(?<=/)_git/")
# A partial clone fetches a missing commit with a program that its own settings name. An older git
# lacks the first switch; the empty list forbids every transport.
NO_FETCHING = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}


def user_name() -> str:
    """The operating system's user. Not $USER, which any caller can set."""
    if os.name != "posix":
        return getpass.getuser()
    import pwd

    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:
        return f"uid-{os.geteuid()}"


def repository_root(inside: Path) -> Path | None:
    root = _git(inside, "rev-parse", "--show-toplevel")
    return Path(root).resolve() if root else None


def repository_scope(inside: Path = Path()) -> str:
    """The scope of the git repository around a folder, or global outside one."""
    common_dir = _git(inside, "rev-parse", "--git-common-dir")
    if not common_dir:
        return GLOBAL
    if override := _git(inside, "config", "brainconnect.scope"):
        try:
            return parse_scope(override)
        except InvalidRequest as error:
            raise InvalidRequest(f"In `git config brainconnect.scope`: {error}") from None
    if remote := _REMOTE.fullmatch(_git(inside, "config", "remote.origin.url")):
        return parse_scope(f"repo:{_TRANSPORT_SEGMENTS.sub('', remote['path'])}")
    git_dir = (inside / common_dir).resolve()
    folder = git_dir.parent if git_dir.name == ".git" else git_dir
    roots = _git(inside, "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--").split()
    identity = roots[-1] if roots else hashlib.sha256(os.fsencode(folder)).hexdigest()
    name = os.fsencode(folder.name).decode(errors="replace")
    return parse_scope(f"repo:{name}-{identity[:8]}")


def exclude_files(root: Path) -> list[Path]:
    """The user's ignore file, then the clone's, which a worktree keeps elsewhere."""
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    users = _git(root, "config", "--path", "core.excludesFile") or settings / "git/ignore"
    clones = _git(root, "rev-parse", "--git-path", "info/exclude")
    return [Path(os.path.realpath(root / one)) for one in (users, clones)]


def folder_scope(folder: Path) -> str:
    """The scope for code that is in no repository."""
    return parse_scope(f"project:{os.fsencode(folder.name).decode(errors='replace') or 'root'}")


def _git(inside: Path, *arguments: str) -> str:
    try:
        result = subprocess.run(
            ["git", "-C", inside, *arguments],
            # Under MCP, our standard input is the protocol.
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=os.environ | NO_FETCHING | {"LC_ALL": "C"},
            check=False,
        )
    except FileNotFoundError:
        return ""
    # Falling back to global here would hand one repository's facts to all the others.
    if b"safe.directory" in result.stderr or b"bad config" in result.stderr:
        raise InvalidRequest(
            "Git refuses to read this repository, so its scope is unknown; "
            "fix what `git status` reports, or give --scope."
        )
    return os.fsdecode(result.stdout).strip() if result.returncode == 0 else ""
