"""Times every command and operation at two sizes: python -m benchmarks.everything [SIZE]...

Each runs once, in this process, on a copy of the ledger. The figure is CPU time, without the start
of Python. A `/v1` route is its operation, so it is timed as that. The run fails if a declared
command or operation was neither timed nor skipped in `everything_steps.py`.
"""

import argparse
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from string import Template
from unittest.mock import patch

import click
from click.testing import CliRunner

from benchmarks import commands
from benchmarks import everything_steps as steps
from benchmarks.scale import ledger_of
from benchmarks.suite import print_table
from brainconnect import Brain, BrainError
from brainconnect.cli import main as cli
from brainconnect.core.operations.declaration import OPERATIONS
from brainconnect.core.operations.session import Session


class _OutOfTime(BaseException):
    """A step has used up its CPU time."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1_000, 100_000])
    parser.add_argument(
        "--keep", type=Path, help="Keep the ledgers in this folder, and reuse them."
    )
    parser.add_argument("--limit", type=float, default=60, help="Stop a step after these seconds.")
    arguments = parser.parse_args()
    rows: dict[str, dict] = {}
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            home = Path(scratch, "home")
            home.mkdir()
            shutil.copy(ledger_of(arguments.keep or Path(scratch), size) / "ledger.db", home)
            for step, seconds in measure(home, arguments.limit).items():
                rows.setdefault(step, {"step": step})[size] = seconds
    last = arguments.sizes[-1]
    print_table(
        [
            {"step": row["step"]}
            | {f"ms at {size:,}": _format(row[size], arguments.limit) for size in arguments.sizes}
            for row in sorted(rows.values(), key=lambda row: -row[last])
        ]
    )
    skipped = steps.SKIPPED.items()
    print_table([{"skipped": " ".join(names.split()), "why": why} for why, names in skipped])


def measure(home: Path, limit: float) -> dict[str, float]:
    """Run every step on the ledger in `home`, and return the CPU seconds of each."""
    called: set[str] = set()
    audit = Session._audit_call

    def note_call(session: Session, name: str, *details: object) -> None:
        called.add(name)
        audit(session, name, *details)

    environment = commands.environment(home) | {"BRAINCONNECT_JUDGE": "off"}
    environment |= {"HOME": str(home.parent), "CLAUDE_CONFIG_DIR": str(home.parent / ".claude")}
    # The models are still found, although the home folder is another.
    environment.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
    seconds, problems = {}, []
    with (
        patch.dict(os.environ, environment),
        patch.object(Session, "_audit_call", note_call),
        chdir(_make_repository(home.parent / "shop")),
        Brain() as brain,
    ):
        for step in steps.STEPS:
            is_command = isinstance(step, str)
            name = step if is_command else f"{step[0]}()"
            if is_command:
                run = partial(_run_command, _fill_in_ids(brain, step))
            else:
                run = partial(_call, brain, *step)
            try:
                seconds[name] = _time(run, limit)
            except (BrainError, RuntimeError) as error:
                problems.append(f"{name}: {error}")
            print(f"  {name}: {seconds.get(name, 0):.2f} s", file=sys.stderr)
    problems += (f"{name} has no step." for name in _find_forgotten(called))
    if problems:
        raise SystemExit("\n".join(problems))
    return seconds


def _find_forgotten(called: set[str]) -> Iterator[str]:
    skipped = {name.strip() for names in steps.SKIPPED.values() for name in names.split(",")}
    lines = [f"{step} " for step in steps.STEPS if isinstance(step, str)]
    for name in _list_commands(cli.brainconnect):
        is_timed = any(line.startswith(f"{name} ") for line in lines)
        if not is_timed and name not in skipped:
            yield f"The command {name}"
    for name in OPERATIONS:
        if name not in called and f"{name}()" not in skipped:
            yield f"The operation {name}"


def _list_commands(group: click.Group) -> Iterator[str]:
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from (f"{name} {inner}" for inner in _list_commands(command))
        if not isinstance(command, click.Group) or command.invoke_without_command:
            yield name


def _fill_in_ids(brain: Brain, line: str) -> str:
    tables = {"last": "entries", "source": "sources", "dispute": "contradictions"}
    with brain.ledger.store.read() as tx:
        ids = {
            name: tx.query(f"SELECT max(id) FROM {table}", {})[0][0]
            for name, table in tables.items()
        }
    return Template(line).substitute(ids)


def _run_command(line: str) -> None:
    result = CliRunner().invoke(cli.brainconnect, shlex.split(line), catch_exceptions=False)
    # With 1, a check has found something.
    if result.exit_code > (1 if line.startswith(steps.CHECKS) else 0):
        raise RuntimeError(result.output[-300:])


def _call(brain: Brain, name: str, *arguments: object) -> None:
    getattr(brain, name)(*(each(brain) if callable(each) else each for each in arguments))


def _time(run: Callable[[], None], limit: float) -> float:
    def stop(*_: object) -> None:
        raise _OutOfTime

    def read_clock() -> float:
        used = os.times()
        return time.process_time() + used.children_user + used.children_system

    start = read_clock()
    previous = signal.signal(signal.SIGPROF, stop)
    try:
        signal.setitimer(signal.ITIMER_PROF, limit)
        run()
    except _OutOfTime:
        return max(limit, read_clock() - start)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
    return read_clock() - start


def _format(seconds: float, limit: float) -> str:
    return f"{'over ' if seconds >= limit else ''}{1_000 * seconds:,.0f}"


def _make_repository(folder: Path) -> Path:
    for name, content in steps.FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8")
    author = "-c user.name=Benchmark -c user.email=benchmark@example.com -c commit.gpgsign=false"
    origin = "remote add origin git@example.com:acme/shop.git"
    for line in ("init -q -b main", origin, "add .", f"{author} commit -qm First"):
        subprocess.run(["git", *line.split()], cwd=folder, check=True)
    return folder


if __name__ == "__main__":
    main()
