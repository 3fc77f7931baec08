"""Reads a git checkout's files for anchors.

An anchor's path may come from anyone, so all reading goes through here, and stays in the checkout.
"""

import hashlib
import os
import platform
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from brainconnect.core.ledger.anchors import is_inner_path
from brainconnect.core.model import limits
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.text import quote_start
from brainconnect.core.operations.session import Session
from brainconnect.core.system.git import GitTimeout, offline_environment, run_git

_GIT_TIMEOUT_SECONDS = 20
_MOST_COMMITS = 20
_GREP = ("grep", "-zIF", "--no-recurse-submodules", "--no-textconv", "--no-color")


class FileNotInCheckout(InvalidRequest):
    """The path is missing, leads outside the checkout, or is a file that must not be shared."""


class Checkout:
    """A working tree. `repository` is its scope, such as `repo:acme/api`."""

    def __init__(
        self, root: Path, repository: str, *, git_timeout: float = _GIT_TIMEOUT_SECONDS
    ) -> None:
        self._git_timeout = git_timeout
        self.root = root
        self.repository = repository

    @property
    def id(self) -> str:
        """A hash that tells this checkout from others, without saying where it is."""
        return hash_bytes(os.fsencode(f"{platform.node()}:{self.root}"))

    @cached_property
    def commit(self) -> str:
        """The commit that is checked out. It is empty before the first commit."""
        output = self._git("rev-parse", "--verify", "--quiet", "HEAD")
        return output.decode().strip() if output else ""

    def read(self, path: str, most_bytes: int = limits.CODE_FILE_BYTES) -> bytes:
        """Return a file's content. Call `require_shareable` before any of it leaves the process."""
        file = self.root / path
        # The real path differs if any part of it is a link.
        if not is_inner_path(path) or os.path.realpath(file) != str(file):
            raise FileNotInCheckout(
                f"{quote_start(path)} is not one of the repository's files; name one that is."
            )
        # Unlike `Path.is_file`, this raises nothing, even for a name that is too long.
        if not os.path.isfile(file):  # noqa: PTH113
            raise FileNotInCheckout(
                f"There is no file {quote_start(path)} in {self.root}; check the path."
            )
        try:
            with file.open("rb") as opened:
                content = opened.read(min(os.fstat(opened.fileno()).st_size, most_bytes) + 1)
        except OSError as error:
            raise InvalidRequest(f"{path} cannot be read ({error.strerror}).") from None
        if len(content) > most_bytes:
            limit = limits.format_size(most_bytes)
            raise InvalidRequest(f"{path} is over the limit of {limit} for an anchored file.")
        return content

    def require_shareable(self, path: str) -> None:
        """Refuse a file that git would not share, such as `.env`. It must not reach the ledger."""
        pathspec = f":(literal){path}"
        if self._git("ls-files", "-z", "--cached", "--", pathspec):
            return
        if not self._git("ls-files", "-z", "--others", "--exclude-standard", "--", pathspec):
            raise FileNotInCheckout(
                f"Git ignores {path}, or it is in another repository; anchor to a file of this one."
            )
        if path.rpartition("/")[2].startswith("."):
            raise FileNotInCheckout(
                f"{path} is hidden and untracked, so may hold secrets; `git add` it first."
            )

    def list_paths(self, *among: str, untracked: bool = True) -> list[str]:
        """Return the paths of the files that git tracks, or with `untracked` does not ignore."""
        options = ["--others", "--exclude-standard"] if untracked else []
        pathspecs = [f":(literal){path}" for path in among]
        return _split_paths(self._git("ls-files", "-z", "--cached", *options, "--", *pathspecs))

    def find_files_with(self, word: str) -> list[str]:
        """Return the paths of the text files that contain a word."""
        return _split_paths(self._git(*_GREP, "-l", "--untracked", "-e", word))

    def find_tracked_lines(
        self, words: Iterable[str], suffixes: Iterable[str]
    ) -> list[tuple[str, str]]:
        """Return the path and the text of each line with one of these words, in such files."""
        patterns = [argument for word in words for argument in ("-e", word)]
        pathspecs = [f"*{suffix}" for suffix in suffixes]
        options = ["-w", "--no-line-number", "--no-column"]
        output = self._git(*_GREP, *options, *patterns, "--", *pathspecs) or b""
        lines = (line.partition("\0") for line in os.fsdecode(output).split("\n"))
        return [(path, text) for path, _, text in lines if text]

    def read_committed(self, commit: str, path: str) -> bytes | None:
        """Return a file as it was at a commit, or None if it was missing, empty or too large."""
        # The commit may come from anyone too, and must not be read as an option.
        if not (commit.isalnum() and is_inner_path(path)):
            return None
        content = self._git("cat-file", "blob", f"{commit}:{path}")
        return content if content and len(content) <= limits.CODE_FILE_BYTES else None

    def list_commits_since(self, commit: str, path: str) -> list[str]:
        """Return the newest few commits that change a file here, and that `commit` lacks."""
        if not commit.isalnum():
            return []
        count = f"--max-count={_MOST_COMMITS}"
        output = self._git("rev-list", count, f"{commit}..HEAD", "--", f":(literal){path}")
        return (output or b"").decode().split()

    def contains_commit(self, commit: str) -> bool:
        """Return whether a commit is in this branch's history. With no commit, it is true."""
        if not commit.isalnum():
            return True
        return self._git("merge-base", "--is-ancestor", commit, "HEAD") is not None

    def _git(self, *arguments: str) -> bytes | None:
        """Return git's output, or None if it fails.

        Pass no command that runs a filter, a hook or a diff program, which a repository can set.
        """
        try:
            result = run_git(
                self.root,
                "--no-pager",
                *arguments,
                environment=offline_environment(),
                settings=["core.fsmonitor="],
                timeout=self._git_timeout,
            )
        except GitTimeout:
            raise InvalidRequest(
                f"Git took over {self._git_timeout:g} seconds; try again."
            ) from None
        return result.stdout if result.returncode == 0 else None


def find_checkout(session: Session) -> Checkout | None:
    """Return the checkout that the caller works in, or None outside one and on a server."""
    root = find_repository_root(session)
    if root is None:
        return None
    return Checkout(root, session.repositories.scopes_at(root)[0])


def find_repository_root(session: Session) -> Path | None:
    """Return the top folder of the caller's checkout, without asking for its scope."""
    # On a server, the working folder is the server's, and has nothing to do with the caller.
    if session.actor.is_remote:
        return None
    return session.repositories.root_at(get_working_folder(session))


def get_working_folder(session: Session) -> Path:
    """Return the folder at which the caller's relative paths start."""
    if session.working_folder:
        return Path(session.working_folder)
    # An MCP server may have been started in any folder, so Claude Code names the project's.
    if session.actor.via == "mcp" and (project := os.environ.get("CLAUDE_PROJECT_DIR")):
        return Path(project)
    return Path()


def stand_in_checkout(location: str) -> str:
    """Return the checkout under which a file that is in none is reported."""
    return hash_bytes(location.encode())


def hash_bytes(content: bytes) -> str:
    """Return the short hash that anchors use, both for files and for code."""
    return hashlib.sha256(content).hexdigest()[:32]


def _split_paths(output: bytes | None) -> list[str]:
    """Return each path once from git's output, in which each ends in a zero byte."""
    paths = (output or b"").split(b"\0")[:-1]
    return list(dict.fromkeys(os.fsdecode(path) for path in paths))
