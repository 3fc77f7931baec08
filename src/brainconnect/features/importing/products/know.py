"""A know repository: one fact for each file, in a folder that says how it stands."""

import re
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath

from brainconnect.core.model import times
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.importing import formats
from brainconnect.features.importing.documents import Document, Passage
from brainconnect.features.importing.products import concepts, okf
from brainconnect.features.importing.products.interface import FileReader
from brainconnect.features.importing.products.reading import (
    Layout,
    Part,
    Reading,
    label,
    moment,
    retired,
)
from brainconnect.features.importing.records import Share

FOLDERS = ("curated", "raw", "_superseded", "contradictions")
_HELD = {"raw": "they were never curated", "disputed": "they are in an open contradiction"}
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


def layout(folder: Path) -> Layout | None:
    present = [name for name in FOLDERS if (folder / name).is_dir()]
    if not present:
        return None
    headers = [
        concepts.header(path)
        for name in present
        for path in islice((folder / name).rglob("*.md"), _SAMPLED_FILES)
        if path.name != "index.md"
    ]
    typed = [header for header in headers if concepts.TYPED.search(header)]
    # Git leaves out empty folders, so one may be all there is; but anyone may have a `raw`.
    is_shaped = len(present) > 1 or (present == ["curated"] and any(map(okf.is_marked, typed)))
    is_mostly_typed = 2 * len(typed) > len(headers)
    if not (any(map(_WRITTEN_BY_TOOL.search, typed)) or (is_shaped and is_mostly_typed)):
        return None
    return partial(_place, folder, _disputed(folder))


def read(document: Document, content: str, role: str, order: times.DateOrder | None) -> Document:
    reading = Reading(document, "know", content)
    properties, body = concepts.parsed(content)
    title, kind = label(properties, "title"), label(properties, "type") or "Fact"
    fact = _LINK_TO_SIBLING.sub(r"\1", body).strip() or label(properties, "description") or title
    if not fact:
        raise InvalidRequest("It has neither a title nor a body; fill it in or remove it.")
    is_titled = not title or _words(title) in _words(fact)
    passage = Passage(
        text=fact if is_titled else f"{title}: {fact}",
        line=concepts.first_line(body),
        heading=title,
        external_id=label(properties, "id") or PurePosixPath(document.name).stem,
        kind=concepts.kind(kind),
        tags=concepts.tags(properties, kind),
        at=moment(properties, "timestamp", order),
        proposed_by=label(properties, "author"),
        source_ref=label(properties, "source"),
        valid_until=None if role == "_superseded" else okf.coming_end(properties, order),
    )
    reading.take(placed(passage, role, properties, order))
    return reading.done(content=content)


def placed(
    passage: Passage, role: str, properties: dict[str, object], order: times.DateOrder | None
) -> Passage:
    """Give a file's one fact the standing of its folder, and of its own status."""
    passage = replace(passage, anchor="the file's fact", what=f"{role.lstrip('_')} facts")
    if role == "_superseded" or okf.is_out_of_force(properties):
        return retired(passage)
    return replace(passage, held=_HELD.get(role) or okf.why_held(properties, order))


def _words(text: str) -> str:
    """With a space on both sides of each, so that "CI" is not found in "specific"."""
    return f" {' '.join(_WORD.findall(text.casefold()))} "


def _place(root: Path, disputed: set[str], path: Path) -> Part | Share | None:
    folder, *below = path.relative_to(root).parts
    if folder == "contradictions" and _WRITTEN_BY_TOOL.search(concepts.header(path)):
        return Part("know", "disputed")
    if folder in ("contradictions", _OLD_CONTRADICTIONS):
        return _left("contradiction records", "a fact that one still disputes stays pending")
    if folder not in FOLDERS or path.suffix.lower() not in formats.MARKDOWN:
        return _left("other files", "they are none of its facts; import one by its name")
    if path.name in ("index.md", "log.md"):
        return _left("indexes and logs", "they only list the facts")
    if folder == "_superseded":
        is_raw = _CAPTURED.search(concepts.header(path))
        earlier = root.joinpath("raw" if is_raw else "curated", *below)
        return Part("know", folder, moved_from=None if earlier.exists() else earlier)
    is_disputed = folder == "curated" and path.stem.lower() in disputed
    return Part("know", "disputed" if is_disputed else folder)


def _left(what: str, why: str) -> Share:
    return Share(product="know", what=what, count=1, why=why)


def _disputed(root: Path) -> set[str]:
    """The curated files that an open record names. One that names none goes by its own name."""
    names = _FILE_NAME.findall(concepts.opening(root / _OLD_CONTRADICTIONS).lower())
    for record in (root / "contradictions").glob("*.md"):
        header = concepts.header(record)
        if not _CLOSED.search(header):
            names += _TARGET.findall(header) or [record.name.lower()]
    curated = (name.strip() for name in names if not name.startswith("contradictions/"))
    return {PurePosixPath(name).name.removesuffix(".md") for name in curated}


READER = FileReader(
    read=lambda document, file, order, _: read(document, file.text, file.role or "raw", order),
    layout=layout,
    layout_above=lambda folder, child: layout(folder) if child in FOLDERS else None,
)
