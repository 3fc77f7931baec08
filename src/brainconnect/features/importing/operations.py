"""Importing files: from this machine's disk, or as text that a caller hands over."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from brainconnect.core import config
from brainconnect.core.config import locations
from brainconnect.core.ledger import drafts
from brainconnect.core.ledger.indexes import embed_waiting
from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.model import limits, text
from brainconnect.core.model.errors import BackendError, InvalidRequest
from brainconnect.core.model.reports import Progress, Remark
from brainconnect.core.model.scope import GLOBAL, Scope
from brainconnect.core.model.times import DateOrder
from brainconnect.core.operations import workspace
from brainconnect.core.operations.arguments import Many, as_list, ignore_progress
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session
from brainconnect.core.search.searcher import Searcher
from brainconnect.core.system.files import path_to_text
from brainconnect.features.importing.catalog import describe_importers as describe_importers
from brainconnect.features.importing.documents import File, ImportDocument
from brainconnect.features.importing.records import ImportReport, combine_reports

if TYPE_CHECKING:
    from brainconnect.features.importing.discovery import FoundFiles

_DATE_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy")
# The rest of a request is a scope and a few flags.
_FILE_BYTES_A_REQUEST = limits.REQUEST_BYTES - 10_000
# USER:PASSWORD@HOST, which is a URL without its scheme.
_CREDENTIALS = re.compile(r"(?://)?[^:/\\]{2,}:.*@")


@operation("review", "local")
def import_path(
    session: Session,
    path: Many[config.PathLike],
    *,
    scope: str | Scope | None = None,
    promote: bool = False,
    dry_run: bool = False,
    date_order: DateOrder | None = None,
    progress: Progress | None = None,
) -> ImportReport:
    """Import files, folders, or an Open Brain database by its URL.

    Other products' files are recognised by their content. Good records land; bad ones are in
    the report's `problems`.
    """
    from brainconnect.features.importing import inputs

    order, progress = _check_date_order(date_order), progress or ignore_progress
    paths = as_list(path)
    if not paths or not all(isinstance(one, str | os.PathLike) and one != "" for one in paths):
        raise InvalidRequest("The path is empty; name a file or a folder.")
    found = inputs.gather_inputs([_parse_source(session, one) for one in paths])
    if not session.remote:
        target = _check_scope(session, scope)

        def run(ledger: Ledger) -> ImportReport:
            parts = found.take_ledgers(ledger, session.actor, target, promote=promote)
            documents = found.documents(order)
            last = _import_documents(
                session, ledger, documents, found.count, target, promote, progress
            )
            return combine_reports([*parts, last])

        return found.completed(_run_or_rehearse(session, run, dry_run, progress))
    found.refuse_ledgers()

    def send(batch: list[File]) -> ImportReport:
        return import_files(
            session, batch, scope=scope, promote=promote, dry_run=dry_run, date_order=order
        )

    files = chain(
        *(_load_for_server(one, session.repositories.scopes_at) for one in found.listings),
        found.rows,
    )
    return found.completed(_send_in_batches(files, send, found.count, progress))


@operation("review", "upkeep")
def import_files(
    session: Session,
    files: Many[File],
    *,
    scope: str | Scope | None = None,
    promote: bool = False,
    dry_run: bool = False,
    date_order: DateOrder | None = None,
) -> ImportReport:
    """Import files given as text, as `import_path` does. Each name's ending says its format."""
    from brainconnect.features.importing.files import read_given_files

    given = as_list(files)
    documents = read_given_files(given, session.actor.name, _check_date_order(date_order))
    target = _check_scope(session, scope)

    def run(ledger: Ledger) -> ImportReport:
        return _import_documents(
            session, ledger, documents, len(given), target, promote, ignore_progress
        )

    return _run_or_rehearse(session, run, dry_run, ignore_progress)


