"""What a Markdown file says about itself: its title, tags, date and status."""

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
    split_sections,
    strip_markup,
)

# "Status: Accepted" on a line, in a list or in a table row.
_LABELLED = re.compile(
    r"(?im)^[\s*|_>-]{0,8}(?P<name>status|date)[*_ ]{0,3}[:|][*_ ]{0,4}(?P<value>.+)$"
)
_RECORD_HEADING = re.compile(r"(?i)decision|context|consequences")
_STATUS_WORDS = (
    r"(?:supers[ec]ded|superceded|deprecated|obsolete|replaced|rejected|withdrawn|retired|revoked)"
)
_RETIRED = re.compile(
    r"(?im)(?:^|[,;.(→>~]|\b(?:now|but|then|been|is|was)\b)[\W_]{0,12}"
    rf"{_STATUS_WORDS}\b(?! in part| partly| partially)"
)
_NOTICE = re.compile(
    r"(?i)\W*(?:(?:note|warning)\W+)?(?:this (?:adr|record|decision|document|page) "
    r"(?:is|was|has been) (?:now )?)?(?:superseded|superceded) by\b"
)
_IN_FORCE = re.compile(r"(?i)\W*(?:accepted|approved|adopted|active|final|implemented|decided)\b")
_LINK_TARGET = re.compile(
    r"\]\((?:\./)?([^)\]/\\#\s]{1,250}\.md)[^)\]]*\)|\[\[([^\[\]|#/\\]{1,250})"
)
_LINKS_TRIED = 5
_NUMBER = re.compile(r"(?i)^(?:adr[- ]?\d+[.:]?|\d{1,4}[.:])\s+")
_MOST_GROWTH = 20
_NAMELESS_FILES = ("claude", "claude.local", "agents", "gemini", "readme", "index", "memory")
# Properties that file or decorate a note, and say nothing about its subject.
_HOUSEKEEPING = frozenset(
    {"title", "tags", "tag", "date", "created", "updated", "modified", "cssclasses"}
    | {"cssclass", "cover", "image", "layout", "permalink", "publish", "globs", "alwaysapply"}
    | {"trusted", "promoted"}
)


@dataclass
class MarkdownFile:
    sections: list[MarkdownSection] = field(default_factory=list)
    title: str = ""
    title_heading: str | None = None
    tags: tuple[str, ...] = ()
    date: str | None = None
    status: str = ""
    is_decision_record: bool = False
    retired: bool = False
    never_held: bool = False
    warnings: list[tuple[int | None, str]] = field(default_factory=list)


def parse_markdown(
    name: str, content: str, order: times.DateOrder | None, without: Collection[str] = ()
) -> MarkdownFile:
    note = MarkdownFile()
    properties, body = _read_properties(content, note)
    properties = {key: value for key, value in properties.items() if key not in without}
    note.sections = split_sections(body)
    lines = body.split("\n")
    opening = _opening_lines(note, lines)
    labels = {m["name"].lower(): m["value"].strip(" |*_") for m in _LABELLED.finditer(opening)}
    labels |= {
        name: _property_text(properties, name) for name in ("status", "date") if name in properties
    }
    argues = any(_RECORD_HEADING.match(s.headings[-1]) for s in note.sections[1:] if s.level > 1)
    note.status = (
        labels.get("status")
        or _take_status_section(note, lines, argues)
        or _find_superseded_notice(opening)
    )
    if successor := _property_text(properties, "superseded_by"):
        note.status = f"superseded by {successor}"
    note.is_decision_record = argues and bool(note.status)
    note.retired = bool(_RETIRED.search(note.status))
    note.never_held = bool(re.match(r"(?i)\W*(?:rejected|withdrawn)", note.status))
    note.tags = tuple(re.findall(r"[^\s,#]+", _property_text(properties, "tags")))
    try:
        note.date = times.parse(labels.get("date") or None, "date", order)
    except InvalidRequest as error:
        note.warnings.append((None, f"Imported without its date. {error}"))
    _set_title(note, name, properties)
    if note.is_decision_record or note.retired:
        for section in note.sections[:2]:
            section.blocks = [b for b in section.blocks if not _is_only_labels(b.text)]
    if note.is_decision_record or note.status.lower() in ("trusted", "promoted", "pending"):
        properties.pop("status", None)
    if facts := _describe_properties(properties):
        note.sections.insert(0, MarkdownSection((), 0, 1, [MarkdownBlock(2, "paragraph", facts)]))
    return note


