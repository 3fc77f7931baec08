"""Reads what a Markdown file says about itself: its title, tags, date and status."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

from brainconnect.core.model import times
from brainconnect.core.model.display import take_start
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.system import yaml_text
from brainconnect.features.importing.documents import ReadSibling
from brainconnect.features.importing.markdown_blocks import (
    LONGEST_REPEATED,
    MarkdownBlock,
    MarkdownSection,
    drop_blocks,
    split_sections,
)
from brainconnect.features.importing.markdown_decisions import has_record_headings
from brainconnect.features.importing.markdown_filler import is_setting
from brainconnect.features.importing.markdown_inline import strip_markup

# "Status: Accepted" on a line, in a list or in a table row.
_LABEL_LINE = re.compile(
    r"(?im)^[\s*|_>-]{0,8}(?P<name>status|date)[*_ ]{0,3}[:|][*_ ]{0,4}(?P<value>.+)$"
)
# The other lines at the top of a decision record that file it.
_FILING_LINE = re.compile(
    r"(?i)[\s|-]{0,8}(?:deciders?|decision[ -]makers|authors?|consulted|informed|tags|id"
    r"|technical story|reviewers?|approvers?|owners?|(?:last )?updated|supersedes) ?[:|]"
    r"|[\s|-]{0,8}(?:source|issue|ticket|pr|pull request|discussion|related|links?) ?[:|]"
    r"(?: [^\s|]*[\d/][^\s|]*| .{1,80} \(https?://\S+\))[ |]*$"
)
# Under these headings, a record names the earlier ones that it follows from.
_LINKS_HEADING = re.compile(r"(?i)status|links")
_NAMES_EARLIER_RECORD = re.compile(
    r"(?i)(?:supers[ec]des|supercedes|amends|refines|clarifies|relate[sd] to):? "
    r"(?:[^.,;]|(?<=\d)\.|\.(?=\S)){1,120}"
)
_TABLE_HEADER = re.compile(r"(?i)\A\| ?(?:field|key|property|attribute)? ?\| ?(?:value)? ?\|\n")
_DESCRIPTION_LINE = re.compile(r"(?im)^description:: (.+)")
_RECORD_HEADING = re.compile(r"(?i)decision|context|consequences")
_RETIRED_WORDS = (
    r"(?:supers[ec]ded|superceded|deprecated|obsolete|replaced|rejected|withdrawn|retired|revoked)"
)
# A status that ends a record, such as "Accepted, now superseded", but not "superseded in part".
_RETIRED = re.compile(
    r"(?im)(?:^|[,;.(→>~]|\b(?:now|but|then|been|is|was)\b)[\W_]{0,12}"
    rf"{_RETIRED_WORDS}\b(?! in part| partly| partially)"
)
# A line such as "This ADR has been superseded by ...".
_SUPERSEDED_NOTICE = re.compile(
    r"(?i)\W*(?:(?:note|warning)\W+)?(?:this (?:adr|record|decision|document|page) "
    r"(?:is|was|has been) (?:now )?)?(?:superseded|superceded) by\b"
)
_IN_FORCE = re.compile(r"(?i)\W*(?:accepted|approved|adopted|active|final|implemented|decided)\b")
# A Markdown link or a wikilink to a file in the same folder.
_LINK_TARGET = re.compile(
    r"\]\((?:\./)?([^)\]/\\#\s]{1,250}\.md)[^)\]]*\)|\[\[([^\[\]|#/\\]{1,250})"
)
_MOST_LINKS_TRIED = 5
_MOST_OPENING_LINES = 20
# A longer block has more in it than a status and a date.
_LONGEST_LABEL_BLOCK = 240
_LONGEST_STATUS_BLOCK = 120
# The "ADR-7:" or "0007." in front of a title.
_RECORD_NUMBER = re.compile(r"(?i)^(?:adr[- ]?\d+[.:]?|\d{1,4}[.:])\s+")
# How many times larger front matter may become when its aliases are expanded.
_MOST_YAML_GROWTH = 20
# Front matter that is not YAML is mostly a value that wants quotes, such as `globs: *.ts`.
_PROPERTY_LINE = re.compile(r"(?m)^(?P<name>[A-Za-z][\w-]*):(?P<value>(?: .*)?(?:\n[ \t-].*)*)")
# Titles that say nothing of the subject, and so are not put before each passage.
_NAMELESS_FILES = ("claude", "claude.local", "agents", "gemini", "readme", "index", "memory")
# In these files, a title such as "Acme Development Guidelines" only names the file's purpose.
_GUIDE_FILE = re.compile(r"(?i)(?:claude|agents|gemini|contributing|copilot-instructions)\b")
_GUIDE_TITLE = re.compile(
    r"(?i)\b(?:claude|agents?|gemini|contribut\w+|guide(?:lines)?|guidance|instructions|context)\b"
)


@dataclass
class MarkdownFile:
    """A parsed Markdown file."""

    sections: list[MarkdownSection] = field(default_factory=list)
    title: str = ""
    # The file's only top-level heading, if it starts with that.
    title_heading: str | None = None
    # The title says less than any heading under it, and would only blur a search.
    has_generic_title: bool = False
    # It only sums up a file's text, so it is imported only from a file that has none.
    description: str = ""
    tags: tuple[str, ...] = ()
    date: str | None = None
    status: str = ""
    # It has headings such as Context and Decision, as an ADR does.
    is_decision_record: bool = False
    # Its status says that it is no longer true, and perhaps that it never was.
    retired: bool = False
    never_held: bool = False
    warnings: list[tuple[int | None, str]] = field(default_factory=list)


def parse_markdown(
    name: str,
    content: str,
    date_order: times.DateOrder | None,
    ignored_properties: Collection[str] = (),
) -> MarkdownFile:
    """Parse a file into sections, and read its front matter and its status and date lines."""
    file = MarkdownFile()
    properties, body = _read_properties(content)
    properties = {key: value for key, value in properties.items() if key not in ignored_properties}
    file.sections = split_sections(body)
    lines = body.split("\n")
    labels = _read_labels(_opening_lines(file, lines), properties)
    _set_status(file, lines, labels, properties)
    file.tags = tuple(re.findall(r"[^\s,#]+", _property_text(properties, "tags")))
    try:
        file.date = times.parse(labels.get("date") or None, "date", date_order)
    except InvalidRequest as error:
        file.warnings.append((None, f"Imported without its date. {error}"))
    _set_title(file, name, properties)
    described = _DESCRIPTION_LINE.search(_opening_lines(file, lines))
    file.description = strip_markup(
        _property_text(properties, "description") or (described[1] if described else "")
    )

    # A status and date that describe the file are not facts of their own.
    if file.is_decision_record or file.retired:
        for section in file.sections[:2]:
            section.blocks = drop_blocks(section.blocks, _is_only_labels)
        for section in file.sections[1:]:
            if _LINKS_HEADING.fullmatch(section.headings[-1]):
                section.blocks = drop_blocks(section.blocks, _NAMES_EARLIER_RECORD.fullmatch)
    if file.status.lower() in ("trusted", "promoted", "pending"):
        properties.pop("status", None)
    # What a note's front matter says about its subject is imported as a first paragraph.
    if not file.is_decision_record and (facts := _describe_properties(properties)):
        block = MarkdownBlock(line=2, shape="paragraph", text=facts)
        file.sections.insert(0, MarkdownSection(headings=(), level=0, line=1, blocks=[block]))
    return file


def find_successor_date(
    read_sibling: ReadSibling, notice: str, date_order: times.DateOrder | None
) -> str | None:
    """Return the date of the record that a notice links to, if it is in the same folder."""
    for linked, wiki_linked in _LINK_TARGET.findall(notice)[:_MOST_LINKS_TRIED]:
        with suppress(InvalidRequest, ValueError):
            successor = unquote(linked) or f"{wiki_linked}.md"
            date = parse_markdown(successor, read_sibling(successor), date_order).date
            if date and date <= times.now():
                return date
    return None


def split_front_matter(content: str) -> tuple[dict[str, Any] | None, str]:
    """Return the properties, or None if unreadable, and the content with their lines blank."""
    match = yaml_text.FRONT_MATTER.match(content)
    if not match:
        return {}, content
    rest = content[match.end() :]
    try:
        loaded = yaml_text.load_values(match["yaml"]) or {}
    except yaml_text.NotYaml:
        loaded = None
    if isinstance(loaded, dict) and _is_within_size(loaded, _MOST_YAML_GROWTH * len(match[0])):
        properties = {_normalize_name(name): value for name, value in loaded.items()}
        return properties, "\n" * match[0].count("\n") + rest
    # Unreadable front matter stays, as text.
    blank_lines = "\n" * content.count("\n", 0, match.start("yaml"))
    return None, blank_lines + match["yaml"] + "\n" + rest


def _normalize_name(name: object) -> str:
    return re.sub(r"[ -]", "_", str(name).lower())


def _is_within_size(loaded: object, room: int) -> bool:
    """Tell whether YAML is within a size once its aliases, which can multiply it, are unfolded."""
    waiting = [loaded]
    while waiting and room >= 0:
        value = waiting.pop()
        room -= len(value) if isinstance(value, str | list | dict) else 0
        if isinstance(value, list):
            waiting += value
        elif isinstance(value, dict):
            waiting += [*value, *value.values()]
    return room >= 0


def _read_properties(content: str) -> tuple[dict[str, Any], str]:
    """Split off the front matter, reading it line by line if it is not YAML."""
    properties, body = split_front_matter(content)
    match = yaml_text.FRONT_MATTER.match(content)
    if properties is not None or not match or _PROPERTY_LINE.sub("", match["yaml"]).strip():
        return properties or {}, body
    properties = {
        _normalize_name(line["name"]): " ".join(line["value"].split()).strip("\"'[]")
        for line in _PROPERTY_LINE.finditer(match["yaml"])
    }
    return properties, "\n" * match[0].count("\n") + content[match.end() :]


def _read_labels(opening: str, properties: dict[str, Any]) -> dict[str, str]:
    """Return the `status` and `date` that the front matter gives, or else the opening lines."""
    labels = {
        match["name"].lower(): match["value"].strip(" |*_")
        for match in _LABEL_LINE.finditer(opening)
    }
    for name in ("status", "date"):
        if name in properties:
            labels[name] = _property_text(properties, name)
    return labels


def _set_status(
    file: MarkdownFile, lines: list[str], labels: dict[str, str], properties: dict[str, Any]
) -> None:
    """Find the file's status, and from it whether the file is a decision record or retired."""
    has_a_records_heading = any(
        _RECORD_HEADING.match(section.headings[-1])
        for section in file.sections[1:]
        if section.level > 1
    )
    file.status = (
        labels.get("status")
        or _take_status_section(file, lines, has_a_records_heading)
        or _find_superseded_notice(_opening_lines(file, lines))
    )
    if successor := _property_text(properties, "superseded_by"):
        file.status = f"superseded by {successor}"
    file.is_decision_record = has_record_headings(file.sections) or (
        has_a_records_heading and bool(file.status)
    )
    file.retired = bool(_RETIRED.search(file.status))
    file.never_held = bool(re.match(r"(?i)\W*(?:rejected|withdrawn)", file.status))


