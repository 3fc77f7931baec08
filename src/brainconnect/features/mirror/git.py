"""Runs git in the mirror's repository. It is the user's own git, with their keys and proxies."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from brainconnect.core.model.errors import BackendError, StateConflict
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.system.git import GitMissing, GitTimeout, isolated_environment, run_git

# The author's address on every commit that a ledger makes.
OUR_ADDRESS = "mirror@brainconnect.invalid"
FILE_MODE = "100644"
_NETWORK_SECONDS = 300
# With more changes than this, a tree is written whole.
_MOST_PATCHED_PATHS = 200
# `fast-import` would compress a file this large twice, and slowly.
_LARGE_FILE_BYTES = 200_000
_ENVIRONMENT = {
    "LC_ALL": "C",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    **{f"GIT_{who}_NAME": "BrainConnect" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": OUR_ADDRESS for who in ("AUTHOR", "COMMITTER")},
}
_SETTINGS = (
    "core.autocrlf=false",
    "core.symlinks=false",
    "core.fileMode=false",
    "core.fsmonitor=false",
    "gc.autoDetach=false",
    "maintenance.autoDetach=false",
    "init.defaultBranch=main",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=30",
    "log.showSignature=false",
    "core.fsync=committed",
)
_NO_ROOM = ("No space left on device", "Disk quota exceeded", "File too large")
_HALF_DONE = ("MERGE_HEAD", "rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "REVERT_HEAD")
_CREDENTIALS = re.compile(r"(?<=://)(?!git@)[^/\s]+@")


class GitFailed(BackendError):
    """A git command failed. The message is git's own."""

    # Negative if a signal ended it, and None if it never answered.
    exit_status: int | None = None

    @property
    def was_killed(self) -> bool:
        """Whether a signal ended git."""
        return self.exit_status is not None and self.exit_status < 0

    @property
    def is_local(self) -> bool:
        """Whether the cause is on this machine, so that the remote is not to blame."""
        return self.was_killed or any(cause in str(self) for cause in _NO_ROOM)


class Blob(NamedTuple):
    """A file in a git tree."""

    sha: str
    mode: str = FILE_MODE

    @classmethod
    def from_content(cls, content: bytes) -> "Blob":
        """Return the blob that git would make of this content, without storing it."""
        return cls(hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest())

    @property
    def is_file(self) -> bool:
        """Whether it is an ordinary file, and not a link or a submodule."""
        return self.mode.startswith("100")


# Every file of a commit, by path.
Tree = dict[str, Blob]


def strip_credentials(text: str) -> str:
    """Remove user names and passwords from the URLs in a text, and mask other secrets."""
    return mask_secrets(_CREDENTIALS.sub("", text))


def find_changed_paths(old: Tree, new: Tree) -> set[str]:
    """Return the paths that were added, changed or removed between two trees."""
    if old == new:
        return set()
    changed = {path for path, blob in new.items() if old.get(path) != blob}
    return changed | {path for path in old if path not in new}


def put_file(tree: Tree, path: str, blob: Blob | None) -> None:
    """Set a path in a tree, or with None remove it."""
    if blob:
        tree[path] = blob
    else:
        tree.pop(path, None)


