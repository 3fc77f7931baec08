"""Imports Open Knowledge Format bundles, 0.1 and 0.2: folders of Markdown concepts."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

from brainconnect.core.model import times
from brainconnect.core.model.reports import Remark
from brainconnect.features.importing import documents, markdown
from brainconnect.features.importing.documents import (
    ImportDocument,
    ImportPassage,
    ReadSibling,
    mark_retired,
)
from brainconnect.features.importing.products import concept_files
from brainconnect.features.importing.products.fields import read_label, read_time
from brainconnect.features.importing.reader_types import FileReader, FolderLayout, ProductFile
from brainconnect.features.importing.recognition import read_opening
from brainconnect.features.importing.records import Share

_RESERVED = {
    "index.md": ("indexes", "they only list the concepts"),
    "log.md": ("logs", "they tell the bundle's history, not what holds now"),
}
_DECLARED = re.compile(r"(?m)^okf_version\s*:")
# A note-taking app's front matter may well have a type. These keys are the format's own.
_OWN_KEYS = re.compile(r"(?m)^(?:stale_after\s*:|(?:generated|verified)\s*:[\s{\[-]*(?:by|at)\s*:)")
_KEYS_OF_0_1 = frozenset({"title", "description", "timestamp"})
_INDEX_ITEM = re.compile(r"(?m)^[*-] \[[^\]\n]+\]\([^)\n]+\) [-–—] \S")
_FOOTNOTE = re.compile(r"(?m)^\[\^([^\[\]\s]+)\]:.*$| ?\[\^([^\[\]\s]+)\]")
# Any other front matter is imported as text.
_HANDLED_PROPERTIES = frozenset(
    {"type", "description", "generated", "verified", "timestamp", "sources", "usage_window"}
    | {"status", "stale_after", "okf_version"}
)
_STATUSES_OUT_OF_FORCE = ("deprecated", "superseded", "archived", "rejected", "deleted", "retired")
_STATUSES_IN_FORCE = ("stable", "promoted", "active", "accepted", "approved", "published")
_SAMPLED_FILES = 200


def is_declared(folder: Path) -> bool:
    """Return whether a folder's index says that it is a bundle."""
    return bool(_DECLARED.search(concept_files.read_header(folder / "index.md")))


def find_layout(folder: Path) -> FolderLayout | None:
    """Recognise a bundle by its index, or by mostly typed files with some sign of the format."""
    if is_declared(folder):
        return _classify_file
    headers = [*map(concept_files.read_header, islice(_concept_files(folder), _SAMPLED_FILES))]
    typed = [header for header in headers if concept_files.TYPE_PROPERTY.search(header)]
    has_mark = any(map(has_okf_keys, typed)) or _INDEX_ITEM.search(
        read_opening(folder / "index.md")
    )
    return _classify_file if has_mark and 2 * len(typed) > len(headers) else None


def has_okf_keys(header: str) -> bool:
    """Return whether front matter has keys that only OKF uses."""
    keys = {line.partition(":")[0].strip() for line in header.split("\n")}
    return bool(_OWN_KEYS.search(header)) or keys >= _KEYS_OF_0_1


def is_concept(content: str) -> bool:
    """Return whether a file is a concept, for when it comes without its bundle."""
    header = concept_files.extract_header(content)
    return bool(concept_files.TYPE_PROPERTY.search(header) and has_okf_keys(header))


