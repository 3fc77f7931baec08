"""Runs a rule in a child process, since only ending a process stops clingo's grounder."""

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

_START = (
    "import sys; sys.path.append(sys.argv[1]); "
    "from brainconnect.features.code.datalog.solver_process import main; main()"
)
# What Python needs to start and to find its packages. No token or key is among them.
_INHERITED = ("SYSTEMROOT", "HOME", "APPDATA", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONUSERBASE")
_WAIT_SECONDS = 10
_NARROW_IT = "narrow it, and join its relations by shared variables"

_turns = threading.BoundedSemaphore(limits.VERIFICATIONS_AT_ONCE)


class RuleFailed(Exception):
    """The rule gave no answer."""


@contextmanager
def verification_slot() -> Iterator[None]:
    if not _turns.acquire(timeout=_WAIT_SECONDS):
        raise RateLimited(
            f"{limits.VERIFICATIONS_AT_ONCE} other checks of rules are running; try again shortly.",
            retry_after=2,
        )
    try:
        yield
    finally:
        _turns.release()


def run_rule(program: Program, tables: Mapping[str, Sequence[Row]], seconds: float) -> list[Row]:
    # The child's own limit on time comes later, and matters only if we are suspended.
    bounds = (math.ceil(seconds) + 1, limits.RULE_MEMORY_BYTES, limits.RULE_ROWS)
    reply = _exchange(pickle.dumps((*bounds, program, tables)), seconds)
    memory = limits.format_size(limits.RULE_MEMORY_BYTES)
    if not reply.endswith(b"\n"):
        raise RuleFailed(
            f"The solver ended without an answer, perhaps at the limit of {memory}; {_NARROW_IT}. "
            "If every rule does this, install BrainConnect again."
        )
    rows = json.loads(reply)
    if rows == "memory":
        raise RuleFailed(f"The rule needs more memory than the limit of {memory}; {_NARROW_IT}.")
    if rows == "rows":
        raise RuleFailed(
            f"The rule has over {limits.RULE_ROWS:,} violations, or very long ones; {_NARROW_IT}."
        )
    return list(map(tuple, rows))


def _exchange(request: bytes, seconds: float) -> bytes:
    installed = Path(__file__).resolve().parents[3]
    # An empty or a relative entry would name the working directory; -P leaves out the rest of it.
    searched = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    environment["PYTHONPATH"] = os.pathsep.join(one for one in searched if Path(one).is_absolute())
    # Unbuffered, or closing the pipe to a dead child would raise.
    with subprocess.Popen(
        [sys.executable, "-P", "-c", _START, installed.parent],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=installed,
        env=environment,
    ) as child:
        assert child.stdin and child.stdout
        is_late = threading.Event()

        def give_up() -> None:
            is_late.set()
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
    if is_late.is_set():
        raise RuleFailed(f"The rule was stopped after {seconds:.3g} seconds; {_NARROW_IT}.")
    return reply
