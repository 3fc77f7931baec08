"""`init`, `health`, `lint`, `doctor` and `reindex`."""

import sys
from collections import Counter

import click

from brainconnect import Diagnosis, Health, Initialised, LintReport, Reindexed
from brainconnect.cli.command import command, open_brain
from brainconnect.cli.output import counted, emit, progress_bars, say, warn

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}
_LISTED_PAGES = 20


@command("init", "brainconnect init")
def init(as_json: bool) -> None:
    """Write a commented config file and fetch the embedding model. Optional."""
    emit(open_brain().init(), as_json, _show_init)


@command("health", "brainconnect health")
def health(as_json: bool) -> None:
    """Count what the ledger holds and what waits for you."""
    emit(open_brain().health(), as_json, _show_health)


@command("lint", "brainconnect lint")
@click.option(
    "--open", "open_conflicts", is_flag=True, help="Open a contradiction for each conflict."
)
def lint(open_conflicts: bool, as_json: bool) -> None:
    """Find conflicts, duplicates, overdue decisions and faults in the wiki."""
    with progress_bars() as progress:
        report = open_brain().lint(open_conflicts=open_conflicts, progress=progress)
    emit(report, as_json, _show_lint)


@command("doctor", "brainconnect doctor")
def doctor(as_json: bool) -> None:
    """Check the config, the database, the hash chain, the indexes and the model."""
    diagnosis = open_brain().doctor()
    emit(diagnosis, as_json, _show_diagnosis)
    if not diagnosis.ok:
        sys.exit(1)


@command("reindex", "brainconnect reindex")
def reindex(as_json: bool) -> None:
    """Rebuild the search indexes, with the embedding model now configured."""
    with progress_bars() as progress:
        result = open_brain().reindex(progress=progress)
    emit(result, as_json, _show_reindexed)


def _show_init(result: Initialised) -> None:
    say(f"Ledger: {result.database}\nConfig: {result.config}")
    warn(result.warnings)


def _show_lint(report: LintReport) -> None:
    seen: Counter[str] = Counter()
    for finding in report.findings:
        seen[finding.check] += bool(finding.page)
        if seen[finding.check] <= _LISTED_PAGES:
            say(f"{finding.check}: {finding.message}")
    for check, number in seen.items():
        if number > _LISTED_PAGES:
            say(f"{check}: and {number - _LISTED_PAGES:,} more; --json lists them all.")
    if report.queued:
        say(f"Opened {report.queued}: see `brainconnect contradiction list`.")
    elif report.counts.get("conflict"):
        say("Settle a conflict with `brainconnect supersede OLD NEW`, or run again with --open.")
    if not report.findings:
        say("Nothing new. Open contradictions are in `brainconnect contradiction list`.")


def _show_health(health: Health) -> None:
    ledger = health.ledger
    for label, number, next_step in (
        ("Promoted", ledger["claims_promoted"], ""),
        ("Superseded", ledger["claims_superseded"], ""),
        ("Pending episodes", ledger["episodes_pending"], ""),
        ("Sources", ledger["sources"], ""),
        ("Proposals waiting", ledger["candidates_pending"], "brainconnect review"),
        ("  for too long", health.stale_candidates, ""),
        ("Reported stale or wrong", health.rechecks, "brainconnect review"),
        ("Open contradictions", health.open_contradictions, "brainconnect contradiction list"),
        ("Promoted with no source", health.unsourced_promoted, "brainconnect doctor"),
        ("Score (0 is best)", health.score, ""),
    ):
        say(f"{label:<24}{number:>9,}  {next_step if number else ''}".rstrip())


def _show_diagnosis(diagnosis: Diagnosis) -> None:
    for check in diagnosis.checks:
        say(f"{check.status:<8}{check.name:<9}{check.message}", fg=_COLOURS[check.status])


def _show_reindexed(result: Reindexed) -> None:
    say(f"Indexed {counted(result.entries, 'entry', 'entries')} and embedded {result.embedded:,}.")
    warn(result.warnings)
