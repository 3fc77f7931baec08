"""How a proposal, a decision and a contradiction look in the terminal."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

import click

from brainconnect.core.model.anchors import AnchorDetail
from brainconnect.core.model.display import collapse_padding, escape_invisible, to_one_line
from brainconnect.core.model.inbox import Peer, Quote
from brainconnect.core.model.refs import parse_entry_id
from brainconnect.core.model.results import Candidate, Decided, Dispute, Neighbour, Source
from brainconnect.core.model.serialization import dump_json
from brainconnect.core.model.times import format_day
from brainconnect.core.terminal.command import command_prefix
from brainconnect.core.terminal.output import (
    format_period,
    indent_text,
    join_parts,
    pluralize,
    say,
    say_in_full,
)

_DIFF_WORDS = 400
# The unchanged words that a diff keeps on each side of a change.
_CONTEXT_WORDS = 8
# Texts that share less than this are too different for a diff to help.
_MIN_DIFF_SIMILARITY = 0.2
_LISTED_DECISIONS = 20
_LISTED_CONTRADICTIONS = 3
_LISTED_PEERS = 3
DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def show_candidate(candidate: Candidate, *, brief: bool = False) -> None:
    """Print a proposal's card: all that a reviewer needs in order to decide on it.

    `brief` is for lists. It prints one line of the text, and no diffs.
    """
    _show_heading(candidate)
    if brief:
        say(to_one_line(collapse_padding(candidate.text), 200), indent=4)
    else:
        say_in_full(candidate.text, indent=4)
    _show_concerns(candidate)
    show_anchors(candidate.anchors, with_diffs=not brief, is_pending=candidate.status == "pending")
    for name in candidate.suggested_anchors:
        say(f"suggested anchor: {name}", indent=2, fg="cyan")
    _show_advice(candidate)
    if candidate.retired:
        say("Its source marks it superseded: promoting files it as history.", indent=2, fg="yellow")
    if candidate.expired:
        say("EXPIRED: its validity has ended, so recall leaves it out.", indent=2, fg="yellow")
    if not brief:
        _show_details(candidate)
    elif dates := format_period(candidate.valid_from, candidate.valid_until):
        say(dates, indent=2, fg="yellow")
    _show_neighbours(candidate, brief)


def warn_of_scope_change(neighbour: Neighbour) -> None:
    """Print the warning, if any, that replacing this fact would change its scope."""
    if neighbour.scope_warning:
        say(neighbour.scope_warning, indent=4, fg="yellow")


def show_twins(pending: Sequence[Peer]) -> None:
    """Print the first few pending proposals that say the same as the one on the card."""
    for twin in pending[:_LISTED_PEERS]:
        say(f"duplicates candidate_{twin.id}, which is pending too", indent=2, fg="yellow")
        say(to_one_line(twin.text), indent=4, dim=True)
    if len(pending) > _LISTED_PEERS:
        say(f"and {len(pending) - _LISTED_PEERS} more", indent=2, fg="yellow")


def show_rivals(pending: Sequence[Peer]) -> None:
    """Print the first few pending proposals that conflict with the one on the card."""
    for rival in pending[:_LISTED_PEERS]:
        say(f"has a rival in candidate_{rival.id}, which is pending too", indent=2, fg="yellow")
        say(to_one_line(rival.text), indent=4, dim=True)


def show_anchors(
    anchors: Sequence[AnchorDetail], *, with_diffs: bool = True, is_pending: bool = False
) -> None:
    """Print an entry's anchors, and for each stale one, how its code has changed."""
    for anchor in anchors:
        tie = "follows" if anchor.is_passage else "anchored to"
        say(join_parts(f"{tie} {anchor.name}", anchor.commit[:7]), indent=2, dim=True)
        if not anchor.stale_reason:
            continue
        reason = f"stale: {anchor.stale_reason}, in the checkout of {anchor.reported_by}"
        say(reason, indent=2, fg="yellow")
        if anchor.is_passage or not with_diffs:
            continue
        for line in (anchor.diff or "").split("\n"):
            # Not wrapped, which would lose the code's indentation.
            code = escape_invisible(line.expandtabs(4))
            click.secho(f"    {code}", fg=DIFF_COLOURS.get(line[:1]))
        if is_pending:
            say("Once promoted, it waits for a re-check.", indent=2, fg="yellow")
        elif anchor.gone:
            say("Confirming drops this anchor.", indent=2, fg="yellow")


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


def show_quote_context(quotes: Sequence[Quote]) -> None:
    """Print the first quote with what was said around it, which can reverse its meaning."""
    if not quotes:
        return
    quote = quotes[0]
    for line in (quote.before, quote.text, quote.after):
        if line:
            say(f"> {to_one_line(line, 400)}", indent=2, dim=True)


def format_source(source: Source) -> str:
    """Return one line that cites a source."""
    return join_parts(source.id, source.quote_or_pointer or source.title, source.origin)


