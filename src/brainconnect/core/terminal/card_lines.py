"""The parts of a proposal's card, each as the lines that a terminal shows."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

import click

from brainconnect.core.model.anchors import AnchorDetail
from brainconnect.core.model.display import collapse_padding, escape_invisible, to_one_line
from brainconnect.core.model.inbox import Peer, Quote
from brainconnect.core.model.results import Candidate, Neighbour, Source
from brainconnect.core.model.serialization import dump_json
from brainconnect.core.model.times import format_day
from brainconnect.core.terminal.output import format_lines, format_period, indent_text, join_parts

_DIFF_WORDS = 400
# The unchanged words that a diff keeps on each side of a change.
_CONTEXT_WORDS = 8
# Texts that share less than this are too different for a diff to help.
_MIN_DIFF_SIMILARITY = 0.2
LISTED_PEERS = 3
DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def format_heading(candidate: Candidate) -> Iterator[str]:
    """Yield what the entry is and who proposed it, and any quarantine."""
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
    yield from format_lines(heading, bold=True)
    if candidate.quarantined:
        warning = "QUARANTINED: it cannot be promoted without an override."
        yield from format_lines(warning, indent=2, fg="red", bold=True)


def format_need(need: str | None) -> list[str]:
    """Return why a proposal or a document is ahead in the queue, if it is."""
    return format_lines(f"needed: {need}", indent=2, fg="green") if need else []


def format_concerns(candidate: Candidate) -> Iterator[str]:
    """Yield the safety findings, reports and advice, and why promoting would not serve it."""
    if candidate.safety:
        colour = "red" if candidate.quarantined else "yellow"
        for message in dict.fromkeys(finding.message for finding in candidate.safety.findings):
            yield from format_lines(f"safety: {message}", indent=2, fg=colour)
    if candidate.retired:
        yield from _warn("Its source marks it superseded: promoting files it as history.")
    if candidate.expired:
        yield from _warn("EXPIRED: its validity has ended, so recall leaves it out.")
    if candidate.retracted:
        yield from _warn(f"taken back {to_one_line(candidate.retracted, 300)}")
    for complaint in candidate.complaints:
        yield from _warn(f"reported {to_one_line(complaint, 300)}")
    if advice := candidate.advice:
        because = f": {to_one_line(advice.reason, 300)}" if advice.reason else ""
        line = f"{advice.adviser} ({advice.author}) advises {advice.recommendation}{because}"
        yield from format_lines(line, indent=2)
        if advice.wording:
            yield from format_lines(
                f"and the wording: {to_one_line(advice.wording, 400)}", indent=2
            )


def format_code(candidate: Candidate, *, with_diffs: bool = True) -> Iterator[str]:
    """Yield the entry's anchors, or those that are suggested for it."""
    is_pending = candidate.status == "pending"
    yield from format_anchors(candidate.anchors, with_diffs=with_diffs, is_pending=is_pending)
    for name in candidate.suggested_anchors:
        yield from format_lines(f"suggested anchor: {name}", indent=2, fg="cyan")


def format_anchors(
    anchors: Sequence[AnchorDetail], *, with_diffs: bool = True, is_pending: bool = False
) -> Iterator[str]:
    """Yield an entry's anchors, and for each stale one, how its code has changed."""
    for anchor in anchors:
        tie = "follows" if anchor.is_passage else "anchored to"
        if anchor.is_default:
            tie = "anchored by default to"
        yield from _note(join_parts(f"{tie} {anchor.name}", anchor.commit[:7]))
        if anchor.has_new_version:
            yield from _note(f"{anchor.reported_by} added a version without it, which waits")
        if not anchor.stale_reason:
            continue
        yield from _warn(f"stale: {anchor.stale_reason}, in the checkout of {anchor.reported_by}")
        if anchor.is_passage or not with_diffs:
            continue
        for line in (anchor.diff or "").split("\n"):
            # Not wrapped, which would lose the code's indentation.
            code = escape_invisible(line.expandtabs(4))
            yield click.style(f"    {code}", fg=DIFF_COLOURS.get(line[:1]))
        if is_pending:
            yield from _warn("Once promoted, it waits for a re-check.")
        elif anchor.gone:
            yield from _warn("Confirming drops this anchor.")


