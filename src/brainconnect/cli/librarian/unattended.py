"""`maintain`, `watch` and `work`: the librarian's commands that run unattended."""

import signal
import sys
import time
from collections.abc import Callable
from typing import Any

import click

from brainconnect.cli.librarian.run import LibrarianRun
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

# A file that changed more recently than this may still be growing.
_SETTLED_SECONDS = 2.0
# A source that has just failed would fail again, so it is left alone for this long.
_RETRY_SECONDS = 600.0
_NEW_OUTCOMES = ("added", "updated")
_PASSES = ("extract", "triage", "adjudicate", "synthesize")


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
    run = LibrarianRun()
    results: dict[str, Any] = {}
    errors = []
    tasks = [task for task in _PASSES if not left_out.get(f"no_{task}")]
    with run.open_librarian(*tasks) as librarian:
        passes: dict[str, Callable[[], Any]] = {
            "extract": lambda: run.apply_gate(librarian.extract(run.list_waiting_sources())),
            "triage": lambda: librarian.triage(again=False),
            "adjudicate": lambda: librarian.adjudicate(again=False),
            "synthesize": lambda: librarian.synthesize(skills=True),
        }
        for task in tasks:
            try:
                report = passes[task]()
            except BrainError as error:
                errors.append({"stage": task, "error": str(error)})
                continue
            results[task] = report
            if problem := output.describe_problem(report):
                errors.append({"stage": task, "error": problem})
            if not as_json:
                output.show_report(report)
    upkeep = housekeeping.StageReport()
    stages = list(housekeeping.AFTER_THE_LIBRARIAN)
    if commit:
        stages.append(housekeeping.COMMIT)
    upkeep.run(stages, run.person, run.settings, tell=not as_json)
    # A pass that gave a report has shown its own problem.
    unreported = [error for error in errors if error["stage"] not in results] + upkeep.errors
    errors += upkeep.errors
    results |= upkeep.results | {
        "errors": errors,
        "needs_you": output.count_waiting_work(run.person),
    }
    print_result(results, as_json, lambda _: output.show_summary(unreported, results["needs_you"]))
    if errors:
        sys.exit(1)


@command("watch", "brainconnect-librarian watch --interval 30")
@click.option(
    "--interval", type=click.FloatRange(0.1), default=5, metavar="SECONDS", help="Default: 5."
)
@click.option("--once", is_flag=True, help="Do one round, and stop.")
def watch_command(interval: float, once: bool, as_json: bool) -> None:
    """Add and extract new files and bookmarks, until Ctrl-C."""
    run = LibrarianRun()
    reported: set[str] = set()
    retry_times: dict[int, float] = {}
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(0))
    while True:
        try:
            counts, problems = _watch_once(run, 0 if once else _SETTLED_SECONDS, retry_times)
        except BrainError as error:
            if once:
                raise
            counts, problems = {}, [str(error)]
        if once or any(counts.values()):
            print_result(counts, as_json, output.show_round)
        warn(problem for problem in problems if problem not in reported)
        reported.update(problems)
        if once:
            sys.exit(1 if retry_times else 0)
        sys.stdout.flush()
        time.sleep(interval)


@command("work", "brainconnect-librarian work", hidden=True)
def work_command(as_json: bool) -> None:
    """The detached worker of `auto_extract`."""
    run = LibrarianRun()
    tried: set[int] = set()
    for _ in iterate_worker_rounds(run.settings.home):
        due = [source for source in run.list_waiting_sources() if source not in tried]
        tried.update(due)
        say(time.strftime("%Y-%m-%d %H:%M:%S"))
        try:
            print_result(run.extract(due, wait=-1), as_json, output.show_report)
        except BrainError as error:
            warn([str(error)], "error")


def _watch_once(
    run: LibrarianRun, settled_seconds: float, retry_times: dict[int, float]
) -> tuple[dict[str, int], list[str]]:
    """Add new files and bookmarks, and extract what is due. Return counts and problems.

    A source that is left unfinished goes into `retry_times`, with when to try it again.
    """
    dropped = drop(run.session, settled_seconds=settled_seconds)
    bookmarked = sync_bookmarks(run.session) if run.settings.intake.bookmarks else []
    problems = [f"{item.file}: {item.warning}" for item in (*dropped, *bookmarked) if item.warning]
    waiting = run.list_waiting_sources()
    due = [source for source in waiting if retry_times.get(source, 0) <= time.monotonic()]
    report = reports.ExtractionReport()
    run.model.start_run()
    try:
        report = run.extract(due)
    except LibrarianBusy:
        due = []
    except RunStopped as error:
        report.stopped = str(error)
    if report.stopped:
        problems.append(report.stopped)
    problems += [f"source_{failure.source_id}: {failure.error}" for failure in report.failed]
    unfinished = set(due).intersection(run.list_waiting_sources())
    retry_times |= dict.fromkeys(unfinished, time.monotonic() + _RETRY_SECONDS)
    counts = {
        "dropped": sum(item.outcome in _NEW_OUTCOMES for item in dropped),
        "bookmarks_added": sum(item.outcome in _NEW_OUTCOMES for item in bookmarked),
        "extracted": len(due) - len(unfinished),
    }
    return counts, problems