def format_word_diff(old: str, new: str) -> str:
    """Return the old text, with words removed as [-this-] and words added as {+this+}."""
    before = _split_words(old)
    after = _split_words(new)
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    if matcher.ratio() < _MIN_DIFF_SIMILARITY:
        return click.style(to_one_line(old, 200), dim=True)
    pieces = []
    for change, start, end, new_start, new_end in matcher.get_opcodes():
        words = before[start:end]
        if change == "equal":
            if len(words) > 3 * _CONTEXT_WORDS:
                words = [*words[:_CONTEXT_WORDS], "…", *words[-_CONTEXT_WORDS:]]
            pieces.append(" ".join(words))
            continue
        if words:
            pieces.append(click.style(f"[-{' '.join(words)}-]", fg="red"))
        if added := after[new_start:new_end]:
            pieces.append(click.style(f"{{+{' '.join(added)}+}}", fg="green"))
    return " ".join(pieces)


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
        if entry.supersedes:
            say(f"supersedes {', '.join(entry.supersedes)}", indent=2)
        for warning in entry.warnings:
            say(warning, indent=2, fg="yellow")
        if entry.status == "superseded":
            say("kept as history: it is superseded", indent=2)
    if is_cut:
        say(
            f"… {len(promoted):,} promoted in all; `{command_prefix()} undo` takes that back.",
            bold=True,
        )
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


def _show_details(candidate: Candidate) -> None:
    """Print everything besides the text that promotion would make visible to agents."""
    details = []
    if candidate.tags:
        details.append(f"tags: {', '.join(candidate.tags)}")
    details.append(format_period(candidate.valid_from, candidate.valid_until))
    for name in ("entities", "relations"):
        if name in candidate.metadata:
            details.append(f"{name}: {to_one_line(dump_json(candidate.metadata[name]), 400)}")
    labelled = {
        "key": candidate.key,
        "id": candidate.external_id,
        "thread": candidate.thread,
        "reason": candidate.review_reason,
    }
    details += [f"{label}: {value}" for label, value in labelled.items() if value]
    if line := join_parts(*details):
        say(line, indent=2, dim=True)
    for source in candidate.sources:
        say(format_source(source), indent=2, dim=True)


def _show_heading(candidate: Candidate) -> None:
    # Until a reviewer moves it, every scope that was proposed is shown.
    scope = candidate.scope
    if scope == str(candidate.proposed_scopes[0]):
        scope = " or ".join(map(str, candidate.proposed_scopes))
    heading = join_parts(
        candidate.promoted_claim or candidate.ref,
        "" if candidate.status == "pending" else candidate.status,
        candidate.kind,
        scope,
        f"by {candidate.proposed_by} ({candidate.author})",
        format_day(candidate.created_at),
    )
    say(heading, bold=True)
    if candidate.quarantined:
        warning = "QUARANTINED: it cannot be promoted without an override."
        say(warning, indent=2, fg="red", bold=True)


def _show_concerns(candidate: Candidate) -> None:
    """Print the safety findings, any retraction, and any reports of being stale or wrong."""
    if candidate.safety:
        colour = "red" if candidate.quarantined else "yellow"
        for message in dict.fromkeys(finding.message for finding in candidate.safety.findings):
            say(f"safety: {message}", indent=2, fg=colour)
    if candidate.retracted:
        say(f"taken back {to_one_line(candidate.retracted, 300)}", indent=2, fg="yellow")
    for complaint in candidate.complaints:
        say(f"reported {to_one_line(complaint, 300)}", indent=2, fg="yellow")


def _show_advice(candidate: Candidate) -> None:
    advice = candidate.advice
    if not advice:
        return
    because = f": {to_one_line(advice.reason, 300)}" if advice.reason else ""
    say(f"{advice.adviser} ({advice.author}) advises {advice.recommendation}{because}", indent=2)
    if advice.wording:
        say(f"and the wording: {to_one_line(advice.wording, 400)}", indent=2)


def _show_neighbours(candidate: Candidate, brief: bool) -> None:
    """Print the trusted facts that a proposal conflicts with, duplicates or is related to."""
    for conflict in candidate.conflicts:
        relation = "promoting it retires" if conflict.retired_by else "conflicts with"
        _show_neighbour(candidate, conflict, relation, "red", with_diff=not brief)
        warn_of_scope_change(conflict)
    for duplicate in candidate.duplicates:
        _show_neighbour(candidate, duplicate, "duplicates", "yellow", with_diff=not brief)
        warn_of_scope_change(duplicate)
    if brief:
        return
    # A related fact gets no scope warning here. `review` gives it when asked to replace that fact.
    for index, related in enumerate(candidate.related):
        is_nearest = index == 0 and not (candidate.conflicts or candidate.duplicates)
        _show_neighbour(candidate, related, "related to", None, with_diff=is_nearest)


def _show_neighbour(
    candidate: Candidate, neighbour: Neighbour, relation: str, colour: str | None, with_diff: bool
) -> None:
    elsewhere = f" in {neighbour.scope}" if neighbour.scope != candidate.scope else ""
    reason = f" ({to_one_line(neighbour.reason)})" if neighbour.reason else ""
    say(f"{relation} {neighbour.id}{elsewhere}{reason}", indent=2, fg=colour)
    if with_diff:
        click.echo(indent_text(format_word_diff(neighbour.text, candidate.text), 4))
    else:
        say(to_one_line(neighbour.text), indent=4, dim=True)


def _split_words(text: str) -> list[str]:
    """Return the first words of a text, made safe to print."""
    return re.findall(r"\S+", escape_invisible(collapse_padding(text)))[:_DIFF_WORDS]
