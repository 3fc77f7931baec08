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
_CONTEXT_WORDS = 8
_LISTED_DECISIONS = 20
_LISTED_CONTRADICTIONS = 3
_LISTED_TWINS = 3
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def show_candidate(candidate: Candidate, *, brief: bool = False) -> None:
    """`brief` is for lists: one line of text, and no diff."""
    scopes = " or ".join(map(str, candidate.proposed_scopes))
    say(
        join_parts(
            candidate.promoted_claim or candidate.ref,
            candidate.status != "pending" and candidate.status,
            candidate.kind,
            scopes if candidate.scope == str(candidate.proposed_scopes[0]) else candidate.scope,
            f"by {candidate.proposed_by} ({candidate.author})",
            format_day(candidate.created_at),
        ),
        bold=True,
    )
    if candidate.quarantined:
        say(
            "QUARANTINED: it cannot be promoted without an override.", indent=2, fg="red", bold=True
        )
    if brief:
        say(to_one_line(collapse_padding(candidate.text), 200), indent=4)
    else:
        say_in_full(candidate.text, indent=4)
    for finding in (
        dict.fromkeys(f.message for f in candidate.safety.findings) if candidate.safety else ()
    ):
        say(f"safety: {finding}", indent=2, fg="red" if candidate.quarantined else "yellow")
    if candidate.retracted:
        say(f"taken back {to_one_line(candidate.retracted, 300)}", indent=2, fg="yellow")
    for complaint in candidate.complaints:
        say(f"reported {to_one_line(complaint, 300)}", indent=2, fg="yellow")
    show_anchors(candidate.anchors, with_diffs=not brief, is_pending=candidate.status == "pending")
    for name in candidate.suggested_anchors:
        say(f"suggested anchor: {name}", indent=2, fg="cyan")
    if advice := candidate.advice:
        because = f": {to_one_line(advice.reason, 300)}" if advice.reason else ""
        say(
            f"{advice.adviser} ({advice.author}) advises {advice.recommendation}{because}", indent=2
        )
        if advice.wording:
            say(f"and the wording: {to_one_line(advice.wording, 400)}", indent=2)
    if candidate.retired:
        say("Its source marks it superseded: promoting files it as history.", indent=2, fg="yellow")
    if candidate.expired:
        say("EXPIRED: its validity has ended, so recall leaves it out.", indent=2, fg="yellow")
    if not brief:
        _show_details(candidate)
    elif dates := format_period(candidate.valid_from, candidate.valid_until):
        say(dates, indent=2, fg="yellow")
    neighbours = [
        *(
            ("promoting it retires" if one.retired_by else "conflicts with", "red", one)
            for one in candidate.conflicts
        ),
        *(("duplicates", "yellow", one) for one in candidate.duplicates),
        *(("related to", None, one) for one in candidate.related[: 0 if brief else None]),
    ]
    for number, (relation, colour, neighbour) in enumerate(neighbours):
        _show_neighbour_heading(relation, colour, neighbour, candidate.scope)
        if not brief and (number == 0 or colour):
            click.echo(indent_text(format_word_diff(neighbour.text, candidate.text), 4))
        else:
            say(to_one_line(neighbour.text), indent=4, dim=True)
        # For a fact that is merely related, `review` says it when asked to replace that.
        if colour:
            warn_of_scope_change(neighbour)


def warn_of_scope_change(neighbour: Neighbour) -> None:
    if neighbour.scope_warning:
        say(neighbour.scope_warning, indent=4, fg="yellow")


def show_twins(pending: Sequence[Peer]) -> None:
    for one in pending[:_LISTED_TWINS]:
        say(f"duplicates candidate_{one.id}, which is pending too", indent=2, fg="yellow")
        say(to_one_line(one.text), indent=4, dim=True)
    if pending[_LISTED_TWINS:]:
        say(f"and {len(pending) - _LISTED_TWINS} more", indent=2, fg="yellow")


def show_rivals(pending: Sequence[Peer]) -> None:
    for one in pending[:_LISTED_TWINS]:
        say(f"has a rival in candidate_{one.id}, which is pending too", indent=2, fg="yellow")
        say(to_one_line(one.text), indent=4, dim=True)


def show_anchors(
    held: Sequence[AnchorDetail], *, with_diffs: bool = True, is_pending: bool = False
) -> None:
    for one in held:
        say(join_parts(f"anchored to {one.name}", one.commit[:7]), indent=2, dim=True)
        if not one.stale_reason:
            continue
        say(
            f"stale: {one.stale_reason}, in the checkout of {one.reported_by}",
            indent=2,
            fg="yellow",
        )
        for line in (one.diff or "").split("\n") if with_diffs else ():
            # Not wrapped, which would lose the code's indentation.
            click.secho(
                f"    {escape_invisible(line.expandtabs(4))}", fg=_DIFF_COLOURS.get(line[:1])
            )
        if is_pending and with_diffs:
            say("Once promoted, it waits for a re-check.", indent=2, fg="yellow")
        elif one.gone and with_diffs:
            say("Confirming drops this anchor.", indent=2, fg="yellow")


