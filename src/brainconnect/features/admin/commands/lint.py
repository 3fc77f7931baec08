"""The `lint` command, which shows what in the ledger needs a person."""

from collections import Counter

import click

from brainconnect.core.terminal.command import command, command_prefix, open_session
from brainconnect.core.terminal.output import pluralize, print_result, progress_bars, say
from brainconnect.features.admin.operations.lint import lint
from brainconnect.features.admin.records import LintReport

# How many findings about pages are printed for each check.
_LISTED_PAGES = 20


@command("lint", "brainconnect lint")
@click.option(
    "--open", "open_conflicts", is_flag=True, help="Open a contradiction for each conflict."
)
@click.option("--release", is_flag=True, help="Close each contradiction that is not certain.")
def lint_command(open_conflicts: bool, release: bool, as_json: bool) -> None:
    """Find conflicts, duplicates and faults in the wiki.

    It also finds proposals and contradictions that have waited too long.
    """
    with progress_bars() as progress:
        report = lint(
            open_session(), open_conflicts=open_conflicts, release=release, progress=progress
        )
    print_result(report, as_json, _show_lint)


def _show_lint(report: LintReport) -> None:
    page_counts: Counter[str] = Counter()
    for finding in report.findings:
        if finding.page:
            page_counts[finding.check] += 1
        if page_counts[finding.check] <= _LISTED_PAGES:
            say(f"{finding.check}: {finding.message}")
    for check, number in page_counts.items():
        if number > _LISTED_PAGES:
            say(f"{check}: and {number - _LISTED_PAGES:,} more; --json lists them all.")
    if report.released:
        closed = pluralize(report.released, "uncertain contradiction")
        say(f"Closed {closed}; `{command_prefix()} undo` takes that back.")
    elif report.counts.get("uncertain_contradiction"):
        say(f"`{command_prefix()} lint --release` returns those that may both be true to recall.")
    if report.queued:
        say(f"Opened {report.queued}: see `{command_prefix()} contradiction list`.")
    elif report.counts.get("conflict"):
        say(
            f"Settle a conflict with `{command_prefix()} supersede OLD NEW`, "
            "or run again with --open."
        )
    if report.counts.get("rivals"):
        say(f"Settle rivals in `{command_prefix()} review`.")
    if not report.findings:
        say(f"Nothing new. Open contradictions are in `{command_prefix()} contradiction list`.")