def _opening_lines(file: MarkdownFile, lines: list[str]) -> str:
    """Return the lines before the first section. A later "Status:" is about something else."""
    below_title = [
        section for index, section in enumerate(file.sections[1:]) if index > 0 or section.level > 1
    ]
    first = next((number for number, line in enumerate(lines) if line.strip()), 0)
    end = below_title[0].line - 1 if below_title else len(lines)
    return "\n".join(lines[first : min(end, first + _MOST_OPENING_LINES)])


def _is_only_labels(text: str) -> bool:
    lines = _TABLE_HEADER.sub("", text).split("\n")
    return len(text) <= _LONGEST_LABEL_BLOCK and all(
        _LABEL_LINE.match(line) or _FILING_LINE.match(line) for line in lines
    )


def _take_status_section(file: MarkdownFile, lines: list[str], is_record: bool) -> str:
    """Read a Status section, and take a record's status line out of its text."""
    for section, following in zip(file.sections, [*file.sections[1:], None], strict=True):
        is_status = section.headings and section.headings[-1].lower().rstrip(":") == "status"
        if is_status and section.level <= 2 and section.blocks:
            if is_record and len(section.blocks[0].text) <= _LONGEST_STATUS_BLOCK:
                del section.blocks[0]
            end = following.line - 1 if following else len(lines)
            status = "\n".join(lines[section.line : end])
            return status.strip(" \n-=")
    return ""


