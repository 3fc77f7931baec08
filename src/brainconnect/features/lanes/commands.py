"""The `brainconnect lane` commands. Each calls one operation and prints its result.

A command decides nothing. Its options have the names of the operation's parameters, so they are
passed on as they are. Every command gets `--json`, and `print_result` then prints the record in
place of calling our `_print_...` function. `cli/main.py` lists `lane_group` by name, and imports
this module only when it is needed.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import click

from brainconnect.core.model.display import to_one_line
from brainconnect.core.model.entry import TIERS
from brainconnect.core.terminal.command import command_prefix, group, open_session
from brainconnect.core.terminal.options import choice_option, read_text_argument, scope_option
from brainconnect.core.terminal.output import (
    join_parts,
    pluralize,
    print_result,
    print_table,
    say,
    warn,
    warn_if_at_limit,
)
from brainconnect.features.lanes.operations import (
    add_lane_event,
    lane,
    lanes,
    start_lane,
    update_lane,
    wrap_lane,
)
from brainconnect.features.lanes.records import (
    EVENT_TYPES,
    LANE_STATUSES,
    Lane,
    LaneNote,
    LaneReceipt,
    LaneSummary,
    WrapUp,
)

_scope_option = scope_option("--scope", help="Where the lane is. Default: this repository.")
_origin_option = click.option("--origin", default="cli", metavar="NAME", help="Who is writing.")
_words_argument = click.argument("words", nargs=-1, metavar="[TEXT]...")
_text_option = click.option(
    "--text", help="The text, in place of the argument. - reads standard input."
)


def _write_parameters(function: Callable[..., None]) -> Callable[..., None]:
    """Add the parameters that every write has: NAME, --scope and --origin."""
    function = _origin_option(function)
    function = _scope_option(function)
    return click.argument("name")(function)


@group("lane", 'brainconnect lane start login-fix --topic "Fix the login loop"')
def lane_group() -> None:
    """Keep notes on a line of work, for the next agent."""


@lane_group.subcommand("list", "brainconnect lane list --status any")
@choice_option("--status", words=(*LANE_STATUSES, "any"), default="active", help="Default: active.")
@scope_option("--scope", "scopes", multiple=True, help="Where to look. Default: this repository.")
@click.option("--all-scopes", is_flag=True, help="Look in every scope.")
@click.option("--everyone", is_flag=True, help="Other people's lanes too. For reviewers.")
@click.option("--limit", default=20, show_default=True, help="The most lanes.")
def list_lanes_command(as_json: bool, **options: Any) -> None:
    """List lanes, the latest to change first."""
    summaries = lanes(open_session(), **options)
    print_result(summaries, as_json, partial(_print_summaries, limit=options["limit"]))


@lane_group.subcommand("start", 'brainconnect lane start login-fix --topic "Fix the login loop"')
@_write_parameters
@click.option("--topic", metavar="TEXT", help="What the work is about.")
def start_command(as_json: bool, **options: Any) -> None:
    """Start or resume a lane, and show it."""
    started = start_lane(open_session(), **options)
    print_result(started, as_json, _print_lane)


@lane_group.subcommand("note", 'brainconnect lane note login-fix "Staging is down." --type blocker')
@_write_parameters
@_words_argument
@_text_option
@choice_option("--type", words=EVENT_TYPES, default="action", help="Default: action.")
@choice_option("--importance", words=TIERS, default="warm", help="Default: warm.")
@click.option("--source-ref", metavar="TEXT", help="What it is about: a file, a URL, a ticket.")
@click.option("--at", metavar="DATE", help="When it happened. Default: now.")
def note_command(words: tuple[str, ...], text: str | None, as_json: bool, **options: Any) -> None:
    """Add an event to a lane's journal."""
    text = read_text_argument(words, text, "text")
    receipt = add_lane_event(open_session(), text=text, **options)
    print_result(receipt, as_json, _print_receipt)


@lane_group.subcommand("scratch", "brainconnect lane scratch login-fix - < plan.md")
@_write_parameters
@_words_argument
@_text_option
def scratch_command(
    words: tuple[str, ...], text: str | None, as_json: bool, **options: Any
) -> None:
    """Replace a lane's scratchpad; an empty text clears it."""
    text = read_text_argument(words, text, "text")
    receipt = update_lane(open_session(), scratchpad=text, **options)
    print_result(receipt, as_json, _print_receipt)


