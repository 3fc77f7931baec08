"""Imports a Brain wiki: an index of projects, pages on them and on concepts, and preferences."""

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
from brainconnect.features.importing.markdown_inline import strip_markup
from brainconnect.features.importing.products.document_builder import DocumentBuilder
from brainconnect.features.importing.products.fields import format_labelled_lines
from brainconnect.features.importing.reader_types import FileReader, FolderLayout, ProductFile
from brainconnect.features.importing.recognition import read_opening
from brainconnect.features.importing.records import Share

_TOP_LEVEL_NAMES = ("index.md", "preferences.md", "projects", "concepts")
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
    """One preference in preferences.md."""

    line: int
    section: str
    lines: list[str]
    status: str = ""
    # It stands under a heading of its own, so bold text below belongs to it.
    is_headed: bool = False


def find_layout(folder: Path) -> FolderLayout | None:
    """Recognise a wiki by any two of its three signs."""
    signs = (
        (folder / "CLAUDE.md").is_file() and (folder / "log.md").is_file(),
        _INDEX_HEADER.search(read_opening(folder / "index.md")),
        _KNOWN_STATUS.search(read_opening(folder / "preferences.md")),
    )
    return partial(_classify_file, folder) if sum(map(bool, signs)) >= 2 else None


def read_page(
    document: ImportDocument,
    file: File,
    date_order: times.DateOrder | None,
    read_sibling: ReadSibling,
) -> ImportDocument:
    """Read the index, the preferences or an ordinary page, as the file's role says."""
    if file.role not in ("index", "preferences"):
        page = markdown.read_markdown(document, file.text, date_order, read_sibling)
        project_tags = (PurePosixPath(document.name).stem,) if file.role == "projects" else ()
        passages = tuple(
            replace(passage, tags=passage.tags + project_tags, what="passages of pages")
            for passage in page.passages
        )
        return replace(page, product="Brain", audience="everyone", passages=passages)
    builder = DocumentBuilder(document, "Brain", file.text)
    lines = _COMMENT.sub(_blank_comment, file.text).split("\n")
    if file.role == "index":
        _read_index(builder, lines)
        audience = "everyone"
    else:
        _read_preferences(builder, lines)
        audience = "owner"
    return builder.build(content=file.text, is_complete=True, audience=audience)


def _blank_comment(comment: re.Match[str]) -> str:
    """Keep only a comment's line breaks. One that is never closed is text."""
    return "\n" * comment[0].count("\n") if comment[1] else comment[0]


def _classify_file(root: Path, path: Path) -> ProductFile | Share | None:
    if path.suffix.lower() != ".md":
        return None
    top = path.relative_to(root).parts[0].lower()
    if top in _SKIPPED_FILES:
        what, why = _SKIPPED_FILES[top]
        return Share(product="Brain", what=what, count=1, why=why)
    role = top.removesuffix(".md") if top in ("index.md", "preferences.md") else top
    return ProductFile("Brain", role)


def _read_index(builder: DocumentBuilder, lines: list[str]) -> None:
    """Add a project for each row of the index's tables, tagged with the heading above it."""
    category = ""
    for number, line in enumerate(lines, start=1):
        # Strip links before splitting cells, since a wikilink may hold a bar of its own.
        text = strip_markup(line.replace("\xa0", " "))
        cells = [cell.strip().replace("\\|", "|") for cell in _CELL_BREAK.split(text.strip("|"))]
        if heading := _HEADING.fullmatch(text):
            category = heading[2].strip() if len(heading[1]) > 1 else ""
        elif _INDEX_HEADER.match(text) or not _has_words(text):
            continue
        elif len(cells) < 3:
            builder.skip("lines of the index", "they are not in a table of projects")
        elif _has_words(cells[0]) and (name := cells[0].strip("`*_ ")):
            builder.add(_make_project(name, cells, number, category))
        else:
            builder.add_problem(number, "The row names no project; fill in its first cell.")


