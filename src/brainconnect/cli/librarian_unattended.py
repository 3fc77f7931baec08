"""`maintain`, `watch` and `work`: the librarian's commands that run unattended."""

import signal
import sys
import time
from collections.abc import Callable
from typing import Any

import click

from brainconnect.cli.librarian_run import LibrarianRun
from brainconnect.core.model.errors import BrainError
from brainconnect.core.terminal.command import command
from brainconnect.core.terminal.output import print_result, say, warn
from brainconnect.features.admin.commands import housekeeping
from brainconnect.features.librarian import reports
from brainconnect.features.librarian.commands import output
from brainconnect.features.librarian.passes import LibrarianBusy
from brainconnect.features.librarian.transport import RunStopped
from brainconnect.features.sources.auto_extract import iterate_worker_rounds
from brainconnect.features.sources.operations.add import drop, sync_bookmarks

# A file may still be growing, and a source that failed would fail again at once.
_SETTLED_SECONDS = 2.0
_RETRY_SECONDS = 600.0
_UPKEEP = ("extract", "triage", "adjudicate", "synthesize")


@command("maintain", "brainconnect-librarian maintain --no-synthesize")
@click.option("--no-triage", is_flag=True, help="Leave that pass out.")
@click.option("--no-adjudicate", is_flag=True, help="Leave that pass out.")
@click.option("--no-synthesize", is_flag=True, help="Leave that pass out.")
@click.option("--commit", is_flag=True, help="Commit the wiki at the end.")
def maintain_command(commit: bool, as_json: bool, **left_out: bool) -> None:
    """Run every pass, and end with what needs you.

    It checks the endpoint first, and renews the wiki last. A stage that fails does not stop the
    others.
    """
    shift, results, errors = LibrarianRun(), dict[str, Any](), []
    tasks = [task for task in _UPKEEP if not left_out.get(f"no_{task}")]
    with shift.working(*tasks) as one:
        passes: dict[str, Callable[[], Any]] = {
            "extract": lambda: shift.gated(one.extract(shift.waiting())),
            "triage": lambda: one.triage(again=False),
            "adjudicate": lambda: one.adjudicate(again=False),
            "synthesize": lambda: one.synthesize(skills=True),
        }
        for task in tasks:
            try:
                report = results[task] = passes[task]()
            except BrainError as error:
                errors.append({"stage": task, "error": str(error)})
                continue
            if problem := output.describe_problem(report):
                errors.append({"stage": task, "error": problem})
            if not as_json:
                output.show_report(report)
    upkeep = housekeeping.StageReport()
    closing = [*housekeeping.AFTER_THE_LIBRARIAN, *[housekeeping.COMMIT] * commit]
    upkeep.run(closing, shift.person, shift.settings, tell=not as_json)
    untold = [error for error in errors if error["stage"] not in results] + upkeep.errors
    errors += upkeep.errors
    results |= upkeep.results | {
        "errors": errors,
        "needs_you": output.count_waiting_work(shift.person),
    }
    print_result(results, as_json, lambda _: output.show_summary(untold, results["needs_you"]))
    if errors:
        sys.exit(1)


@command("watch", "brainconnect-librarian watch --interval 30")
@click.option(
    "--interval", type=click.FloatRange(0.1), default=5, metavar="SECONDS", help="Default: 5."
)
@click.option("--once", is_flag=True, help="Do one round, and stop.")
def watch_command(interval: float, once: bool, as_json: bool) -> None:
    """Add and extract new files and bookmarks, until Ctrl-C."""
    shift, told, resting = LibrarianRun(), set[str](), dict[int, float]()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(0))
    while True:
        try:
            done, problems = _round(shift, 0 if once else _SETTLED_SECONDS, resting)
        except BrainError as error:
            if once:
                raise
            done, problems = {}, [str(error)]
        if once or any(done.values()):
            print_result(done, as_json, output.show_round)
        warn(problem for problem in problems if problem not in told)
        told.update(problems)
        if once:
            sys.exit(1 if resting else 0)
        sys.stdout.flush()
        time.sleep(interval)


def _round(
    shift: LibrarianRun, settled_seconds: float, resting: dict[int, float]
) -> tuple[dict[str, int], list[str]]:
    dropped = drop(shift.session, settled_seconds=settled_seconds)
    marked = sync_bookmarks(shift.session) if shift.settings.intake.bookmarks else []
    problems = [f"{one.file}: {one.warning}" for one in (*dropped, *marked) if one.warning]
    due = [one for one in shift.waiting() if resting.get(one, 0) <= time.monotonic()]
    report = reports.ExtractionReport()
    shift.model.start_run()
    try:
        report = shift.extract(due)
    except LibrarianBusy:
        due = []
    except RunStopped as error:
        report.stopped = str(error)
    problems += filter(
        None, [report.stopped, *(f"source_{one.source_id}: {one.error}" for one in report.failed)]
    )
    unfinished = set(due).intersection(shift.waiting())
    resting |= dict.fromkeys(unfinished, time.monotonic() + _RETRY_SECONDS)
    new = [sum(one.outcome in ("added", "updated") for one in some) for some in (dropped, marked)]
    done = {"dropped": new[0], "bookmarks_added": new[1], "extracted": len(due) - len(unfinished)}
    return done, problems


@command("work", "brainconnect-librarian work", hidden=True)
def work_command(as_json: bool) -> None:
    """The detached worker of `auto_extract`."""
    shift, tried = LibrarianRun(), set[int]()
    for _ in iterate_worker_rounds(shift.settings.home):
        due = [one for one in shift.waiting() if one not in tried]
        tried.update(due)
        say(time.strftime("%Y-%m-%d %H:%M:%S"))
        try:
            print_result(shift.extract(due, wait=-1), as_json, output.show_report)
        except BrainError as error:
            warn([str(error)], "error")