@lane_group.subcommand(
    "wrap", 'brainconnect lane wrap login-fix "Found the cause." --next "Add a test"'
)
@_write_parameters
@click.argument("words", nargs=-1, metavar="[SUMMARY]...")
@click.option("--summary", help="The summary, in place of the argument. - reads standard input.")
@click.option("--decision", "decisions", multiple=True, metavar="TEXT", help="What was decided.")
@click.option("--blocker", "blockers", multiple=True, metavar="TEXT", help="What is in the way.")
@click.option(
    "--next", "--next-step", "next_steps", multiple=True, metavar="TEXT", help="What comes next."
)
@click.option("--done", is_flag=True, help="The work is finished: mark the lane wrapped.")
def wrap_command(
    words: tuple[str, ...], summary: str | None, as_json: bool, **options: Any
) -> None:
    """Leave a hand-off for whoever carries on.

    Repeat an option to give several.
    """
    summary = read_text_argument(words, summary, "summary")
    receipt = wrap_lane(open_session(), summary=summary, **options)
    print_result(receipt, as_json, _print_receipt)


@lane_group.subcommand("show", "brainconnect lane show login-fix --type blocker")
@click.argument("name")
@_scope_option
@choice_option("--type", "types", words=EVENT_TYPES, multiple=True, help="Only these events.")
@choice_option("--importance", words=TIERS, help="Only these events.")
@click.option("--limit", default=50, show_default=True, help="The most events.")
@click.option("--author", metavar="NAME", help="Another person's lane. For reviewers.")
def show_command(as_json: bool, **options: Any) -> None:
    """Show a lane's wrap-up, scratchpad and latest events."""
    result = lane(open_session(), **options, client="cli")
    print_result(result, as_json, _print_lane)


@lane_group.subcommand("archive", "brainconnect lane archive login-fix")
@_write_parameters
def archive_command(as_json: bool, **options: Any) -> None:
    """Close a lane to new notes.

    It stays readable, and `lane start` reopens it.
    """
    receipt = update_lane(open_session(), status="archived", create=False, **options)
    print_result(receipt, as_json, _print_receipt)


def _print_receipt(receipt: LaneReceipt) -> None:
    say(receipt.message)


def _print_summaries(summaries: list[LaneSummary], limit: int) -> None:
    rows = []
    for summary in summaries:
        byline = f"by {summary.author}" if summary.author else None
        name = join_parts(summary.name, byline)
        changed = _format_minute(summary.updated_at)
        topic = to_one_line(summary.topic or "", 60)
        rows.append((name, summary.status, summary.scope, summary.event_count, changed, topic))
    if_empty = (
        f"No lane matches. Try --status any or --all-scopes, or `{command_prefix()} lane start "
        "NAME`."
    )
    print_table(("lane", "status", "scope", "events", "changed", "topic"), rows, if_empty)
    warn_if_at_limit(len(summaries), limit)


def _print_lane(result: Lane) -> None:
    summary = result.lane
    title = f"Started lane {summary.name}" if result.is_new else f"Lane {summary.name}"
    event_count = pluralize(summary.event_count, "event")
    say(join_parts(title, summary.status, summary.scope, event_count), bold=True)
    if summary.topic:
        say(summary.topic, indent=4)
    if result.wrap_up:
        _print_wrap_up(result.wrap_up)
    if result.scratchpad:
        _print_byline("Scratchpad", result.scratchpad)
        say(result.scratchpad.text, indent=4)
    for event in result.events:
        _print_event(event)
    warn(result.warnings)


def _print_wrap_up(wrap_up: WrapUp) -> None:
    _print_byline("Wrap-up", wrap_up)
    say(wrap_up.summary, indent=4)
    for decision in wrap_up.decisions:
        say(f"Decided: {decision}", indent=4)
    for blocker in wrap_up.blockers:
        say(f"Blocker: {blocker}", indent=4)
    for step in wrap_up.next_steps:
        say(f"Next: {step}", indent=4)


def _print_event(event: LaneNote) -> None:
    title = event.type or "event"
    if event.importance != "warm":
        title = join_parts(title, event.importance)
    _print_byline(title, event)
    say(join_parts(event.text, event.source_ref), indent=4)


def _print_byline(title: str, note: LaneNote | WrapUp) -> None:
    """Print the line above a note: whether it is trusted, and who wrote it when."""
    trust = "trusted" if note.trusted else "UNTRUSTED"
    writer = f"by {note.proposed_by} ({note.author})"
    line = join_parts(title, trust, _format_minute(note.at), writer, note.id)
    say(line, indent=2, fg=None if note.trusted else "yellow")


def _format_minute(timestamp: str) -> str:
    """Turn `2026-01-31T09:30:00Z` into `2026-01-31 09:30`."""
    return timestamp[:16].replace("T", " ")
