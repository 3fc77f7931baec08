"""Splits a Markdown file into passages that make sense without the rest of it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from brainconnect.domain import times
from brainconnect.domain.reports import Remark
from brainconnect.ingest.blocks import Block, Section
from brainconnect.ingest.documents import Document, Passage
from brainconnect.ingest.note import Note, parse

_COMFORTABLE_LENGTH = 900
_LONGEST_LEAD_IN = 300
_PLACEHOLDER = re.compile(r"(?i)\W*(?:tb[acd]|todo|n/a|none)\W*")
_LEANS_ON_PREVIOUS = re.compile(
    r"(?i)(?:this|these|that|those|it|they|for (?:instance|example)|e\.?g|i\.?e|however|therefore"
    r"|so|but|also|otherwise|instead|in (?:this|that) case)\b"
)
_ANNOUNCES_NEXT = re.compile(r"(?i):\W*$|\b(?:superseded|deprecated)\b")


def read(document: Document, content: str, order: times.DateOrder | None) -> Document:
    note = parse(document.path, content, order)
    notes = [Remark(document.name, line, message) for line, message in note.warnings]
    passages = []
    for section in note.sections:
        heading = " > ".join(_heading_path(note, section))
        for block in _standalone(section.blocks, packed=note.is_decision_record):
            if _PLACEHOLDER.fullmatch(block.text):
                notes.append(Remark(document.name, block.line, "Skipped: a placeholder."))
                continue
            decides = any(
                "decision" in name.lower() for name in section.headings[1:] or section.headings
            )
            passages.append(
                Passage(
                    text=f"{heading}: {block.text}" if heading else block.text,
                    line=block.line,
                    heading=heading or None,
                    kind="decision" if note.is_decision_record and decides else None,
                    tags=note.tags,
                    at=note.date,
                    valid_from=note.date if note.is_decision_record else None,
                    valid_until=note.ended,
                    retired=note.retired,
                )
            )
    if not passages:
        notes.append(Remark(document.name, None, "Nothing to import: it has no text of its own."))
    elif note.retired:
        message = "Marked as no longer in force, so it is kept as history and never as current."
        notes.append(Remark(document.name, None, message))
    return replace(document, content=content, passages=tuple(passages), notes=tuple(notes))


def _heading_path(note: Note, section: Section) -> list[str]:
    below_title = [name for name in section.headings if name and name != note.title_heading]
    return [note.title, *below_title] if note.title else below_title


def _standalone(blocks: list[Block], *, packed: bool) -> Iterator[Block]:
    """Join blocks that lean on each other, and split lists of independent points.

    A decision record is an argument, so it is `packed` into as few pieces as read comfortably.
    """
    current: Block | None = None
    for previous, block in zip([None, *blocks], blocks, strict=False):
        announced = previous is not None and bool(_ANNOUNCES_NEXT.search(previous.text))
        bound = announced or block.shape == "exhibit"
        if current and previous:
            fits = len(current.text) + len(block.text) <= _COMFORTABLE_LENGTH
            leans = block.shape == "paragraph" and _LEANS_ON_PREVIOUS.match(block.text)
            if (fits and (bound or leans or packed)) or (bound and not block.pieces):
                current = current._replace(text=f"{current.text}\n{block.text}")
                continue
        lead_in = ""
        if bound and previous and previous.shape == "paragraph":
            lead_in = f"{previous.text}\n" if len(previous.text) <= _LONGEST_LEAD_IN else ""
        if current and current.text != lead_in.rstrip():
            yield current
        *finished, current = _opened(block, lead_in, packed=packed)
        yield from finished
    if current:
        yield current


def _opened(block: Block, lead_in: str, *, packed: bool) -> list[Block]:
    """The block whole, or as its items or rows, each with the sentence that introduced them."""
    independent = block.shape == "list" and not lead_in and not packed
    if block.pieces and (independent or len(block.text) > _COMFORTABLE_LENGTH):
        return [piece._replace(text=lead_in + piece.text) for piece in block.pieces]
    return [block._replace(text=lead_in + block.text)]
