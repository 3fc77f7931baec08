"""Tells by their content which product a folder or a file is from, and calls its reader."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath

from brainconnect.domain.errors import InvalidRequest
from brainconnect.domain.times import DateOrder
from brainconnect.ingest import formats, rows
from brainconnect.ingest.documents import Beside, Document, File, Product, read_text
from brainconnect.ingest.products import (
    brain_wiki,
    brane,
    concepts,
    know,
    mcp_memory,
    mem0,
    okf,
    open_brain,
    own,
)
from brainconnect.ingest.products.brainconnect_ai import bundle
from brainconnect.ingest.products.reading import Layout, Part

# A mirror's facts lie in a folder for their scope, within one for their standing.
_LEVELS_ABOVE = 4


def layout_of(folder: Path, inherited: Layout | None) -> Layout | None:
    """A know repository's `curated` is a bundle too, so a layout holds for the folders below."""
    try:
        declared = know.layout(folder) or brain_wiki.layout(folder) or bundle.layout(folder)
        return declared or inherited or okf.layout(folder)
    except OSError:
        return inherited


def layout_around(path: Path) -> Layout | None:
    """A raw or disputed fact is no less so when its file or its folder is named directly."""
    child = path
    for folder in islice(path.parents, _LEVELS_ABOVE):
        with suppress(OSError):
            if layout := (
                (know.layout(folder) if child.name in know.FOLDERS else None)
                or (brain_wiki.layout(folder) if child.name in brain_wiki.PARTS else None)
            ):
                return layout
        child = folder
    bundles = filter(okf.is_declared, islice(path.parents, _LEVELS_ABOVE))
    return next(map(okf.layout, bundles), None)


def part_in(path: Path) -> Part | None:
    """For a file whose name does not say that it is JSON."""
    opening = concepts.opening(path.resolve())
    product = _in_json(opening) if opening.lstrip().startswith(("{", "[")) else None
    return Part(product) if product else None


def parts_for_brane(paths: Iterable[Path]) -> dict[Path, Part]:
    """Its edges and notes name concepts by number, so each listing needs those in its folder."""
    by_folder: dict[Path, dict[Path, str]] = defaultdict(dict)
    for path in filter(formats.is_json, paths):
        if _in_json(concepts.opening(path.resolve())) == "brane":
            with suppress(InvalidRequest):
                by_folder[path.parent][path] = read_text(path)
    parts: dict[Path, Part] = {}
    for texts in by_folder.values():
        parts |= dict.fromkeys(texts, Part("brane", names=brane.concept_names(texts.values())))
    return parts


def introduced(files: Sequence[File]) -> list[File]:
    """The same for files that were handed over together."""
    by_folder: dict[PurePosixPath, list[str]] = defaultdict(list)
    for file in files:
        path = PurePosixPath(file.name)
        if not file.product and formats.is_json(path) and brane.recognises(file.text):
            by_folder[path.parent].append(file.text)
    names = {folder: brane.concept_names(texts) for folder, texts in by_folder.items()}
    return [
        replace(file, names=file.names or names.get(PurePosixPath(file.name).parent))
        for file in files
    ]


def read(
    document: Document, file: File, order: DateOrder | None, beside: Beside
) -> Document | None:
    """None for a file of ordinary notes or rows."""
    content, product, path = file.text, file.product, PurePosixPath(file.name)
    if path.suffix.lower() in formats.MARKDOWN:
        if bundle.is_claim(content):
            return bundle.read(document, content, beside)
        if own.is_fact_file(content, in_bundle=product in ("know", "OKF")):
            return own.read_fact(document, content, file.role if product == "know" else None, order)
        product = product or ("OKF" if okf.is_concept(content) else None)
    elif formats.is_json(path):
        content = rows.unfenced(content)
        product = product or _in_json(content)
    match product:
        case "OKF":
            return okf.read(document, content, order, beside)
        case "know":
            return know.read(document, content, file.role or "raw", order)
        case "Brain":
            return brain_wiki.read(document, content, file.role or "", order, beside)
        case "Open Brain":
            return open_brain.read(document, content, file.role or "")
        case "brane":
            return brane.read(document, content, file.names or {}, order)
        case "MCP memory":
            return mcp_memory.read(document, content)
        case "mem0":
            return mem0.read(document, content, order)
    return None


def _in_json(content: str) -> Product | None:
    if mcp_memory.recognises(content):
        return "MCP memory"
    if mem0.recognises(content):
        return "mem0"
    return "brane" if brane.recognises(content) else None
