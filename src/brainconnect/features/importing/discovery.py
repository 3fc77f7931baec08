"""Finds the files to import under a path, and which product each belongs to. It only reads."""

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
    """What there is to import under one path."""

    root: Path
    files: list[Path] = field(default_factory=list)
    # For those of the files that another product keeps.
    product_files: dict[Path, ProductFile] = field(default_factory=dict)
    # Whole ledgers, with statuses and history, in the order in which to import them.
    ledgers: list[tuple[LedgerReader, FoundLedger]] = field(default_factory=list)
    # For those of the files that an instruction file pulls in: its path in the repository.
    included_by: dict[Path, str] = field(default_factory=dict)
    # The root is a repository's, whose own name is no part of its files' names.
    is_checkout: bool = False
    # What is passed over on purpose, and what cannot be listed.
    left: list[Share] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)
    problems: list[Remark] = field(default_factory=list)

    def display_name(self, path: Path) -> str:
        """Return a path as reports show it: from the imported folder's own name down."""
        top = "" if self.is_checkout else self.root.name
        return path_to_text(Path(top, path.relative_to(self.root)))


def discover_files(path: Path) -> FoundFiles:
    """List what there is to import in a file or folder, and refuse if there is nothing."""
    if not path.exists():
        raise InvalidRequest(f"There is no file or folder {path}; check the path.")
    # A link keeps the name that the person gave.
    found_files = FoundFiles(Path(os.path.abspath(path)))  # noqa: PTH100
    if path.is_dir():
        _walk(found_files)
    else:
        _add_named_file(found_files)
    if not (found_files.files or found_files.ledgers or found_files.left):
        if found_files.problems:
            raise InvalidRequest(
                f"{found_files.problems[0].file}: {found_files.problems[0].message}"
            )
        raise InvalidRequest(
            f"{path} holds no .md, .jsonl, .json, .csv or .tsv file to import; check the path."
        )
    found_files.files.sort()
    found_files.ledgers.sort(key=lambda pair: not pair[0].is_export)
    return found_files


def _add_named_file(found_files: FoundFiles) -> None:
    path = found_files.root
    if _add_ledger_file(found_files, path, is_named=True):
        return
    if documents.is_importable_file(path):
        layout = recognition.find_enclosing_layout(path)
        classified = layout(path) if layout else None
        # Asked for by name, even an index or a log is read.
        _add_file(found_files, path, classified if isinstance(classified, ProductFile) else None)
    elif product_file := recognition.recognise_unnamed_json(path):
        _add_file(found_files, path, product_file)
    else:
        ledger_files = "".join(
            f", a {reader.file_name}" for reader in _ledger_readers() if reader.file_name
        )
        raise InvalidRequest(
            f"{path.name} is not a type that import reads; give a .jsonl, .json, .csv, .tsv or "
            f".md file{ledger_files} or a folder, and unpack an archive first."
        )


def _walk(found_files: FoundFiles) -> None:
    """Add everything under a folder, reading each subfolder by the layout of its product."""

    def report_error(error: OSError) -> None:
        message = f"Cannot be read ({error.strerror}); check its rights."
        found_files.problems.append(
            Remark(found_files.display_name(Path(error.filename)), None, message)
        )

    layouts = {found_files.root.parent: recognition.find_enclosing_layout(found_files.root)}
    for folder_name, subfolders, names in os.walk(found_files.root, onerror=report_error):
        folder = Path(folder_name)
        if _add_ledger_folder(found_files, folder):
            subfolders.clear()
            continue
        layout = layouts[folder] = recognition.find_layout(folder, layouts[folder.parent])
        for path in sorted(folder / name for name in (*subfolders, *names)):
            if path.name in names and _is_plain_file(path) and _add_ledger_file(found_files, path):
                continue
            if reason := _why_skipped(path):
                found_files.notes.append(
                    Remark(found_files.display_name(path), None, f"Skipped: {reason}.")
                )
                if path.name in subfolders:
                    subfolders.remove(path.name)
            elif path.name in names:
                _add_file(found_files, path, layout(path) if layout else None)


def _add_file(found_files: FoundFiles, path: Path, classified: ProductFile | Share | None) -> None:
    """Add a file, unless its product's layout gave a `Share` that says why to leave it."""
    if isinstance(classified, Share):
        found_files.left.append(classified)
        return
    found_files.files.append(path)
    if classified:
        found_files.product_files[path] = classified


def _add_ledger_folder(found_files: FoundFiles, folder: Path) -> bool:
    """Add the ledger that a folder holds, and tell whether the folder is a ledger's.

    Its raw and rendered pages must not be read as notes, even if its database is missing.
    """
    for reader in _ledger_readers():
        try:
            if reader.recognises_folder and (found_ledger := reader.recognises_folder(folder)):
                found_files.ledgers.append((reader, found_ledger))
                return True
        except InvalidRequest as error:
            found_files.problems.append(Remark(found_files.display_name(folder), None, str(error)))
            return True
    return False


def _add_ledger_file(found_files: FoundFiles, path: Path, *, is_named: bool = False) -> bool:
    """Add a file if it is a whole ledger, and tell whether it is."""
    for reader in _ledger_readers():
        if found_ledger := reader.recognises(path, is_named):
            found_files.ledgers.append((reader, found_ledger))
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
        return f"a folder of {kind}; import it by name if you want it" if kind else None
    return None if documents.is_importable_file(path) else "not a type that import reads"
