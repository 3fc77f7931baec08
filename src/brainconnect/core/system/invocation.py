"""The process that a command is run for: its variables, its folder and its output.

That is this process, except in a thread of `mcp serve` that answers for another one. So the code
behind `recall` and the prompt hook asks here, and not `os` or `sys`. Hooks use this module, so it
imports little.
"""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple, TextIO


class Invocation(NamedTuple):
    """Another process, as it has described itself. Its output is collected for it to print."""

    pid: int
    folder: Path
    environment: Mapping[str, str]
    stdout: TextIO
    stderr: TextIO
    # The width of its terminal.
    columns: int


_OTHER: ContextVar[Invocation | None] = ContextVar("invocation", default=None)


@contextmanager
def acting_for(other: Invocation) -> Iterator[None]:
    """Have this module describe another process, in this thread and until the block ends."""
    token = _OTHER.set(other)
    try:
        yield
    finally:
        _OTHER.reset(token)


def get_pid() -> int:
    """Return the process's id."""
    return other.pid if (other := _OTHER.get()) else os.getpid()


def get_environment() -> Mapping[str, str]:
    """Return the process's environment variables."""
    return other.environment if (other := _OTHER.get()) else os.environ


def get_folder() -> Path:
    """Return the folder at which the process's relative paths start."""
    return other.folder if (other := _OTHER.get()) else Path()


def get_stdout() -> TextIO:
    """Return the process's standard output."""
    return other.stdout if (other := _OTHER.get()) else sys.stdout


def get_stderr() -> TextIO:
    """Return the process's standard error."""
    return other.stderr if (other := _OTHER.get()) else sys.stderr


def get_columns() -> int:
    """Return the width of the process's terminal."""
    if other := _OTHER.get():
        return other.columns
    import shutil  # Most commands wrap nothing, and need not wait for it to load.

    return shutil.get_terminal_size().columns


def absolute_path(path: str | os.PathLike[str], base: Path | None = None) -> Path:
    """Expand `~`, and resolve a relative path against `base` or the process's folder."""
    return ((base or get_folder()) / os.path.expanduser(path)).absolute()  # noqa: PTH111


def locate_home(chosen: str | os.PathLike[str] | None) -> Path:
    """Return the home folder: the chosen one, or else the environment's, or else the default."""
    return absolute_path(chosen or get_environment().get("BRAINCONNECT_HOME") or "~/.brainconnect")
