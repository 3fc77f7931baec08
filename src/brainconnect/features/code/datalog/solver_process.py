"""The child process that runs one rule."""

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

_REPLY_BYTES = 50_000_000


def solve(program: Program, tables: Mapping[str, Sequence[Row]], most: int) -> list[Row] | None:
    """The goal's rows, or None if there are more than `most`."""
    translation = Translation(program, tables)

    def holds(*given: clingo.Symbol) -> clingo.Symbol:
        return clingo.Number(int(translation.holds(*(one.number for one in given))))

    control = clingo.Control(["--warn=none"])
    control.add("base", [], translation.text())
    control.ground([("base", [])], context=SimpleNamespace(holds=holds))
    with control.solve(yield_=True) as models:
        # No recursion passes through a negation, so there is exactly one model.
        found = next(iter(models)).symbols(shown=True)
    if len(found) > most:
        return None
    ranks = sorted([one.number for one in atom.arguments] for atom in found)
    return [tuple(map(translation.value, row)) for row in ranks]


def confine(seconds: int, memory: int) -> None:
    if sys.platform != "win32":
        import resource

        # With no descriptor to be had, no file or socket can be opened.
        bounds = {resource.RLIMIT_NOFILE: 0, resource.RLIMIT_CORE: 0, resource.RLIMIT_CPU: seconds}
        if sys.platform == "linux":
            bounds[resource.RLIMIT_AS] = memory
        for kind, bound in bounds.items():
            inherited = resource.getrlimit(kind)[1]
            lower = bound if inherited == resource.RLIM_INFINITY else min(bound, inherited)
            resource.setrlimit(kind, (lower, lower))


def main() -> None:
    seconds, memory, most, program, tables = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    confine(seconds, memory)
    try:
        rows = solve(program, tables, most)
        reply = json.dumps("rows" if rows is None else rows)
    except MemoryError:
        reply = '"memory"'
    print(reply if len(reply) <= _REPLY_BYTES else '"rows"', flush=True)
    os._exit(0)


def _end_with_parent() -> None:
    """The parent holds our input open for as long as it lives, however it ends."""
    os.read(0, 1)
    os._exit(1)
