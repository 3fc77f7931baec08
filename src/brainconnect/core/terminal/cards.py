"""How a proposal, a decision and a contradiction look in the terminal."""

from collections.abc import Sequence

import click

from brainconnect.core.model.display import collapse_padding, to_one_line
from brainconnect.core.model.refs import parse_entry_id
from brainconnect.core.model.results import Candidate, Decided, Dispute
from brainconnect.core.terminal import card_lines
from brainconnect.core.terminal.command import command_prefix
from brainconnect.core.terminal.output import (
    format_period,
    join_parts,
    pluralize,
    print_lines,
    say,
    say_in_full,
)

_LISTED_DECISIONS = 20
_LISTED_CONTRADICTIONS = 3


def show_candidate(candidate: Candidate, *, brief: bool = False) -> None:
    """Print a proposal's card: all that a reviewer needs in order to decide on it.

    `brief` is for lists. It prints one line of the text, and no diffs.
    """
    print_lines(card_lines.format_heading(candidate))
    if brief:
        say(to_one_line(collapse_padding(candidate.text), 200), indent=4)
    else:
        say_in_full(candidate.text, indent=4)
    print_lines(card_lines.format_need(candidate.need))
    print_lines(card_lines.format_concerns(candidate))
    print_lines(card_lines.format_code(candidate, with_diffs=not brief))
    if not brief:
        print_lines(card_lines.format_details(candidate))
    elif dates := format_period(candidate.valid_from, candidate.valid_until):
        say(dates, indent=2, fg="yellow")
    print_lines(card_lines.format_neighbours(candidate, brief=brief))


def show_anchored(decided: Decided) -> None:
    """Print what an entry is anchored to after a decision."""
    state = f"is anchored to {', '.join(decided.anchors)}" if decided.anchors else "has no anchor"
    say(f"{decided.id} {state}.")


def show_confirmations(decided: Sequence[Decided]) -> None:
    """Print the outcome of `confirm`, with each entry's anchors and warnings."""
    show_outcomes(decided)
    for entry in decided:
        if entry.anchors:
            show_anchored(entry)
        for warning in entry.warnings:
            say(f"{entry.id}: {warning}", fg="yellow")


def show_promotions(decided: Sequence[Decided], *, in_brief: bool = False) -> None:
    """Print what was promoted, what was left pending, and the contradictions that opened.

    `in_brief` lists the first few, and after them only those that have a warning or supersede
    something.
    """
    promoted = [entry for entry in decided if not entry.held]
    is_cut = in_brief and len(promoted) > _LISTED_DECISIONS
    for index, entry in enumerate(promoted):
        if is_cut and index >= _LISTED_DECISIONS and not (entry.warnings or entry.supersedes):
            continue
        number = parse_entry_id(entry.id)
        labels = f"{entry.scope}, {entry.confidence}"
        say(f"candidate_{number} -> {entry.id} ({labels}) by {entry.promoted_by}")
        for ref, text in zip(entry.supersedes, entry.superseded_texts, strict=True):
            say(f"supersedes {ref}: {to_one_line(collapse_padding(text), 200)}", indent=2)
        for warning in entry.warnings:
            say(warning, indent=2, fg="yellow")
        if entry.rivals:
            rivals = ", ".join(entry.rivals)
            say(
                f"may conflict with {rivals}; both stay trusted, and `review` asks",
                indent=2,
                fg="yellow",
            )
        if entry.status == "superseded":
            say("kept as history: it is superseded", indent=2)
    if is_cut:
        say(
            f"… {len(promoted):,} promoted in all; `{command_prefix()} undo` takes that back.",
            bold=True,
        )
    elif replacing := next((entry for entry in promoted if entry.supersedes), None):
        step = f"`{command_prefix()} undo {replacing.id}`"
        say(f"{step} takes back this promotion, and restores what it superseded.")
    for entry in decided:
        if entry.held:
            say(f"Left pending: {entry.held}", fg="yellow")
    show_new_disputes(decided)
    if not decided:
        say("No pending entry matches, so nothing was promoted.")


def show_outcomes(decided: Sequence[Decided]) -> None:
    """Print the new status of the first few decided entries, and any contradictions."""
    for entry in decided[:_LISTED_DECISIONS]:
        unusual_tier = "" if entry.tier == "warm" else entry.tier
        labels = join_parts(entry.scope, unusual_tier, ", ".join(entry.tags))
        say(f"{entry.id} is {entry.status} ({labels}): {to_one_line(entry.text, 70)}")
    if len(decided) > _LISTED_DECISIONS:
        say(f"… {pluralize(len(decided), 'entry', 'entries')} in all.")
    show_new_disputes(decided)
    if not decided:
        say("No entry matches, so nothing changed.")


def show_new_disputes(decided: Sequence[Decided]) -> None:
    """Print the first few contradictions that these decisions opened, each once."""
    by_id = {dispute.id: dispute for entry in decided for dispute in entry.contradictions}
    opened = list(by_id.values())
    for dispute in opened[:_LISTED_CONTRADICTIONS]:
        show_dispute(dispute)
    if len(opened) > _LISTED_CONTRADICTIONS:
        show_contradiction_count(len(opened))


def show_contradiction_count(number: int) -> None:
    """Print how many contradictions are open, and the command that lists them."""
    waiting = pluralize(number, "contradiction")
    say(f"{waiting} to settle: see `{command_prefix()} contradiction list`.", fg="red")


def show_dispute(dispute: Dispute) -> None:
    """Print both sides of a contradiction, and its resolution or the commands to settle it."""
    is_open = dispute.status == "open"
    heading = f"Contradiction {dispute.id} is {dispute.status.replace('_', ' ')}"
    say(join_parts(heading, dispute.reason), bold=True, fg="red" if is_open else None)
    say(
        f"claim_{dispute.claim_a} in {dispute.scope_a}: {to_one_line(dispute.text_a, 200)}",
        indent=2,
    )
    say(
        f"claim_{dispute.claim_b} in {dispute.scope_b}: {to_one_line(dispute.text_b, 200)}",
        indent=2,
    )
    if not is_open:
        say(
            join_parts(dispute.resolution, dispute.resolved_by, dispute.resolved_at),
            indent=2,
            dim=True,
        )
        return
    if dispute.proposal:
        say(f"Advice: {to_one_line(dispute.proposal, 400)}", indent=2, fg="cyan")
    if dispute.uncertain:
        release = f"`{command_prefix()} lint --release`"
        say(f"Both may be true. {release} returns all such pairs to recall.", indent=2, fg="cyan")
    say("Both are out of recall until you run one of:", indent=2)
    for flags in (
        f"--keep claim_{dispute.claim_b}",
        f"--keep claim_{dispute.claim_a}",
        "--keep-both",
    ):
        # Not wrapped, so that it can be pasted.
        click.echo(f"    {command_prefix()} contradiction resolve {dispute.id} {flags}")
    if dispute.scope_a != dispute.scope_b:
        say(
            "Dropping the global one drops it everywhere. For a local exception, keep both.",
            indent=2,
        )