def format_details(candidate: Candidate) -> Iterator[str]:
    """Yield everything besides the text that promotion would make visible to agents."""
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
        yield from _note(line)
    for source in candidate.sources:
        yield from _note(format_source(source))


def format_neighbours(candidate: Candidate, *, brief: bool = False) -> Iterator[str]:
    """Yield the trusted facts that a proposal conflicts with, duplicates or is related to."""
    for conflict in candidate.conflicts:
        relation = "may conflict with" if conflict.suspected else "conflicts with"
        if conflict.retired_by:
            relation = "promoting it retires"
        yield from _format_neighbour(candidate, conflict, relation, "red", with_diff=not brief)
        yield from format_scope_warning(conflict)
    for same in candidate.duplicates:
        yield from _format_neighbour(candidate, same, "duplicates", "yellow", with_diff=not brief)
        yield from format_scope_warning(same)
    if candidate.unjudged:
        yield from _note("still being checked for conflicts")
    if brief:
        return
    # A related fact gets no scope warning here. `review` gives it when asked to replace that fact.
    for index, related in enumerate(candidate.related):
        is_nearest = index == 0 and not (candidate.conflicts or candidate.duplicates)
        with_diff = is_nearest and related.is_rival
        yield from _format_neighbour(candidate, related, "related to", None, with_diff=with_diff)


def format_scope_warning(neighbour: Neighbour) -> list[str]:
    """Return the warning, if any, that replacing this fact would change its scope."""
    warning = neighbour.scope_warning
    return format_lines(warning, indent=4, fg="yellow") if warning else []


def format_peers(twins: Sequence[Peer], opponents: Sequence[Peer]) -> Iterator[str]:
    """Yield the first few pending proposals that say the same as a card's, or the opposite."""
    for twin in twins[:LISTED_PEERS]:
        yield from _warn(f"duplicates candidate_{twin.id}, which is pending too")
        yield from _note(to_one_line(twin.text), indent=4)
    if len(twins) > LISTED_PEERS:
        yield from _warn(f"and {len(twins) - LISTED_PEERS} more")
    for rival in opponents[:LISTED_PEERS]:
        yield from _warn(f"has a rival in candidate_{rival.id}, which is pending too")
        yield from _note(to_one_line(rival.text), indent=4)


def format_quote_context(quotes: Sequence[Quote]) -> Iterator[str]:
    """Yield the first quote with what was said around it, which can reverse its meaning."""
    for quote in quotes[:1]:
        for line in filter(None, (quote.before, quote.text, quote.after)):
            yield from _note(f"> {to_one_line(line, 400)}")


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


def _format_neighbour(
    candidate: Candidate, neighbour: Neighbour, relation: str, colour: str | None, with_diff: bool
) -> Iterator[str]:
    elsewhere = f" in {neighbour.scope}" if neighbour.scope != candidate.scope else ""
    reason = f" ({to_one_line(neighbour.reason, 200)})" if neighbour.reason else ""
    yield from format_lines(f"{relation} {neighbour.id}{elsewhere}{reason}", indent=2, fg=colour)
    if with_diff:
        yield from indent_text(format_word_diff(neighbour.text, candidate.text), 4).split("\n")
    else:
        yield from _note(to_one_line(neighbour.text), indent=4)


def _warn(text: str) -> list[str]:
    return format_lines(text, indent=2, fg="yellow")


def _note(text: str, indent: int = 2) -> list[str]:
    return format_lines(text, indent=indent, dim=True)


def _split_words(text: str) -> list[str]:
    """Return the first words of a text, made safe to print."""
    return re.findall(r"\S+", escape_invisible(collapse_padding(text)))[:_DIFF_WORDS]