def read_concept(
    document: ImportDocument,
    content: str,
    date_order: times.DateOrder | None,
    read_sibling: ReadSibling,
) -> ImportDocument:
    """Read a concept as Markdown, and apply its front matter to every passage."""
    properties, _ = concept_files.parse_concept(content)
    concept_type = read_label(properties, "type")
    if not concept_type:
        plain = markdown.read_markdown(document, content, date_order, read_sibling)
        note = Remark(document.name, None, "It has no `type`, so it was read as plain notes.")
        return replace(plain, notes=(*plain.notes, note))

    body = _strip_source_footnotes(content, properties)
    concept = markdown.read_markdown(
        document, body, date_order, read_sibling, ignored_properties=_HANDLED_PROPERTIES
    )
    passages = list(concept.passages)
    notes = concept.notes
    if description := read_label(properties, "description"):
        title = read_label(properties, "title") or PurePosixPath(document.name).stem
        if not passages:
            # The notes say that there is nothing to import, and now there is.
            notes = ()
        passages.insert(0, ImportPassage(text=f"{title}: {description}", line=1, heading=title))

    generated = _read_generated(properties)
    kind = concept_files.kind_from_type(concept_type)
    common_fields: dict[str, Any] = {
        "tags": concept_files.read_concept_tags(properties, concept_type),
        "at": read_time(generated, "at", date_order)
        or read_time(properties, "timestamp", date_order),
        "proposed_by": read_label(generated, "by"),
        "source_ref": read_label(properties, "resource"),
        "hold_reason": find_hold_reason(properties, date_order),
        "what": "passages of concepts",
    }
    passages = [
        replace(passage, kind=kind or passage.kind, **common_fields) for passage in passages
    ]
    if is_out_of_force(properties):
        passages = [mark_retired(passage) for passage in passages]
    if end := find_future_end(properties, date_order):
        passages = [
            passage if passage.retired else replace(passage, valid_until=end)
            for passage in passages
        ]
        message = f"Recall serves it until its `stale_after`, {end}."
        notes = (*notes, Remark(document.name, None, message))
    return replace(concept, content=content, product="OKF", passages=tuple(passages), notes=notes)


def is_out_of_force(properties: dict[str, Any]) -> bool:
    """Return whether a concept's status says that it no longer applies."""
    return _read_status(properties) in _STATUSES_OUT_OF_FORCE


def find_future_end(properties: dict[str, Any], date_order: times.DateOrder | None) -> str | None:
    """Return `stale_after` if it is yet to come.

    One that has passed does not end the concept, so that a person can still promote it.
    """
    end = None if is_out_of_force(properties) else read_time(properties, "stale_after", date_order)
    return end if end and end > times.now() else None


def find_hold_reason(properties: dict[str, Any], date_order: times.DateOrder | None) -> str | None:
    """Return why a concept must stay pending, if it must."""
    if is_out_of_force(properties):
        return None
    if _read_status(properties) not in _STATUSES_IN_FORCE:
        return "they are drafts, or otherwise not marked stable"
    stale_after = read_time(properties, "stale_after", date_order)
    if stale_after and stale_after <= times.now():
        return "they are past their `stale_after`"
    return None


def _strip_source_footnotes(content: str, properties: dict[str, Any]) -> str:
    """Remove the footnotes that only point to the front matter's sources."""
    sources = _as_list(properties.get("sources"))
    source_ids = {str(source.get("id")) for source in sources if isinstance(source, dict)}
    return _FOOTNOTE.sub(
        lambda match: "" if (match[1] or match[2]) in source_ids else match[0], content
    )


def _read_status(properties: dict[str, Any]) -> str:
    return (read_label(properties, "status") or "stable").lower()


def _classify_file(path: Path) -> ProductFile | Share | None:
    if path.name.lower() in _RESERVED:
        what, why = _RESERVED[path.name.lower()]
        return Share(product="OKF", what=what, count=1, why=why)
    return ProductFile("OKF") if path.suffix.lower() == ".md" else None


def _concept_files(folder: Path) -> Iterator[Path]:
    for within, subfolders, names in os.walk(folder):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for name in sorted(names):
            if name.lower().endswith(".md") and name.lower() not in _RESERVED:
                yield Path(within, name)


def _read_generated(properties: dict[str, Any]) -> dict[str, Any]:
    generated = properties.get("generated") or {}
    return generated if isinstance(generated, dict) else {}


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


READER = FileReader(
    recognises=lambda file: is_concept(file.text),
    suffixes=documents.MARKDOWN_SUFFIXES,
    read=lambda document, file, date_order, read_sibling: read_concept(
        document, file.text, date_order, read_sibling
    ),
    layout=find_layout,
    layout_above=lambda folder, _child: find_layout(folder) if is_declared(folder) else None,
    # Other products' folders are bundles too, such as a know repository's `curated`.
    is_fallback=True,
)