def run_in_mirror(
    folder: Path,
    *arguments: str,
    stdin: bytes = b"",
    seconds: float | None = None,
    index: Path | None = None,
) -> bytes:
    """Run git in the mirror, and return its output or raise `GitFailed`."""
    environment = isolated_environment() | _ENVIRONMENT
    # `Blob.from_content` works out SHA-1 names, so the repository must use them too.
    environment.pop("GIT_DEFAULT_HASH", None)
    # If ours is half made, git must not use a repository further up, which holds the home.
    environment["GIT_CEILING_DIRECTORIES"] = str(folder.resolve().parent)
    try:
        result = run_git(
            folder,
            *arguments,
            environment=environment,
            settings=_SETTINGS,
            stdin=stdin,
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
        message = " ".join(" ".join(line for line in lines if not line.startswith("hint:")).split())
        message = message or f"git {arguments[0]} ended with status {result.returncode}"
        failure = GitFailed(strip_credentials(message)[:500].rstrip("."))
        failure.exit_status = result.returncode
        raise failure
    return result.stdout


def run_over_network(folder: Path, *arguments: str) -> str:
    """Run a git command that talks to the remote, with a time limit."""
    return os.fsdecode(run_in_mirror(folder, *arguments, seconds=_NETWORK_SECONDS))


class MirrorRepository:
    """The git plumbing that a sync needs."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # What a sync keeps for itself, which is never pushed.
        self.state_folder = folder / ".git" / "brainconnect"
        # The first commit or tree that was listed whole, with its files.
        self._listed: tuple[str, Tree] | None = None

    def run(self, *arguments: str, stdin: bytes = b"", index: Path | None = None) -> str:
        """Run a git command, and return its output without the last line end."""
        output = run_in_mirror(self.folder, *arguments, stdin=stdin, index=index)
        return os.fsdecode(output).rstrip("\n")

    def run_or_none(self, *arguments: str) -> str | None:
        """Run a command that says no with exit status 1, and return None for that.

        Any other failure is raised: a git that was killed has not said that there is no commit.
        """
        try:
            return self.run(*arguments)
        except GitFailed as failure:
            if failure.exit_status != 1:
                raise
            return None

    def require_at_rest(self, branch: str) -> None:
        """Refuse while a person is on another branch, or in the middle of a merge or rebase."""
        is_half_done = any((self.folder / ".git" / name).exists() for name in _HALF_DONE)
        if is_half_done or self.run_or_none("symbolic-ref", "-q", "HEAD") != f"refs/heads/{branch}":
            raise StateConflict(
                f"{self.folder} is in a merge or rebase, or is not on {branch}; finish there first."
            )

    def resolve_commit(self, name: str | None) -> str | None:
        """Return the commit that a name stands for. Only git's own "missing" means none."""
        if not name:
            return None
        request = os.fsencode(f"{name}^{{commit}}\n")
        answer = self.run("cat-file", "--batch-check=%(objectname)", stdin=request)
        return None if answer.endswith(" missing") else answer

    def common_ancestor(self, first: str | None, second: str | None) -> str | None:
        """Return the newest commit in both histories, if there is one."""
        if not (first and second):
            return None
        return self.run_or_none("merge-base", first, second)

    def contains(self, tip: str | None, commit: str) -> bool:
        """Return whether a commit is in the history of `tip`."""
        return tip == commit or self.common_ancestor(tip, commit) == commit

    def last_ledger_commit(self, tip: str | None) -> str | None:
        """Return the newest commit in the history of `tip` that a ledger made, and not a person."""
        if not tip:
            return None
        filters = ("--topo-order", "--fixed-strings", f"--author=<{OUR_ADDRESS}>")
        return self.run("rev-list", "-1", *filters, tip, "--") or None

    def read_tree(self, name: str | None, *within: str) -> Tree:
        """Return the files of a commit or tree: all of them, or those `within` some folders.

        `name` must be an object's id. Only one tree is listed whole, and others by how they differ.
        """
        if not name:
            return {}
        if within:
            return self._list_tree(name, *within)
        if self._listed is None:
            self._listed = name, self._list_tree(name)
        listed_name, files = self._listed
        tree = dict(files)
        for path, _, blob in self.diff_trees(listed_name, name):
            put_file(tree, path, blob)
        return tree

    def diff_trees(self, old: str, new: str) -> Iterator[tuple[str, Blob | None, Blob | None]]:
        """Yield each path at which two commits or trees differ, with its blob in each."""
        if old == new:
            return
        options = ("-r", "-z", "--ignore-submodules=none")
        fields = self.run("diff-tree", *options, old, new).split("\0")[:-1]
        for description, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_sha, new_sha, status = description.removeprefix(":").split()
            yield (
                path,
                None if status == "A" else Blob(old_sha, old_mode),
                None if status == "D" else Blob(new_sha, new_mode),
            )

    def _list_tree(self, name: str, *within: str) -> Tree:
        tree = {}
        for line in self.run("ls-tree", "-r", "-z", name, *within).split("\0")[:-1]:
            # Each line is "MODE TYPE SHA<tab>PATH".
            description, path = line.split("\t", 1)
            tree[path] = Blob(description[-40:], description[:6])
        return tree

    def read_blobs(self, blobs: Iterable[Blob]) -> dict[Blob, bytes]:
        """Return the content of those blobs that are ordinary files, with one run of git."""
        wanted = list({blob for blob in blobs if blob.is_file})
        if not wanted:
            return {}
        request = "".join(f"{blob.sha}\n" for blob in wanted).encode()
        output = run_in_mirror(self.folder, "cat-file", "--batch", stdin=request)
        contents = {}
        position = 0
        for blob in wanted:
            # Each answer is a line "SHA TYPE SIZE", the content, and a line end.
            start = output.index(b"\n", position) + 1
            size = int(output[position:start].split()[2])
            contents[blob] = output[start : start + size]
            position = start + size + 1
        return contents

    def write_blobs(self, contents: Iterable[bytes]) -> None:
        """Store file contents in the repository, with one run of git for all the small ones."""
        commands = []
        for content in contents:
            if len(content) >= _LARGE_FILE_BYTES:
                self.run("hash-object", "-w", "--no-filters", "--stdin", stdin=content)
            else:
                commands.append(b"blob\ndata %d\n%s\n" % (len(content), content))
        if commands:
            self.run("fast-import", "--quiet", stdin=b"".join(commands))

    def write_tree(self, tree: Tree, *, like: str) -> str:
        """Store a tree and return its id. It uses an index of its own, not the person's.

        `like` is a tree that was written from an index. If few paths differ, it is only patched.
        """
        base = self.read_tree(like)
        paths = find_changed_paths(base, tree)
        if not paths:
            return like
        index = self.state_folder / "index"
        for leftover in (index, index.with_suffix(".lock")):
            leftover.unlink(missing_ok=True)
        if len(paths) > _MOST_PATCHED_PATHS:
            paths = set(tree)
        else:
            self.run("read-tree", like, index=index)
            # Of a file and a folder with one name, the folder comes later, and stays.
            as_folders = tuple(f"{path}/" for path in paths - base.keys())
            paths |= {path for path in tree if path.startswith(as_folders)}
        # The mode 0 removes a path.
        blobs = ((path, tree.get(path) or Blob("0" * 40, "0")) for path in sorted(paths))
        lines = "".join(f"{blob.mode} {blob.sha}\t{path}\0" for path, blob in blobs)
        self.run("update-index", "-z", "--index-info", stdin=os.fsencode(lines), index=index)
        tree_id = self.run("write-tree", index=index)
        index.unlink(missing_ok=True)
        return tree_id

    def create_commit(self, tree: str, parents: Iterable[str], message: str) -> str:
        """Store a commit and return its id, without moving any branch."""
        parent_arguments = [part for parent in parents for part in ("-p", parent)]
        return self.run("commit-tree", tree, *parent_arguments, stdin=message.encode())

    def find_authors(self, since: str | None, tip: str) -> dict[str, str]:
        """Return the name of the person who last changed each file, leaving out ledgers' commits.

        Anyone can put any name on a commit, so it is only attribution, and grants nothing.
        """
        revisions = f"{since}..{tip}" if since else tip
        log = self.run(
            "log", "-z", "-c", "--no-renames", "--name-only", "--format=%x01%ae%x02%an", revisions
        )
        authors: dict[str, str] = {}
        for commit in log.split("\x01")[1:]:
            author, *paths = commit.split("\0")
            address, _, name = author.partition("\x02")
            if address != OUR_ADDRESS:
                for path in paths:
                    authors.setdefault(path.removeprefix("\n"), name)
        return authors
