"""The `brainconnect-librarian` command."""

import os
import re
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import click

from brainconnect import Brain, BrainError, StateConflict, __version__
from brainconnect.api import config
from brainconnect.api.brain import as_librarian
from brainconnect.cli import housekeeping, lens_choice
from brainconnect.cli import librarian_output as shown
from brainconnect.cli.command import chosen_home, command, home_option, open_brain, scope_option
from brainconnect.cli.main import run
from brainconnect.cli.output import emit, progress_bars, say, warn
from brainconnect.domain.lenses import NO_LENS
from brainconnect.domain.settings import Settings
from brainconnect.librarian import reports, worker
from brainconnect.librarian.concepts import Describer
from brainconnect.librarian.model import Model
from brainconnect.librarian.passes import Librarian
from brainconnect.librarian.transport import Stopped

# A file may still be growing, and a source that failed would fail again at once.
_SETTLED_SECONDS = 2.0
_RETRY_SECONDS = 600.0
_UPKEEP = ("extract", "triage", "adjudicate", "synthesize")

_again = click.option("--all", "again", is_flag=True, help="Also those that have advice already.")


@click.group(
    params=[home_option()],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Example: brainconnect-librarian maintain",
)
@click.version_option(__version__, prog_name="brainconnect-librarian")
def librarian() -> None:
    """Have a language model draft facts from sources, and advise. It decides nothing."""


class _Shift:
    """One run of the command. The passes never get a reviewer's rights.

    The gate and the wiki, which no model has a say in, run as the person who gave the command.
    """

    def __init__(self) -> None:
        self.settings: Settings = config.load(chosen_home(), None)
        self.brain: Brain = click.get_current_context().with_resource(as_librarian(chosen_home()))
        self.model = Model(self.settings.librarian)

    @cached_property
    def person(self) -> Brain:
        return open_brain()

    @contextmanager
    def working(self, *tasks: str, wait: float = 0) -> Iterator[Librarian]:
        """The endpoint is checked first for the tasks named."""
        with worker.turn(self.settings.home, wait), progress_bars() as progress:
            if tasks:
                self.model.check(*tasks)
            yield Librarian(self.brain, self.model, progress)

    def waiting(self) -> list[int]:
        """A problem starts with its time, so those that failed go last, and take turns."""
        return [one.id for one in sorted(self.brain.sources(), key=lambda one: one.problem or "")]

    def extract(self, ids: list[int], wait: float = 0) -> reports.Extraction:
        if not ids:
            return reports.Extraction()
        with self.working("extract", wait=wait) as one:
            return self.rendered(self.gated(one.extract(ids)))

    def gated(self, report: reports.Extraction) -> reports.Extraction:
        if self.settings.gate.auto and report.processed:
            gated = self.person.gate()
            report.gate_promoted, report.gate_held = len(gated.promoted), len(gated.held)
        return report

    def rendered(self, report: reports.Extraction) -> reports.Extraction:
        if report.processed and not housekeeping.wiki_is_elsewhere(self.settings):
            try:
                report.pages_rendered = len(self.person.render().rendered)
            except BrainError as error:
                warn([f"The drafts are kept, but the wiki was not rendered. {error}"])
        return report


def _finish(report: Any, as_json: bool) -> None:
    emit(report, as_json, shown.report)
    if report.failed or (report.stopped and not report.capped):
        sys.exit(1)


@command("status", "brainconnect-librarian status")
def status(as_json: bool) -> None:
    """Show the settings, whether the endpoint answers, and how many sources wait."""
    shift = _Shift()
    settings = shift.settings.librarian
    try:
        reachable, detail = True, shift.model.check(*settings.models)
    except Stopped as error:
        reachable, detail = False, str(error)
    is_set = bool(os.environ.get(settings.api_key_env, "").strip())
    # What names no variable may be the key itself.
    is_name = re.fullmatch(r"[A-Z]+(_[A-Z]+)+", settings.api_key_env)
    state = {
        "auto_extract": settings.auto_extract,
        "base_url": shift.model.endpoint,
        "model": settings.model,
        "models": settings.models,
        "api_key_env": settings.api_key_env if is_set or is_name else "",
        "api_key_set": is_set,
        "reachable": reachable,
        "reachable_detail": detail,
        "pending_sources": len(shift.waiting()),
    }
    emit(state, as_json, shown.status)


