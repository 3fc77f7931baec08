"""Open Knowledge Format bundles, 0.1 and 0.2: folders of Markdown concepts with front matter."""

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
_UNDERSTOOD = frozenset(
    {"type", "description", "generated", "verified", "timestamp", "sources", "usage_window"}
    | {"status", "stale_after", "okf_version"}
)
_STATUSES_OUT_OF_FORCE = ("deprecated", "superseded", "archived", "rejected", "deleted", "retired")
_STATUSES_IN_FORCE = ("stable", "promoted", "active", "accepted", "approved", "published")
_ENOUGH_FILES = 200


def is_declared(folder: Path) -> bool:
    return bool(_DECLARED.search(concept_files.read_header(folder / "index.md")))


def find_layout(folder: Path) -> FolderLayout | None:
    """A bundle says that it is one, or mostly has typed concepts and some mark of the format."""
    if is_declared(folder):
        return _classify_file
    headers = [*map(concept_files.read_header, islice(_concept_files(folder), _ENOUGH_FILES))]
    typed = [header for header in headers if concept_files.TYPE_PROPERTY.search(header)]
    has_mark = any(map(has_okf_keys, typed)) or _INDEX_ITEM.search(
        concept_files.read_opening(folder / "index.md")
    )
    return _classify_file if has_mark and 2 * len(typed) > len(headers) else None


def has_okf_keys(header: str) -> bool:
    keys = {line.partition(":")[0].strip() for line in header.split("\n")}
    return bool(_OWN_KEYS.search(header)) or keys >= _KEYS_OF_0_1


def is_concept(content: str) -> bool:
    """For a file that comes without its bundle."""
    header = concept_files.extract_header(content)
    return bool(concept_files.TYPE_PROPERTY.search(header) and has_okf_keys(header))


def read_concept(
    document: ImportDocument, content: str, order: times.DateOrder | None, beside: ReadSibling
) -> ImportDocument:
    properties, _ = concept_files.parse_concept(content)
    if not (kind := read_label(properties, "type")):
        notes = markdown.read_markdown(document, content, order, beside)
        remark = Remark(document.name, None, "It has no `type`, so it was read as plain notes.")
        return replace(notes, notes=(*notes.notes, remark))
    sources = [one for one in _as_list(properties.get("sources")) if isinstance(one, dict)]
    cited = {str(one.get("id")) for one in sources}
    uncited = _FOOTNOTE.sub(lambda m: "" if (m[1] or m[2]) in cited else m[0], content)
    concept = markdown.read_markdown(document, uncited, order, beside, without=_UNDERSTOOD)
    passages, remarks = list(concept.passages), concept.notes
    if description := read_label(properties, "description"):
        title = read_label(properties, "title") or PurePosixPath(document.name).stem
        remarks = remarks if passages else ()
        passages.insert(0, ImportPassage(text=f"{title}: {description}", line=1, heading=title))
    made = _read_generated(properties)
    shared: dict[str, Any] = {
        "tags": concept_files.read_concept_tags(properties, kind),
        "at": read_time(made, "at", order) or read_time(properties, "timestamp", order),
        "proposed_by": read_label(made, "by"),
        "source_ref": read_label(properties, "resource"),
        "held": find_hold_reason(properties, order),
        "what": "passages of concepts",
    }
    passages = [
        replace(one, kind=concept_files.kind_from_type(kind) or one.kind, **shared)
        for one in passages
    ]
    if is_out_of_force(properties):
        passages = [mark_retired(one) for one in passages]
    if end := find_future_end(properties, order):
        passages = [one if one.retired else replace(one, valid_until=end) for one in passages]
        message = f"Recall serves it until its `stale_after`, {end}."
        remarks = (*remarks, Remark(document.name, None, message))
    return replace(concept, content=content, product="OKF", passages=tuple(passages), notes=remarks)


def is_out_of_force(properties: dict[str, Any]) -> bool:
    return _read_status(properties) in _STATUSES_OUT_OF_FORCE


def find_future_end(properties: dict[str, Any], order: times.DateOrder | None) -> str | None:
    """One that has passed is no end, so that a person can still vouch for the concept."""
    end = None if is_out_of_force(properties) else read_time(properties, "stale_after", order)
    return end if end and end > times.now() else None


def find_hold_reason(properties: dict[str, Any], order: times.DateOrder | None) -> str | None:
    if is_out_of_force(properties):
        return None
    if _read_status(properties) not in _STATUSES_IN_FORCE:
        return "they are drafts, or otherwise not marked stable"
    stale_after = read_time(properties, "stale_after", order)
    return (
        "they are past their `stale_after`" if stale_after and stale_after <= times.now() else None
    )


def _read_status(properties: dict[str, Any]) -> str:
    return (read_label(properties, "status") or "stable").lower()


def _classify_file(path: Path) -> ProductFile | Share | None:
    if reserved := _RESERVED.get(path.name.lower()):
        return Share(product="OKF", what=reserved[0], count=1, why=reserved[1])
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
    read=lambda document, file, order, beside: read_concept(document, file.text, order, beside),
    layout=find_layout,
    layout_above=lambda folder, _child: find_layout(folder) if is_declared(folder) else None,
    # Other products' folders are bundles too, such as a know repository's `curated`.
    is_fallback=True,
)
