"""Finds what there is to import under a path, and whose it is. It never writes there."""

import os
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.reports import Remark
from brainconnect.core.system.files import path_to_text
from brainconnect.features.importing import documents, recognition
from brainconnect.features.importing.catalog import load_readers
from brainconnect.features.importing.reader_types import FoundLedger, LedgerReader, ProductFile
from brainconnect.features.importing.records import Share

_SKIPPED_FOLDERS = {"templates": "templates", "_templates": "templates", "node_modules": "packages"}


@dataclass
class FoundFiles:
    root: Path
    files: list[Path] = field(default_factory=list)
    # For those of the files that another product keeps.
    parts: dict[Path, ProductFile] = field(default_factory=dict)
    # Whole ledgers, with statuses and history, in the order in which to import them.
    ledgers: list[tuple[LedgerReader, FoundLedger]] = field(default_factory=list)
    # All that is passed over, and what cannot be listed.
    left: list[Share] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)
    problems: list[Remark] = field(default_factory=list)

    def name(self, path: Path) -> str:
        """The path as the person would recognise it: from the imported folder's own name down."""
        return path_to_text(Path(self.root.name, path.relative_to(self.root)))


def discover_files(named: Path) -> FoundFiles:
    if not named.exists():
        raise InvalidRequest(f"There is no file or folder {named}; check the path.")
    # A link keeps the name that the person gave.
    listing = FoundFiles(Path(os.path.abspath(named)))  # noqa: PTH100
    if named.is_dir():
        _walk(listing)
    else:
        _add_named_file(listing)
    if not (listing.files or listing.ledgers or listing.left):
        if listing.problems:
            raise InvalidRequest(f"{listing.problems[0].file}: {listing.problems[0].message}")
        raise InvalidRequest(
            f"{named} holds no .md, .jsonl, .json, .csv or .tsv file to import; check the path."
        )
    listing.files.sort()
    listing.ledgers.sort(key=lambda pair: not pair[0].is_export)
    return listing


def _add_named_file(listing: FoundFiles) -> None:
    path = listing.root
    if _add_ledger_file(listing, path, is_named=True):
        return
    if documents.is_importable_file(path):
        layout = recognition.find_enclosing_layout(path)
        placed = layout and layout(path)
        # Asked for by name, even an index or a log is read.
        _add_file(listing, path, placed if isinstance(placed, ProductFile) else None)
    elif part := recognition.recognise_unnamed_json(path):
        _add_file(listing, path, part)
    else:
        ledger_files = "".join(f", a {one.file_name}" for one in _ledger_readers() if one.file_name)
        raise InvalidRequest(
            f"{path.name} is not a type that import reads; give a .jsonl, .json, .csv, .tsv or "
            f".md file{ledger_files} or a folder, and unpack an archive first."
        )


def _walk(listing: FoundFiles) -> None:
    def unlisted(error: OSError) -> None:
        message = f"Cannot be read ({error.strerror}); check its rights."
        listing.problems.append(Remark(listing.name(Path(error.filename)), None, message))

    layouts = {listing.root.parent: recognition.find_enclosing_layout(listing.root)}
    for within, subfolders, names in os.walk(listing.root, onerror=unlisted):
        folder = Path(within)
        if _add_ledger_folder(listing, folder):
            subfolders.clear()
            continue
        layout = layouts[folder] = recognition.find_layout(folder, layouts[folder.parent])
        for path in sorted(folder / name for name in (*subfolders, *names)):
            if path.name in names and _is_plain_file(path) and _add_ledger_file(listing, path):
                continue
            if reason := _why_skipped(path):
                listing.notes.append(Remark(listing.name(path), None, f"Skipped: {reason}."))
                if path.name in subfolders:
                    subfolders.remove(path.name)
            elif path.name in names:
                _add_file(listing, path, layout(path) if layout else None)


def _add_file(listing: FoundFiles, path: Path, placed: ProductFile | Share | None) -> None:
    if isinstance(placed, Share):
        listing.left.append(placed)
        return
    listing.files.append(path)
    if placed:
        listing.parts[path] = placed


def _add_ledger_folder(listing: FoundFiles, folder: Path) -> bool:
    """Add the ledger that a folder holds, and tell whether the folder is a ledger's.

    Its raw and rendered pages must not be read as notes, even if its database is missing.
    """
    for reader in _ledger_readers():
        try:
            if reader.recognises_folder and (found := reader.recognises_folder(folder)):
                listing.ledgers.append((reader, found))
                return True
        except InvalidRequest as error:
            listing.problems.append(Remark(listing.name(folder), None, str(error)))
            return True
    return False


def _add_ledger_file(listing: FoundFiles, path: Path, *, is_named: bool = False) -> bool:
    """Add a file if it is a whole ledger, and tell whether it is."""
    for reader in _ledger_readers():
        if found := reader.recognises(path, is_named):
            listing.ledgers.append((reader, found))
            return True
    return False


@cache
def _ledger_readers() -> list[LedgerReader]:
    return [reader for _, reader in load_readers("ledger")]


def _is_plain_file(path: Path) -> bool:
    return not path.is_symlink() and not path.name.startswith(".") and path.is_file()


def _why_skipped(path: Path) -> str | None:
    if path.name.startswith("."):
        return "hidden"
    if path.is_symlink():
        return "a link, which could lead outside the folder"
    if path.is_dir():
        kind = _SKIPPED_FOLDERS.get(path.name.lower())
        return kind and f"a folder of {kind}; import it by name if you want it"
    return None if documents.is_importable_file(path) else "not a type that import reads"
