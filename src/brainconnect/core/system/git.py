"""Runs git, and reads ignore files as git does. Hooks use this module, so it imports little."""

import os
import re
import signal
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from brainconnect.core.system.invocation import get_environment

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# The sets of patterns in force, each with the folder of its file, the nearest first.
IgnoreRules = list[tuple[Path, "GitIgnoreSpec"]]
GitResult = subprocess.CompletedProcess[bytes]

_REPOSITORY_VARIABLE = re.compile(
    r"GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|PREFIX|\w*OBJECT_DIRECTOR\w+|\w+SPECS)"
)


class GitMissing(FileNotFoundError):
    """Git is not installed, or is not on the PATH."""


class GitTimeout(Exception):
    """Git did not finish in time, and was stopped."""


def run_git(
    folder: Path,
    *arguments: str,
    environment: Mapping[str, str],
    settings: Iterable[str] = (),
    stdin: bytes = b"",
    index_file: Path | None = None,
    timeout: float | None = None,
    without_terminal: bool = False,
) -> GitResult:
    """Run git in a folder, and return its exit status and output, even if it failed.

    Start `environment` from `offline_environment` or `isolated_environment`. Each of `settings`
    is a `name=value` for `git -c`. Git never reads our own standard input, which under MCP is
    the protocol. With `without_terminal`, ssh fails at once where it would ask for a password.

    Raises `GitMissing`, or `GitTimeout` after `timeout` seconds.
    """
    command = ["git"]
    for setting in settings:
        command += ["-c", setting]
    command += ["-C", os.fspath(folder), *arguments]
    if index_file:
        environment = {**environment, "GIT_INDEX_FILE": str(index_file)}
    try:
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
            start_new_session=without_terminal,
        )
    except FileNotFoundError as error:
        raise GitMissing(error.errno, error.strerror, "git") from None
    with process:
        try:
            stdout, stderr = process.communicate(stdin, timeout)
        except BaseException as interruption:
            _stop(process, has_own_group=without_terminal)
            if isinstance(interruption, subprocess.TimeoutExpired):
                raise GitTimeout(f"no answer within {timeout:g} seconds") from None
            raise
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def offline_environment() -> dict[str, str]:
    """Return our environment with fetching switched off, for reading a user's repository.

    A partial clone fetches a missing commit with a program that its own settings name. An older
    git lacks the first switch; the empty list forbids every transport.
    """
    return {**get_environment(), "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}


def isolated_environment() -> dict[str, str]:
    """Return our environment without the variables that tie git to one repository.

    Git sets them for its hooks. If we run inside a hook, they would point every command at that
    repository, whichever folder we name.
    """
    return {
        name: value
        for name, value in get_environment().items()
        if not _REPOSITORY_VARIABLE.fullmatch(name)
    }


def read_ignore_files(folder: Path, names: Iterable[str | Path] = (".gitignore",)) -> IgnoreRules:
    """Return the rules in a folder's ignore files. A later file overrides an earlier one."""
    paths = (folder / name for name in names)
    # Git does not follow an ignore file that is a link, either.
    files = [path for path in paths if path.is_file() and not path.is_symlink()]
    if not files:
        return []
    # Slow to load, and hooks do not need it.
    from pathspec import GitIgnoreSpec
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    patterns = []
    for file in files:
        for line in file.read_text("utf-8-sig", "surrogateescape").splitlines():
            # Git skips a malformed pattern too.
            with suppress(ValueError):
                patterns.append(GitIgnoreSpecPattern(line))
    return [(folder, GitIgnoreSpec(patterns))]


def is_ignored(path: Path, ignores: IgnoreRules) -> bool:
    """Return whether a path is ignored. The nearest rules that mention it decide."""
    ending = "/" if path.is_dir() else ""
    for base, patterns in ignores:
        verdict = patterns.check_file(path.relative_to(base).as_posix() + ending).include
        if verdict is not None:
            return verdict
    return False


def _stop(process: "subprocess.Popen[bytes]", *, has_own_group: bool) -> None:
    """End git, and with it its ssh or https helper if they have a process group of their own."""
    with suppress(ProcessLookupError):
        if has_own_group and os.name == "posix":
            # SIGTERM lets git remove its lock files.
            os.killpg(process.pid, signal.SIGTERM)
        else:
            process.kill()
