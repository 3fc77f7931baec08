"""The `history` command."""

from typing import Any, get_args

import click

from brainconnect.core.terminal.command import command, command_prefix, open_session
from brainconnect.core.terminal.options import read_text_argument, scope_option
from brainconnect.core.terminal.output import print_result, say, warn
from brainconnect.features.history import lines
from brainconnect.features.history.operations import DEFAULT_LIMIT, history, history_turns
from brainconnect.features.history.records import History, HistoryKind, HistoryTurns


@command(
    "history",
    "brainconnect history what did we do last week\n"
    "brainconnect history why was src/cart.py changed --since March\n"
    "make test 2>&1 | brainconnect history -",
)
@click.argument("query", nargs=-1)
@click.option("--since", metavar="WHEN", help="A date, 3d, yesterday, Monday, 'last week'...")
@click.option("--until", metavar="WHEN", help="The same. That day, or period, is included.")
@click.option(
    "--kind",
    "kinds",
    multiple=True,
    type=click.Choice(get_args(HistoryKind)),
    help="Only this kind. Repeatable.",
)
@scope_option("--scope", "scopes", multiple=True, help="Default: this repository.")
@click.option("--limit", default=DEFAULT_LIMIT, help=f"How many. Default: {DEFAULT_LIMIT}.")
@click.option("--open", "ref", metavar="ID", help="Show the turns around this one instead.")
@click.option("--around", default=3, help="With --open: how many on each side. Default: 3.")
def history_command(
    query: tuple[str, ...], ref: str | None, around: int, as_json: bool, **options: Any
) -> None:
    """Show past conversations, hand-offs and commits.

    QUERY may name a time, a file or a symbol, or be a pasted error; `-` reads standard input. It
    shows only your own conversations and hand-offs. Nobody has reviewed any of it.
    """
    if ref is not None:
        print_result(history_turns(open_session(), ref, around=around), as_json, _show_turns)
        return
    asked = read_text_argument(query, None, "query") if query else ""
    print_result(history(open_session(), asked, **options), as_json, _show_history)


def _show_history(found: History) -> None:
    period = lines.format_range(found)
    if found.items:
        say(f"History{period and ' '}{period}: unreviewed, and not fact.", bold=True)
    else:
        say(f"Nothing was found{period and ' '}{period}.")
    for item in found.items:
        say(lines.format_item(item))
    if found.more:
        say(lines.describe_more(found), dim=True)
    if opened := [item.id for item in found.items if item.kind == "conversation"]:
        say(f"To read one: `{command_prefix()} history --open {opened[-1]}`.", dim=True)
    warn(found.warnings)


def _show_turns(opened: HistoryTurns) -> None:
    say("History: unreviewed, and not fact.", bold=True)
    if opened.earlier:
        say(f"({opened.earlier:,} earlier)", dim=True)
    for turn in opened.turns:
        first_line, _, rest = lines.format_turn(turn).partition("\n")
        say(first_line)
        if rest:
            say(rest, indent=4)
    if opened.later:
        say(f"({opened.later:,} later)", dim=True)
