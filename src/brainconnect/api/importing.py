"""Importing files: from this machine's disk, or as text that a caller hands over."""

import os
from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING

from brainconnect.api import config, workspace
from brainconnect.api.operation import Many, Session, operation, several, unwatched
from brainconnect.domain import limits, text
from brainconnect.domain.errors import InvalidRequest
from brainconnect.domain.reports import ImportReport, Progress, Remark
from brainconnect.domain.scope import Scope
from brainconnect.domain.times import DateOrder
from brainconnect.ingest.documents import Document, File, storable_path
from brainconnect.ledger import drafts, upkeep
from brainconnect.ledger.journal import Ledger
from brainconnect.search.finder import Finder

if TYPE_CHECKING:
    from brainconnect.ingest.files import Listing

_DATE_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy")
# The rest of a request is a scope and a few flags.
_FILE_BYTES_A_REQUEST = limits.REQUEST_BYTES - 10_000


class Importing(Session):
    @operation("review", "local")
    def import_path(
        self,
        path: Many[config.PathLike],
        *,
        scope: str | Scope | None = None,
        promote: bool = False,
        dry_run: bool = False,
        date_order: DateOrder | None = None,
        progress: Progress | None = None,
    ) -> ImportReport:
        """Import files or folders. Good rows land; bad ones are in the report's `problems`."""
        from brainconnect.ingest import files

        order, progress = _order(date_order), progress or unwatched
        paths = several(path)
        if not paths or not all(isinstance(one, str | os.PathLike) and one != "" for one in paths):
            raise InvalidRequest("The path is empty; name a file or a folder.")
        found = [files.discover(Path(one)) for one in paths]
        total = sum(len(listing.files) for listing in found)
        if self._remote:

            def send(batch: list[File]) -> ImportReport:
                return self.import_files(
                    batch, scope=scope, promote=promote, dry_run=dry_run, date_order=order
                )

            report = replace(_sent(found, send, total, progress), files=total)
        else:
            documents = (one for listing in found for one in files.read_all(listing, order))
            report = self._import(documents, total, scope, promote, dry_run, progress)
        skipped = files.passed_over(found)
        return replace(
            report, problems=skipped[0] + report.problems, notes=skipped[1] + report.notes
        )

    @operation("review", "upkeep")
    def import_files(
        self,
        files: Many[File],
        *,
        scope: str | Scope | None = None,
        promote: bool = False,
        dry_run: bool = False,
        date_order: DateOrder | None = None,
    ) -> ImportReport:
        """Import files given as text, as `import_path` does. Each name's ending says its format."""
        from brainconnect.ingest.files import read_given

        given = several(files)
        documents = read_given(given, self._actor.name, _order(date_order))
        return self._import(documents, len(given), scope, promote, dry_run, unwatched)

    def _import(
        self,
        documents: Iterator[Document],
        total: int,
        scope: str | Scope | None,
        promote: bool,
        dry_run: bool,
        progress: Progress,
    ) -> ImportReport:
        from brainconnect.ingest.importer import Import

        target = self.default_scope if scope is None else drafts.storable_scope(scope)
        self._actor.require_scope(target)

        def run(ledger: Ledger) -> ImportReport:
            work = Import(ledger, self._actor, target, promote=promote)
            return work.run(documents, total, progress)

        if dry_run:
            with self._ledger.store.rehearsal() as scratch:
                report = run(Ledger(scratch, Finder(scratch, self._ledger.finder.model)))
            return replace(report, dry_run=True)
        report = run(self._ledger)
        return replace(report, warnings=upkeep.embed_waiting(self._ledger, progress)[1])


def _order(date_order: DateOrder | None) -> DateOrder | None:
    return None if date_order is None else text.choice(date_order, "date order", _DATE_ORDERS)


def _loaded(listing: "Listing") -> Iterator[File | Remark]:
    """Name files by their place in the repository, so that every colleague's clone agrees."""
    from brainconnect.ingest import files

    named = listing.root.resolve()
    root = workspace.repository_root(named if named.is_dir() else named.parent)
    repository = workspace.repository_scope(root) if root else None
    for file in files.load_all(listing):
        if root and isinstance(file, File) and file.path:
            within = file.path.removeprefix(f"{storable_path(root)}/")
            file = replace(file, path=within, repository=repository)
        yield file


def _sent(
    found: list["Listing"],
    send: Callable[[list[File]], ImportReport],
    total: int,
    progress: Progress,
) -> ImportReport:
    """Send files to a server in as few requests as they fit in, and add up its reports."""
    from brainconnect.api import wire

    reports: list[ImportReport] = []
    unsent: list[Remark] = []
    batch: list[File] = []
    room = _FILE_BYTES_A_REQUEST
    for done, file in enumerate(one for listing in found for one in _loaded(listing)):
        if isinstance(file, Remark):
            unsent.append(file)
        elif (size := len(wire.encoded(file)) + 1) > _FILE_BYTES_A_REQUEST:
            limit = limits.size_in_words(limits.REQUEST_BYTES)
            advice = "split it, or import it on the server's host"
            unsent.append(Remark(file.name, None, f"Over a request's limit of {limit}; {advice}."))
        else:
            if size > room:
                reports.append(send(batch))
                progress("Importing", done, total)
                batch, room = [], _FILE_BYTES_A_REQUEST
            batch.append(file)
            room -= size
    reports.append(send(batch))
    progress("Importing", total, total)
    first, *others = reports
    sums = {
        field.name: sum((getattr(one, field.name) for one in others), getattr(first, field.name))
        for field in fields(first)
        if field.name != "dry_run"
    }
    sums |= {"problems": (*unsent, *sums["problems"]), "warnings": reports[-1].warnings}
    return replace(first, **sums)
