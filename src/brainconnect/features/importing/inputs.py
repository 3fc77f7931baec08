"""Gathers all that one import was asked for: files, databases and whole ledgers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import BackendError, InvalidRequest, describe_missing_extra
from brainconnect.core.model.reports import Remark
from brainconnect.core.model.times import DateOrder
from brainconnect.core.operations.repositories import Repositories
from brainconnect.core.operations.session import Session
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.features.importing import files, knowledge, named_instructions, recognition
from brainconnect.features.importing.catalog import load_readers
from brainconnect.features.importing.discovery import FoundFiles, discover_files
from brainconnect.features.importing.documents import File, ImportDocument
from brainconnect.features.importing.reader_types import DatabaseReader
from brainconnect.features.importing.records import ImportReport, KnowledgeFile, Share, sum_shares
from brainconnect.features.importing.reports import explain_failure, mask_remark


@dataclass
class ImportInputs:
    """The inputs of one import, with what was noticed while they were gathered."""

    # What was found under each path.
    discoveries: list[FoundFiles] = field(default_factory=list)
    # The tables of databases.
    tables: list[File] = field(default_factory=list)
    left: list[Share] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)
    problems: list[Remark] = field(default_factory=list)
    found: tuple[KnowledgeFile, ...] = ()

    @property
    def count(self) -> int:
        """How many files and tables there are, apart from whole ledgers."""
        return sum(len(found_files.files) for found_files in self.discoveries) + len(self.tables)

    def read_documents(
        self, repositories: Repositories, date_order: DateOrder | None
    ) -> Iterator[ImportDocument]:
        """Parse the files and tables, one at a time."""
        for found_files in self.discoveries:
            yield from files.read_found_files(found_files, repositories, date_order)
        for table in self.tables:
            yield files.read_file(table, table.path or "", date_order)

    def import_ledgers(
        self, ledger: Ledger, actor: Actor, scope: str | None, *, promote: bool
    ) -> list[ImportReport]:
        """Import the whole ledgers. Do this first, while their entries' ids are still free."""
        reports = []
        for found_files in self.discoveries:
            for reader, found_ledger in found_files.ledgers:
                is_within = found_ledger.database.is_relative_to(found_files.root)
                path = found_ledger.database if is_within else found_ledger.folder
                with self._catch_problem(found_files, path):
                    name = found_files.display_name(path)
                    reports.append(
                        reader.read(ledger, actor, found_ledger, name, scope, promote=promote)
                    )
                    if scope and reader.is_export:
                        message = "--scope does not apply: each entry of an export has its own."
                        self.notes.append(Remark(name, None, message))
        return reports

    def note_untagged_ledgers(self) -> None:
        """Say that tags are not added to a whole ledger's entries."""
        message = "--tags does not apply: a ledger's entries are copied as they are."
        for found_files in self.discoveries:
            for _, found_ledger in found_files.ledgers:
                self.notes.append(Remark(found_ledger.database.name, None, message))

    def refuse_ledgers(self) -> None:
        """Refuse if there is a whole ledger, since a server never takes another's history."""
        for found_files in self.discoveries:
            for reader, found_ledger in found_files.ledgers:
                raise InvalidRequest(
                    f"{found_ledger.database.name} is {reader.what}, whose history cannot go "
                    "through a server, so nothing was imported; import it on the server's host, "
                    "without BRAINCONNECT_URL."
                )

    def add_findings(self, report: ImportReport) -> ImportReport:
        """Add what was passed over or noted while the files were found and loaded."""
        notes = [
            *(note for found_files in self.discoveries for note in found_files.notes),
            *self.notes,
        ]
        return replace(
            report,
            left=sum_shares((*report.left, *self.left)),
            notes=(*map(mask_remark, notes), *report.notes),
            problems=(*map(mask_remark, self.problems), *report.problems),
            found=self.found,
        )

    @contextmanager
    def _catch_problem(self, found_files: FoundFiles, path: Path) -> Iterator[None]:
        """Report a ledger that cannot be read as a problem, and go on with the rest."""
        name = found_files.display_name(path)
        saved = f"Saved: nothing of {mask_secrets(name)}, but any exports before it."
        try:
            with explain_failure(lambda: saved):
                yield
        except InvalidRequest as error:
            self.problems.append(Remark(name, None, str(error)))


def gather_inputs(session: Session, sources: Sequence[Path | str]) -> ImportInputs:
    """Find what there is to import in each source, which is a path or a PostgreSQL URL.

    With no source, find the knowledge of the repository around the session's folder.
    """
    if not sources:
        search = knowledge.search_repository(session)
        return ImportInputs(discoveries=search.to_discoveries(), found=search.describe().files)
    inputs = ImportInputs()
    for source in sources:
        if isinstance(source, str):
            _add_database(inputs, source)
        else:
            found_files = discover_files(source)
            inputs.discoveries.append(found_files)
            inputs.left += found_files.left
            inputs.problems += found_files.problems
    inputs.discoveries += named_instructions.add_context(session, inputs.discoveries)
    with_names = recognition.collect_names_on_disk(
        path for found_files in inputs.discoveries for path in found_files.files
    )
    for found_files in inputs.discoveries:
        found_files.product_files |= {
            path: with_names[path] for path in found_files.files if path in with_names
        }
    return inputs


def _add_database(inputs: ImportInputs, url: str) -> None:
    """Read a database with the importer that recognises its URL, and add its tables."""
    try:
        readers: list[DatabaseReader] = [reader for _, reader in load_readers("database")]
    except ImportError:
        raise BackendError(describe_missing_extra("Reading from PostgreSQL", "postgres")) from None
    reader = next((reader for reader in readers if reader.recognises(url)), None)
    if reader is None:
        raise InvalidRequest("No importer reads this database; see `brainconnect import --help`.")
    snapshot = reader.read(url)
    inputs.tables += snapshot.files
    inputs.left += snapshot.left
    inputs.problems += snapshot.problems
    if not snapshot.files:
        inputs.notes.append(Remark(snapshot.name, None, "The database has no memories to import."))
