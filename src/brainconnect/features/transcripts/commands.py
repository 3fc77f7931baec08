"""The `ingest-sessions` command."""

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
    """Propose facts from your coding agents' logs.

    It reads those of Claude Code, Codex, Copilot CLI, Gemini CLI and OpenCode. The turns are kept
    as episodes, and what is durable in them is proposed. PATH is a log, a folder of them, or an
    export of ChatGPT or Claude; without it, this repository's logs are read.
    Each turn is stored once, however often it is read. If a log or a line cannot be read, the rest
    still land, and the exit status is 1.
    """
    with progress_bars() as progress:
        report = ingest_sessions(open_session(), **options, progress=progress)
    print_result(report, as_json, _show_report)
    warn(map(format_remark, report.problems), "error")
    if report.problems:
        sys.exit(1)


def _show_report(report: SessionsRead) -> None:
    _show_episodes(report)
    if report.skipped:
        say("Skipped:", bold=True)
        _show_counts(report.skipped)
    _show_proposals(report)
    warn(report.warnings)


def _show_episodes(report: SessionsRead) -> None:
    others = {
        "already read": report.already_read,
        "with a secret masked": report.masked,
        "quarantined": report.quarantined,
    }
    counts = [pluralize(report.episodes, "new episode")]
    counts += [f"{count:,} {label}" for label, count in others.items() if count]
    opening = "Dry run, nothing was changed. " if report.dry_run else ""
    say(f"{opening}{pluralize(report.logs, 'log')}: {', '.join(counts)}.", bold=True)
    _show_counts({f"in {scope}": count for scope, count in report.scopes.items()})


def _show_proposals(report: SessionsRead) -> None:
    known = f" ({report.repeats:,} more already known)" if report.repeats else ""
    ending = ":" if report.proposals else "."
    say(f"{pluralize(len(report.proposals), 'proposal')}{known}{ending}", bold=True)
    lines = [
        f"{proposal.id or proposal.kind}  {to_one_line(proposal.text)}"
        for proposal in report.proposals
    ]
    for line in limit_lines(lines):
        say(line, indent=2)
    if report.deferred:
        say(
            f"{report.deferred:,} more must wait: you are at the server's limit of pending "
            "proposals. Run this again when a person has reviewed some."
        )
    if report.proposals and not report.dry_run:
        say(f"Next: `{command_prefix()} review`.")


def _show_counts(counts: dict[str, int]) -> None:
    """Print each label after its count, with the counts aligned on the right."""
    width = max((len(f"{count:,}") for count in counts.values()), default=0)
    for label, count in counts.items():
        say(f"{count:>{width},}  {label}", indent=2)
