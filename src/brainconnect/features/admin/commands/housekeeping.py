"""The stages of upkeep that need no model, for `housekeeping` and the librarian's `maintain`."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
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
from brainconnect.features.admin import operations as admin_operations
from brainconnect.features.admin.operations import lint
from brainconnect.features.mirror import commands as mirror_commands
from brainconnect.features.mirror.operations import sync
from brainconnect.features.skills import operations as skills_operations
from brainconnect.features.sources.operations.add import drop, sync_bookmarks
from brainconnect.features.sources.operations.extract import gate
from brainconnect.features.sources.records import Added
from brainconnect.features.wiki.commands import (
    commit_summary,
    described,
    digest_summary,
    render_summary,
)
from brainconnect.features.wiki.operations import commit, digest, render


class Done(NamedTuple):
    result: Any
    summary: str
    # With any of these, the stage has failed, though it did the rest of its work.
    errors: Sequence[str] = ()


class Stage(NamedTuple):
    name: str
    run: Callable[[Session], Done]
    # Why it does not apply just now, if it does not.
    unless: Callable[[Settings], str | None] = lambda _settings: None


class StageReport:
    """What became of each stage. `results` and `errors` are as `--json` gives them."""

    def __init__(self) -> None:
        self.results: dict[str, Any] = {}
        self.errors: list[dict[str, str]] = []
        self.skipped: dict[str, str] = {}

    def run(
        self, stages: Iterable[Stage], session: Session, settings: Settings, *, tell: bool
    ) -> None:
        """A stage that fails does not stop the rest. With `tell`, each prints a line."""
        for stage in stages:
            if reason := stage.unless(settings):
                self.skipped[stage.name] = reason
                done = Done(None, f"skipped: {reason}")
            else:
                done = _attempt(stage, session)
            if done.result is not None:
                self.results[stage.name] = done.result
            self.errors += [{"stage": stage.name, "error": error} for error in done.errors]
            if tell:
                say(f"{stage.name:<10}{done.summary}")


def _attempt(stage: Stage, session: Session) -> Done:
    try:
        return stage.run(session)
    except BrainError as error:
        return Done(None, "failed", [str(error)])
    except Exception as error:
        if os.environ.get("BRAINCONNECT_DEBUG"):
            raise
        # Its own message is left out, since it may quote a secret.
        cause = error.strerror if isinstance(error, OSError) else type(error).__name__
        why = f"It failed ({cause}); set BRAINCONNECT_DEBUG=1 and run it again to see why."
        return Done(None, "failed", [why])


def _taken(added: list[Added]) -> Done:
    tally = Counter(one.outcome for one in added)
    summary = join_parts(*(f"{number:,} {outcome}" for outcome, number in tally.items()))
    errors = [f"{one.file}: {one.warning}" for one in added if one.outcome == "failed"]
    return Done(added, summary or "nothing new", errors)


def _gate(session: Session) -> Done:
    gated = gate(session)
    return Done(gated, f"{len(gated.promoted):,} promoted · {len(gated.held):,} held")


def _sync(session: Session) -> Done:
    synced = sync(session)
    taken = [f"Took in {pluralize(len(synced.edits), 'edit')}."] if synced.edits else []
    summary = " ".join([*taken, *mirror_commands.summarize_sync(synced), *synced.warnings])
    return Done(synced, summary, mirror_commands.list_sync_errors(synced))


def _render(session: Session) -> Done:
    rendered = render(session)
    return Done(rendered, render_summary(rendered), described(rendered.failed))


def _digest(session: Session) -> Done:
    digested = digest(session)
    return Done(digested, digest_summary(digested))


def _lint(session: Session) -> Done:
    report = lint(session)
    found = join_parts(*(f"{number:,} {check}" for check, number in report.counts.items()))
    # The other findings can wait until somebody looks.
    leaks = [one.message for one in report.findings if one.check == "api_key_present"]
    return Done(
        report, f"{found}: see `{command_prefix()} lint`" if found else "nothing found", leaks
    )


def _health(session: Session) -> Done:
    health = admin_operations.health(session)
    waiting = pluralize(health.ledger["candidates_pending"], "proposal")
    disputes = pluralize(health.open_contradictions, "open contradiction")
    drifted = sum(
        one.drift for one in skills_operations.skills(session) if one.status != "archived"
    )
    skills = drifted and pluralize(drifted, "drifted skill")
    return Done(
        health, join_parts(f"score {health.score:,}", f"{waiting} waiting", disputes, skills)
    )


def _commit(session: Session) -> Done:
    committed = commit(session, f"Housekeeping of {times.now()[:10]}")
    return Done(committed, commit_summary(committed), described(committed.left_out))


def skip_if_wiki_is_remote(_settings: Settings) -> str | None:
    is_remote = config.load_remote(None, None, None, allow_http=False)
    return "the wiki is on the server's host" if is_remote else None


def _has_no_mirror(settings: Settings) -> str | None:
    is_here = (settings.home / "mirror" / ".git").is_dir() and not skip_if_wiki_is_remote(settings)
    return None if is_here else "there is no git mirror here"


RENDER = Stage("render", _render, skip_if_wiki_is_remote)
DIGEST = Stage("digest", _digest, skip_if_wiki_is_remote)
LINT = Stage("lint", _lint)
HEALTH = Stage("health", _health)
COMMIT = Stage("commit", _commit, skip_if_wiki_is_remote)

AFTER_THE_LIBRARIAN = [RENDER, DIGEST, LINT, HEALTH]
STAGES = [
    Stage(
        "bookmarks",
        lambda session: _taken(sync_bookmarks(session)),
        lambda settings: None if settings.intake.bookmarks else "[paths] bookmarks is not set",
    ),
    Stage("drop", lambda session: _taken(drop(session))),
    Stage("gate", _gate, lambda settings: None if settings.gate.auto else "[gate] auto is off"),
    Stage("sync", _sync, _has_no_mirror),
    RENDER,
    LINT,
    HEALTH,
    COMMIT,
]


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
    settings, session, report = config.load(get_chosen_home(), None), open_session(), StageReport()
    report.skipped |= dict.fromkeys(skip, "--skip names it")
    with _alone(settings):
        stages = [stage for stage in STAGES if stage.name not in skip]
        report.run(stages, session, settings, tell=not (quiet or as_json))
    whole = {"ok": not report.errors, **report.results}
    whole |= {"skipped": report.skipped, "errors": report.errors}
    errors = [f"{one['stage']}: {one['error']}" for one in report.errors]
    print_result(whole, as_json, lambda _: warn(errors, "error"))
    if errors:
        sys.exit(1)


def _alone(settings: Settings) -> AbstractContextManager[None]:
    """Return the housekeeping lock, which keeps scheduled runs from piling up behind a slow one."""
    busy = StateConflict(f"Housekeeping is already at work on {settings.home}; let it finish.")
    return one_at_a_time(settings.home, "housekeeping", if_busy=busy)
