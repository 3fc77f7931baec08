"""`decision` and `contact`."""

from collections.abc import Callable
from typing import Any

import click

from brainconnect.core.model.display import to_one_line
from brainconnect.core.model.results import Captured
from brainconnect.core.model.serialization import dump_json
from brainconnect.core.model.times import format_day
from brainconnect.core.terminal.command import group, open_session
from brainconnect.core.terminal.options import read_text_argument, scope_option
from brainconnect.core.terminal.output import (
    format_trust,
    join_parts,
    print_result,
    print_table,
    say,
    warn,
)
from brainconnect.features.notes.operations import (
    add_contact,
    add_decision,
    contact,
    contacts,
    decisions,
)
from brainconnect.features.notes.records import Contact, ContactList, DecisionList, NotedDecision

_where_to_look = scope_option(
    "--scope", "scopes", multiple=True, help="Where to look. Default: this repository."
)


def listing_options(function: Callable[..., None]) -> Callable[..., None]:
    pending = click.option("--include-pending", is_flag=True, help="Add proposals, untrusted.")
    return _where_to_look(pending(function))


def _proposal_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--origin", default="cli", metavar="NAME", help="Who is writing."),
        click.option("--source-ref", metavar="TEXT", help="Where to check it."),
        click.option("--tag", "tags", multiple=True, metavar="TAG", help="Repeat for more."),
        scope_option(
            "--scope", "scopes", multiple=True, help="Where it applies. Default: this repository."
        ),
    ):
        function = option(function)
    return function


@group("decision", 'brainconnect decision add "Queue jobs in Redis" --reason "We run it"')
def decision() -> None:
    """Record decisions, with their reasons and alternatives."""


@decision.subcommand(
    "add",
    'brainconnect decision add "Queue jobs in Redis" --reason "We run it" --alternative Kafka',
)
@click.argument("words", nargs=-1, metavar="[TITLE]...")
@click.option("--title", help="What was decided, in place of the argument. - reads standard input.")
@click.option("--reason", "--rationale", "rationale", required=True, help="Why.")
@click.option(
    "--alternative", "alternatives", multiple=True, help="What was turned down; repeat for more."
)
@click.option("--context", help="The situation at the time.")
@click.option("--replaces", metavar="REF", help="The decision that it supersedes when promoted.")
@click.option("--at", metavar="DATE", help="When it was decided. Default: now.")
@_proposal_options
def add_decision_command(
    words: tuple[str, ...], title: str | None, as_json: bool, **options: Any
) -> None:
    """Propose a decision.

    It is not trusted until a person promotes it.
    """
    title = read_text_argument(words, title, "title")
    print_result(add_decision(open_session(), title, **options), as_json, _receipt)


@decision.subcommand("list", "brainconnect decision list --include-pending")
@listing_options
@click.option("--limit", default=20, show_default=True, help="The most decisions.")
def list_decisions_command(as_json: bool, **options: Any) -> None:
    """List the decisions that hold here, newest first."""

    def render(found: DecisionList) -> None:
        for one in found.decisions:
            say(join_parts(one.id, _trust(one), one.scope, format_day(one.at)), bold=True)
            say(one.title, indent=2)
            _fields(("Why", one.rationale), ("Context", one.context))
            _fields(*(("Not chosen", other) for other in one.alternatives))
        if not found.decisions:
            say("No decision is trusted here yet.")
        warn(found.warnings)

    print_result(decisions(open_session(), **options, client="cli"), as_json, render)


@group("contact", 'brainconnect contact add "Mina Park" --warmth 4')
def contact_group() -> None:
    """Keep one entry for each person you work with."""


@contact_group.subcommand(
    "add", 'brainconnect contact add "Mina Park" --context "Leads billing." --warmth 4'
)
@click.argument("name")
@click.option("--context", help="Who they are.")
@click.option("--relationship", help="Such as colleague or customer.")
@click.option("--warmth", type=int, metavar="N", help="From 1 (distant) to 5 (close).")
@click.option("--last-contact", metavar="DATE", help="When you last spoke.")
@click.option("--email", help="Their address.")
@click.option("--phone", help="Their number.")
@click.option("--notes", help="Anything else.")
@_proposal_options
def add_contact_command(as_json: bool, **options: Any) -> None:
    """Propose a contact, or an update.

    Fields not given are kept; an empty text clears one.
    """
    print_result(add_contact(open_session(), **options), as_json, _receipt)


@contact_group.subcommand("list", "brainconnect contact list park")
@click.argument("query", default="")
@listing_options
@click.option("--limit", default=50, show_default=True, help="The most contacts.")
@click.option("--offset", default=0, help="How many to skip.")
def list_contacts_command(as_json: bool, **options: Any) -> None:
    """List contacts, or those whose name holds QUERY."""

    def render(found: ContactList) -> None:
        rows = [
            (
                join_parts(one.id, _trust(one)),
                one.name,
                one.warmth,
                to_one_line(one.context or "", 60),
            )
            for one in found.contacts
        ]
        print_table(("id", "name", "warmth", "context"), rows, "No contact matches.")
        warn(found.warnings)

    print_result(contacts(open_session(), **options, client="cli"), as_json, render)


@contact_group.subcommand("show", 'brainconnect contact show "mina park"')
@click.argument("name")
@_where_to_look
def show_contact_command(as_json: bool, **options: Any) -> None:
    """Show a contact.

    This is the promoted version, or else your proposal.
    """

    def render(one: Contact) -> None:
        say(join_parts(one.name, one.id, _trust(one), one.scope), bold=True)
        _fields(
            ("Context", one.context),
            ("Relationship", one.relationship),
            ("Warmth", one.warmth and f"{one.warmth} of 5"),
            ("Last contact", one.last_contact),
            ("Email", one.email),
            ("Phone", one.phone),
            ("Notes", one.notes),
            ("Details", one.metadata and dump_json(one.metadata)),
            ("Tags", ", ".join(one.tags)),
        )

    print_result(contact(open_session(), **options, client="cli"), as_json, render)


def _receipt(receipt: Captured) -> None:
    say(receipt.message)


def _trust(one: Contact | NotedDecision) -> str | None:
    return None if one.trusted else format_trust(False, one.status)


def _fields(*fields: tuple[str, object]) -> None:
    for label, value in fields:
        if value:
            say(f"{label}: {value}", indent=4)
