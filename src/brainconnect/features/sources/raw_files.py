"""Keeps sources as files under `raw/` in the home, named by and checked against their hashes."""

import re
from collections.abc import Iterable
from pathlib import Path

from brainconnect.core.ledger.access import scope_parameters
from brainconnect.core.model.document import SOURCE_STATUSES, Document
from brainconnect.core.model.errors import BackendError
from brainconnect.core.store.transaction import NO_LIMIT, Transaction
from brainconnect.core.system.files import PARTIAL_PREFIX, write_atomically
from brainconnect.features.sources.documents import hash_bytes
from brainconnect.features.sources.records import Evidence

INDEX_PATH = "raw/INDEX.md"
_INDEX_HEADING = (
    "# Sources\n\nWritten by `brainconnect evidence index`. Nothing here is reviewed.\n"
)
_DATASET_SUFFIX = re.compile(r"(?i)\.(?:csv|tsv|jsonl?|ndjson)$")
_SUFFIX_FOR_TYPE = {
    "application/pdf": "pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
}


def write_source_file(tx: Transaction, home: Path, document: Document) -> Evidence:
    """Write a source's original, or else its text, or verify the file that is there.

    A file that differs is reported, and left as it is.
    """
    if document.original_hash:
        content = bytes(tx.value("original_of", id=document.id) or b"")
    else:
        content = (tx.value("source_text", id=document.id) or "").encode()
    path = home / _build_path(document)
    error = None
    is_written = False
    try:
        if hash_bytes(content) != document.hash:
            error = "The ledger's copy does not match its hash; restore the ledger from a backup."
        elif not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, content)
            is_written = True
        elif hash_bytes(path.read_bytes()) != document.hash:
            error = "The file has been changed; move it away, and it will be written again."
    except OSError as failure:
        error = f"The file cannot be written or read ({failure.strerror})."
    return Evidence(
        source_id=document.id,
        bucket=_choose_bucket(document),
        old_path=document.location,
        new_path=_build_path(document),
        moved=is_written,
        error=error,
    )


def write_index(home: Path, documents: Iterable[Document]) -> None:
    """Write `raw/INDEX.md`, a table of those documents that have a file."""
    lines = [
        _INDEX_HEADING,
        "| Source | File | Scope | Status | SHA-256 |",
        "|---|---|---|---|---|",
    ]
    for document in documents:
        file = _build_path(document)
        if (home / file).exists():
            link = f"[{_escape_markdown(document.title)}](<{file.removeprefix('raw/')}>)"
            scope = _escape_markdown(document.scope)
            lines.append(
                f"| {document.id} | {link} | {scope} | {document.status} | {document.hash} |"
            )
    path = home / INDEX_PATH
    try:
        if path.exists() and not path.read_bytes().startswith(_INDEX_HEADING.encode()):
            raise BackendError(f"{path} is not one that we wrote; move it away, and try again.")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, "\n".join([*lines, ""]).encode())
    except OSError as error:
        raise BackendError(
            f"{path} cannot be written ({error.strerror}); check its folder."
        ) from None


def remove_erased_files(tx: Transaction, home: Path) -> list[str]:
    """Delete the files that hold erased text, and renew the index. Returns any warnings.

    Those are the files of erased sources, and the earlier files of sources that had a part cut out.
    """
    if not (home / "raw").is_dir():
        return []
    erased = tx.documents("erased_documents")
    statuses = [status for status in SOURCE_STATUSES if status != "erased"]
    listed = tx.documents(
        "documents_by_status", statuses=statuses, limit=NO_LIMIT, **scope_parameters(None)
    )
    erased_ids = {document.id for document in erased}
    remaining = [document for document in listed if document.id not in erased_ids]
    # A source in another scope, or one that was added again, may have the same file.
    files_to_keep = {home / _build_path(document) for document in remaining}
    wholly_erased = [document for document in erased if document.text_hash]
    partly_erased = [document for document in remaining if document.hashes_since_cut]
    # A write that was cut short may have left erased text behind too.
    files = set((home / "raw").rglob(f"{PARTIAL_PREFIX}*"))
    for document in wholly_erased:
        files |= _find_files(home, document, [document.hash, *document.hashes_since_cut])
    for document in partly_erased:
        files |= _find_files(home, document, document.hashes_since_cut[:-1])
    warnings = []
    for file in sorted(files - files_to_keep):
        try:
            file.unlink(missing_ok=True)
        except OSError as error:
            warnings.append(f"{file} cannot be deleted ({error.strerror}); delete it yourself.")
    if (wholly_erased or partly_erased) and (home / INDEX_PATH).exists():
        try:
            write_index(home, remaining)
        except BackendError as error:
            warnings.append(str(error))
    return warnings


def _build_path(document: Document) -> str:
    """Return the path in the home of a source's file.

    The name has only lower-case letters, digits and hyphens, which every file system keeps apart.
    """
    slug = "-".join(re.findall(r"[^\W_]+", document.title.lower()))[:50].rstrip("-") or "source"
    if not document.original_hash:
        suffix = "txt"
    elif image_type := re.fullmatch(r"image/([a-z]+)", document.mime_type):
        suffix = image_type[1]
    else:
        suffix = _SUFFIX_FOR_TYPE.get(document.mime_type, "bin")
    year = document.recorded_at[:4]
    return f"raw/{_choose_bucket(document)}/{year}/{slug}-{document.hash[:8]}.{suffix}"


def _choose_bucket(document: Document) -> str:
    """Return the folder under `raw/` for this kind of source."""
    if document.origin.startswith("session/"):
        return "sessions"
    if document.origin == "transcript":
        return "transcripts"
    if document.mime_type.startswith("image/"):
        return "images"
    if document.url:
        return "web"
    if _DATASET_SUFFIX.search(document.location):
        return "datasets"
    if document.mime_type.startswith("application/"):
        return "documents"
    return "uncategorized"


def _find_files(home: Path, document: Document, hashes: Iterable[str]) -> set[Path]:
    """Return a source's files by their hashes, since the title in their names may be erased."""
    endings = tuple(f"-{file_hash[:8]}" for file_hash in hashes)
    folder = (home / _build_path(document)).parent
    return {file for file in folder.glob("*") if file.stem.endswith(endings)}


def _escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&!~])", r"\\\1", text)
