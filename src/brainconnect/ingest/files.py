"""Finds the files under a path and hands each to its reader. It never writes to them."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from brainconnect.domain.errors import InvalidRequest
from brainconnect.domain.reports import Remark
from brainconnect.domain.times import DateOrder
from brainconnect.ingest import csv_rows, json_rows, markdown, rows
from brainconnect.ingest.documents import Document, read_text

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


def read_all(listing: Listing, order: DateOrder | None) -> Iterator[Document]:
    root = listing.root
    for path in listing.files:
        document = Document(path=path.resolve(), name=shown_name(path, root))
        try:
            yield _read(document, path.suffix.lower(), order)
        except rows.NothingToImport as error:
            # A folder of notes may well hold a package.json; only a file asked for by name fails.
            if path == root:
                yield replace(document, problems=(Remark(document.name, None, str(error)),))
            else:
                yield replace(document, notes=(Remark(document.name, None, f"Skipped: {error}"),))
        except InvalidRequest as error:
            yield replace(document, problems=(Remark(document.name, None, str(error)),))


def shown_name(path: Path, root: Path) -> str:
    """The path as the person would recognise it: from the imported folder's own name down."""
    name = Path(Path(os.path.abspath(root)).name, path.relative_to(root))  # noqa: PTH100
    return storable_path(name)


def storable_path(path: Path) -> str:
    return os.fsencode(path.as_posix()).decode(errors="backslashreplace")


def _read(document: Document, suffix: str, order: DateOrder | None) -> Document:
    text = read_text(document.path)
    if not text.strip():
        raise rows.NothingToImport("The file is empty; check that it was saved or exported whole.")
    if suffix in _MARKDOWN:
        return markdown.read(document, text, order)
    document = replace(document, sha256=hashlib.sha256(text.encode()).hexdigest())
    return rows.collect(document, _ROW_READERS[suffix](rows.unfenced(text)), order)


def _is_readable_type(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() in (*_MARKDOWN, *_ROW_READERS)


def _why_skipped(path: Path) -> str | None:
    if path.name.startswith("."):
        return "hidden"
    if path.is_symlink():
        return "a link, which could lead outside the folder"
    if path.is_dir():
        kind = _SKIPPED_FOLDERS.get(path.name.lower())
        return kind and f"a folder of {kind}; import it by name if you want it"
    return None if _is_readable_type(path) else "not a type that import reads"
