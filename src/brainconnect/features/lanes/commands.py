"""`lane`: a line of work with a journal, a scratchpad and a wrap-up."""

from collections.abc import Callable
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
_words_argument = click.argument("words", nargs=-1, metavar="[TEXT]...")
_text_option = click.option(
    "--text", help="The text, in place of the argument. - reads standard input."
)


def _writes_to_lane(function: Callable[..., None]) -> Callable[..., None]:
    origin = click.option("--origin", default="cli", metavar="NAME", help="Who is writing.")
    return click.argument("name")(_scope_option(origin(function)))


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

    def render(found: list[LaneSummary]) -> None:
        rows = [
            (
                join_parts(one.name, one.author and f"by {one.author}"),
                one.status,
                one.scope,
                one.event_count,
                _minute(one.updated_at),
                to_one_line(one.topic or "", 60),
            )
            for one in found
        ]
        print_table(
            ("lane", "status", "scope", "events", "changed", "topic"),
            rows,
            f"No lane matches. Try --status any or --all-scopes, or `{command_prefix()} lane start NAME`.",
        )
        warn_if_at_limit(len(found), options["limit"])

    print_result(lanes(open_session(), **options), as_json, render)


@lane_group.subcommand("start", 'brainconnect lane start login-fix --topic "Fix the login loop"')
@_writes_to_lane
@click.option("--topic", metavar="TEXT", help="What the work is about.")
def start_command(as_json: bool, **options: Any) -> None:
    """Start or resume a lane, and show it."""
    print_result(start_lane(open_session(), **options), as_json, _lane)


@lane_group.subcommand("note", 'brainconnect lane note login-fix "Staging is down." --type blocker')
@_writes_to_lane
@_words_argument
@_text_option
@choice_option("--type", words=EVENT_TYPES, default="action", help="Default: action.")
@choice_option("--importance", words=TIERS, default="warm", help="Default: warm.")
@click.option("--source-ref", metavar="TEXT", help="What it is about: a file, a URL, a ticket.")
@click.option("--at", metavar="DATE", help="When it happened. Default: now.")
def note_command(words: tuple[str, ...], text: str | None, as_json: bool, **options: Any) -> None:
    """Add an event to a lane's journal."""
    text = read_text_argument(words, text, "text")
    print_result(add_lane_event(open_session(), text=text, **options), as_json, _receipt)


@lane_group.subcommand("scratch", "brainconnect lane scratch login-fix - < plan.md")
@_writes_to_lane
@_words_argument
@_text_option
def scratch_command(
    words: tuple[str, ...], text: str | None, as_json: bool, **options: Any
) -> None:
    """Replace a lane's scratchpad; an empty text clears it."""
    text = read_text_argument(words, text, "text")
    print_result(update_lane(open_session(), scratchpad=text, **options), as_json, _receipt)


@lane_group.subcommand(
    "wrap", 'brainconnect lane wrap login-fix "Found the cause." --next "Add a test"'
)
@_writes_to_lane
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
    print_result(wrap_lane(open_session(), summary=summary, **options), as_json, _receipt)


@lane_group.subcommand("show", "brainconnect lane show login-fix --type blocker")
@click.argument("name")
@_scope_option
@choice_option("--type", "types", words=EVENT_TYPES, multiple=True, help="Only these events.")
@choice_option("--importance", words=TIERS, help="Only these events.")
@click.option("--limit", default=50, show_default=True, help="The most events.")
@click.option("--author", metavar="NAME", help="Another person's lane. For reviewers.")
def show_command(as_json: bool, **options: Any) -> None:
    """Show a lane's wrap-up, scratchpad and latest events."""
    print_result(lane(open_session(), **options, client="cli"), as_json, _lane)


@lane_group.subcommand("archive", "brainconnect lane archive login-fix")
@_writes_to_lane
def archive_command(as_json: bool, **options: Any) -> None:
    """Close a lane to new notes.

    It stays readable, and `lane start` reopens it.
    """
    print_result(
        update_lane(open_session(), status="archived", create=False, **options), as_json, _receipt
    )


def _receipt(receipt: LaneReceipt) -> None:
    say(receipt.message)


def _lane(found: Lane) -> None:
    about = found.lane
    title = f"{'Started lane' if found.is_new else 'Lane'} {about.name}"
    say(
        join_parts(title, about.status, about.scope, pluralize(about.event_count, "event")),
        bold=True,
    )
    if about.topic:
        say(about.topic, indent=4)
    if wrap_up := found.wrap_up:
        _byline("Wrap-up", wrap_up)
        say(wrap_up.summary, indent=4)
        for label, lines in (
            ("Decided", wrap_up.decisions),
            ("Blocker", wrap_up.blockers),
            ("Next", wrap_up.next_steps),
        ):
            for line in lines:
                say(f"{label}: {line}", indent=4)
    if found.scratchpad:
        _byline("Scratchpad", found.scratchpad)
        say(found.scratchpad.text, indent=4)
    for event in found.events:
        importance = event.importance != "warm" and event.importance
        _byline(join_parts(event.type or "event", importance), event)
        say(join_parts(event.text, event.source_ref), indent=4)
    warn(found.warnings)


def _byline(what: str, part: LaneNote | WrapUp) -> None:
    trust = "trusted" if part.trusted else "UNTRUSTED"
    line = join_parts(
        what, trust, _minute(part.at), f"by {part.proposed_by} ({part.author})", part.id
    )
    say(line, indent=2, fg=None if part.trusted else "yellow")


def _minute(moment: str) -> str:
    return moment[:16].replace("T", " ")
