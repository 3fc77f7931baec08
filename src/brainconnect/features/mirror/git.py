"""The mirror's repository. It runs the user's own git, which has their keys and proxies."""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from brainconnect.core.model.errors import BackendError, StateConflict
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.system.git import GitMissing, GitTimeout, isolated_environment, run_git

OUR_ADDRESS = "mirror@brainconnect.invalid"
_NETWORK_SECONDS = 300
_ENVIRONMENT = {
    "LC_ALL": "C",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    **{f"GIT_{who}_NAME": "BrainConnect" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": OUR_ADDRESS for who in ("AUTHOR", "COMMITTER")},
}
_SETTINGS = (
    *("core.autocrlf=false", "core.symlinks=false", "core.fileMode=false", "core.fsmonitor=false"),
    *("gc.autoDetach=false", "maintenance.autoDetach=false", "init.defaultBranch=main"),
    *("http.lowSpeedLimit=1", "http.lowSpeedTime=30", "log.showSignature=false"),
    "core.fsync=committed",
)
_NO_ROOM = ("No space left on device", "Disk quota exceeded", "File too large")
_HALF_DONE = ("MERGE_HEAD", "rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "REVERT_HEAD")
_CREDENTIALS = re.compile(r"(?<=://)(?!git@)[^/\s]+@")


class GitFailed(BackendError):
    """The message is git's own."""

    # Negative if a signal ended it, and None if it never answered.
    exit_status: int | None = None

    @property
    def was_killed(self) -> bool:
        return self.exit_status is not None and self.exit_status < 0

    @property
    def is_local(self) -> bool:
        """Whether the cause is on this machine, so that the remote is not to blame."""
        return self.was_killed or any(cause in str(self) for cause in _NO_ROOM)


class Blob(NamedTuple):
    sha: str
    mode: str = "100644"

    @classmethod
    def of(cls, content: bytes) -> "Blob":
        return cls(hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest())

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


Tree = dict[str, Blob]


def strip_credentials(text: str) -> str:
    return mask_secrets(_CREDENTIALS.sub("", text))


def run_in_mirror(
    folder: Path,
    *arguments: str,
    given: bytes = b"",
    seconds: float | None = None,
    index: Path | None = None,
) -> bytes:
    """Run git in the mirror, and return its output or raise `GitFailed`."""
    environment = isolated_environment() | _ENVIRONMENT
    # `Blob.of` works out SHA-1 names, so the repository must use them too.
    environment.pop("GIT_DEFAULT_HASH", None)
    # If ours is half made, git must not go on to a repository that holds the home.
    environment["GIT_CEILING_DIRECTORIES"] = str(folder.resolve().parent)
    try:
        result = run_git(
            folder,
            *arguments,
            environment=environment,
            settings=_SETTINGS,
            stdin=given,
            index_file=index,
            timeout=seconds,
            without_terminal=True,
        )
    except GitMissing:
        raise BackendError("The mirror needs git; install it, and try again.") from None
    except GitTimeout as timeout:
        raise GitFailed(str(timeout)) from None
    if result.returncode:
        lines = result.stderr.decode(errors="replace").split("\n")
        said = " ".join(" ".join(one for one in lines if not one.startswith("hint:")).split())
        said = said or f"git {arguments[0]} ended with status {result.returncode}"
        failure = GitFailed(strip_credentials(said)[:500].rstrip("."))
        failure.exit_status = result.returncode
        raise failure
    return result.stdout


def run_over_network(folder: Path, *arguments: str) -> str:
    return os.fsdecode(run_in_mirror(folder, *arguments, seconds=_NETWORK_SECONDS))


class MirrorRepository:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # What a sync keeps for itself, which is never pushed.
        self.own_folder = folder / ".git" / "brainconnect"

    def __call__(self, *arguments: str, given: bytes = b"", index: Path | None = None) -> str:
        return os.fsdecode(run_in_mirror(self.folder, *arguments, given=given, index=index)).rstrip(
            "\n"
        )

    def ask(self, *arguments: str) -> str | None:
        """Run a command that says no with exit status 1, and return None for that.

        Any other failure is raised: a git that was killed has not said that there is no commit.
        """
        try:
            return self(*arguments)
        except GitFailed as failure:
            if failure.exit_status != 1:
                raise
            return None

    def require_at_rest(self, branch: str) -> None:
        """Refuse while a person is on another branch, or in the middle of a merge or rebase."""
        is_half_done = any((self.folder / ".git" / name).exists() for name in _HALF_DONE)
        if is_half_done or self.ask("symbolic-ref", "-q", "HEAD") != f"refs/heads/{branch}":
            raise StateConflict(
                f"{self.folder} is in a merge or rebase, or is not on {branch}; finish there first."
            )

    def commit_at(self, name: str | None) -> str | None:
        """Return the commit that a name stands for. Only git's own "missing" means none."""
        if not name:
            return None
        asked = os.fsencode(f"{name}^{{commit}}\n")
        found = self("cat-file", "--batch-check=%(objectname)", given=asked)
        return None if found.endswith(" missing") else found

    def common_ancestor(self, one: str | None, other: str | None) -> str | None:
        return one and other and self.ask("merge-base", one, other)

    def contains(self, tip: str | None, commit: str) -> bool:
        """Whether a commit is in the history of `tip`."""
        return tip == commit or self.common_ancestor(tip, commit) == commit

    def last_by_a_ledger(self, tip: str | None) -> str | None:
        ours = ("--topo-order", "--fixed-strings", f"--author=<{OUR_ADDRESS}>")
        return tip and self("rev-list", "-1", *ours, tip, "--")

    def tree(self, name: str | None, *within: str) -> Tree:
        found = {}
        for line in self("ls-tree", "-r", "-z", name, *within).split("\0")[:-1] if name else ():
            about, path = line.split("\t", 1)
            found[path] = Blob(about[-40:], about[:6])
        return found

    def contents(self, blobs: Iterable[Blob]) -> dict[Blob, bytes]:
        wanted = list({blob for blob in blobs if blob.is_file})
        if not wanted:
            return {}
        asked = "".join(f"{blob.sha}\n" for blob in wanted).encode()
        output, found, at = run_in_mirror(self.folder, "cat-file", "--batch", given=asked), {}, 0
        for blob in wanted:
            start = output.index(b"\n", at) + 1
            at = start + int(output[at:start].split()[2]) + 1
            found[blob] = output[start : at - 1]
        return found

    def store(self, contents: Iterable[bytes]) -> None:
        if stream := b"".join(b"blob\ndata %d\n%s\n" % (len(one), one) for one in contents):
            self("fast-import", "--quiet", given=stream)

    def write_tree(self, tree: Mapping[str, Blob]) -> str:
        index = self.own_folder / "index"
        for leftover in (index, index.with_suffix(".lock")):
            leftover.unlink(missing_ok=True)
        lines = "".join(f"{blob.mode} {blob.sha}\t{path}\0" for path, blob in sorted(tree.items()))
        self("update-index", "-z", "--index-info", given=os.fsencode(lines), index=index)
        written = self("write-tree", index=index)
        index.unlink(missing_ok=True)
        return written

    def commit(self, tree: str, parents: Iterable[str], message: str) -> str:
        named = [part for parent in parents for part in ("-p", parent)]
        return self("commit-tree", tree, *named, given=message.encode())

    def authors(self, since: str | None, tip: str) -> dict[str, str]:
        """The person who last changed each file. An address proves nothing, and grants nothing."""
        span = f"{since}..{tip}" if since else tip
        log = self(
            "log", "-z", "-c", "--no-renames", "--name-only", "--format=%x01%ae%x02%an", span
        )
        found: dict[str, str] = {}
        for commit in log.split("\x01")[1:]:
            who, *paths = commit.split("\0")
            address, _, name = who.partition("\x02")
            for path in paths if address != OUR_ADDRESS else ():
                found.setdefault(path.removeprefix("\n"), name)
        return found
