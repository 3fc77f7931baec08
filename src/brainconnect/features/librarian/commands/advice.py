"""`gate`, `triage`, `escalation` and `writeups`: acting on what the librarian has left."""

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
from brainconnect.core.terminal.output import join_parts, pluralize, print_result, say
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
from brainconnect.features.sources.operations.extract import gate
from brainconnect.features.sources.records import Escalation, Gated

_LISTED_HOLDS = 20

_reason = click.option("--reason", required=True, help="Why, for the person who decides.")
_adviser = click.option(
    "--adviser", default="agent", metavar="NAME", help="Who to credit. Default: agent."
)


@command("gate", "brainconnect gate --dry-run")
@click.option("--dry-run", is_flag=True, help="Say what it would promote, and change nothing.")
def gate_command(dry_run: bool, as_json: bool) -> None:
    """Promote the librarian's surest drafts, in your name.

    The policy is fixed, and `undo` takes it back. A draft passes if it is confident, keeps to its
    quote, has no conflict or safety finding, and comes from a clip that a person added or from two
    independent sources.
    """
    print_result(gate(open_session(), dry_run=dry_run), as_json, _show_gated)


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
    left = {
        "by_rule": triage_by_rule(session) + adjudicate_by_rule(session),
        "proposals": to_triage(session, limit=limit),
        "contradictions": to_adjudicate(session, limit=limit),
    }
    print_result(left, as_json, _show_left)


@triage_group.subcommand(
    "advise", 'brainconnect triage advise 7 --recommendation hold --reason "No source."'
)
@click.argument("ref")
@choice_option("--recommendation", words=RECOMMENDATIONS, required=True, help="Your advice.")
@_reason
@click.option("--wording", metavar="TEXT", help="A better way to put it.")
@_adviser
def advise_command(as_json: bool, **options: Any) -> None:
    """Recommend what to do with a proposal.

    It stays as it is until a person decides.
    """
    advised = advise(open_session(), **options)
    print_result(
        advised, as_json, lambda one: say(f"Noted the advice on {one.id}; a person decides.")
    )


@triage_group.subcommand(
    "advise-contradiction",
    'brainconnect triage advise-contradiction 1 --keep claim_7 --reason "It is newer."',
)
@click.argument("contradiction", metavar="ID")
@click.option("--keep", metavar="REF", help="The side that holds. Default: both do.")
@_reason
@_adviser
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
    print_result(
        close_escalation(open_session(), number), as_json, lambda one: say(f"Closed {one.id}.")
    )


@command("writeups", "brainconnect writeups Redis")
@click.argument("name", required=False)
def writeups_command(name: str | None, as_json: bool) -> None:
    """Show the librarian's drafts of pages and skills.

    No agent is given them.
    """
    drafts = writeups(open_session())
    named = [one for one in drafts if name is None or one.name.casefold() == name.casefold()]
    print_result(named, as_json, _show_writeups)


def _show_gated(gated: Gated) -> None:
    for one in gated.held[:_LISTED_HOLDS]:
        say(f"candidate_{one.id} is held. {' '.join(one.reasons)}", dim=True)
    verb = "Would promote" if gated.dry_run else "Promoted"
    listed = f" ({', '.join(map(str, gated.promoted))})" * bool(gated.promoted)
    say(f"{verb} {pluralize(len(gated.promoted), 'draft')}{listed}; held {len(gated.held)}.")
    if gated.decision:
        say(f"`{command_prefix()} undo` takes that back.")


def _show_counts(counts: Triage) -> None:
    say(", ".join(f"{number:,} {name}" for name, number in vars(counts).items()) + ".")
    if counts.untriaged:
        say(f"`{command_prefix(LIBRARIAN_COMMAND)} triage` advises on the rest.", dim=True)


def _show_left(left: dict[str, Any]) -> None:
    for proposal in left["proposals"]:
        cards.show_candidate(proposal, brief=True)
    for case in left["contradictions"]:
        say(f"contradiction {case.id}", bold=True)
        for side in (case.first, case.second):
            say(f"claim_{side.id}: {to_one_line(side.text, 300)}", indent=4)
    waiting = len(left["proposals"]) + len(left["contradictions"])
    say(f"Rules advised on {left['by_rule']:,}; {waiting:,} listed for your advice.")


def _show_triaged(rows: Sequence[Triaged]) -> None:
    for one in rows:
        say(join_parts(f"candidate_{one.id}", one.recommendation, one.model, one.scope), bold=True)
        say(to_one_line(one.text, 200), indent=4)
        say(to_one_line(one.reason or "No reason was given.", 300), indent=2, dim=True)
    if not rows:
        say("No proposal has such a recommendation.")


def _show_escalations(rows: Sequence[Escalation]) -> None:
    for one in rows:
        say(join_parts(one.id, one.status, f"source_{one.source_id}", one.source_title), bold=True)
        say(one.reason, indent=2)
        if one.proposal:
            say(f"advice: {one.proposal}", indent=2, dim=True)
    if not rows:
        say("There are no escalations.")


def _show_writeups(drafts: Sequence[Writeup]) -> None:
    for one in drafts:
        stale = one.stale and "a fact behind it has changed"
        say(join_parts(one.name, f"draft {one.kind}", one.scope, one.model, stale), bold=True)
        say(one.body, indent=4)
        say(f"from {', '.join(f'claim_{number}' for number in one.claims)}", indent=2, dim=True)
    if not drafts:
        say(
            f"There are no such drafts; `{command_prefix(LIBRARIAN_COMMAND)} synthesize` writes them."
        )
