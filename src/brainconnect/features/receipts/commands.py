"""The command `receipts`, which reports what the memory has done."""

from typing import Any

import click

from brainconnect.core.model.display import to_one_line
from brainconnect.core.terminal.command import command, open_session
from brainconnect.core.terminal.options import scope_option
from brainconnect.core.terminal.output import join_parts, pluralize, print_result, say, show_doubts
from brainconnect.features.receipts.operations import receipts
from brainconnect.features.receipts.records import (
    LeftOut,
    ReceiptGroup,
    ReceiptKind,
    ReceiptsReport,
)

_TITLES: dict[ReceiptKind, str] = {
    "conflict_caught": "Conflicts caught",
    "repeat_stopped": "Repeats stopped",
    "found_useful": "Recalled and found useful",
    "correction_held": "Corrections that held",
}


@command("receipts", "brainconnect receipts --days 7 --scope repo:acme/api")
@click.option("--days", default=30, show_default=True, help="How far back to look, with today.")
@scope_option("--scope", "scopes", multiple=True, help="Only entries here. Default: all of yours.")
@click.option("--limit", default=5, show_default=True, help="The most entries of each kind.")
def receipts_command(as_json: bool, **options: Any) -> None:
    """Report what the memory has done, from its own records."""
    print_result(receipts(open_session(), **options), as_json, _show_report)


def _show_report(report: ReceiptsReport) -> None:
    log = report.log
    where = f" in {', '.join(report.scopes)}" if report.scopes else ""
    say(f"Receipts from {report.since} to {report.until}{where}", bold=True)
    if log.first_day:
        recalls = pluralize(log.recalls, "recall")
        if log.recalls:
            entries = pluralize(log.entries_recalled, "entry", "entries")
            recalls += f" of {entries} on {pluralize(log.days_with_recalls, 'day')}"
        say(f"Log since {log.first_day}: {pluralize(log.events, 'event')}, and {recalls}.")
    say(report.note, fg="yellow" if log.thin else None)
    if log.first_day:
        for group in report.groups:
            _show_group(group)
    _show_left_out(report.left_out)


def _show_group(group: ReceiptGroup) -> None:
    say()
    say(f"{_TITLES[group.kind]}: {group.count:,}", bold=True)
    for receipt in group.receipts:
        say(join_parts(receipt.id, receipt.scope, receipt.day, receipt.what), indent=2)
        say(to_one_line(receipt.text, 200), indent=6, dim=True)
        show_doubts(receipt.doubts, indent=6)
    if more := group.entries - len(group.receipts):
        say(f"and {pluralize(more, 'more entry', 'more entries')}; see --limit.", indent=2)


def _show_left_out(left_out: LeftOut) -> None:
    counts = {
        "whose entry is not current and trusted now": left_out.not_trusted,
        "undone": left_out.undone,
        "where a person kept both sides": left_out.false_alarms,
    }
    phrases = [f"{count:,} {reason}" for reason, count in counts.items() if count]
    if phrases:
        say()
        say(f"Left out: {'; '.join(phrases)}.")
