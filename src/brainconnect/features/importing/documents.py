"""What goes into a reader (a `File`), and what comes out (a document of passages)."""

import io
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any, BinaryIO, Literal

from brainconnect.core.model.entry import Confidence, Tier
from brainconnect.core.model.reports import Remark
from brainconnect.core.model.serialization import record
from brainconnect.core.system.files import NotText, decode_text, read_decoded
from brainconnect.features.importing.catalog import PRODUCT_NAMES
from brainconnect.features.importing.records import Share

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx", ".mdc")
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv")
_JSON_OPENING_BYTES = 4
# The remembered version of a row or a passage that has left its file.
GONE = "gone"
# That of a fragment from release 0.1, once the file has passages.
MERGED = "merged"
# Returns the text of the file of this name in the same folder.
ReadSibling = Callable[[str], str]
if TYPE_CHECKING:
    Product = str
else:
    # A literal type, so that the server checks the name and its API description lists them.
    Product = Literal[PRODUCT_NAMES]


@record
class File:
    """A file that is handed over as text."""

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    # As sources show it. Its ending says how to read it.
    name: str
    text: str
    # Where the caller keeps it, so that importing it again adds only changes. Default: the name.
    path: str | None = None
    # The repository's scope, if `path` is relative to one. It is then the same file for everyone.
    repository: str | None = None
    # The commit and the checkout that it was read in, from which later changes are followed.
    commit: str | None = None
    checkout: str | None = None
    # Where the caller keeps a repository's file. An earlier import may know it by that path.
    disk_path: str | None = None
    # The `path` of the instruction file that pulls it in with `@path`, whose rules it then shares.
    included_by: str | None = None
    # It was not asked for by name, so if it holds nothing to import that is no problem.
    in_folder: bool = False
    # What its own text cannot tell, and `import_path` learns from the files around it: the product
    # that keeps it, what it is to that product, and the names behind the ids that it mentions.
    product: Product | None = None
    role: str | None = None
    names: Mapping[str, str] | None = None


@record
class ImportPassage:
    """One row, or one piece of a Markdown file. Times are already in the ledger's form."""

    text: str
    line: int | None
    heading: str | None = None
    external_id: str | None = None
    scope: str | None = None
    kind: str | None = None
    tags: tuple[str, ...] = ()
    at: str | None = None
    thread: str | None = None
    valid_from: str | None = None
    valid_until: str | None = None
    # Its file says that it is no longer true, and perhaps that it never was.
    retired: bool = False
    never_held: bool = False
    # "Row 3: ", where the line alone does not say which row this is.
    row_prefix: str = ""
    key: str | None = None
    data: Mapping[str, Any] | None = None
    proposed_by: str | None = None
    source_ref: str | None = None
    # These two are a reviewer's to give, so they count only when the import promotes.
    confidence: Confidence = "high"
    tier: Tier = "warm"
    # Identifies it at the next import, where neither an id nor its text can.
    identity: str | None = None
    # What its product calls records like it, for the report.
    what: str = "entries"
    # Why its product does not vouch for it. No import promotes it then.
    hold_reason: str | None = None
    # Why its product no longer uses it. It is left out, and an earlier import of it is retired.
    withdrawal_reason: str | None = None


@record
class ImportDocument:
    """One file, parsed into the passages to propose."""

    # Identifies the file from one import to the next.
    location: str
    name: str
    sha256: str = ""
    # The whole text of a Markdown file; a file of rows has none beyond its rows.
    content: str | None = None
    # The file is not incremental, so a passage that it no longer has was removed.
    is_complete: bool = False
    product: str | None = None
    # Set for plain Markdown, which is followed as it changes, and is decided on as a whole.
    file: File | None = None
    # Where it is on this disk, if that is not its `location`. Earlier imports may know it by that.
    disk_location: str | None = None
    # Where its passages belong unless the import names a scope. Default: the caller's repository.
    audience: Literal["everyone", "owner"] | None = None
    passages: tuple[ImportPassage, ...] = ()
    # Input that could not be taken. Any of these makes the import exit with 1.
    problems: tuple[Remark, ...] = ()
    # What was left out on purpose or read with an assumption.
    notes: tuple[Remark, ...] = ()
    left: tuple[Share, ...] = ()


def open_json_lines(path: Path) -> tuple[BinaryIO, str | None]:
    """Open a log or an export as UTF-8 bytes, with a note if it had to be converted.

    These can be too large to hold, and one damaged line must not change how the rest is read. So
    only the opening decides, by its byte-order mark.
    """
    with path.open("rb") as file:
        opening = file.read(_JSON_OPENING_BYTES)
    with suppress(NotText):
        if decode_text(opening).encoding in ("UTF-16", "UTF-32"):
            decoded = read_decoded(path)
            return io.BytesIO(decoded.text.encode()), decoded.note
    return path.open("rb"), None


def mark_retired(passage: ImportPassage) -> ImportPassage:
    """Mark a passage as no longer true. If it ended before it began, it never was."""
    start, end = passage.valid_from, passage.valid_until
    if start and end and end <= start:
        return replace(passage, retired=True, never_held=True, valid_until=None)
    return replace(passage, retired=True)


def is_markdown_name(path: PurePath) -> bool:
    """Return whether a file of this name is read as Markdown."""
    return path.suffix.lower() in MARKDOWN_SUFFIXES or path.name == ".cursorrules"


def has_importable_suffix(path: PurePath) -> bool:
    """Return whether a name ends as Markdown, JSON or a table does."""
    return is_markdown_name(path) or path.suffix.lower() in (*JSON_SUFFIXES, *TABLE_SUFFIXES)


def is_text_name(path: PurePath) -> bool:
    """Return whether a name ends as plain text does, which is read only if it is handed over."""
    return path.suffix.lower() == ".txt"


def is_readable_name(path: PurePath) -> bool:
    """Return whether a file of this name is read when it is handed over."""
    return has_importable_suffix(path) or is_text_name(path)


def is_importable_file(path: Path) -> bool:
    """Return whether a path is an existing file of a type that import reads."""
    return path.is_file() and has_importable_suffix(path)


def has_json_suffix(path: PurePath) -> bool:
    """Return whether a name ends as JSON or JSON Lines does."""
    return path.suffix.lower() in JSON_SUFFIXES
