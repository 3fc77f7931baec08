"""Loads files, from this disk or as they were handed over, and gives each to its reader."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from brainconnect.core.ledger.sources import hash_content, locate_given_file
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.reports import Remark
from brainconnect.core.model.scope import GLOBAL, parse_scope
from brainconnect.core.model.text import parse_label, quote_start
from brainconnect.core.model.times import DateOrder
from brainconnect.core.operations.repositories import Repositories
from brainconnect.core.system.files import path_to_text, read_decoded, read_text
from brainconnect.features.code.anchors.checkout import Checkout
from brainconnect.features.importing import (
    csv_rows,
    documents,
    instruction_files,
    json_rows,
    markdown,
    own_csv,
    recognition,
    rows,
)
from brainconnect.features.importing.catalog import PRODUCT_NAMES
from brainconnect.features.importing.discovery import FoundFiles
from brainconnect.features.importing.documents import File, ImportDocument, ReadSibling
from brainconnect.features.importing.includes import remove_fenced_code
from brainconnect.features.importing.reports import mask_remark

_CONFLICT_MARK = re.compile(r"(?m)^<{7} ")


def load_files(found_files: FoundFiles, repositories: Repositories) -> Iterator[File | Remark]:
    """Yield each file's text, or why it cannot be read. Notes on encodings go to `found_files`.

    A file in a repository gets its path from the root, so that every clone and worktree agrees. A
    server knows any other file by the token's name and the file's path.
    """
    checkout = _find_checkout_around(found_files.root, repositories)
    for path in found_files.files:
        name = found_files.display_name(path)
        product_file = found_files.product_files.get(path)
        try:
            location = _locate_on_disk(found_files, path)
            decoded = read_decoded(path)
        except InvalidRequest as error:
            yield mask_remark(Remark(name, None, str(error)))
            continue
        if decoded.note:
            found_files.notes.append(Remark(name, None, decoded.note))
        file = File(name=name, text=decoded.text, path=location, in_folder=path != found_files.root)
        file = replace(file, included_by=found_files.included_by.get(path))
        if product_file:
            file = replace(
                file, product=product_file.product, role=product_file.role, names=product_file.names
            )
        yield _place_in_checkout(file, checkout) if checkout else file


def read_found_files(
    found_files: FoundFiles, repositories: Repositories, date_order: DateOrder | None
) -> Iterator[ImportDocument]:
    """Load and parse the files on this disk, one at a time."""
    for path, file in zip(found_files.files, load_files(found_files, repositories), strict=True):
        if isinstance(file, Remark):
            yield ImportDocument(location="", name=file.file, problems=(file,))
            continue
        on_disk = _locate_on_disk(found_files, path)
        read_sibling = partial(_read_sibling_on_disk, path.resolve())
        document = read_file(file, on_disk, date_order, read_sibling)
        if document.file and file.repository not in (None, GLOBAL):
            location = locate_given_file(file.repository or "", file.path or "")
            document = replace(document, location=location, disk_location=on_disk)
        yield document


def read_given_files(
    given_files: Sequence[File], owner: str, date_order: DateOrder | None
) -> Iterator[ImportDocument]:
    """Read files that were handed over. A link leads to another of them, never to this disk."""
    files = recognition.add_names_to_files([_normalize_file(file) for file in given_files])
    texts = {PurePosixPath(file.name): file.text for file in files}
    for file in files:
        # Two people's /app/README.md are two files, and neither is one on the server's disk.
        location = locate_given_file(file.repository or owner, file.path or file.name)
        path = PurePosixPath(file.name)
        if file.product or documents.is_readable_name(path):
            document = read_file(
                file, location, date_order, partial(_read_given_sibling, texts, path)
            )
            if file.disk_path:
                document = replace(document, disk_location=locate_given_file(owner, file.disk_path))
            yield document
        else:
            problem = "Not a type that import reads; end its name in .jsonl, .json, .csv or .md."
            yield ImportDocument(
                location=location, name=file.name, problems=(Remark(file.name, None, problem),)
            )


def read_file(
    file: File,
    location: str,
    date_order: DateOrder | None,
    read_sibling: ReadSibling = lambda _name: "",
) -> ImportDocument:
    """Parse one file into passages. A failure becomes the document's problem or note."""
    document = ImportDocument(location=location, name=file.name)
    try:
        return _parse_file(document, file, date_order, read_sibling)
    except InvalidRequest as error:
        # A folder of notes may well hold a package.json; only a file asked for by name fails.
        if file.in_folder and isinstance(error, rows.NothingToImport):
            return replace(document, notes=(Remark(file.name, None, f"Skipped: {error}"),))
        return replace(document, problems=(Remark(file.name, None, str(error)),))


