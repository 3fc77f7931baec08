"""Finds the files under a path and hands each to its reader. It never writes to them."""

import hashlib
import io
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import NamedTuple

from brainconnect.domain.errors import InvalidRequest
from brainconnect.domain.reports import Remark
from brainconnect.domain.scope import parse_scope
from brainconnect.domain.text import label
from brainconnect.domain.times import DateOrder
from brainconnect.ingest import csv_rows, json_rows, markdown, rows
from brainconnect.ingest.documents import GIVEN, Beside, Document, File, read_text, storable_path
from brainconnect.safety.screen import masked

_MARKDOWN = (".md", ".markdown", ".mdx", ".mdc")
_ROW_READERS = {
    ".csv": csv_rows.read,
    ".tsv": csv_rows.read,
    ".json": json_rows.read,
    ".jsonl": json_rows.read,
    ".ndjson": json_rows.read,
}
_SKIPPED_FOLDERS = {"templates": "templates", "_templates": "templates", "node_modules": "packages"}


class Listing(NamedTuple):
    root: Path
    files: list[Path]
    # All that is passed over, and folders that cannot be listed.
    notes: list[Remark]
    problems: list[Remark]


def discover(root: Path) -> Listing:
    if not root.exists():
        raise InvalidRequest(f"There is no file or folder {root}; check the path.")
    if not root.is_dir():
        if not _is_readable_type(root):
            raise InvalidRequest(
                f"{root.name} is not a type that import reads; "
                "give a .jsonl, .json, .csv, .tsv or .md file, or a folder."
            )
        return Listing(root, [root], [], [])
    files, notes, problems = [], [], []

    def unlisted(error: OSError) -> None:
        name = shown_name(Path(error.filename), root)
        problems.append(Remark(name, None, f"Cannot be read ({error.strerror}); check its rights."))

    for folder, subfolders, names in os.walk(root, onerror=unlisted):
        for path in sorted(Path(folder, name) for name in (*subfolders, *names)):
            if reason := _why_skipped(path):
                notes.append(Remark(shown_name(path, root), None, f"Skipped: {reason}."))
                if path.name in subfolders:
                    subfolders.remove(path.name)
            elif path.name in names:
                files.append(path)
    if not files:
        raise InvalidRequest(
            f"{root} holds no .md, .jsonl, .json, .csv or .tsv file to import; check the path."
        )
    return Listing(root, sorted(files), notes, problems)


def passed_over(found: Sequence[Listing]) -> tuple[tuple[Remark, ...], tuple[Remark, ...]]:
    """The problems and the notes from listing folders."""
    return (
        tuple(masked_remark(one) for listing in found for one in listing.problems),
        tuple(masked_remark(one) for listing in found for one in listing.notes),
    )


def load_all(listing: Listing) -> Iterator[File | Remark]:
    """Each file's text, or why it cannot be read."""
    for path in listing.files:
        name = shown_name(path, listing.root)
        try:
            place, in_folder = storable_path(path.resolve()), path != listing.root
            yield File(name=name, text=read_text(path), path=place, in_folder=in_folder)
        except InvalidRequest as error:
            yield masked_remark(Remark(name, None, str(error)))


def read_all(listing: Listing, order: DateOrder | None) -> Iterator[Document]:
    for path, file in zip(listing.files, load_all(listing), strict=True):
        if isinstance(file, Remark):
            yield Document(location="", name=file.file, problems=(file,))
        else:
            yield _read(file, file.path or "", order, partial(_on_disk_beside, path.resolve()))


def read_given(given: Sequence[File], owner: str, order: DateOrder | None) -> Iterator[Document]:
    """Read files that were handed over. A link leads to another of them, never to this disk."""
    files = [_as_if_saved(file) for file in given]
    texts = {PurePosixPath(file.name): file.text for file in files}
    for file in files:
        # Two people's /app/README.md are two files, and neither is one on the server's disk.
        location = f"{GIVEN}{file.repository or owner}:{file.path or file.name}"
        path = PurePosixPath(file.name)
        if _has_readable_suffix(path):
            yield _read(file, location, order, partial(_given_beside, texts, path))
        else:
            problem = "Not a type that import reads; end its name in .jsonl, .json, .csv or .md."
            yield Document(
                location=location, name=file.name, problems=(Remark(file.name, None, problem),)
            )


def masked_remark(remark: Remark) -> Remark:
    return Remark(masked(remark.file), remark.line, masked(remark.message))


def shown_name(path: Path, root: Path) -> str:
    """The path as the person would recognise it: from the imported folder's own name down."""
    name = Path(Path(os.path.abspath(root)).name, path.relative_to(root))  # noqa: PTH100
    return storable_path(name)


def _as_if_saved(file: File) -> File:
    if not (isinstance(file, File) and isinstance(file.text, str)):
        raise InvalidRequest("Give each file as File(name=..., text=...), with text and not bytes.")
    text = io.StringIO(file.text.removeprefix("\ufeff"), newline=None).read()
    name, path = label(file.name, "file's name") or "", label(file.path, "file's path")
    repository = file.repository and parse_scope(file.repository)
    return replace(file, name=name, path=path, repository=repository, text=text)


def _on_disk_beside(path: Path, name: str) -> str:
    return read_text(path.with_name(name))


def _given_beside(texts: dict[PurePosixPath, str], path: PurePosixPath, name: str) -> str:
    return texts.get(path.with_name(name), "")


def _read(file: File, location: str, order: DateOrder | None, beside: Beside) -> Document:
    document = Document(location=location, name=file.name)
    try:
        return _parsed(document, file.text, order, beside)
    except InvalidRequest as error:
        # A folder of notes may well hold a package.json; only a file asked for by name fails.
        if file.in_folder and isinstance(error, rows.NothingToImport):
            return replace(document, notes=(Remark(file.name, None, f"Skipped: {error}"),))
        return replace(document, problems=(Remark(file.name, None, str(error)),))


def _parsed(document: Document, text: str, order: DateOrder | None, beside: Beside) -> Document:
    if not text.strip():
        raise rows.NothingToImport("The file is empty; check that it was saved or exported whole.")
    suffix = PurePosixPath(document.name).suffix.lower()
    if suffix in _MARKDOWN:
        return markdown.read(document, text, order, beside)
    document = replace(document, sha256=hashlib.sha256(text.encode()).hexdigest())
    return rows.collect(document, _ROW_READERS[suffix](rows.unfenced(text)), order)


def _is_readable_type(path: Path) -> bool:
    return path.is_file() and _has_readable_suffix(path)


def _has_readable_suffix(path: PurePath) -> bool:
    return path.suffix.lower() in (*_MARKDOWN, *_ROW_READERS)


def _why_skipped(path: Path) -> str | None:
    if path.name.startswith("."):
        return "hidden"
    if path.is_symlink():
        return "a link, which could lead outside the folder"
    if path.is_dir():
        kind = _SKIPPED_FOLDERS.get(path.name.lower())
        return kind and f"a folder of {kind}; import it by name if you want it"
    return None if _is_readable_type(path) else "not a type that import reads"
