"""Imports a know repository: a file for each fact, in a folder that shows its status."""

import re
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath

from brainconnect.core.model import times
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.importing import documents
from brainconnect.features.importing.documents import ImportDocument, ImportPassage, mark_retired
from brainconnect.features.importing.products import concept_files, okf
from brainconnect.features.importing.products.document_builder import DocumentBuilder
from brainconnect.features.importing.products.fields import read_label, read_time
from brainconnect.features.importing.reader_types import FileReader, FolderLayout, ProductFile
from brainconnect.features.importing.recognition import read_opening
from brainconnect.features.importing.records import Share

_FOLDERS = ("curated", "raw", "_superseded", "contradictions")
_HOLD_REASONS = {"raw": "they were never curated", "disputed": "they are in an open contradiction"}
_CAPTURED = re.compile(r"(?m)^surface\s*:")
_WRITTEN_BY_TOOL = re.compile(
    r"(?ms)^surface\s*:.*^id\s*:\s*\W?[0-9a-f]{8}\b|^scope\s*:.*^uid\s*:\s*\W?[0-9a-f]{16}"
)
_TARGET = re.compile(r"""(?m)^target\s*:\s*["']?([^"'\n]+)""")
_CLOSED = re.compile(r"""(?m)^status\s*:\s*["']?(?:resolved|closed)""")
_LINK_TO_SIBLING = re.compile(r"(?<!!)\[([^\[\]\n]+)\]\([\w./%-]+\.md(?:#[^)\s]*)?\)")
_WORD = re.compile(r"\w+[+#]*")
_FILE_NAME = re.compile(r"(?<![\w.-])[\w.-]+\.md")
_OLD_CONTRADICTIONS = "CONTRADICTIONS.md"
_SAMPLED_FILES = 20


def find_layout(folder: Path) -> FolderLayout | None:
    """Recognise a repository by files that know wrote, or by its folders of typed files."""
    present = [name for name in _FOLDERS if (folder / name).is_dir()]
    if not present:
        return None
    headers = [
        concept_files.read_header(path)
        for name in present
        for path in islice((folder / name).rglob("*.md"), _SAMPLED_FILES)
        if path.name != "index.md"
    ]
    typed = [header for header in headers if concept_files.TYPE_PROPERTY.search(header)]
    # Git leaves out empty folders, so one may be all there is; but anyone may have a `raw`.
    has_its_folders = len(present) > 1 or (
        present == ["curated"] and any(map(okf.has_okf_keys, typed))
    )
    is_mostly_typed = 2 * len(typed) > len(headers)
    if not (any(map(_WRITTEN_BY_TOOL.search, typed)) or (has_its_folders and is_mostly_typed)):
        return None
    return partial(_classify_file, folder, _find_disputed_names(folder))


def read_fact(
    document: ImportDocument, content: str, role: str, date_order: times.DateOrder | None
) -> ImportDocument:
    """Read one file as one fact. `role` is the folder that it is in, or `disputed`."""
    builder = DocumentBuilder(document, "know", content)
    properties, body = concept_files.parse_concept(content)
    title = read_label(properties, "title")
    kind = read_label(properties, "type") or "Fact"
    fact = (
        _LINK_TO_SIBLING.sub(r"\1", body).strip() or read_label(properties, "description") or title
    )
    if not fact:
        raise InvalidRequest("It has neither a title nor a body; fill it in or remove it.")
    includes_title = not title or _normalize_words(title) in _normalize_words(fact)
    passage = ImportPassage(
        text=fact if includes_title else f"{title}: {fact}",
        line=concept_files.first_text_line(body),
        heading=title,
        external_id=read_label(properties, "id") or PurePosixPath(document.name).stem,
        kind=concept_files.kind_from_type(kind),
        tags=concept_files.read_concept_tags(properties, kind),
        at=read_time(properties, "timestamp", date_order),
        proposed_by=read_label(properties, "author"),
        source_ref=read_label(properties, "source"),
        valid_until=None if role == "_superseded" else okf.find_future_end(properties, date_order),
    )
    builder.add(apply_folder_status(passage, role, properties, date_order))
    return builder.build(content=content)


def apply_folder_status(
    passage: ImportPassage,
    role: str,
    properties: dict[str, object],
    date_order: times.DateOrder | None,
) -> ImportPassage:
    """Mark a file's one fact as retired or held, by its folder and its own status."""
    passage = replace(passage, identity="the file's fact", what=f"{role.lstrip('_')} facts")
    if role == "_superseded" or okf.is_out_of_force(properties):
        return mark_retired(passage)
    return replace(
        passage, hold_reason=_HOLD_REASONS.get(role) or okf.find_hold_reason(properties, date_order)
    )


def _normalize_words(text: str) -> str:
    """Put a space on both sides of each word, so that "CI" is not found in "specific"."""
    return f" {' '.join(_WORD.findall(text.casefold()))} "


def _classify_file(root: Path, disputed: set[str], path: Path) -> ProductFile | Share | None:
    folder, *below = path.relative_to(root).parts
    if folder == "contradictions" and _WRITTEN_BY_TOOL.search(concept_files.read_header(path)):
        return ProductFile("know", "disputed")
    if folder in ("contradictions", _OLD_CONTRADICTIONS):
        return _skip("contradiction records", "a fact that one still disputes stays pending")
    if folder not in _FOLDERS or path.suffix.lower() not in documents.MARKDOWN_SUFFIXES:
        return _skip("other files", "they are none of its facts; import one by its name")
    if path.name in ("index.md", "log.md"):
        return _skip("indexes and logs", "they only list the facts")
    if folder == "_superseded":
        # know moved it here, and an earlier import knows it by its old path.
        is_raw = _CAPTURED.search(concept_files.read_header(path))
        earlier = root.joinpath("raw" if is_raw else "curated", *below)
        return ProductFile("know", folder, moved_from=None if earlier.exists() else earlier)
    is_disputed = folder == "curated" and path.stem.lower() in disputed
    return ProductFile("know", "disputed" if is_disputed else folder)


def _skip(what: str, why: str) -> Share:
    return Share(product="know", what=what, count=1, why=why)


def _find_disputed_names(root: Path) -> set[str]:
    """Return the names of the curated files that are in an open contradiction.

    A contradiction's record that names no target is about the file with its own name.
    """
    names = _FILE_NAME.findall(read_opening(root / _OLD_CONTRADICTIONS).lower())
    for record in (root / "contradictions").glob("*.md"):
        header = concept_files.read_header(record)
        if not _CLOSED.search(header):
            names += _TARGET.findall(header) or [record.name.lower()]
    curated = (name.strip() for name in names if not name.startswith("contradictions/"))
    return {PurePosixPath(name).name.removesuffix(".md") for name in curated}


READER = FileReader(
    read=lambda document, file, date_order, _: read_fact(
        document, file.text, file.role or "raw", date_order
    ),
    layout=find_layout,
    layout_above=lambda folder, child: find_layout(folder) if child in _FOLDERS else None,
)
