"""The `brainconnect decision` and `brainconnect contact` commands."""

from collections.abc import Callable
from typing import Any

import click

from brainconnect.core.model.display import to_one_line
from brainconnect.core.model.serialization import dump_json
from brainconnect.core.model.times import format_day
from brainconnect.core.terminal.command import group, open_session
from brainconnect.core.terminal.options import (
    listed_scopes_option,
    listing_options,
    read_text_argument,
    scope_option,
)
from brainconnect.core.terminal.output import (
    format_trust,
    join_parts,
    print_result,
    print_table,
    say,
    show_doubts,
    warn,
)
from brainconnect.core.terminal.receipts import show_receipt
from brainconnect.features.notes.operations import (
    add_contact,
    add_decision,
    contact,
    contacts,
    decisions,
)
from brainconnect.features.notes.records import Contact, ContactList, DecisionList, NotedDecision


def _proposal_options(function: Callable[..., None]) -> Callable[..., None]:
    """Add the options that every proposal has. Help lists them in the opposite order."""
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
    print_result(add_decision(open_session(), title, **options), as_json, show_receipt)


@decision.subcommand("list", "brainconnect decision list --include-pending")
@listing_options
@click.option("--limit", default=20, show_default=True, help="The most decisions.")
def list_decisions_command(as_json: bool, **options: Any) -> None:
    """List the decisions that hold here, newest first."""
    print_result(decisions(open_session(), **options, client="cli"), as_json, _print_decisions)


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
    print_result(add_contact(open_session(), **options), as_json, show_receipt)


@contact_group.subcommand("list", "brainconnect contact list park")
@click.argument("query", default="")
@listing_options
@click.option("--limit", default=50, show_default=True, help="The most contacts.")
@click.option("--offset", default=0, help="How many to skip.")
def list_contacts_command(as_json: bool, **options: Any) -> None:
    """List contacts, or those whose name holds QUERY."""
    print_result(contacts(open_session(), **options, client="cli"), as_json, _print_contacts)


@contact_group.subcommand("show", 'brainconnect contact show "mina park"')
@click.argument("name")
@listed_scopes_option
def show_contact_command(as_json: bool, **options: Any) -> None:
    """Show a contact.

    This is the promoted version, or else your proposal.
    """
    print_result(contact(open_session(), **options, client="cli"), as_json, _print_contact)


def _print_decisions(result: DecisionList) -> None:
    for noted in result.decisions:
        byline = join_parts(noted.id, _label_if_untrusted(noted), noted.scope, format_day(noted.at))
        say(byline, bold=True)
        say(noted.title, indent=2)
        show_doubts(noted.doubts)
        _print_field("Why", noted.rationale)
        _print_field("Context", noted.context)
        for alternative in noted.alternatives:
            _print_field("Not chosen", alternative)
    if not result.decisions:
        say("No decision is trusted here yet.")
    warn(result.warnings)


def _print_contacts(result: ContactList) -> None:
    rows = []
    for person in result.contacts:
        ref = join_parts(person.id, _label_if_untrusted(person), *person.doubts)
        rows.append((ref, person.name, person.warmth, to_one_line(person.context or "", 60)))
    print_table(("id", "name", "warmth", "context"), rows, "No contact matches.")
    warn(result.warnings)


def _print_contact(person: Contact) -> None:
    say(join_parts(person.name, person.id, _label_if_untrusted(person), person.scope), bold=True)
    show_doubts(person.doubts)
    _print_field("Context", person.context)
    _print_field("Relationship", person.relationship)
    if person.warmth:
        _print_field("Warmth", f"{person.warmth} of 5")
    _print_field("Last contact", person.last_contact)
    _print_field("Email", person.email)
    _print_field("Phone", person.phone)
    _print_field("Notes", person.notes)
    if person.metadata:
        _print_field("Details", dump_json(person.metadata))
    _print_field("Tags", ", ".join(person.tags))


def _print_field(label: str, value: str | None) -> None:
    if value:
        say(f"{label}: {value}", indent=4)


def _label_if_untrusted(note: Contact | NotedDecision) -> str | None:
    return None if note.trusted else format_trust(False, note.status)
