"""The `housekeeping` command: the upkeep that needs no model, in stages, for a scheduler.

The librarian's `maintain` runs some of the same stages.
"""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import click

from brainconnect.core import config
from brainconnect.core.config.settings import Settings
from brainconnect.core.model import times
from brainconnect.core.model.errors import BrainError, StateConflict
from brainconnect.core.operations.session import Session
from brainconnect.core.system.locks import one_at_a_time
from brainconnect.core.terminal.command import (
    command,
    command_prefix,
    get_chosen_home,
    open_session,
)
from brainconnect.core.terminal.output import join_parts, pluralize, print_result, say, warn
from brainconnect.features.admin.operations.installation import health
from brainconnect.features.admin.operations.lint import lint
from brainconnect.features.mirror.commands import list_sync_errors, summarize_sync
from brainconnect.features.mirror.operations import sync
from brainconnect.features.skills.operations import skills
from brainconnect.features.sources.operations.add import drop, sync_bookmarks
from brainconnect.features.sources.operations.extract import gate
from brainconnect.features.sources.records import Added
from brainconnect.features.wiki.commands import (
    format_file_problems,
    summarize_commit,
    summarize_digest,
    summarize_render,
)
from brainconnect.features.wiki.operations import commit, digest, render


class StageResult(NamedTuple):
    """What one stage did."""

    # What its operation returned, for `--json`.
    result: Any
    summary: str
    # With any of these, the stage has failed, though it did the rest of its work.
    errors: Sequence[str] = ()


class Stage(NamedTuple):
    """One step of housekeeping."""

    name: str
    run: Callable[[Session], StageResult]
    # Returns why the stage does not apply just now, or None if it does.
    skip_reason: Callable[[Settings], str | None] = lambda _settings: None


class StageReport:
    """Runs stages, and collects what became of each in the shape that `--json` prints."""

    def __init__(self) -> None:
        self.results: dict[str, Any] = {}
        self.errors: list[dict[str, str]] = []
        self.skipped: dict[str, str] = {}

    def run(
        self, stages: Iterable[Stage], session: Session, settings: Settings, *, tell: bool
    ) -> None:
        """Run each stage, even after one has failed. With `tell`, print a line for each."""
        for stage in stages:
            if reason := stage.skip_reason(settings):
                self.skipped[stage.name] = reason
                outcome = StageResult(None, f"skipped: {reason}")
            else:
                outcome = _run_stage(stage, session)
            if outcome.result is not None:
                self.results[stage.name] = outcome.result
            self.errors += [{"stage": stage.name, "error": error} for error in outcome.errors]
            if tell:
                say(f"{stage.name:<10}{outcome.summary}")


def skip_if_wiki_is_remote(_settings: Settings) -> str | None:
    """Return the reason to skip a stage that writes the wiki, if the ledger is on a server."""
    is_remote = config.load_remote(None, None, None, allow_http=False)
    return "the wiki is on the server's host" if is_remote else None


def _skip_without_mirror(settings: Settings) -> str | None:
    if (settings.home / "mirror" / ".git").is_dir() and not skip_if_wiki_is_remote(settings):
        return None
    return "there is no git mirror here"


def _skip_without_bookmarks(settings: Settings) -> str | None:
    return None if settings.intake.bookmarks else "[paths] bookmarks is not set"


def _skip_without_auto_gate(settings: Settings) -> str | None:
    return None if settings.gate.auto else "[gate] auto is off"


def _run_stage(stage: Stage, session: Session) -> StageResult:
    """Run a stage, and turn any error into a result, so that the later stages still run."""
    try:
        return stage.run(session)
    except BrainError as error:
        return StageResult(None, "failed", [str(error)])
    except Exception as error:
        if os.environ.get("BRAINCONNECT_DEBUG"):
            raise
        # Its own message is left out, since it may quote a secret.
        cause = error.strerror if isinstance(error, OSError) else type(error).__name__
        message = f"It failed ({cause}); set BRAINCONNECT_DEBUG=1 and run it again to see why."
        return StageResult(None, "failed", [message])


def _run_bookmarks(session: Session) -> StageResult:
    return _summarize_added(sync_bookmarks(session))


def _run_drop(session: Session) -> StageResult:
    return _summarize_added(drop(session))


def _summarize_added(added: list[Added]) -> StageResult:
    counts = Counter(source.outcome for source in added)
    summary = join_parts(*(f"{count:,} {outcome}" for outcome, count in counts.items()))
    errors = [f"{source.file}: {source.warning}" for source in added if source.outcome == "failed"]
    return StageResult(added, summary or "nothing new", errors)