def find_successor_date(
    beside: ReadSibling, notice: str, order: times.DateOrder | None
) -> str | None:
    """The date of the record that a notice links to, if it lies beside this one."""
    for linked, wiki_linked in _LINK_TARGET.findall(notice)[:_LINKS_TRIED]:
        with suppress(InvalidRequest, ValueError):
            successor = unquote(linked) or f"{wiki_linked}.md"
            date = parse_markdown(successor, beside(successor), order).date
            if date and date <= times.now():
                return date
    return None


def split_front_matter(content: str) -> tuple[dict[str, Any] | None, str]:
    """The properties (None if they cannot be read), and the content with their lines left blank."""
    match = yaml_text.FRONT_MATTER.match(content)
    if not match:
        return {}, content
    rest = content[match.end() :]
    try:
        loaded = yaml_text.load_values(match["yaml"]) or {}
    except yaml_text.NotYaml:
        loaded = None
    if isinstance(loaded, dict) and _is_within_size(loaded, _MOST_GROWTH * len(match[0])):
        named = {re.sub(r"[ -]", "_", str(name).lower()): value for name, value in loaded.items()}
        return named, "\n" * match[0].count("\n") + rest
    return None, "\n" * content.count("\n", 0, match.start("yaml")) + match["yaml"] + "\n" + rest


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


def _read_properties(content: str, note: MarkdownFile) -> tuple[dict[str, Any], str]:
    properties, body = split_front_matter(content)
    if properties is None:
        warning = "The front matter is not valid YAML, so it was read as text; quote its values."
        note.warnings.append((1, warning))
    return properties or {}, body


def _opening_lines(note: MarkdownFile, lines: list[str]) -> str:
    """The lines before the first section. A later "Status: deprecated" is about something else."""
    below_title = [s for n, s in enumerate(note.sections[1:]) if n > 0 or s.level > 1]
    first = next((number for number, line in enumerate(lines) if line.strip()), 0)
    end = below_title[0].line - 1 if below_title else len(lines)
    return "\n".join(lines[first : min(end, first + 20)])


def _is_only_labels(text: str) -> bool:
    return len(text) <= 240 and all(_LABELLED.match(line) for line in text.split("\n"))


def _take_status_section(note: MarkdownFile, lines: list[str], is_record: bool) -> str:
    """Read a Status section, and take a record's status line out of its text."""
    for section, following in zip(note.sections, [*note.sections[1:], None], strict=True):
        named = section.headings and section.headings[-1].lower().rstrip(":") == "status"
        if named and section.level <= 2 and section.blocks:
            if is_record and len(section.blocks[0].text) <= 120:
                del section.blocks[0]
            status = "\n".join(lines[section.line : following.line - 1 if following else None])
            return status.strip(" \n-=")
    return ""


def _find_superseded_notice(opening: str) -> str:
    return next((line for line in opening.split("\n") if _NOTICE.match(line)), "")


def _set_title(note: MarkdownFile, file_name: str, properties: dict[str, Any]) -> None:
    top = [section for section in note.sections if section.level == 1]
    if len(top) == 1 and top[0] is note.sections[1]:
        note.title_heading = top[0].headings[0]
    title = (
        _property_text(properties, "title") or note.title_heading or PurePosixPath(file_name).stem
    )
    title = take_start(title, LONGEST_REPEATED)
    if title.lower().removesuffix(".md") not in _NAMELESS_FILES:
        note.title = _NUMBER.sub("", title) if note.is_decision_record else title
    # A record that is only proposed must not read as a decision that was taken.
    undecided = not note.retired and not _IN_FORCE.match(note.status)
    if note.is_decision_record and (undecided or note.never_held):
        standing = re.split(r"(?i) by\b|[\n.,;(]", strip_markup(note.status))[0]
        note.title += f" ({take_start(standing, 40).strip().lower()})"


def _property_text(properties: dict[str, Any], name: str) -> str:
    return " ".join(_flatten_values(properties.get(name)))


def _describe_properties(properties: dict[str, Any]) -> str:
    stated = {
        name: ", ".join(filter(None, (strip_markup(value) for value in _flatten_values(values))))
        for name, values in properties.items()
        if name not in _HOUSEKEEPING
    }
    return "; ".join(f"{name}: {value}" for name, value in stated.items() if value)


def _flatten_values(value: object, depth: int = 2) -> list[str]:
    """A property's values as text. The depth is bounded, since YAML aliases can nest for ever."""
    if isinstance(value, str):
        return [value] if value.strip() not in ("", "null", "~") else []
    if isinstance(value, list) and depth:
        return [scalar for item in value for scalar in _flatten_values(item, depth - 1)]
    if isinstance(value, dict) and depth:
        return [
            f"{key} {one}"
            for key, item in value.items()
            for one in _flatten_values(item, depth - 1)
        ]
    return []