def show_anchored(decided: Decided) -> None:
    tied = f"is anchored to {', '.join(decided.anchors)}" if decided.anchors else "has no anchor"
    say(f"{decided.id} {tied}.")


def show_confirmations(decided: Sequence[Decided]) -> None:
    show_outcomes(decided)
    for one in decided:
        if one.anchors:
            show_anchored(one)
        for warning in one.warnings:
            say(f"{one.id}: {warning}", fg="yellow")


def show_quote_context(quotes: Sequence[Quote]) -> None:
    """What was said around a sentence can reverse it."""
    for quote in quotes[:1]:
        for line in filter(None, (quote.before, quote.text, quote.after)):
            say(f"> {to_one_line(line, 400)}", indent=2, dim=True)


def format_source(source: Source) -> str:
    return join_parts(source.id, source.quote_or_pointer or source.title, source.origin)


def format_word_diff(old: str, new: str) -> str:
    """The old text, with what the new one takes out as [-this-] and puts in as {+this+}."""
    texts = (escape_invisible(collapse_padding(text)) for text in (old, new))
    before, after = (re.findall(r"\S+", text)[:_DIFF_WORDS] for text in texts)
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    if matcher.ratio() < 0.2:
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
    """`in_brief` lists the first few, and after them only those with more to say."""
    done = [one for one in decided if not one.held]
    is_cut = in_brief and len(done) > _LISTED_DECISIONS
    for place, one in enumerate(done):
        if is_cut and place >= _LISTED_DECISIONS and not (one.warnings or one.supersedes):
            continue
        number = parse_entry_id(one.id)
        say(f"candidate_{number} -> {one.id} ({one.scope}, {one.confidence}) by {one.promoted_by}")
        if one.supersedes:
            say(f"supersedes {', '.join(one.supersedes)}", indent=2)
        for warning in one.warnings:
            say(warning, indent=2, fg="yellow")
        if one.status == "superseded":
            say("kept as history: it is superseded", indent=2)
    if is_cut:
        say(
            f"… {len(done):,} promoted in all; `{command_prefix()} undo` takes that back.",
            bold=True,
        )
    for one in decided:
        if one.held:
            say(f"Left pending: {one.held}", fg="yellow")
    show_new_disputes(decided)
    if not decided:
        say("No pending entry matches, so nothing was promoted.")


def show_outcomes(decided: Sequence[Decided]) -> None:
    for one in decided[:_LISTED_DECISIONS]:
        filed = join_parts(one.scope, one.tier != "warm" and one.tier, ", ".join(one.tags))
        say(f"{one.id} is {one.status} ({filed}): {to_one_line(one.text, 70)}")
    if len(decided) > _LISTED_DECISIONS:
        say(f"… {pluralize(len(decided), 'entry', 'entries')} in all.")
    show_new_disputes(decided)
    if not decided:
        say("No entry matches, so nothing changed.")


def show_new_disputes(decided: Sequence[Decided]) -> None:
    opened = list({d.id: d for one in decided for d in one.contradictions}.values())
    for dispute in opened[:_LISTED_CONTRADICTIONS]:
        show_dispute(dispute)
    if len(opened) > _LISTED_CONTRADICTIONS:
        show_contradiction_count(len(opened))


def show_contradiction_count(number: int) -> None:
    waiting = pluralize(number, "contradiction")
    say(f"{waiting} to settle: see `{command_prefix()} contradiction list`.", fg="red")


def show_dispute(dispute: Dispute) -> None:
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
    for way in (
        f"--keep claim_{dispute.claim_b}",
        f"--keep claim_{dispute.claim_a}",
        "--keep-both",
    ):
        # Not wrapped, so that it can be pasted.
        click.echo(f"    {command_prefix()} contradiction resolve {dispute.id} {way}")
    if dispute.scope_a != dispute.scope_b:
        say(
            "Dropping the global one drops it everywhere. For a local exception, keep both.",
            indent=2,
        )


def _show_details(candidate: Candidate) -> None:
    """Everything else that promotion makes visible to agents."""
    if details := join_parts(
        candidate.tags and f"tags: {', '.join(candidate.tags)}",
        format_period(candidate.valid_from, candidate.valid_until),
        *(
            f"{name}: {to_one_line(dump_json(candidate.metadata[name]), 400)}"
            for name in ("entities", "relations")
            if name in candidate.metadata
        ),
        candidate.key and f"key: {candidate.key}",
        candidate.external_id and f"id: {candidate.external_id}",
        candidate.thread and f"thread: {candidate.thread}",
        candidate.review_reason and f"reason: {candidate.review_reason}",
    ):
        say(details, indent=2, dim=True)
    for source in candidate.sources:
        say(format_source(source), indent=2, dim=True)


def _show_neighbour_heading(
    relation: str, colour: str | None, neighbour: Neighbour, scope: str
) -> None:
    elsewhere = f" in {neighbour.scope}" if neighbour.scope != scope else ""
    reason = f" ({to_one_line(neighbour.reason)})" if neighbour.reason else ""
    say(f"{relation} {neighbour.id}{elsewhere}{reason}", indent=2, fg=colour)
