"""Loads files, from this disk or as they were handed over, and gives each to its reader."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from brainconnect.core.ledger.sources import GIVEN_PREFIX, hash_content
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.reports import Remark
from brainconnect.core.model.scope import parse_scope
from brainconnect.core.model.text import parse_label, quote_start
from brainconnect.core.model.times import DateOrder
from brainconnect.core.system.files import path_to_text, read_decoded, read_text
from brainconnect.features.importing import (
    csv_rows,
    documents,
    json_rows,
    markdown,
    recognition,
    rows,
)
from brainconnect.features.importing.catalog import PRODUCT_NAMES
from brainconnect.features.importing.discovery import FoundFiles
from brainconnect.features.importing.documents import File, ImportDocument, ReadSibling
from brainconnect.features.importing.products import own_fact_files
from brainconnect.features.importing.reports import mask_remark


def load_files(listing: FoundFiles) -> Iterator[File | Remark]:
    """Each file's text, or why it cannot be read. Notes on encodings join the listing's."""
    for path in listing.files:
        name, part = listing.name(path), listing.parts.get(path)
        try:
            place = path_to_text(((part and part.moved_from) or path).resolve())
            decoded = read_decoded(path)
        except InvalidRequest as error:
            yield mask_remark(Remark(name, None, str(error)))
            continue
        if decoded.note:
            listing.notes.append(Remark(name, None, decoded.note))
        file = File(name=name, text=decoded.text, path=place, in_folder=path != listing.root)
        yield (
            replace(file, product=part.product, role=part.role, names=part.names) if part else file
        )


def read_found_files(listing: FoundFiles, order: DateOrder | None) -> Iterator[ImportDocument]:
    for path, file in zip(listing.files, load_files(listing), strict=True):
        if isinstance(file, Remark):
            yield ImportDocument(location="", name=file.file, problems=(file,))
        else:
            yield read_file(
                file, file.path or "", order, partial(_read_sibling_on_disk, path.resolve())
            )


def read_given_files(
    given: Sequence[File], owner: str, order: DateOrder | None
) -> Iterator[ImportDocument]:
    """Read files that were handed over. A link leads to another of them, never to this disk."""
    files = recognition.add_names_to_files([_normalize_file(file) for file in given])
    texts = {PurePosixPath(file.name): file.text for file in files}
    for file in files:
        # Two people's /app/README.md are two files, and neither is one on the server's disk.
        location = f"{GIVEN_PREFIX}{file.repository or owner}:{file.path or file.name}"
        path = PurePosixPath(file.name)
        if file.product or documents.has_importable_suffix(path):
            yield read_file(file, location, order, partial(_read_given_sibling, texts, path))
        else:
            problem = "Not a type that import reads; end its name in .jsonl, .json, .csv or .md."
            yield ImportDocument(
                location=location, name=file.name, problems=(Remark(file.name, None, problem),)
            )


def read_file(
    file: File, location: str, order: DateOrder | None, beside: ReadSibling = lambda _name: ""
) -> ImportDocument:
    document = ImportDocument(location=location, name=file.name)
    try:
        return _parse_file(document, file, order, beside)
    except InvalidRequest as error:
        # A folder of notes may well hold a package.json; only a file asked for by name fails.
        if file.in_folder and isinstance(error, rows.NothingToImport):
            return replace(document, notes=(Remark(file.name, None, f"Skipped: {error}"),))
        return replace(document, problems=(Remark(file.name, None, str(error)),))


def _normalize_file(file: File) -> File:
    if not (isinstance(file, File) and isinstance(file.text, str)):
        raise InvalidRequest("Give each file as File(name=..., text=...), with text and not bytes.")
    if file.product not in (None, *PRODUCT_NAMES):
        known = ", ".join(PRODUCT_NAMES)
        raise InvalidRequest(
            f"Unknown product {quote_start(str(file.product))}; use one of: {known}."
        )
    text = io.StringIO(file.text.removeprefix("\ufeff"), newline=None).read()
    name, path = parse_label(file.name, "file's name") or "", parse_label(file.path, "file's path")
    repository = file.repository and parse_scope(file.repository)
    return replace(file, name=name, path=path, repository=repository, text=text)


def _read_sibling_on_disk(path: Path, name: str) -> str:
    return read_text(path.with_name(name))


def _read_given_sibling(texts: dict[PurePosixPath, str], path: PurePosixPath, name: str) -> str:
    return texts.get(path.with_name(name), "")


def _parse_file(
    document: ImportDocument, file: File, order: DateOrder | None, beside: ReadSibling
) -> ImportDocument:
    text, suffix = file.text, PurePosixPath(document.name).suffix.lower()
    if not text.strip():
        raise rows.NothingToImport("The file is empty; check that it was saved or exported whole.")
    if of_a_product := recognition.read_product_file(document, file, order, beside):
        return of_a_product
    if suffix in documents.MARKDOWN_SUFFIXES:
        return markdown.read_markdown(document, text, order, beside)
    document = replace(document, sha256=hash_content(text))
    if suffix in documents.JSON_SUFFIXES:
        found = list(json_rows.read_json_rows(rows.strip_code_fence(text)))
        own_fact_files.refuse_reshaped_export(found)
        return rows.rows_to_document(document, found, order)
    found = list(csv_rows.read_csv_rows(rows.strip_code_fence(text)))
    return (
        own_fact_files.read_own_csv if own_fact_files.is_own_csv(found) else rows.rows_to_document
    )(document, found, order)
