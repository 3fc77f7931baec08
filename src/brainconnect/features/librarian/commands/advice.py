"""The commands `triage`, `escalation` and `writeups`, which act on the librarian's work."""

from collections.abc import Sequence
from typing import Any

import click

from brainconnect.core.model.display import to_one_line
from brainconnect.core.model.entry import RECOMMENDATIONS
from brainconnect.core.terminal import cards
from brainconnect.core.terminal.command import (
    LIBRARIAN_COMMAND,
    command,
    command_prefix,
    group,
    group_with_default,
    open_session,
)
from brainconnect.core.terminal.options import choice_option, status_option
from brainconnect.core.terminal.output import join_parts, print_result, say
from brainconnect.features.librarian.operations import (
    adjudicate_by_rule,
    advise,
    advise_on_contradiction,
    close_escalation,
    escalations,
    to_adjudicate,
    to_triage,
    triage,
    triage_by_rule,
    triaged,
    writeups,
)
from brainconnect.features.librarian.records import Triage, Triaged, Writeup
from brainconnect.features.sources.records import Escalation

_reason_option = click.option("--reason", required=True, help="Why, for the person who decides.")
_adviser_option = click.option(
    "--adviser", default="agent", metavar="NAME", help="Who to credit. Default: agent."
)


@group_with_default("triage", "brainconnect triage")
def triage_group(as_json: bool) -> None:
    """Count the proposals by the librarian's advice."""
    print_result(triage(open_session()), as_json, _show_counts)


@triage_group.subcommand("list", "brainconnect triage list --recommendation promote")
@choice_option("--recommendation", words=RECOMMENDATIONS, help="Only these.")
def list_triaged_command(recommendation: str | None, as_json: bool) -> None:
    """List the proposals that have advice, with reasons."""
    print_result(triaged(open_session(), recommendation=recommendation), as_json, _show_triaged)


@triage_group.subcommand("next", "brainconnect triage next --limit 10")
@click.option("--limit", type=int, default=20, show_default=True, help="The most of each kind.")
def next_to_advise_command(limit: int, as_json: bool) -> None:
    """List what is left for an agent to advise on.

    Rules advise on the clear cases first. Quarantined text is withheld, as it is from the
    librarian's model.
    """
    session = open_session()
    remaining = {
        "by_rule": triage_by_rule(session) + adjudicate_by_rule(session),
        "proposals": to_triage(session, limit=limit),
        "contradictions": to_adjudicate(session, limit=limit),
    }
    print_result(remaining, as_json, _show_remaining)


@triage_group.subcommand(
    "advise", 'brainconnect triage advise 7 --recommendation hold --reason "No source."'
)
@click.argument("ref")
@choice_option("--recommendation", words=RECOMMENDATIONS, required=True, help="Your advice.")
@_reason_option
@click.option("--wording", metavar="TEXT", help="A better way to put it.")
@_adviser_option
def advise_command(as_json: bool, **options: Any) -> None:
    """Recommend what to do with a proposal.

    It stays as it is until a person decides.
    """
    advised = advise(open_session(), **options)
    message = f"Noted the advice on {advised.id}; a person decides."
    print_result(advised, as_json, lambda _: say(message))


@triage_group.subcommand(
    "advise-contradiction",
    'brainconnect triage advise-contradiction 1 --keep claim_7 --reason "It is newer."',
)
@click.argument("contradiction", metavar="ID")
@click.option("--keep", metavar="REF", help="The side that holds. Default: both do.")
@_reason_option
@_adviser_option
def advise_contradiction_command(as_json: bool, **options: Any) -> None:
    """Recommend how to settle a contradiction.

    It stays open until a person decides.
    """
    print_result(advise_on_contradiction(open_session(), **options), as_json, cards.show_dispute)


@group("escalation", "brainconnect escalation list")
def escalation() -> None:
    """See the sources whose extraction needs your look."""


@escalation.subcommand("list", "brainconnect escalation list")
@status_option(("open", "closed"), "open")
def list_escalations_command(status: str, as_json: bool) -> None:
    """List escalations, with the librarian's advice."""
    print_result(escalations(open_session(), status=status), as_json, _show_escalations)


@escalation.subcommand("close", "brainconnect escalation close 1")
@click.argument("number", type=int, metavar="ID")
def close_command(number: int, as_json: bool) -> None:
    """Say that an escalation has been dealt with."""
    closed = close_escalation(open_session(), number)
    print_result(closed, as_json, lambda _: say(f"Closed {closed.id}."))


@command("writeups", "brainconnect writeups Redis")
@click.argument("name", required=False)
def writeups_command(name: str | None, as_json: bool) -> None:
    """Show the librarian's drafts of pages and skills.

    No agent is given them.
    """
    drafts = writeups(open_session())
    if name is not None:
        drafts = [draft for draft in drafts if draft.name.casefold() == name.casefold()]
    print_result(drafts, as_json, _show_writeups)


def _show_counts(counts: Triage) -> None:
    say(", ".join(f"{number:,} {name}" for name, number in vars(counts).items()) + ".")
    if counts.untriaged:
        say(f"`{command_prefix(LIBRARIAN_COMMAND)} triage` advises on the rest.", dim=True)


def _show_remaining(remaining: dict[str, Any]) -> None:
    for proposal in remaining["proposals"]:
        cards.show_candidate(proposal, brief=True)
    for case in remaining["contradictions"]:
        say(f"contradiction {case.id}", bold=True)
        for side in (case.first, case.second):
            say(f"claim_{side.id}: {to_one_line(side.text, 300)}", indent=4)
    waiting = len(remaining["proposals"]) + len(remaining["contradictions"])
    say(f"Rules advised on {remaining['by_rule']:,}; {waiting:,} listed for your advice.")


def _show_triaged(proposals: Sequence[Triaged]) -> None:
    for proposal in proposals:
        say(
            join_parts(
                f"candidate_{proposal.id}", proposal.recommendation, proposal.model, proposal.scope
            ),
            bold=True,
        )
        say(to_one_line(proposal.text, 200), indent=4)
        say(to_one_line(proposal.reason or "No reason was given.", 300), indent=2, dim=True)
    if not proposals:
        say("No proposal has such a recommendation.")


def _show_escalations(rows: Sequence[Escalation]) -> None:
    for row in rows:
        say(join_parts(row.id, row.status, f"source_{row.source_id}", row.source_title), bold=True)
        say(row.reason, indent=2)
        if row.proposal:
            say(f"advice: {row.proposal}", indent=2, dim=True)
    if not rows:
        say("There are no escalations.")


def _show_writeups(drafts: Sequence[Writeup]) -> None:
    for draft in drafts:
        stale = "a fact behind it has changed" if draft.stale else None
        say(
            join_parts(draft.name, f"draft {draft.kind}", draft.scope, draft.model, stale),
            bold=True,
        )
        say(draft.body, indent=4)
        say(f"from {', '.join(f'claim_{number}' for number in draft.claims)}", indent=2, dim=True)
    if not drafts:
        librarian = command_prefix(LIBRARIAN_COMMAND)
        say(f"There are no such drafts; `{librarian} synthesize` writes them.")
