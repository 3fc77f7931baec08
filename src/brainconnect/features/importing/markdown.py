"""Splits a Markdown file into passages that make sense without the rest of it."""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import zip_longest

from brainconnect.core.model import times
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.reports import Remark
from brainconnect.features.importing.documents import ImportDocument, ImportPassage, ReadSibling
from brainconnect.features.importing.markdown_blocks import (
    MarkdownBlock,
    MarkdownSection,
    join_blocks,
)
from brainconnect.features.importing.markdown_decisions import Decisions
from brainconnect.features.importing.markdown_file import (
    MarkdownFile,
    find_successor_date,
    parse_markdown,
)
from brainconnect.features.importing.markdown_thoughts import (
    Thought,
    find_condition,
    fold_subsections,
    supports_rule,
)

_WORDS_OF_A_STATEMENT = 3
_PLACEHOLDER = re.compile(r"(?i)\W*(?:tb[acd]|todo|n/a|none)\W*")
_KEPT_AS_HISTORY = "Marked as no longer in force, so it is kept as history, never as current."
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
    decisions = Decisions(file.sections, is_record=file.is_decision_record)
    sections = fold_subsections(decisions.fold_options(file.sections), supports_rule)
    # What the open sections say of all their subsections, by level.
    conditions: dict[int, str] = {}
    for section, following in zip_longest(sections, sections[1:]):
        has_subsections = following is not None and following.level > section.level
        conditions = {level: text for level, text in conditions.items() if level < section.level}
        inherited = list(conditions.values())
        if has_subsections and section.level and (condition := find_condition(section)):
            conditions[section.level] = condition
        if section.is_bare and has_subsections:
            continue
        if section.is_bare and not decisions.lists_options(section):
            # A heading with nothing under it is imported if it is long enough to be a statement.
            *above, heading = section.headings
            if len(heading.split()) >= _WORDS_OF_A_STATEMENT:
                under = replace(section, headings=tuple(above))
                thought = Thought(section.line, "\n".join([*inherited, heading]))
                passages.append(_make_passage(file, under, thought))
            else:
                notes.append(
                    Remark(document.name, section.line, "Skipped: a heading with no text.")
                )
        kind = "decision" if decisions.is_outcome(section) else None
        current, superseded = _split_off_superseded(section.blocks)
        if len(current) == 1 and _PLACEHOLDER.fullmatch(current[0].text):
            notes.append(Remark(document.name, current.pop().line, "Skipped: a placeholder."))
        for under, thought in decisions.split(replace(section, blocks=current)):
            thought = thought._replace(text="\n".join([*inherited, thought.text]))
            passages.append(_make_passage(file, under, thought, kind))
        for thought in superseded:
            ended = find_successor_date(read_sibling, lines[thought.line - 1], date_order)
            passages.append(_retire_passage(_make_passage(file, section, thought, kind), ended))
            notes.append(Remark(document.name, thought.line, _KEPT_AS_HISTORY))
    if not passages and file.description:
        passages.append(_make_passage(file, file.sections[0], Thought(1, file.description)))
    passages.sort(key=lambda passage: passage.line or 0)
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
    file: MarkdownFile, section: MarkdownSection, thought: Thought, kind: str | None = None
) -> ImportPassage:
    """Make a passage of a thought, with its headings in front so that it stands alone."""
    heading = " > ".join(name for name in _heading_path(file, section) if name != thought.text)
    return ImportPassage(
        text=f"{heading}: {thought.text}" if heading else thought.text,
        line=thought.line,
        heading=heading or None,
        kind=kind,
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
) -> tuple[list[MarkdownBlock], list[Thought]]:
    """Return the current blocks, and each "These are superseded by" with its list or table."""
    current, superseded = [], []
    index = 0
    while index < len(blocks):
        last = index + 1
        if last < len(blocks) and blocks[last].announces_next:
            last += 1
        has_exhibit = last < len(blocks) and blocks[last].shape != "paragraph"
        if has_exhibit and _RETIRES_NEXT.fullmatch(blocks[index].text):
            superseded.append(Thought(blocks[index].line, join_blocks(blocks[index : last + 1])))
            index = last + 1
        else:
            current.append(blocks[index])
            index += 1
    return current, superseded


def _heading_path(file: MarkdownFile, section: MarkdownSection) -> list[str]:
    below_title = [name for name in section.headings if name and name != file.title_heading]
    if not file.title or (below_title and file.has_generic_title):
        return below_title
    return [file.title, *below_title]
