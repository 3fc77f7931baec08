"""Asks the importers which of them a folder or a file belongs to, and calls that one's reader."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path, PurePosixPath

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.times import DateOrder
from brainconnect.core.system.files import read_text
from brainconnect.features.importing import documents, rows
from brainconnect.features.importing.catalog import Importer, load_readers
from brainconnect.features.importing.documents import File, ImportDocument, ReadSibling
from brainconnect.features.importing.reader_types import FileReader, FolderLayout, ProductFile

# How many folders above an imported path are searched for a product's layout.
_LEVELS_ABOVE = 4
# How much of a file is read to recognise it.
OPENING_CHARACTERS = 32_000


def read_opening(path: Path) -> str:
    """Return enough of a file to recognise it by. Errors are left for the real read to report."""
    try:
        if path.is_symlink() or not path.is_file():
            return ""
        return read_text(path)[:OPENING_CHARACTERS]
    except (OSError, InvalidRequest):
        return ""


def find_layout(folder: Path, inherited: FolderLayout | None) -> FolderLayout | None:
    """Return a folder's layout. A product's layout also holds for the folders below its own."""
    with suppress(OSError):
        for _, reader in _file_readers():
            if reader.is_fallback and inherited:
                break
            if reader.layout and (layout := reader.layout(folder)):
                return layout
    return inherited


def find_enclosing_layout(path: Path) -> FolderLayout | None:
    """Return the layout of a product's folder that `path` is in.

    A raw or disputed fact must keep that status when its file or folder is named directly.
    """
    for is_fallback in (False, True):
        readers = [reader for _, reader in _file_readers() if reader.is_fallback == is_fallback]
        child = path
        for folder in islice(path.parents, _LEVELS_ABOVE):
            with suppress(OSError):
                for reader in readers:
                    if reader.layout_above and (layout := reader.layout_above(folder, child.name)):
                        return layout
            child = folder
    return None


def recognise_unnamed_json(path: Path) -> ProductFile | None:
    """Recognise a product's JSON in a file whose name does not say that it is JSON."""
    file = _load_opening(path)
    if file.text.lstrip().startswith(("{", "[")) and (match := _find_importer(file, ".json")):
        importer, _ = match
        return ProductFile(importer.name)
    return None


def collect_names_on_disk(paths: Iterable[Path]) -> dict[Path, ProductFile]:
    """Give files that refer to each other by id the names that are declared in their folder."""
    product_files: dict[Path, ProductFile] = {}
    recognised = {
        path: match[0]
        for path in filter(documents.has_json_suffix, paths)
        if (match := _find_importer(_load_opening(path), ".json"))
    }
    for importer, reader in _file_readers():
        if not reader.collect_names:
            continue
        by_folder: dict[Path, dict[Path, str]] = defaultdict(dict)
        for path, owner in recognised.items():
            if owner == importer:
                with suppress(InvalidRequest):
                    by_folder[path.parent][path] = read_text(path)
        for texts in by_folder.values():
            product_file = ProductFile(importer.name, names=reader.collect_names(texts.values()))
            product_files |= dict.fromkeys(texts, product_file)
    return product_files


def add_names_to_files(files: Sequence[File]) -> list[File]:
    """Do what `collect_names_on_disk` does, for files that were handed over as text."""
    names: dict[PurePosixPath, dict[str, str]] = {}
    for _, reader in _file_readers():
        if not (reader.collect_names and reader.recognises):
            continue
        by_folder: dict[PurePosixPath, list[str]] = defaultdict(list)
        for file in files:
            path = PurePosixPath(file.name)
            if not file.product and documents.has_json_suffix(path) and reader.recognises(file):
                by_folder[path.parent].append(file.text)
        names |= {folder: reader.collect_names(texts) for folder, texts in by_folder.items()}
    return [
        replace(file, names=file.names or names.get(PurePosixPath(file.name).parent))
        for file in files
    ]


def read_product_file(
    document: ImportDocument, file: File, date_order: DateOrder | None, read_sibling: ReadSibling
) -> ImportDocument | None:
    """Read a file with its product's reader. Return None for ordinary notes or rows."""
    path = PurePosixPath(file.name)
    if documents.has_json_suffix(path):
        file = replace(file, text=rows.strip_code_fence(file.text))
    if match := _find_importer(file, path.suffix.lower()):
        _, reader = match
        return reader.read(document, file, date_order, read_sibling)
    return None


def _find_importer(file: File, suffix: str) -> tuple[Importer, FileReader] | None:
    """Find a file's importer, by its text or by the product that it is said to be from."""
    for importer, reader in _file_readers():
        if importer.by_content_only and _is_recognised_by(reader, file, suffix):
            return importer, reader
    for importer, reader in _file_readers():
        if importer.by_content_only:
            continue
        if file.product == importer.name or (
            not file.product and _is_recognised_by(reader, file, suffix)
        ):
            return importer, reader
    return None


def _is_recognised_by(reader: FileReader, file: File, suffix: str) -> bool:
    return suffix in reader.suffixes and reader.recognises is not None and reader.recognises(file)


def _load_opening(path: Path) -> File:
    return File(name=path.name, text=read_opening(path.resolve()))


@cache
def _file_readers() -> list[tuple[Importer, FileReader]]:
    """Return the importers of files, in the order in which they are asked."""
    return sorted(load_readers("file"), key=lambda pair: pair[1].is_fallback)