def _find_superseded_notice(opening: str) -> str:
    return next((line for line in opening.split("\n") if _SUPERSEDED_NOTICE.match(line)), "")


def _set_title(file: MarkdownFile, file_name: str, properties: dict[str, Any]) -> None:
    """Set the title from the front matter, the top heading or the file's name."""
    top_sections = [section for section in file.sections if section.level == 1]
    if len(top_sections) == 1 and top_sections[0] is file.sections[1]:
        file.title_heading = top_sections[0].headings[0]
    title = (
        _property_text(properties, "title") or file.title_heading or PurePosixPath(file_name).stem
    )
    title = take_start(title, LONGEST_REPEATED)
    if title.lower().removesuffix(".md") not in _NAMELESS_FILES:
        file.title = _RECORD_NUMBER.sub("", title) if file.is_decision_record else title
    is_guide = _GUIDE_FILE.match(PurePosixPath(file_name).name) and not file.is_decision_record
    file.has_generic_title = bool(is_guide and _GUIDE_TITLE.search(title))
    # A record that is only proposed must not read as a decision that was taken.
    undecided = file.status and not file.retired and not _IN_FORCE.match(file.status)
    if file.is_decision_record and (undecided or file.never_held):
        status = re.split(r"(?i) by\b|[\n.,;(]", strip_markup(file.status))[0]
        file.title += f" ({take_start(status, 40).strip().lower()})"


def _property_text(properties: dict[str, Any], name: str) -> str:
    return " ".join(_flatten_values(properties.get(name)))


def _describe_properties(properties: dict[str, Any]) -> str:
    """Return the front matter that says something about the subject, as one line of text."""
    stated = {
        name: ", ".join(filter(None, (strip_markup(value) for value in _flatten_values(values))))
        for name, values in properties.items()
        if not is_setting(name)
    }
    return "; ".join(f"{name}: {value}" for name, value in stated.items() if value)


def _flatten_values(value: object, depth: int = 2) -> list[str]:
    """Return a property's values as text, to a limited depth: YAML aliases can nest for ever."""
    if isinstance(value, str):
        return [value] if value.strip() not in ("", "null", "~") else []
    if isinstance(value, list) and depth:
        return [scalar for item in value for scalar in _flatten_values(item, depth - 1)]
    if isinstance(value, dict) and depth:
        return [
            f"{key} {scalar}"
            for key, item in value.items()
            for scalar in _flatten_values(item, depth - 1)
        ]
    return []