def _locate_on_disk(found_files: FoundFiles, path: Path) -> str:
    # A file that its product has moved keeps the location by which earlier imports know it.
    product_file = found_files.product_files.get(path)
    known_as = product_file.moved_from if product_file and product_file.moved_from else path
    return path_to_text(known_as.resolve())


def _find_checkout_around(path: Path, repositories: Repositories) -> Checkout | None:
    """Return the checkout that a file or a folder is in, unless git refuses to read it."""
    path = path.resolve()
    with suppress(InvalidRequest):
        if root := repositories.root_at(path if path.is_dir() else path.parent):
            return Checkout(root, repositories.scopes_at(root)[0])
    return None


def _place_in_checkout(file: File, checkout: Checkout) -> File:
    """Name a file by its place in a checkout, unless a link has led out of that."""
    root = f"{path_to_text(checkout.root)}/"
    if not (file.path and file.path.startswith(root)):
        return file
    return replace(
        file,
        path=file.path.removeprefix(root),
        disk_path=file.path,
        repository=checkout.repository,
        commit=checkout.commit,
        checkout=checkout.id,
    )


def _normalize_file(file: File) -> File:
    """Check a file that was handed over, and give it the line ends of one read from disk."""
    if not (isinstance(file, File) and isinstance(file.text, str)):
        raise InvalidRequest("Give each file as File(name=..., text=...), with text and not bytes.")
    if file.product not in (None, *PRODUCT_NAMES):
        known = ", ".join(PRODUCT_NAMES)
        raise InvalidRequest(
            f"Unknown product {quote_start(str(file.product))}; use one of: {known}."
        )
    text = io.StringIO(file.text.removeprefix("\ufeff"), newline=None).read()
    name = parse_label(file.name, "file's name") or ""
    path = parse_label(file.path, "file's path")
    repository = parse_scope(file.repository) if file.repository else None
    checkout = parse_label(file.checkout, "checkout")
    file = replace(file, disk_path=parse_label(file.disk_path, "file's path"))
    file = replace(file, included_by=parse_label(file.included_by, "including file's path"))
    return replace(file, name=name, path=path, repository=repository, checkout=checkout, text=text)


def _read_sibling_on_disk(path: Path, name: str) -> str:
    return read_text(path.with_name(name))


def _read_given_sibling(texts: dict[PurePosixPath, str], path: PurePosixPath, name: str) -> str:
    return texts.get(path.with_name(name), "")


def _parse_file(
    document: ImportDocument, file: File, date_order: DateOrder | None, read_sibling: ReadSibling
) -> ImportDocument:
    """Parse a file with its product's reader, or else as the format that its name says."""
    text = file.text
    if not text.strip():
        raise rows.NothingToImport("The file is empty; check that it was saved or exported whole.")
    if parsed := recognition.read_product_file(document, file, date_order, read_sibling):
        return parsed
    name = PurePosixPath(document.name)
    if documents.is_markdown_name(name) or documents.is_text_name(name):
        _refuse_unfinished_merge(text)
        document = replace(document, file=file)
        read_markdown = partial(
            markdown.read_markdown, document, date_order=date_order, read_sibling=read_sibling
        )
        if instruction_files.is_instruction_file(file):
            return instruction_files.read_instruction_file(file, read_markdown)
        return read_markdown(text)
    document = replace(document, sha256=hash_content(text))
    if documents.has_json_suffix(name):
        table = list(json_rows.read_json_rows(rows.strip_code_fence(text)))
        _refuse_reshaped_export(table)
    else:
        table = list(csv_rows.read_csv_rows(rows.strip_code_fence(text)))
        if own_csv.is_own_csv(table):
            return own_csv.read_own_csv(document, table, date_order)
    return rows.rows_to_document(document, table, date_order)


def _refuse_unfinished_merge(text: str) -> None:
    """Refuse a file with both sides of a conflict. Marks that a code fence holds are an example."""
    if "<<<<<<< " in text and _CONFLICT_MARK.search(remove_fenced_code(text)):
        raise InvalidRequest("It has git's conflict marks; finish the merge, and import it again.")


def _refuse_reshaped_export(table: list[rows.TableRow | rows.UnreadLine]) -> None:
    """Refuse our export as plain rows: its rejected entries would be promoted with the rest."""
    for row in table:
        if isinstance(row, rows.TableRow) and row.cells.keys() >= {"uid", "history"}:
            raise InvalidRequest(
                "This is a BrainConnect export that no longer has one record a line; use the "
                "original, or convert an array with `jq -c '.[]'`."
            )
