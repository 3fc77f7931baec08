"""Splits a Markdown file into passages that make sense without the rest of it."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import zip_longest

from brainconnect.core.model import limits, times
from brainconnect.core.model.display import take_end, take_start
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.reports import Remark
from brainconnect.features.importing.documents import ImportDocument, ImportPassage, ReadSibling
from brainconnect.features.importing.markdown_blocks import MarkdownBlock, MarkdownSection
from brainconnect.features.importing.markdown_file import (
    MarkdownFile,
    find_successor_date,
    parse_markdown,
)

_COMFORTABLE_LENGTH = 900
_SHORT_PARAGRAPH = 160
_LONGEST_LEAD_IN = 400
_WORDS_OF_A_STATEMENT = 3
# One or two words that are no sentence.
_FRAGMENT = re.compile(r"(?!.*:)(?:[!-~]{1,30} )?[!-~]{1,30}(?<![.!?])")
_PLACEHOLDER = re.compile(r"(?i)\W*(?:tb[acd]|todo|n/a|none)\W*")
_KEPT_AS_HISTORY = "Marked as no longer in force, so it is kept as history, never as current."
_DECISION_HEADING = re.compile(r"(?i)(?:decision(?! drivers)|proposal)\b")
_REFERS_BACK = re.compile(
    r"(?i)(?:this|these|that|those|it|they|for (?:instance|example)|e\.?g|i\.?e|however|therefore"
    r"|so|but|also|otherwise|instead|in (?:this|that) case)\b"
)
_ANNOUNCES_NEXT = re.compile(r":\W*$")
# A paragraph which says that the list or table after it is superseded.
_RETIRES_NEXT = re.compile(r"(?i)\W*(?:these|the following)\b.{0,80}\bsuperseded by\b.{0,120}")


def read_markdown(
    document: ImportDocument,
    content: str,
    date_order: times.DateOrder | None,
    read_sibling: ReadSibling,
    *,
    ignored_properties: Collection[str] = (),
) -> ImportDocument:
    """Parse a Markdown file into passages.

    `ignored_properties` names the front matter that the caller has dealt with.
    """
    if "\0" in content:
        line = content.count("\n", 0, content.index("\0")) + 1
        raise InvalidRequest(f"Line {line} holds a NUL character; save the file as UTF-8 text.")
    # Text pasted from a web page has these, and Markdown does not take them for spaces.
    content = content.replace("\xa0", " ")
    file = parse_markdown(document.name, content, date_order, ignored_properties)
    notes = [Remark(document.name, line, message) for line, message in file.warnings]
    lines = content.split("\n")
    passages = []
    for section, following in zip_longest(file.sections, file.sections[1:]):
        if section.is_bare and not (following and following.level > section.level):
            # A heading with nothing under it is imported if it is long enough to be a statement.
            *above, heading = section.headings
            if len(heading.split()) >= _WORDS_OF_A_STATEMENT:
                as_text = MarkdownBlock(section.line, "paragraph", heading)
                passages.append(
                    _make_passage(file, replace(section, headings=tuple(above)), as_text)
                )
            else:
                notes.append(
                    Remark(document.name, section.line, "Skipped: a heading with no text.")
                )
        current, superseded = _split_off_superseded(section.blocks)
        for block in _make_standalone_blocks(current, packed=file.is_decision_record):
            if _PLACEHOLDER.fullmatch(block.text):
                notes.append(Remark(document.name, block.line, "Skipped: a placeholder."))
            else:
                passages.append(_make_passage(file, section, block))
        for block in superseded:
            ended = find_successor_date(read_sibling, lines[block.line - 1], date_order)
            passages.append(_retire_passage(_make_passage(file, section, block), ended))
            notes.append(Remark(document.name, block.line, _KEPT_AS_HISTORY))
    if not passages:
        notes.append(Remark(document.name, None, "Nothing to import: it has no text of its own."))
    elif file.retired:
        ended = find_successor_date(read_sibling, file.status, date_order)
        passages = [_retire_passage(passage, ended) for passage in passages]
        if file.never_held:
            passages = [replace(passage, valid_until=None, never_held=True) for passage in passages]
        notes.append(Remark(document.name, None, _KEPT_AS_HISTORY))
    return replace(
        document, content=content, is_complete=True, passages=tuple(passages), notes=tuple(notes)
    )


def _make_passage(
    file: MarkdownFile, section: MarkdownSection, block: MarkdownBlock
) -> ImportPassage:
    """Make a passage of a block, with its headings in front so that it stands alone."""
    heading = " > ".join(name for name in _heading_path(file, section) if name != block.text)
    decides = file.is_decision_record and any(
        _DECISION_HEADING.match(name) for name in section.headings
    )
    return ImportPassage(
        text=f"{heading}: {block.text}" if heading else block.text,
        line=block.line,
        heading=heading or None,
        kind="decision" if decides else None,
        tags=file.tags,
        at=file.date,
        valid_from=file.date if file.is_decision_record else None,
    )


def _retire_passage(passage: ImportPassage, ended: str | None) -> ImportPassage:
    # A successor that is dated earlier says nothing about when this one stopped holding.
    in_order = ended is not None and (passage.valid_from or "") < ended
    return replace(passage, retired=True, valid_until=ended if in_order else None)


def _split_off_superseded(
    blocks: list[MarkdownBlock],
) -> tuple[list[MarkdownBlock], list[MarkdownBlock]]:
    """Return the current blocks, and each "These are superseded by" with its list or table."""
    current, superseded = [], []
    index = 0
    while index < len(blocks):
        last = index + 1
        if last < len(blocks) and _ANNOUNCES_NEXT.search(blocks[last].text):
            last += 1
        has_exhibit = last < len(blocks) and blocks[last].shape != "paragraph"
        if has_exhibit and _RETIRES_NEXT.fullmatch(blocks[index].text):
            text = "\n".join(block.text for block in blocks[index : last + 1])
            superseded.append(blocks[index]._replace(text=text))
            index = last + 1
        else:
            current.append(blocks[index])
            index += 1
    return current, superseded


def _heading_path(file: MarkdownFile, section: MarkdownSection) -> list[str]:
    below_title = [name for name in section.headings if name and name != file.title_heading]
    return [file.title, *below_title] if file.title else below_title


def _make_standalone_blocks(
    blocks: list[MarkdownBlock], *, packed: bool
) -> Iterator[MarkdownBlock]:
    """Join blocks that depend on each other, and split lists into their items.

    A decision record is one argument, so it is `packed` into as few pieces as read comfortably.
    """
    current: MarkdownBlock | None = None
    for previous, block in zip([None, *blocks], blocks, strict=False):
        is_announced = previous is not None and bool(_ANNOUNCES_NEXT.search(previous.text))
        needs_previous = is_announced or block.shape == "exhibit"
        if current:
            fits = len(current.text) + len(block.text) <= _COMFORTABLE_LENGTH
            is_dependent = (
                _is_fragment(block) or _is_fragment(current) or _REFERS_BACK.match(block.text)
            )
            has_room = len(current.text) + len(block.text) <= limits.ENTRY_BYTES
            should_join = fits and (needs_previous or is_dependent or packed)
            must_join = needs_previous and has_room and not block.pieces
            if should_join or must_join:
                current = current._replace(text=f"{current.text}\n{block.text}")
                continue
        # Without "Never do the following." above them, a list's items would say the opposite.
        lead_in = ""
        if block.pieces and previous and previous.shape == "paragraph":
            lead_in = _lead_in(previous.text) + "\n"
        if current and current.text != lead_in.rstrip():
            yield current
        stays_whole = (needs_previous or packed or _is_fragment(block)) and len(
            block.text
        ) <= _COMFORTABLE_LENGTH
        pieces = [block] if stays_whole or not block.pieces else block.pieces
        *finished, current = (piece._replace(text=lead_in + piece.text) for piece in pieces)
        yield from finished
    if current:
        yield current


def _lead_in(paragraph: str) -> str:
    """Return what a list's items repeat: a short paragraph, or a long one's last sentence.

    The sentence stays whole, since its first word may be the "Never" that the items depend on.
    Only one that is too long to repeat loses its middle.
    """
    if len(paragraph) <= _SHORT_PARAGRAPH:
        return paragraph
    sentence = re.split(r"(?<=[.!?]) ", paragraph)[-1]
    if len(sentence) <= _LONGEST_LEAD_IN:
        return sentence
    half = _LONGEST_LEAD_IN // 2
    return f"{take_start(sentence, half)} … {take_end(sentence, half)}"


def _is_fragment(block: MarkdownBlock) -> bool:
    """Return whether a block is a word or two, as a flattened table leaves, or a list of such."""
    return all(_FRAGMENT.fullmatch(piece.text) for piece in block.pieces or [block])
