"""What the readers make of a file."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Passage:
    """One row, or one piece of a Markdown file. Times are already in the ledger's form."""

    text: str
    line: int
    heading: str | None = None
    external_id: str | None = None
    scope: str | None = None
    kind: str | None = None
    tags: tuple[str, ...] = ()
    at: str | None = None
    thread: str | None = None
    valid_from: str | None = None
    valid_until: str | None = None
    # Its record says that it no longer holds.
    retired: bool = False


@dataclass(frozen=True)
class Remark:
    """Something the person should know about a place in a file."""

    file: str
    line: int | None
    message: str


@dataclass(frozen=True, kw_only=True)
class Document:
    path: Path
    # The path as the person would recognise it: from the imported folder's own name down.
    name: str
    sha256: str = ""
    # The whole text of a Markdown file; a file of rows has none beyond its rows.
    content: str | None = None
    passages: tuple[Passage, ...] = ()
    # Input that could not be taken. Any of these makes the import exit with 1.
    problems: tuple[Remark, ...] = ()
    # What was left out on purpose or read with an assumption.
    notes: tuple[Remark, ...] = ()
