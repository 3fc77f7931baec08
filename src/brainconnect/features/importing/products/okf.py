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
from brainconnect.features.importing import formats, markdown
from brainconnect.features.importing.documents import Beside, Document, Passage
from brainconnect.features.importing.products import concepts
from brainconnect.features.importing.products.interface import FileReader
from brainconnect.features.importing.products.reading import Layout, Part, label, moment, retired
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
    return bool(_DECLARED.search(concepts.header(folder / "index.md")))


def layout(folder: Path) -> Layout | None:
    """A bundle says that it is one, or mostly has typed concepts and some mark of the format."""
    if is_declared(folder):
        return _place
    headers = [*map(concepts.header, islice(_concept_files(folder), _ENOUGH_FILES))]
    typed = [header for header in headers if concepts.TYPED.search(header)]
    has_mark = any(map(is_marked, typed)) or _INDEX_ITEM.search(
        concepts.opening(folder / "index.md")
    )
    return _place if has_mark and 2 * len(typed) > len(headers) else None


def is_marked(header: str) -> bool:
    keys = {line.partition(":")[0].strip() for line in header.split("\n")}
    return bool(_OWN_KEYS.search(header)) or keys >= _KEYS_OF_0_1


def is_concept(content: str) -> bool:
    """For a file that comes without its bundle."""
    header = concepts.header_of(content)
    return bool(concepts.TYPED.search(header) and is_marked(header))


def read(
    document: Document, content: str, order: times.DateOrder | None, beside: Beside
) -> Document:
    properties, _ = concepts.parsed(content)
    if not (kind := label(properties, "type")):
        notes = markdown.read(document, content, order, beside)
        remark = Remark(document.name, None, "It has no `type`, so it was read as plain notes.")
        return replace(notes, notes=(*notes.notes, remark))
    sources = [one for one in _listed(properties.get("sources")) if isinstance(one, dict)]
    cited = {str(one.get("id")) for one in sources}
    uncited = _FOOTNOTE.sub(lambda m: "" if (m[1] or m[2]) in cited else m[0], content)
    concept = markdown.read(document, uncited, order, beside, without=_UNDERSTOOD)
    passages, remarks = list(concept.passages), concept.notes
    if description := label(properties, "description"):
        title = label(properties, "title") or PurePosixPath(document.name).stem
        remarks = remarks if passages else ()
        passages.insert(0, Passage(text=f"{title}: {description}", line=1, heading=title))
    made = _made(properties)
    shared: dict[str, Any] = {
        "tags": concepts.tags(properties, kind),
        "at": moment(made, "at", order) or moment(properties, "timestamp", order),
        "proposed_by": label(made, "by"),
        "source_ref": label(properties, "resource"),
        "held": why_held(properties, order),
        "what": "passages of concepts",
    }
    passages = [replace(one, kind=concepts.kind(kind) or one.kind, **shared) for one in passages]
    if is_out_of_force(properties):
        passages = [retired(one) for one in passages]
    if end := coming_end(properties, order):
        passages = [one if one.retired else replace(one, valid_until=end) for one in passages]
        message = f"Recall serves it until its `stale_after`, {end}."
        remarks = (*remarks, Remark(document.name, None, message))
    return replace(concept, content=content, product="OKF", passages=tuple(passages), notes=remarks)


def is_out_of_force(properties: dict[str, Any]) -> bool:
    return _status(properties) in _STATUSES_OUT_OF_FORCE


def coming_end(properties: dict[str, Any], order: times.DateOrder | None) -> str | None:
    """One that has passed is no end, so that a person can still vouch for the concept."""
    end = None if is_out_of_force(properties) else moment(properties, "stale_after", order)
    return end if end and end > times.now() else None


def why_held(properties: dict[str, Any], order: times.DateOrder | None) -> str | None:
    if is_out_of_force(properties):
        return None
    if _status(properties) not in _STATUSES_IN_FORCE:
        return "they are drafts, or otherwise not marked stable"
    stale_after = moment(properties, "stale_after", order)
    return (
        "they are past their `stale_after`" if stale_after and stale_after <= times.now() else None
    )


def _status(properties: dict[str, Any]) -> str:
    return (label(properties, "status") or "stable").lower()


def _place(path: Path) -> Part | Share | None:
    if reserved := _RESERVED.get(path.name.lower()):
        return Share(product="OKF", what=reserved[0], count=1, why=reserved[1])
    return Part("OKF") if path.suffix.lower() == ".md" else None


def _concept_files(folder: Path) -> Iterator[Path]:
    for within, subfolders, names in os.walk(folder):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for name in sorted(names):
            if name.lower().endswith(".md") and name.lower() not in _RESERVED:
                yield Path(within, name)


def _made(properties: dict[str, Any]) -> dict[str, Any]:
    generated = properties.get("generated") or {}
    return generated if isinstance(generated, dict) else {}


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


READER = FileReader(
    recognises=lambda file: is_concept(file.text),
    suffixes=formats.MARKDOWN,
    read=lambda document, file, order, beside: read(document, file.text, order, beside),
    layout=layout,
    layout_above=lambda folder, _child: layout(folder) if is_declared(folder) else None,
    # Other products' folders are bundles too, such as a know repository's `curated`.
    is_fallback=True,
)
