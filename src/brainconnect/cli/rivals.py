"""The `rivals` commands, for trusted facts of which the newer may replace the older."""

from typing import Any

import click

from brainconnect.core.model.inbox import Ruling
from brainconnect.core.model.rivals import Rivals
from brainconnect.core.operations.rivals import rivals, settle
from brainconnect.core.terminal.cards import show_outcomes
from brainconnect.core.terminal.command import command_prefix, group, open_session
from brainconnect.core.terminal.options import reason_option, reviewer_option, scope_option
from brainconnect.core.terminal.output import print_lines, print_result, say
from brainconnect.core.terminal.rivals import format_pair, show_unjudged


@group("rivals", "brainconnect rivals list")
def rivals_group() -> None:
    """See and settle facts that a newer one may replace."""


@rivals_group.subcommand("list", "brainconnect rivals list")
@scope_option("--scope", "scopes", multiple=True, help="Only those with a side in this scope.")
@click.option("--limit", default=50, help="How many to list. Default: 50.")
@click.option("--wait", default=0, metavar="SECONDS", help="Let the judge finish first, up to 20.")
def list_rivals_command(as_json: bool, **options: Any) -> None:
    """List the pairs that wait for you, the likeliest first."""
    print_result(rivals(open_session(), **options), as_json, _show_rivals)


@rivals_group.subcommand("settle", "brainconnect rivals settle claim_3 claim_9 --keep claim_9")
@click.argument("first", metavar="REF")
@click.argument("second", metavar="REF")
@click.option("--keep", metavar="REF", help="The one that holds. The other leaves recall.")
@click.option("--keep-both", is_flag=True, help="Both hold.")
@click.option("--keep-neither", is_flag=True, help="Both are wrong, and are rejected.")
@reason_option("note")
@reviewer_option
def settle_command(as_json: bool, **options: Any) -> None:
    """Say which of two rivals holds, or that both or neither do."""
    print_result(settle(open_session(), **options), as_json, _show_ruling)


def _show_rivals(found: Rivals) -> None:
    for pair in found.pairs:
        print_lines(format_pair(pair, longest=200))
    if more := found.count - len(found.pairs):
        say(f"… and {more:,} more; raise --limit.")
    if found.pairs:
        commands = f"`{command_prefix()} review`, or `{command_prefix()} rivals settle`"
        say(f"Agents are given each older fact with its newer one. Settle them in {commands}.")
    else:
        say("No pair of rivals waits.")
    show_unjudged(found)


def _show_ruling(ruling: Ruling) -> None:
    show_outcomes(ruling.entries)
    for entry in ruling.entries:
        for warning in entry.warnings:
            say(warning, indent=2, fg="yellow")
