"""`raw/`: each source as a file, named by its hash and checked against it."""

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
_HEADING = "# Sources\n\nWritten by `brainconnect evidence index`. Nothing here is reviewed.\n"
_DATA = re.compile(r"(?i)\.(?:csv|tsv|jsonl?|ndjson)$")
_SUFFIXES = {
    "application/pdf": "pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
}


def choose_bucket(document: Document) -> str:
    rules = {
        "sessions": document.origin.startswith("session/"),
        "transcripts": document.origin == "transcript",
        "images": document.mime_type.startswith("image/"),
        "web": document.url,
        "datasets": _DATA.search(document.location),
        "documents": document.mime_type.startswith("application/"),
    }
    return next((name for name, applies in rules.items() if applies), "uncategorized")


def build_path(document: Document) -> str:
    """Lower-case letters and digits alone, which every file system keeps apart."""
    slug = "-".join(re.findall(r"[^\W_]+", document.title.lower()))[:50].rstrip("-") or "source"
    image = re.fullmatch(r"image/([a-z]+)", document.mime_type)
    suffix = image[1] if image else _SUFFIXES.get(document.mime_type, "bin")
    name = f"{slug}-{document.hash[:8]}.{suffix if document.original_hash else 'txt'}"
    return f"raw/{choose_bucket(document)}/{document.recorded_at[:4]}/{name}"


def write_source_file(tx: Transaction, home: Path, document: Document) -> Evidence:
    """A file that is there and differs is reported, and left as it is."""
    if document.original_hash:
        content = bytes(tx.value("original_of", id=document.id) or b"")
    else:
        content = (tx.value("source_text", id=document.id) or "").encode()
    path, error, is_written = home / build_path(document), None, False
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
        bucket=choose_bucket(document),
        old_path=document.location,
        new_path=build_path(document),
        moved=is_written,
        error=error,
    )


def write_index(home: Path, documents: Iterable[Document]) -> None:
    lines = [_HEADING, "| Source | File | Scope | Status | SHA-256 |", "|---|---|---|---|---|"]
    for one in (document for document in documents if (home / build_path(document)).exists()):
        link = f"[{_as_text(one.title)}](<{build_path(one).removeprefix('raw/')}>)"
        lines.append(f"| {one.id} | {link} | {_as_text(one.scope)} | {one.status} | {one.hash} |")
    path = home / INDEX_PATH
    try:
        if path.exists() and not path.read_bytes().startswith(_HEADING.encode()):
            raise BackendError(f"{path} is not one that we wrote; move it away, and try again.")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, "\n".join([*lines, ""]).encode())
    except OSError as error:
        raise BackendError(
            f"{path} cannot be written ({error.strerror}); check its folder."
        ) from None


def remove_erased_files(tx: Transaction, home: Path) -> list[str]:
    """Delete the files of erased or cut sources, and renew the index. Returns any warnings."""
    if not (home / "raw").is_dir():
        return []
    erased = tx.documents("erased_documents")
    statuses = [status for status in SOURCE_STATUSES if status != "erased"]
    listed = tx.documents(
        "documents_by_status", statuses=statuses, limit=NO_LIMIT, **scope_parameters(None)
    )
    erased_ids = {document.id for document in erased}
    standing = [document for document in listed if document.id not in erased_ids]
    # A source in another scope, or one that was added again, may have the same file.
    wanted = {home / build_path(document) for document in standing}
    # The title in a file's name may have been erased too, so it is found by its hash.
    gone = [(one, [one.hash, *one.hashes_since_cut]) for one in erased if one.text_hash]
    gone += [(one, one.hashes_since_cut[:-1]) for one in standing if one.hashes_since_cut]
    files = {
        file
        for document, hashes in gone
        for file in (home / build_path(document)).parent.glob("*")
        if file.stem.endswith(tuple(f"-{one[:8]}" for one in hashes))
    }
    warnings = []
    for file in sorted((files | set((home / "raw").rglob(f"{PARTIAL_PREFIX}*"))) - wanted):
        try:
            file.unlink(missing_ok=True)
        except OSError as error:
            warnings.append(f"{file} cannot be deleted ({error.strerror}); delete it yourself.")
    if gone and (home / INDEX_PATH).exists():
        try:
            write_index(home, standing)
        except BackendError as error:
            warnings.append(str(error))
    return warnings


def _as_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&!~])", r"\\\1", text)
