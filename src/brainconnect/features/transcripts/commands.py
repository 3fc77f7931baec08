"""`ingest-sessions`."""

import sys
from typing import Any

import click

from brainconnect.core.model.display import to_one_line
from brainconnect.core.terminal.command import command, command_prefix, open_session
from brainconnect.core.terminal.options import scope_option
from brainconnect.core.terminal.output import (
    format_remark,
    limit_lines,
    pluralize,
    print_result,
    progress_bars,
    say,
    warn,
)
from brainconnect.features.transcripts.operations import ingest_sessions
from brainconnect.features.transcripts.records import SessionsRead


@command(
    "ingest-sessions",
    "brainconnect ingest-sessions --dry-run\nbrainconnect ingest-sessions ~/.claude/projects\n"
    "brainconnect ingest-sessions old.jsonl --scope repo:acme/shop",
)
@click.argument("path", required=False, type=click.Path(readable=False))
@scope_option("--scope", help="For every log. Default: the repository that it was recorded in.")
@click.option("--dry-run", is_flag=True, help="Report what would happen, and change nothing.")
def ingest_sessions_command(as_json: bool, **options: Any) -> None:
    """Propose facts from Claude Code and Codex logs.

    The turns are kept as episodes, and what is durable in them is proposed. PATH is a log or a
    folder of them; without it, this repository's logs are read. Each turn is stored once, however
    often it is read. If a log or a line cannot be read, the rest still land, and the exit status is
    1.
    """
    with progress_bars() as progress:
        report = ingest_sessions(open_session(), **options, progress=progress)
    print_result(report, as_json, _show)
    warn(map(format_remark, report.problems), "error")
    if report.problems:
        sys.exit(1)


def _show(report: SessionsRead) -> None:
    counts = {
        "already read": report.already_read,
        "with a secret masked": report.masked,
        "quarantined": report.quarantined,
    }
    told = [pluralize(report.episodes, "new episode")]
    told += [f"{number:,} {what}" for what, number in counts.items() if number]
    opening = "Dry run, nothing was changed. " if report.dry_run else ""
    say(f"{opening}{pluralize(report.logs, 'log')}: {', '.join(told)}.", bold=True)
    _show_counts({f"in {scope}": number for scope, number in report.scopes.items()})
    if report.skipped:
        say("Skipped:", bold=True)
        _show_counts(report.skipped)
    known = f" ({report.repeats:,} more already known)" if report.repeats else ""
    ending = ":" if report.proposals else "."
    say(f"{pluralize(len(report.proposals), 'proposal')}{known}{ending}", bold=True)
    for line in limit_lines([f"{p.id or p.kind}  {to_one_line(p.text)}" for p in report.proposals]):
        say(line, indent=2)
    if report.deferred:
        say(
            f"{report.deferred:,} more must wait: you are at the server's limit of pending "
            "proposals. Run this again when a person has reviewed some."
        )
    if report.proposals and not report.dry_run:
        say(f"Next: `{command_prefix()} review`.")
    warn(report.warnings)


def _show_counts(counts: dict[str, int]) -> None:
    width = max((len(f"{number:,}") for number in counts.values()), default=0)
    for what, number in counts.items():
        say(f"{number:>{width},}  {what}", indent=2)