def _make_project(name: str, cells: list[str], line: int, category: str) -> ImportPassage:
    path = cells[1].strip("`") if _has_words(cells[1]) else ""
    summary = f"{name}: {cells[2]}" if _has_words(cells[2]) else name
    details = format_labelled_lines(("Path", path), ("Status", cells[4:]))
    return ImportPassage(
        text="\n".join([summary, *details]),
        line=line,
        heading=name,
        kind="project",
        key=name,
        tags=(category,) if category.lower() not in ("", "unclassified") else (),
        what="projects",
    )


def _has_words(text: str) -> bool:
    return re.search(r"\w", text) is not None


def _read_preferences(builder: DocumentBuilder, lines: list[str]) -> None:
    for rule in _split_rules(lines):
        text = strip_markup("\n".join(rule.lines))
        if not (rule.section or rule.status):
            builder.skip("paragraphs of the preferences", "they explain the file")
        elif text:
            hold_reason = None
            if rule.status not in ("confirmed", "corrected"):
                hold_reason = _HOLD_REASONS.get(rule.status, _HOLD_REASONS[""])
            builder.add(
                ImportPassage(
                    text=text,
                    line=rule.line,
                    kind="preference",
                    tags=("-".join(rule.section.lower().split()),) if rule.section else (),
                    what="preferences",
                    hold_reason=hold_reason,
                )
            )


def _split_rules(lines: list[str]) -> list[_Rule]:
    """Split the preferences into rules. Each starts at bold text or a heading, and has a status."""
    rules: list[_Rule] = []
    rule: _Rule | None = None
    section = ""
    is_fenced = False
    is_in_status = False
    for number, raw_line in enumerate(lines, start=1):
        line = raw_line.replace("\xa0", " ").rstrip()
        if line.lstrip().startswith("```"):
            is_fenced = not is_fenced
        text = line.strip()
        if bullet := _BULLET.match(text):
            text = text[bullet.end() :]
        heading = None if is_fenced else _HEADING.fullmatch(line)
        if heading and len(heading[1]) <= 2:
            section = strip_markup(heading[2]) if len(heading[1]) == 2 else ""
            rule = None
        elif heading:
            rule = _Rule(number, section, [heading[2]], is_headed=True)
            rules.append(rule)
        elif not re.search(r"\w|```", line):
            is_in_status = False
        else:
            if rule is None or (not is_fenced and _starts_rule(rule, line, text, is_in_status)):
                rule = _Rule(number, section, [])
                rules.append(rule)
                is_in_status = False
            if not is_fenced and (status := _STATUS.search(text)):
                rule.status = status[1].lower()
                text = text[: status.start()].strip()
                is_in_status = True
            elif is_in_status and not _PART_OF_RULE.match(text):
                # The rest of a wrapped status line.
                continue
            _extend_rule(rule, text, is_new_line=is_fenced or text != line.strip())
    return rules


def _starts_rule(current: _Rule, line: str, text: str, is_in_status: bool) -> bool:
    """Return whether a line starts a new rule. `text` is the line without its bullet."""
    if line[0].isspace() or _PART_OF_RULE.match(text):
        return False
    if current.status:
        return not is_in_status or text.startswith("**") or bool(_BULLET.match(line))
    is_plain_item = _BULLET.match(line) and not current.lines[0].startswith("**")
    return not current.is_headed and bool(text.startswith("**") or is_plain_item)


def _extend_rule(rule: _Rule, text: str, *, is_new_line: bool) -> None:
    """Undo the wrapping of lines, but keep the reason on a line of its own."""
    is_under_heading = rule.is_headed and len(rule.lines) == 1
    if not rule.lines or is_new_line or is_under_heading or _PART_OF_RULE.match(text):
        rule.lines.append(text)
    else:
        rule.lines[-1] += f" {text}"


READER = FileReader(
    read=read_page,
    layout=find_layout,
    layout_above=lambda folder, child: find_layout(folder) if child in _TOP_LEVEL_NAMES else None,
)
