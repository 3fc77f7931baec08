"""How a waiting document, and a change to one, look in the terminal."""

from collections.abc import Iterator, Sequence

import click

from brainconnect.core.model.display import collapse_padding, to_one_line
from brainconnect.core.terminal.card_lines import DIFF_COLOURS, format_need
from brainconnect.core.terminal.output import format_lines, indent_text, join_parts, pluralize, say
from brainconnect.features.documents.records import DocumentCard, DocumentRuling, WaitingDocument

_LISTED_HELD = 3
_LISTED_DOCUMENTS = 25


def list_documents(documents: Sequence[WaitingDocument]) -> None:
    """Print a line for each of the first documents."""
    for document in documents[:_LISTED_DOCUMENTS]:
        say(join_parts(document.name, _describe_size(document), document.need), indent=2)
    if len(documents) > _LISTED_DOCUMENTS:
        say(f"and {len(documents) - _LISTED_DOCUMENTS:,} more", indent=2)


def format_heading(card: DocumentCard) -> Iterator[str]:
    """Yield which document this is, and the passages that have cards of their own."""
    document = card.document
    state = "gone, or no longer included" if card.is_gone else _describe_size(document)
    reporters = f"from {', '.join(card.reported_by)}"
    yield from format_lines(join_parts(document.name, state, document.scope, reporters), bold=True)
    yield from format_need(document.need)
    warnings = ["It is marked superseded: promoting files it as history."] if card.retired else []
    for held in card.held[:_LISTED_HELD]:
        rivals = " and ".join(conflict.id for conflict in held.conflicts if not conflict.suspected)
        why = f"conflicts with {rivals}" if rivals and not held.quarantined else "is quarantined"
        warnings.append(f"Pulled out: {held.ref} {why}: {to_one_line(held.text, 60)}")
    if len(card.held) > _LISTED_HELD:
        warnings.append(f"and {len(card.held) - _LISTED_HELD:,} more")
    for warning in warnings:
        yield from format_lines(warning, indent=2, fg="yellow")


def show_ruling(what: str, outcome: str, ruling: DocumentRuling) -> None:
    """Print what a decision on documents has done."""
    counts = [f"{pluralize(ruling.decided, 'passage')} {outcome}"] if ruling.decided else []
    if ruling.retired:
        counts.append(f"{ruling.retired:,} now history")
    say(f"{what}: {', '.join(counts) or 'what was trusted stays so'}.")
    for reason in ruling.held:
        say(f"Left pending: {reason}", fg="yellow")


def format_text(card: DocumentCard) -> list[str]:
    """Return a document's text, or the diff of a change, in the lines of the screen."""
    return list(_format_diff(card) if card.diff else _format_passages(card))


def _describe_size(document: WaitingDocument) -> str:
    """Say how much of a document waits, as in "12 passages" or "changed: 2 passages out"."""
    if not document.is_change:
        return pluralize(len(document.passages), "passage")
    counts = {"in": len(document.passages), "out": len(document.removed)}
    return "changed: " + ", ".join(
        f"{pluralize(count, 'passage')} {word}" for word, count in counts.items() if count
    )


def _format_passages(card: DocumentCard) -> Iterator[str]:
    heading = ""
    for number, passage in enumerate(card.passages):
        if passage.heading != heading:
            heading = passage.heading
            yield from _wrap(heading, indent=2, colour="cyan")
        elif number:
            yield ""
        yield from _wrap(passage.text, indent=4)


def _format_diff(card: DocumentCard) -> Iterator[str]:
    """Yield the lines of a change. A line that is wrapped has its sign on every part."""
    for line in (card.diff or "").split("\n"):
        sign, text = line[:1], line[1:]
        colour = DIFF_COLOURS.get(sign)
        if sign == "@":
            yield from _wrap(text.strip() or "(no heading)", indent=2, colour=colour)
            continue
        for part in _wrap(text, indent=4):
            yield click.style(f"  {sign} {part[4:]}", fg=colour)


def _wrap(text: str, *, indent: int, colour: str | None = None) -> Iterator[str]:
    for line in indent_text(collapse_padding(text), indent).split("\n"):
        yield click.style(line, fg=colour) if colour else line
