"""The kinds of `READER` that an importer's module can provide, and what they return."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.reports import Remark
from brainconnect.core.model.serialization import record
from brainconnect.core.model.times import DateOrder
from brainconnect.features.importing.documents import File, ImportDocument, Product, ReadSibling
from brainconnect.features.importing.records import ImportReport, Share


class ProductFile(NamedTuple):
    """What a file is to the product that keeps it."""

    product: Product
    role: str | None = None
    names: Mapping[str, str] | None = None
    # Where it lay before the product moved it, which is how earlier imports know it.
    moved_from: Path | None = None


# For each file in a product's folder: how to read it, why to leave it, or None for a plain file.
FolderLayout = Callable[[Path], ProductFile | Share | None]


@record
class FileReader:
    """Turns one file into passages, which the import then proposes."""

    read: Callable[[ImportDocument, File, DateOrder | None, ReadSibling], ImportDocument]
    # Tells by its text whether a file is this product's. It is asked about files with these
    # endings, and may be given only the start of the text.
    recognises: Callable[[File], bool] | None = None
    suffixes: tuple[str, ...] = ()
    # Recognises a folder of this product, and says what each file in it is.
    layout: Callable[[Path], FolderLayout | None] | None = None
    # The same for a folder above the imported path. It is also given the name of the child that
    # leads there.
    layout_above: Callable[[Path, str], FolderLayout | None] | None = None
    # Its signs are weak, so it is asked after all the others.
    is_fallback: bool = False
    # For files that refer to each other by id: finds each id's name in one folder's texts.
    collect_names: Callable[[Iterable[str]], dict[str, str]] | None = None


class FoundLedger(NamedTuple):
    """Where a whole ledger is."""

    database: Path
    # The paths of its sources start here.
    folder: Path
    # The folder was asked for, so all that is in it has to be accounted for.
    is_whole: bool = False


class ReadLedger(Protocol):
    """Copies a ledger into ours. `name` is what the report calls it."""

    def __call__(
        self,
        ledger: Ledger,
        actor: Actor,
        found: FoundLedger,
        name: str,
        scope: str | None,
        /,
        *,
        promote: bool,
    ) -> ImportReport: ...


@record
class LedgerReader:
    """Brings in a whole ledger, with its statuses and history."""

    # Is given a file, and whether the person named it, as opposed to a folder that holds it.
    recognises: Callable[[Path, bool], FoundLedger | None]
    read: ReadLedger
    # What messages call it, such as "a database".
    what: str
    # A folder that it recognises, or raises InvalidRequest for, is not searched any further.
    recognises_folder: Callable[[Path], FoundLedger | None] | None = None
    # Its usual file name, for the message that lists what can be imported.
    file_name: str | None = None
    # An export keeps its entries' numbers and scopes, so it goes first and ignores --scope.
    is_export: bool = False


@dataclass
class DatabaseSnapshot:
    """The tables of a database, each as a file for a `FileReader`."""

    product: str
    # Without the user or the password.
    location: str
    files: list[File] = field(default_factory=list)
    left: list[Share] = field(default_factory=list)
    problems: list[Remark] = field(default_factory=list)

    @property
    def name(self) -> str:
        """What the report calls the database."""
        return self.location.rpartition("/")[2] or self.product

    def skip(self, what: str, why: str, count: int = 1) -> None:
        """Count records that are left out on purpose."""
        self.left.append(Share(product=self.product, what=what, count=count, why=why))

    def add_problem(self, table: str, message: str) -> None:
        """Report a table that could not be read."""
        self.problems.append(Remark(f"{self.name}/{table}", None, message))


@record
class DatabaseReader:
    """Reads a database server's tables, given its URL."""

    recognises: Callable[[str], bool]
    read: Callable[[str], DatabaseSnapshot]
