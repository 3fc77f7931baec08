"""Imports Claude Code's auto memory: the notes that its model writes for itself."""

import re
from dataclasses import replace
from pathlib import Path

from brainconnect.core.config import locations
from brainconnect.core.model import times
from brainconnect.features.importing import documents, markdown
from brainconnect.features.importing.documents import (
    File,
    ImportDocument,
    ImportPassage,
    ReadSibling,
)
from brainconnect.features.importing.products import concept_files
from brainconnect.features.importing.reader_types import FileReader, FolderLayout, ProductFile
from brainconnect.features.importing.recognition import read_opening
from brainconnect.features.importing.rule_settings import split_settings

PRODUCT = "Claude Code"
_HOLD_REASON = "a model wrote them"
_INDEX = "MEMORY.md"
# Newer versions put it under `metadata`.
_TYPE = re.compile(r"(?m)^[ \t]*type[ \t]*:[ \t\"']*(user|feedback|project|reference)[ \t\"']*$")
_OTHER_KEYS = re.compile(r"(?m)^(name|description)[ \t]*:")
_INDEX_LINE = re.compile(r"(?m)^[ \t]*(?:[-*+]|\d+\.)[ \t]+\**\[[^\n]{1,300}?\]\([^)\n]+\.md\).*$")
_HEADING = re.compile(r"(?m)^#+ .*$")
# A longer note is more than one thought, and is split as any document is.
_LONGEST_WHOLE_NOTE = 3_000


def find_notes(repository_folder: Path) -> list[Path]:
    """Return the files of Claude Code's memory for a repository, apart from a mere index."""
    project = re.sub(r"[^A-Za-z0-9]", "-", str(repository_folder))
    folder = locations.locate_claude_folder() / "projects" / project / "memory"
    notes = [path for path in folder.glob("*.md") if path.is_file() and not path.is_symlink()]
    return sorted(path for path in notes if path.name != _INDEX or _has_own_text(path))


def is_note(content: str) -> bool:
    """Return whether a file has the front matter that Claude Code gives a memory."""
    header = concept_files.extract_header(content)
    return bool(_TYPE.search(header)) and len(set(_OTHER_KEYS.findall(header))) == 2


def read_note(
    document: ImportDocument,
    file: File,
    date_order: times.DateOrder | None,
    read_sibling: ReadSibling,
) -> ImportDocument:
    """Read a note as one entry with its reason. No import promotes it."""
    note_type = _TYPE.search(concept_files.extract_header(file.text))
    settings, body = split_settings(file.text)
    if file.name.rpartition("/")[2] == _INDEX:
        body = _INDEX_LINE.sub("", body)
    if note_type and len(body) <= _LONGEST_WHOLE_NOTE:
        text = "\n".join(line.rstrip() for line in body.strip().split("\n"))
        text = text.replace("**Why:**", "Why:").replace("**How to apply:**", "How to apply:")
        line = concept_files.first_text_line(body) if text else 1
        whole = ImportPassage(text=text or settings.description, line=line)
        passages: tuple[ImportPassage, ...] = (whole,) if whole.text else ()
    else:
        passages = markdown.read_markdown(document, body, date_order, read_sibling).passages
    kind = "preference" if note_type and note_type[1] == "feedback" else None
    held = (
        replace(passage, kind=kind or passage.kind, what="memories", hold_reason=_HOLD_REASON)
        for passage in passages
    )
    return replace(
        document, product=PRODUCT, content=file.text, is_complete=True, passages=tuple(held)
    )


def _has_own_text(index: Path) -> bool:
    """Older versions wrote their notes into the index itself."""
    return bool(_HEADING.sub("", _INDEX_LINE.sub("", read_opening(index))).strip())


def _find_layout(folder: Path) -> FolderLayout | None:
    """Recognise `projects/PROJECT/memory`, whose older notes have no front matter."""
    is_memory = folder.name == "memory" and folder.parent.parent.name == "projects"
    is_claudes = is_memory and re.match(r"-|[A-Za-z]--", folder.parent.name)
    return _classify_file if is_claudes else None


def _classify_file(path: Path) -> ProductFile | None:
    return ProductFile(PRODUCT) if documents.is_markdown_name(path) else None


READER = FileReader(
    recognises=lambda file: is_note(file.text),
    suffixes=documents.MARKDOWN_SUFFIXES,
    read=read_note,
    layout=_find_layout,
    layout_above=lambda folder, _child: _find_layout(folder),
)