@command("extract", "brainconnect-librarian extract --source 3")
@click.option("--source", required=True, metavar="REF", help="One from `brainconnect pending`.")
def extract(source: str, as_json: bool) -> None:
    """Draft facts from one source, going on from where an earlier run stopped."""
    shift = _Shift()
    found = shift.brain.source(source)
    if found.status != "new":
        step = "reopen" if found.status in ("extracted", "quarantined", "rejected") else "show"
        raise StateConflict(
            f"source_{found.id} is {found.status}; see `brainconnect source {step} {found.id}`."
        )
    _finish(shift.extract([found.id]), as_json)


@command("catch-up", "brainconnect-librarian catch-up")
def catch_up(as_json: bool) -> None:
    """Draft facts from every source that waits."""
    shift = _Shift()
    _finish(shift.extract(shift.waiting()), as_json)


@command("triage", "brainconnect-librarian triage")
@_again
@click.option("--rules-only", is_flag=True, help="Settle the clear cases, and ask no model.")
def triage(again: bool, rules_only: bool, as_json: bool) -> None:
    """Recommend what to do with each proposal. Rules settle the clear cases first."""
    shift = _Shift()
    if rules_only:
        by_rule = shift.brain.triage_by_rule(again=again)
        _finish(reports.Triaging(triaged=by_rule, deterministic=by_rule), as_json)
        return
    with shift.working("triage") as one:
        report = one.triage(again=again)
    _finish(report, as_json)


@command("adjudicate", "brainconnect-librarian adjudicate")
@_again
def adjudicate(again: bool, as_json: bool) -> None:
    """Propose how to settle each open contradiction and escalation."""
    with _Shift().working("adjudicate") as one:
        report = one.adjudicate(again=again)
    _finish(report, as_json)


@command("synthesize", "brainconnect-librarian synthesize --no-skills")
@click.option("--no-skills", is_flag=True, help="Draft page prose only.")
def synthesize(no_skills: bool, as_json: bool) -> None:
    """Draft prose and skills from trusted facts; `brainconnect writeups` shows them."""
    with _Shift().working("synthesize") as one:
        report = one.synthesize(skills=not no_skills)
    _finish(report, as_json)


@command("rate", "brainconnect-librarian rate")
def rate(as_json: bool) -> None:
    """Add a quality score and better wording to what `brainconnect curate` finds vague."""
    with _Shift().working("triage") as one:
        report = one.rate()
    _finish(report, as_json)


@command("concepts", "brainconnect-librarian concepts src --lens privacy")
@click.argument("path", default=".", type=click.Path(readable=False))
@click.option("--lens", metavar="NAME", help="Default: your active lens; `default` for none.")
@scope_option("--scope", help="The code's scope, as for `brainconnect learn`.")
@click.option("--all", "again", is_flag=True, help="Also the files that have been read already.")
@click.option("--dry-run", is_flag=True, help="List the files that it would send, and send none.")
def concepts(
    path: str, lens: str | None, scope: str | None, again: bool, dry_run: bool, as_json: bool
) -> None:
    """Learn source code, then draft what each new or changed file is for, guided by a lens."""
    shift = _Shift()
    name = lens_choice.active_lens(shift.person) if lens is None else lens
    guide = None if name in (None, NO_LENS) else shift.brain.lens(name or "")
    if guide and lens:
        warn(guide.warnings)
    with worker.turn(shift.settings.home), progress_bars() as progress:
        # As the person, so that on a server the parsed code is shared, as after `learn`.
        learned = shift.person.learn(path, scope=scope, dry_run=dry_run, progress=progress)
        warn(learned.warnings)
        warn(f"{one.file}: {one.message}" for one in learned.remarks)
        describer = Describer(shift.brain, shift.model, learned, guide)
        report = describer.run(path, again=again, progress=progress)
    _finish(report, as_json)


