"""The child process that runs one rule with clingo. `sandbox` starts it.

It reads one pickled request from standard input, and prints one line of JSON: the rows, or the
name of the limit that was reached, which is "rows" or "memory".
"""

import json
import os
import pickle
import sys
import threading
from collections.abc import Mapping, Sequence
from types import SimpleNamespace

import clingo

from brainconnect.features.code.datalog.program import Program, Row
from brainconnect.features.code.datalog.translation import Translation

if sys.platform != "win32":
    import resource  # Windows has no such module.

_REPLY_BYTES = 50_000_000


def main() -> None:
    """Answer one request, and exit."""
    cpu_seconds, memory_bytes, max_rows, program, tables = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    confine(cpu_seconds, memory_bytes)
    try:
        rows = solve(program, tables, max_rows)
        reply = json.dumps("rows" if rows is None else rows)
    except MemoryError:
        reply = '"memory"'
    print(reply if len(reply) <= _REPLY_BYTES else '"rows"', flush=True)
    os._exit(0)


def solve(program: Program, tables: Mapping[str, Sequence[Row]], max_rows: int) -> list[Row] | None:
    """Return the rows of the rule's goal in order, or None if there are more than `max_rows`."""
    translation = Translation(program, tables)

    def holds(*arguments: clingo.Symbol) -> clingo.Symbol:
        return clingo.Number(int(translation.test_holds(*(symbol.number for symbol in arguments))))

    control = clingo.Control(["--warn=none"])
    control.add("base", [], translation.text())
    control.ground([("base", [])], context=SimpleNamespace(holds=holds))
    with control.solve(yield_=True) as models:
        # No recursion passes through a negation, so there is exactly one model.
        atoms = next(iter(models)).symbols(shown=True)
    if len(atoms) > max_rows:
        return None
    rows_of_ranks = sorted([symbol.number for symbol in atom.arguments] for atom in atoms)
    return [tuple(map(translation.value_at, ranks)) for ranks in rows_of_ranks]


def confine(cpu_seconds: int, memory_bytes: int) -> None:
    """Limit this process's time, and stop it opening files. Memory is limited only on Linux."""
    if sys.platform != "win32":
        # With a limit of no descriptors, no file or socket can be opened.
        limits = {
            resource.RLIMIT_NOFILE: 0,
            resource.RLIMIT_CORE: 0,
            resource.RLIMIT_CPU: cpu_seconds,
        }
        if sys.platform == "linux":
            limits[resource.RLIMIT_AS] = memory_bytes
        for kind, limit in limits.items():
            _, hard_limit = resource.getrlimit(kind)
            if hard_limit != resource.RLIM_INFINITY:
                limit = min(limit, hard_limit)
            resource.setrlimit(kind, (limit, limit))


def _exit_with_parent() -> None:
    """Exit when standard input closes, which happens however the parent ends."""
    os.read(0, 1)
    os._exit(1)
