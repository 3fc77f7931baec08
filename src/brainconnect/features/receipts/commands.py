"""`receipts`: what the memory has done."""

from typing import Any

import click

from brainconnect.core.model.display import to_one_line
from brainconnect.core.terminal.command import command, open_session
from brainconnect.core.terminal.options import scope_option
from brainconnect.core.terminal.output import join_parts, pluralize, print_result, say
from brainconnect.features.receipts.operations import receipts
from brainconnect.features.receipts.records import ReceiptKind, ReceiptsReport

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
    print_result(receipts(open_session(), **options), as_json, _show)


def _show(report: ReceiptsReport) -> None:
    log, left = report.log, report.left_out
    where = f" in {', '.join(report.scopes)}" if report.scopes else ""
    say(f"Receipts from {report.since} to {report.until}{where}", bold=True)
    if log.first_day:
        recalls = pluralize(log.recalls, "recall")
        if log.recalls:
            entries = pluralize(log.entries_recalled, "entry", "entries")
            recalls += f" of {entries} on {pluralize(log.days_with_recalls, 'day')}"
        say(f"Log since {log.first_day}: {pluralize(log.events, 'event')}, and {recalls}.")
    say(report.note, fg="yellow" if log.thin else None)
    for group in report.groups if log.first_day else ():
        say()
        say(f"{_TITLES[group.kind]}: {group.count:,}", bold=True)
        for one in group.receipts:
            say(join_parts(one.id, one.scope, one.day, one.what), indent=2)
            say(to_one_line(one.text, 200), indent=6, dim=True)
        if more := group.entries - len(group.receipts):
            say(f"and {pluralize(more, 'more entry', 'more entries')}; see --limit.", indent=2)
    reasons = {
        "whose entry is not current and trusted now": left.not_trusted,
        "undone": left.undone,
        "where a person kept both sides": left.false_alarms,
    }
    if told := [f"{number:,} {why}" for why, number in reasons.items() if number]:
        say()
        say(f"Left out: {'; '.join(told)}.")
