"""A Brain wiki: an index of projects, pages on them and on concepts, and preferences."""

import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath

from brainconnect.core.model import times
from brainconnect.features.importing import markdown
from brainconnect.features.importing.documents import (
    File,
    ImportDocument,
    ImportPassage,
    ReadSibling,
)
from brainconnect.features.importing.markdown_blocks import strip_markup
from brainconnect.features.importing.products import concept_files
from brainconnect.features.importing.products.document_builder import DocumentBuilder
from brainconnect.features.importing.products.fields import format_labelled_lines
from brainconnect.features.importing.reader_types import FileReader, FolderLayout, ProductFile
from brainconnect.features.importing.records import Share

PARTS = ("index.md", "preferences.md", "projects", "concepts")
_INDEX_HEADER = re.compile(r"(?im)^\W*project\W*\|\W*path\W*\|.*(?:one.?liner|deep.?page)")
_STATUS = re.compile(r"(?i)(?:^[\s>*+_-]*|[*_]{2})status[*_ ]*:[*_` ]*(\w*).*")
_KNOWN_STATUS = re.compile(r"(?i)status[*_ ]*:[*_` ]*(?:seeded|confirmed|corrected)\b")
_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_BULLET = re.compile(r"(?:[-*+]|\d+[.)])\s+")
_PART_OF_RULE = re.compile(r"(?i)[\s>*+_-]*(?:why|status|how to apply)[*_ ]*[:?.]")
_COMMENT = re.compile(r"<!--.*?(-->|\Z)", re.DOTALL)
_CELL_BREAK = re.compile(r"(?<!\\)\|")
_SKIPPED_FILES = {
    "claude.md": ("schemas", "they instruct the assistant how to keep the wiki"),
    "log.md": ("logs", "they tell what the assistant did, not what holds now"),
}
_HOLD_REASONS = {
    "seeded": "they are Brain's defaults, which you never confirmed",
    "": "they are marked neither confirmed nor corrected",
}


@dataclass
class _Rule:
    line: int
    section: str
    lines: list[str]
    status: str = ""
    # It stands under a heading of its own, so bold text below belongs to it.
    is_headed: bool = False


def find_layout(folder: Path) -> FolderLayout | None:
    marks = (
        (folder / "CLAUDE.md").is_file() and (folder / "log.md").is_file(),
        _INDEX_HEADER.search(concept_files.read_opening(folder / "index.md")),
        _KNOWN_STATUS.search(concept_files.read_opening(folder / "preferences.md")),
    )
    return partial(_classify_file, folder) if sum(map(bool, marks)) >= 2 else None


def read_page(
    document: ImportDocument,
    content: str,
    role: str,
    order: times.DateOrder | None,
    beside: ReadSibling,
) -> ImportDocument:
    if role not in ("index", "preferences"):
        page = markdown.read_markdown(document, content, order, beside)
        about = (PurePosixPath(document.name).stem,) if role == "projects" else ()
        what = "passages of pages"
        passages = tuple(replace(one, tags=one.tags + about, what=what) for one in page.passages)
        return replace(page, product="Brain", audience="everyone", passages=passages)
    reading = DocumentBuilder(document, "Brain", content)
    lines = _COMMENT.sub(_blank_comment, content).split("\n")
    (_read_index if role == "index" else _read_preferences)(reading, lines)
    audience = "everyone" if role == "index" else "owner"
    return reading.done(content=content, is_complete=True, audience=audience)


def _blank_comment(comment: re.Match[str]) -> str:
    """Keep only a comment's line breaks. One that is never closed is text."""
    return "\n" * comment[0].count("\n") if comment[1] else comment[0]


def _classify_file(root: Path, path: Path) -> ProductFile | Share | None:
    if path.suffix.lower() != ".md":
        return None
    top = path.relative_to(root).parts[0].lower()
    if top in _SKIPPED_FILES:
        return Share(
            product="Brain", what=_SKIPPED_FILES[top][0], count=1, why=_SKIPPED_FILES[top][1]
        )
    return ProductFile(
        "Brain", top.removesuffix(".md") if top in ("index.md", "preferences.md") else top
    )


