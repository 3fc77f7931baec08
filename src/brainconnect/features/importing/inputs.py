"""All that one import was asked for: files, other products' databases, and whole ledgers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import BackendError, InvalidRequest, describe_missing_extra
from brainconnect.core.model.reports import Remark
from brainconnect.core.model.times import DateOrder
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.features.importing import files, recognition
from brainconnect.features.importing.catalog import load_readers
from brainconnect.features.importing.discovery import FoundFiles, discover_files
from brainconnect.features.importing.documents import File, ImportDocument
from brainconnect.features.importing.reader_types import DatabaseReader
from brainconnect.features.importing.records import ImportReport, Share, sum_shares
from brainconnect.features.importing.reports import explain_failure, mask_remark


@dataclass
class ImportInputs:
    listings: list[FoundFiles] = field(default_factory=list)
    # The tables of databases.
    rows: list[File] = field(default_factory=list)
    left: list[Share] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)
    problems: list[Remark] = field(default_factory=list)

    @property
    def count(self) -> int:
        return sum(len(listing.files) for listing in self.listings) + len(self.rows)

    def documents(self, order: DateOrder | None) -> Iterator[ImportDocument]:
        for listing in self.listings:
            yield from files.read_found_files(listing, order)
        for table in self.rows:
            yield files.read_file(table, table.path or "", order)

    def take_ledgers(
        self, ledger: Ledger, actor: Actor, scope: str | None, *, promote: bool
    ) -> list[ImportReport]:
        """These go first, since only an empty ledger is sure to have their numbers free."""
        reports = []
        for listing in self.listings:
            for reader, found in listing.ledgers:
                is_within = found.database.is_relative_to(listing.root)
                path = found.database if is_within else found.folder
                with self._going_on(listing, path):
                    name = listing.name(path)
                    reports.append(reader.read(ledger, actor, found, name, scope, promote=promote))
                    if scope and reader.is_export:
                        message = "--scope does not apply: each entry of an export has its own."
                        self.notes.append(Remark(name, None, message))
        return reports

    def refuse_ledgers(self) -> None:
        """A server takes proposals and decisions one by one, never another ledger's history."""
        for listing in self.listings:
            for reader, found in listing.ledgers:
                raise InvalidRequest(
                    f"{found.database.name} is {reader.what}, whose history cannot go through a "
                    "server, so nothing was imported; import it on the server's host, without "
                    "BRAINCONNECT_URL."
                )

    def completed(self, report: ImportReport) -> ImportReport:
        """Add what was passed over or noted while the files were found and loaded."""
        notes = [*(note for listing in self.listings for note in listing.notes), *self.notes]
        return replace(
            report,
            left=sum_shares((*report.left, *self.left)),
            notes=(*map(mask_remark, notes), *report.notes),
            problems=(*map(mask_remark, self.problems), *report.problems),
        )

    @contextmanager
    def _going_on(self, listing: FoundFiles, path: Path) -> Iterator[None]:
        saved = f"Saved: nothing of {mask_secrets(listing.name(path))}, but any exports before it."
        try:
            with explain_failure(lambda: saved):
                yield
        except InvalidRequest as error:
            self.problems.append(Remark(listing.name(path), None, str(error)))


def gather_inputs(sources: Sequence[Path | str]) -> ImportInputs:
    """A string is a PostgreSQL URL."""
    inputs = ImportInputs()
    for source in sources:
        if isinstance(source, str):
            _add_database(inputs, source)
        else:
            inputs.listings.append(listing := discover_files(source))
            inputs.left += listing.left
            inputs.problems += listing.problems
    named = recognition.collect_names_on_disk(path for one in inputs.listings for path in one.files)
    for listing in inputs.listings:
        listing.parts |= {path: named[path] for path in listing.files if path in named}
    return inputs


def _add_database(inputs: ImportInputs, url: str) -> None:
    try:
        readers: list[DatabaseReader] = [reader for _, reader in load_readers("database")]
    except ImportError:
        raise BackendError(describe_missing_extra("Reading from PostgreSQL", "postgres")) from None
    reader = next((reader for reader in readers if reader.recognises(url)), None)
    if reader is None:
        raise InvalidRequest("No importer reads this database; see `brainconnect import --help`.")
    snapshot = reader.read(url)
    inputs.rows += snapshot.files
    inputs.left += snapshot.left
    inputs.problems += snapshot.problems
    if not snapshot.files:
        inputs.notes.append(Remark(snapshot.name, None, "The database has no memories to import."))
