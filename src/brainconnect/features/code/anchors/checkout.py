"""A checkout's files, for anchors. A path may come from anyone, so all reading is done here."""

import hashlib
import os
import platform
from functools import cached_property
from pathlib import Path

from brainconnect.core.ledger.anchors import is_inner_path
from brainconnect.core.model import limits
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.text import quote_start
from brainconnect.core.system.git import GitTimeout, offline_environment, run_git

_GIT_SECONDS = 20


class Absent(InvalidRequest):
    """No file of this checkout's own is there."""


class Checkout:
    def __init__(self, root: Path, repository: str) -> None:
        self.root = root
        self.repository = repository

    @property
    def id(self) -> str:
        """Tells it from other checkouts, without saying where it is."""
        return digest(os.fsencode(f"{platform.node()}:{self.root}"))

    @cached_property
    def commit(self) -> str:
        """Empty before the first one."""
        return (self._git("rev-parse", "--verify", "--quiet", "HEAD") or b"").decode().strip()

    def read(self, path: str) -> bytes:
        """Pass `require_shareable` before any of this leaves the process."""
        file = self.root / path
        if not is_inner_path(path) or os.path.realpath(file) != str(file):
            raise Absent(
                f"{quote_start(path)} is not one of the repository's files; name one that is."
            )
        if not os.path.isfile(file):  # noqa: PTH113
            raise Absent(f"There is no file {quote_start(path)} in {self.root}; check the path.")
        try:
            with file.open("rb") as opened:
                content = opened.read(limits.CODE_FILE_BYTES + 1)
        except OSError as error:
            raise InvalidRequest(f"{path} cannot be read ({error.strerror}).") from None
        if len(content) > limits.CODE_FILE_BYTES:
            limit = limits.format_size(limits.CODE_FILE_BYTES)
            raise InvalidRequest(f"{path} is over the limit of {limit} for an anchored file.")
        return content

    def require_shareable(self, path: str) -> None:
        """What git would not share, such as `.env`, must not reach the ledger either."""
        literal = f":(literal){path}"
        if self._git("ls-files", "-z", "--cached", "--", literal):
            return
        if not self._git("ls-files", "-z", "--others", "--exclude-standard", "--", literal):
            raise Absent(
                f"Git ignores {path}, or it is in another repository; anchor to a file of this one."
            )
        if path.rpartition("/")[2].startswith("."):
            raise Absent(
                f"{path} is hidden and untracked, so may hold secrets; `git add` it first."
            )

    def paths(self) -> list[str]:
        return _listed(self._git("ls-files", "-z", "--cached", "--others", "--exclude-standard"))

    def holding(self, word: str) -> list[str]:
        options = ["-lzIF", "--untracked", "--no-recurse-submodules", "--no-textconv", "--no-color"]
        return _listed(self._git("grep", *options, "-e", word))

    def committed(self, commit: str, path: str) -> bytes | None:
        if not (commit.isalnum() and is_inner_path(path)):
            return None
        content = self._git("cat-file", "blob", f"{commit}:{path}")
        return content if content and len(content) <= limits.CODE_FILE_BYTES else None

    def has_reached(self, commit: str) -> bool:
        if not commit.isalnum():
            return True
        return self._git("merge-base", "--is-ancestor", commit, "HEAD") is not None

    def _git(self, *arguments: str) -> bytes | None:
        """None of these commands runs a filter, a hook or a diff program."""
        try:
            result = run_git(
                self.root,
                "--no-pager",
                *arguments,
                environment=offline_environment(),
                settings=["core.fsmonitor="],
                timeout=_GIT_SECONDS,
            )
        except GitTimeout:
            raise InvalidRequest(f"Git took over {_GIT_SECONDS} seconds; try again.") from None
        return result.stdout if result.returncode == 0 else None


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def text_of(path: str, content: bytes) -> str:
    """With plain line ends. A byte that is not UTF-8 is spelled out, so a change of it counts."""
    text = content.decode("utf-8-sig", errors="backslashreplace")
    if "\0" in text:
        raise InvalidRequest(
            f"{path} is not text in UTF-8; save it so, or anchor to a source file or a document."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _listed(output: bytes | None) -> list[str]:
    return list(dict.fromkeys(map(os.fsdecode, (output or b"").split(b"\0")[:-1])))