def _parse_source(session: Session, named: config.PathLike) -> Path | str:
    """A path, or a PostgreSQL URL. No refusal repeats what may hold a password."""
    if not os.path.lexists(named):
        with suppress(BackendError):
            if isinstance(place := locations.parse_database(named), str):
                return place
            if not _CREDENTIALS.match(os.fspath(named)):
                return Path(named)
        raise InvalidRequest(
            "Import reads a file, a folder, or postgresql://USER:PASSWORD@HOST/NAME; "
            "for a web page, use `brainconnect add`."
        )
    # Even to open and close the ledger's file would drop this process's locks on it.
    with suppress(OSError):
        if Path(named).samefile(session.location):
            raise InvalidRequest(f"{named} is this ledger; name what to import into it.")
    return Path(named)


def _check_scope(session: Session, scope: str | Scope | None) -> str | None:
    return (
        None if scope is None else session.actor.require_scope(drafts.parse_storable_scope(scope))
    )


def _import_documents(
    session: Session,
    ledger: Ledger,
    documents: Iterator[ImportDocument],
    total: int,
    scope: str | None,
    promote: bool,
    progress: Progress,
) -> ImportReport:
    from brainconnect.features.importing.import_run import ImportRun

    # Asked for now, so that a refusal comes before anything has landed.
    default = GLOBAL if scope or not total else session.default_scope
    work = ImportRun(ledger, session.actor, scope, default, promote=promote)
    return work.run(documents, total, progress)


def _run_or_rehearse(
    session: Session, run: Callable[[Ledger], ImportReport], dry_run: bool, progress: Progress
) -> ImportReport:
    from brainconnect.features.importing.reports import ImportStopped, explain_failure

    if dry_run:
        with session.ledger.store.rehearsal() as scratch:
            try:
                report = run(Ledger(scratch, Searcher(scratch, session.ledger.searcher.model)))
            except ImportStopped as stopped:
                # What a dry run saves is thrown away, so only the cause is worth telling.
                raise BackendError(str(stopped.__cause__)) from None
        return replace(report, dry_run=True)
    report = run(session.ledger)
    with explain_failure(lambda: "Saved: every entry, but not all their search vectors."):
        warnings = (*report.warnings, *embed_waiting(session.ledger, progress)[1])
    return replace(report, warnings=tuple(dict.fromkeys(warnings)))


def _check_date_order(date_order: DateOrder | None) -> DateOrder | None:
    return None if date_order is None else text.parse_choice(date_order, "date order", _DATE_ORDERS)


def _load_for_server(
    listing: "FoundFiles", scopes_at: Callable[[Path], tuple[str, ...]]
) -> Iterator[File | Remark]:
    """Name files by their place in the repository, so that every colleague's clone agrees."""
    from brainconnect.features.importing import files

    named = listing.root.resolve()
    root = workspace.repository_root(named if named.is_dir() else named.parent)
    repository = scopes_at(root)[0] if root else None
    for file in files.load_files(listing):
        if root and isinstance(file, File) and file.path:
            within = file.path.removeprefix(f"{path_to_text(root)}/")
            file = replace(file, path=within, repository=repository)
        yield file


def _send_in_batches(
    files: Iterable[File | Remark],
    send: Callable[[list[File]], ImportReport],
    total: int,
    progress: Progress,
) -> ImportReport:
    """Send files to a server in as few requests as they fit in, and add up its reports."""
    from brainconnect.core.operations import wire

    reports: list[ImportReport] = []
    unsent: list[Remark] = []
    batch: list[File] = []
    room = _FILE_BYTES_A_REQUEST
    for done, file in enumerate(files):
        if isinstance(file, Remark):
            unsent.append(file)
        elif (size := len(wire.encode_arguments(file)) + 1) > _FILE_BYTES_A_REQUEST:
            limit = limits.format_size(limits.REQUEST_BYTES)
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
    report = combine_reports(reports)
    return replace(
        report, files=total, problems=(*unsent, *report.problems), warnings=reports[-1].warnings
    )