@command("maintain", "brainconnect-librarian maintain --no-synthesize")
@click.option("--no-triage", is_flag=True, help="Leave that pass out.")
@click.option("--no-adjudicate", is_flag=True, help="Leave that pass out.")
@click.option("--no-synthesize", is_flag=True, help="Leave that pass out.")
@click.option("--commit", is_flag=True, help="Commit the wiki at the end.")
def maintain(commit: bool, as_json: bool, **left_out: bool) -> None:
    """Check the endpoint, run every pass, renew the wiki, and end with what needs you.

    A stage that fails does not stop the others.
    """
    shift, results, errors = _Shift(), dict[str, Any](), []
    tasks = [task for task in _UPKEEP if not left_out.get(f"no_{task}")]
    with shift.working(*tasks) as one:
        stages: dict[str, Callable[[], Any]] = {
            "extract": lambda: shift.gated(one.extract(shift.waiting())),
            "triage": lambda: one.triage(again=False),
            "adjudicate": lambda: one.adjudicate(again=False),
            "synthesize": lambda: one.synthesize(skills=True),
        }
        for task in tasks:
            try:
                report = results[task] = stages[task]()
            except BrainError as error:
                errors.append({"stage": task, "error": str(error)})
                continue
            if problem := shown.problem(report):
                errors.append({"stage": task, "error": problem})
            if not as_json:
                shown.report(report)
    upkeep = housekeeping.Report()
    closing = [*housekeeping.AFTER_THE_LIBRARIAN, *[housekeeping.COMMIT] * commit]
    upkeep.run(closing, shift.person, shift.settings, tell=not as_json)
    untold = [error for error in errors if error["stage"] not in results] + upkeep.errors
    errors += upkeep.errors
    results |= upkeep.results | {"errors": errors, "needs_you": shown.needs(shift.person)}
    emit(results, as_json, lambda _: shown.ending(untold, results["needs_you"]))
    if errors:
        sys.exit(1)


@command("watch", "brainconnect-librarian watch --interval 30")
@click.option(
    "--interval", type=click.FloatRange(0.1), default=5, metavar="SECONDS", help="Default: 5."
)
@click.option("--once", is_flag=True, help="Do one round, and stop.")
def watch(interval: float, once: bool, as_json: bool) -> None:
    """Add what appears in the folders and bookmarks, and extract it, until Ctrl-C."""
    shift, told, resting = _Shift(), set[str](), dict[int, float]()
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
            emit(done, as_json, shown.round_done)
        warn(problem for problem in problems if problem not in told)
        told.update(problems)
        if once:
            sys.exit(1 if resting else 0)
        sys.stdout.flush()
        time.sleep(interval)


def _round(
    shift: _Shift, settled_seconds: float, resting: dict[int, float]
) -> tuple[dict[str, int], list[str]]:
    dropped = shift.brain.drop(settled_seconds=settled_seconds)
    marked = shift.brain.sync_bookmarks() if shift.settings.intake.bookmarks else []
    problems = [f"{one.file}: {one.warning}" for one in (*dropped, *marked) if one.warning]
    due = [one for one in shift.waiting() if resting.get(one, 0) <= time.monotonic()]
    report = reports.Extraction()
    shift.model.start_run()
    try:
        report = shift.extract(due)
    except worker.AtWork:
        due = []
    except Stopped as error:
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
def work(as_json: bool) -> None:
    """The detached worker of `auto_extract`."""
    shift, tried = _Shift(), set[int]()
    for _ in worker.rounds(shift.settings.home):
        due = [one for one in shift.waiting() if one not in tried]
        tried.update(due)
        say(time.strftime("%Y-%m-%d %H:%M:%S"))
        try:
            emit(shift.extract(due, wait=-1), as_json, shown.report)
        except BrainError as error:
            warn([str(error)], "error")


for _command in (
    status,
    extract,
    catch_up,
    triage,
    adjudicate,
    synthesize,
    rate,
    concepts,
    maintain,
    watch,
    work,
):
    librarian.add_command(_command)


def main() -> None:
    run(librarian, "brainconnect-librarian")


if __name__ == "__main__":
    main()
