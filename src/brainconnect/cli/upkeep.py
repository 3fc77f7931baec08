"""`init`, `import`, `health`, `doctor` and `reindex`."""

import sys
from collections.abc import Sequence
from typing import Any

import click

from brainconnect import Diagnosis, Health, ImportReport, Initialised, LintReport, Reindexed, Remark
from brainconnect.cli.command import command, open_brain, scope_option, word_option
from brainconnect.cli.output import counted, emit, progress_bars, say, warn

_LISTED_NOTES = 20
_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@command("init", "brainconnect init")
def init(as_json: bool) -> None:
    """Write a commented config file and fetch the embedding model. Optional."""
    emit(open_brain().init(), as_json, _show_init)


@command(
    "import", "brainconnect import docs/adr --dry-run\nbrainconnect import facts.csv --promote"
)
@click.argument("path", nargs=-1, required=True, type=click.Path(readable=False))
@scope_option("--scope", help="For rows that name none. Default: this repository.")
@click.option("--promote", is_flag=True, help="Trust it all now, as your decision.")
@click.option("--dry-run", is_flag=True, help="Report what would happen, and change nothing.")
@word_option("--date-order", words=("dmy", "mdy"), help="How to read 01/02/2024.")
def import_path(as_json: bool, **options: Any) -> None:
    """Import JSON Lines, JSON, CSV or Markdown: files or folders.

    Rows need `text`, and may have id, scope, kind, tags, at, thread, valid_from and valid_until.
    Importing again adds only what changed. Good rows land; bad ones are listed, and the exit
    status is then 1.
    """
    with progress_bars() as progress:
        report = open_brain().import_path(**options, progress=progress)
    emit(report, as_json, _show_import)
    warn(map(_located, report.problems), "error")
    if report.problems:
        sys.exit(1)


@command("health", "brainconnect health")
def health(as_json: bool) -> None:
    """Count what the ledger holds and what waits for you."""
    emit(open_brain().health(), as_json, _show_health)


@command("lint", "brainconnect lint")
@click.option(
    "--open", "open_conflicts", is_flag=True, help="Open a contradiction for each conflict."
)
def lint(open_conflicts: bool, as_json: bool) -> None:
    """Sweep the ledger for conflicts, duplicates and overdue decisions."""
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


def _located(remark: Remark) -> str:
    return f"{remark.file}{f':{remark.line}' if remark.line else ''}: {remark.message}"


def _show_init(result: Initialised) -> None:
    say(f"Ledger: {result.database}\nConfig: {result.config}")
    warn(result.warnings)


def _show_import(report: ImportReport) -> None:
    _show_notes(report.notes)
    counts = {
        "added": report.added,
        "unchanged": report.unchanged,
        "already known": report.repeats,
        "promoted": report.promoted,
        "outdated": report.outdated,
        "quarantined": report.quarantined,
        "could not be read": len(report.problems),
    }
    told = ", ".join(f"{n:,} {what}" for what, n in counts.items() if n or what == "added")
    opening = "Dry run, nothing was changed. " if report.dry_run else ""
    say(f"{opening}{counted(report.files, 'file')}: {told}.", bold=True)
    if report.contradictions:
        opened = counted(len(report.contradictions), "contradiction")
        say(f"{opened} to settle: see `brainconnect contradiction list`.", fg="red")
    if report.added > report.promoted + report.quarantined and not report.dry_run:
        say("Next: `brainconnect review`, or import again with --promote to trust it all.")
    warn(report.warnings)


def _show_notes(notes: Sequence[Remark]) -> None:
    alike: dict[str, list[Remark]] = {}
    for note in notes:
        alike.setdefault(note.message, []).append(note)
    lines = [
        _located(first) + (f" So too in {counted(len(others), 'other place')}." if others else "")
        for first, *others in alike.values()
    ]
    warn(lines[:_LISTED_NOTES], "note")
    if len(notes) > min(len(lines), _LISTED_NOTES):
        warn([f"--json lists all {len(notes):,} notes."], "note")


def _show_lint(report: LintReport) -> None:
    for finding in report.findings:
        say(f"{finding.check}: {finding.message}")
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