def _run_gate(session: Session) -> StageResult:
    gated = gate(session)
    return StageResult(gated, f"{len(gated.promoted):,} promoted · {len(gated.held):,} held")


def _run_sync(session: Session) -> StageResult:
    synced = sync(session)
    sentences = [*summarize_sync(synced), *synced.warnings]
    if synced.edits:
        sentences.insert(0, f"Took in {pluralize(len(synced.edits), 'edit')}.")
    return StageResult(synced, " ".join(sentences), list_sync_errors(synced))


def _run_render(session: Session) -> StageResult:
    rendered = render(session)
    return StageResult(rendered, summarize_render(rendered), format_file_problems(rendered.failed))


def _run_digest(session: Session) -> StageResult:
    digested = digest(session)
    return StageResult(digested, summarize_digest(digested))


def _run_lint(session: Session) -> StageResult:
    report = lint(session)
    counts = join_parts(*(f"{count:,} {check}" for check, count in report.counts.items()))
    summary = f"{counts}: see `{command_prefix()} lint`" if counts else "nothing found"
    # Only a secret fails the stage. The other findings can wait until somebody looks.
    leaks = [finding.message for finding in report.findings if finding.check == "api_key_present"]
    return StageResult(report, summary, leaks)


def _run_health(session: Session) -> StageResult:
    report = health(session)
    drifted = [skill for skill in skills(session) if skill.drift and skill.status != "archived"]
    summary = join_parts(
        f"score {report.score:,}",
        f"{pluralize(report.ledger['candidates_pending'], 'proposal')} waiting",
        pluralize(report.open_contradictions, "open contradiction"),
        pluralize(len(drifted), "drifted skill") if drifted else "",
    )
    return StageResult(report, summary)


def _run_commit(session: Session) -> StageResult:
    committed = commit(session, f"Housekeeping of {times.now()[:10]}")
    errors = format_file_problems(committed.left_out)
    return StageResult(committed, summarize_commit(committed), errors)


BOOKMARKS = Stage("bookmarks", _run_bookmarks, _skip_without_bookmarks)
DROP = Stage("drop", _run_drop)
GATE = Stage("gate", _run_gate, _skip_without_auto_gate)
SYNC = Stage("sync", _run_sync, _skip_without_mirror)
RENDER = Stage("render", _run_render, skip_if_wiki_is_remote)
DIGEST = Stage("digest", _run_digest, skip_if_wiki_is_remote)
LINT = Stage("lint", _run_lint)
HEALTH = Stage("health", _run_health)
COMMIT = Stage("commit", _run_commit, skip_if_wiki_is_remote)

STAGES = [BOOKMARKS, DROP, GATE, SYNC, RENDER, LINT, HEALTH, COMMIT]
AFTER_THE_LIBRARIAN = [RENDER, DIGEST, LINT, HEALTH]


@command("housekeeping", "brainconnect housekeeping --quiet")
@click.option(
    "--skip",
    multiple=True,
    type=click.Choice([stage.name for stage in STAGES]),
    help="Leave this stage out.",
)
@click.option("--quiet", is_flag=True, help="Print only what failed, as cron wants.")
def housekeeping_command(skip: tuple[str, ...], quiet: bool, as_json: bool) -> None:
    """Do all the upkeep that needs no model, as from cron.

    It takes in new sources, syncs, renders, lints and commits. A stage that fails does not stop the
    others, and makes the exit status 1.
    """
    settings = config.load(get_chosen_home(), None)
    session = open_session()
    report = StageReport()
    report.skipped |= dict.fromkeys(skip, "--skip names it")
    stages = [stage for stage in STAGES if stage.name not in skip]
    # The lock keeps scheduled runs from piling up behind a slow one.
    busy = StateConflict(f"Housekeeping is already at work on {settings.home}; let it finish.")
    with one_at_a_time(settings.home, "housekeeping", if_busy=busy):
        report.run(stages, session, settings, tell=not (quiet or as_json))
    result = {
        "ok": not report.errors,
        **report.results,
        "skipped": report.skipped,
        "errors": report.errors,
    }
    errors = [f"{failure['stage']}: {failure['error']}" for failure in report.errors]
    print_result(result, as_json, lambda _: warn(errors, "error"))
    if errors:
        sys.exit(1)
