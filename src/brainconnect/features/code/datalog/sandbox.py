"""Runs a rule in a child process, within limits on time, memory and rows.

It takes a process because nothing else can stop clingo's grounder once it has started.
"""

import json
import math
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from brainconnect.core.model import limits
from brainconnect.core.model.errors import RateLimited
from brainconnect.features.code.datalog.program import Program, Row

_CHILD_SCRIPT = (
    "import sys; sys.path.append(sys.argv[1]); "
    "from brainconnect.features.code.datalog.solver_process import main; main()"
)
# The variables that Python needs to start and to find its packages. None holds a token or key.
_INHERITED_VARIABLES = (
    "SYSTEMROOT",
    "HOME",
    "APPDATA",
    "LD_LIBRARY_PATH",
    "PYTHONHOME",
    "PYTHONUSERBASE",
)
# How long to wait for a slot.
_WAIT_SECONDS = 10
_NARROW_IT = "narrow it, and join its relations by shared variables"

_slots = threading.BoundedSemaphore(limits.VERIFICATIONS_AT_ONCE)


class RuleFailed(Exception):
    """A rule gave no answer, usually because it reached a limit."""


@contextmanager
def verification_slot() -> Iterator[None]:
    """Hold one of the few slots for running rules, or raise `RateLimited` if none comes free."""
    if not _slots.acquire(timeout=_WAIT_SECONDS):
        raise RateLimited(
            f"{limits.VERIFICATIONS_AT_ONCE} other checks of rules are running; try again shortly.",
            retry_after=2,
        )
    try:
        yield
    finally:
        _slots.release()


def run_rule(program: Program, tables: Mapping[str, Sequence[Row]], seconds: float) -> list[Row]:
    """Return the rows that a rule finds in the tables, or raise `RuleFailed`."""
    # The child's own time limit is later than ours. It matters only if this process is suspended.
    cpu_seconds = math.ceil(seconds) + 1
    request = (cpu_seconds, limits.RULE_MEMORY_BYTES, limits.RULE_ROWS, program, tables)
    reply = _ask_child(pickle.dumps(request), seconds)
    memory = limits.format_size(limits.RULE_MEMORY_BYTES)
    if not reply.endswith(b"\n"):
        raise RuleFailed(
            f"The solver ended without an answer, perhaps at the limit of {memory}; {_NARROW_IT}. "
            "If every rule does this, install BrainConnect again."
        )
    answer = json.loads(reply)
    if answer == "memory":
        raise RuleFailed(f"The rule needs more memory than the limit of {memory}; {_NARROW_IT}.")
    if answer == "rows":
        raise RuleFailed(
            f"The rule has over {limits.RULE_ROWS:,} violations, or very long ones; {_NARROW_IT}."
        )
    return list(map(tuple, answer))


def _ask_child(request: bytes, seconds: float) -> bytes:
    """Start a solver process, send it the request, and return all that it prints.

    Its input stays open until the end, because it exits as soon as that closes.
    """
    package_folder = Path(__file__).resolve().parents[3]
    with subprocess.Popen(
        # -P keeps the working directory off the child's import path.
        [sys.executable, "-P", "-c", _CHILD_SCRIPT, package_folder.parent],
        # With a buffer, closing the pipe to a dead child would raise.
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=package_folder,
        env=_child_environment(),
    ) as child:
        assert child.stdin and child.stdout
        timed_out = threading.Event()

        def give_up() -> None:
            timed_out.set()
            child.kill()

        timer = threading.Timer(seconds, give_up)
        try:
            timer.start()
            unsent = memoryview(request)
            with suppress(OSError):
                while unsent:
                    unsent = unsent[child.stdin.write(unsent) :]
            reply: bytes = child.stdout.read()
        finally:
            timer.cancel()
            child.kill()
    if timed_out.is_set():
        raise RuleFailed(f"The rule was stopped after {seconds:.3g} seconds; {_NARROW_IT}.")
    return reply


def _child_environment() -> dict[str, str]:
    environment = {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ}
    # An empty or a relative entry would put the working directory on the import path.
    folders = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    environment["PYTHONPATH"] = os.pathsep.join(
        folder for folder in folders if Path(folder).is_absolute()
    )
    return environment