def _read_index(reading: DocumentBuilder, lines: list[str]) -> None:
    category = ""
    for number, line in enumerate(lines, start=1):
        # Links go first, since a wikilink may hold a bar of its own.
        words = strip_markup(line.replace("\xa0", " "))
        cells = [one.strip().replace("\\|", "|") for one in _CELL_BREAK.split(words.strip("|"))]
        if heading := _HEADING.fullmatch(words):
            category = heading[2].strip() if len(heading[1]) > 1 else ""
        elif _INDEX_HEADER.match(words) or not re.search(r"\w", words):
            continue
        elif len(cells) < 3:
            reading.leave("lines of the index", "they are not in a table of projects")
        elif name := cells[0].strip("`*_ ") if re.search(r"\w", cells[0]) else "":
            path, about = (cell if re.search(r"\w", cell) else "" for cell in cells[1:3])
            more = format_labelled_lines(("Path", path.strip("`")), ("Status", cells[4:]))
            reading.take(
                ImportPassage(
                    text="\n".join([f"{name}: {about}" if about else name, *more]),
                    line=number,
                    heading=name,
                    kind="project",
                    key=name,
                    tags=(category,) if category.lower() not in ("", "unclassified") else (),
                    what="projects",
                )
            )
        else:
            reading.problem(number, "The row names no project; fill in its first cell.")


def _read_preferences(reading: DocumentBuilder, lines: list[str]) -> None:
    for rule in _split_rules(lines):
        words = strip_markup("\n".join(rule.lines))
        if not (rule.section or rule.status):
            reading.leave("paragraphs of the preferences", "they explain the file")
        elif words:
            is_confirmed = rule.status in ("confirmed", "corrected")
            reading.take(
                ImportPassage(
                    text=words,
                    line=rule.line,
                    kind="preference",
                    tags=("-".join(rule.section.lower().split()),) if rule.section else (),
                    what="preferences",
                    held=None
                    if is_confirmed
                    else _HOLD_REASONS.get(rule.status, _HOLD_REASONS[""]),
                )
            )


def _split_rules(lines: list[str]) -> list[_Rule]:
    """A rule runs from its bold words or its heading to the next rule's, and ends in its status."""
    rules: list[_Rule] = []
    rule: _Rule | None = None
    section, is_fenced, is_in_status = "", False, False
    for number, line in enumerate((one.replace("\xa0", " ").rstrip() for one in lines), start=1):
        is_fenced ^= line.lstrip().startswith("```")
        words = (
            _BULLET.sub("", line.strip(), count=1) if _BULLET.match(line.strip()) else line.strip()
        )
        heading = None if is_fenced else _HEADING.fullmatch(line)
        if heading and len(heading[1]) <= 2:
            section, rule = strip_markup(heading[2]) if len(heading[1]) == 2 else "", None
        elif heading:
            rules.append(rule := _Rule(number, section, [heading[2]], is_headed=True))
        elif not re.search(r"\w|```", line):
            is_in_status = False
        else:
            if rule is None or (not is_fenced and _starts_rule(rule, line, words, is_in_status)):
                rules.append(rule := _Rule(number, section, []))
                is_in_status = False
            if not is_fenced and (status := _STATUS.search(words)):
                rule.status, words = status[1].lower(), words[: status.start()].strip()
                is_in_status = True
            elif is_in_status and not _PART_OF_RULE.match(words):
                continue
            _extend_rule(rule, words, is_new_line=is_fenced or words != line.strip())
    return rules


def _starts_rule(current: _Rule, line: str, words: str, is_in_status: bool) -> bool:
    if line[0].isspace() or _PART_OF_RULE.match(words):
        return False
    if current.status:
        return not is_in_status or words.startswith("**") or bool(_BULLET.match(line))
    is_plain_item = _BULLET.match(line) and not current.lines[0].startswith("**")
    return not current.is_headed and bool(words.startswith("**") or is_plain_item)


def _extend_rule(rule: _Rule, words: str, *, is_new_line: bool) -> None:
    """Undo the wrapping of lines, but keep the reason on a line of its own."""
    is_under_heading = rule.is_headed and len(rule.lines) == 1
    if not rule.lines or is_new_line or is_under_heading or _PART_OF_RULE.match(words):
        rule.lines.append(words)
    else:
        rule.lines[-1] += f" {words}"


def _read_file(
    document: ImportDocument, file: File, order: times.DateOrder | None, beside: ReadSibling
) -> ImportDocument:
    return read_page(document, file.text, file.role or "", order, beside)


READER = FileReader(
    read=_read_file,
    layout=find_layout,
    layout_above=lambda folder, child: find_layout(folder) if child in PARTS else None,
)
