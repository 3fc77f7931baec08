"""The stages of upkeep that need no model, for `housekeeping` and the librarian's `maintain`."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from brainconnect import config
from brainconnect.api import maintaining, skills_in_ledger
from brainconnect.api.extracting import gate
from brainconnect.api.gathering import drop, sync_bookmarks
from brainconnect.api.maintaining import lint
from brainconnect.api.mirroring import sync
from brainconnect.api.operation import Session
from brainconnect.api.publishing import commit, digest, render
from brainconnect.cli import mirror, wiki
from brainconnect.cli.command import program
from brainconnect.cli.output import counted, joined, say
from brainconnect.config.settings import Settings
from brainconnect.domain import times
from brainconnect.domain.errors import BrainError
from brainconnect.domain.intake import Added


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


class Report:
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
    summary = joined(*(f"{number:,} {outcome}" for outcome, number in tally.items()))
    errors = [f"{one.file}: {one.warning}" for one in added if one.outcome == "failed"]
    return Done(added, summary or "nothing new", errors)


def _gate(session: Session) -> Done:
    gated = gate(session)
    return Done(gated, f"{len(gated.promoted):,} promoted · {len(gated.held):,} held")


def _sync(session: Session) -> Done:
    synced = sync(session)
    taken = [f"Took in {counted(len(synced.edits), 'edit')}."] if synced.edits else []
    summary = " ".join([*taken, *mirror.summary(synced), *synced.warnings])
    return Done(synced, summary, mirror.errors(synced))


def _render(session: Session) -> Done:
    rendered = render(session)
    return Done(rendered, wiki.render_summary(rendered), wiki.described(rendered.failed))


def _digest(session: Session) -> Done:
    digested = digest(session)
    return Done(digested, wiki.digest_summary(digested))


def _lint(session: Session) -> Done:
    report = lint(session)
    found = joined(*(f"{number:,} {check}" for check, number in report.counts.items()))
    # The other findings can wait until somebody looks.
    leaks = [one.message for one in report.findings if one.check == "api_key_present"]
    return Done(report, f"{found}: see `{program()} lint`" if found else "nothing found", leaks)


def _health(session: Session) -> Done:
    health = maintaining.health(session)
    waiting = counted(health.ledger["candidates_pending"], "proposal")
    disputes = counted(health.open_contradictions, "open contradiction")
    drifted = sum(one.drift for one in skills_in_ledger.skills(session) if one.status != "archived")
    skills = drifted and counted(drifted, "drifted skill")
    return Done(health, joined(f"score {health.score:,}", f"{waiting} waiting", disputes, skills))


def _commit(session: Session) -> Done:
    committed = commit(session, f"Housekeeping of {times.now()[:10]}")
    return Done(committed, wiki.commit_summary(committed), wiki.described(committed.left_out))


def wiki_is_elsewhere(_settings: Settings) -> str | None:
    is_remote = config.remote(None, None, None, allow_http=False)
    return "the wiki is on the server's host" if is_remote else None


def _has_no_mirror(settings: Settings) -> str | None:
    is_here = (settings.home / "mirror" / ".git").is_dir() and not wiki_is_elsewhere(settings)
    return None if is_here else "there is no git mirror here"


RENDER = Stage("render", _render, wiki_is_elsewhere)
DIGEST = Stage("digest", _digest, wiki_is_elsewhere)
LINT = Stage("lint", _lint)
HEALTH = Stage("health", _health)
COMMIT = Stage("commit", _commit, wiki_is_elsewhere)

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
