"""The three ways in: from this machine's disk, to a server, and from text that is handed over."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from brainconnect.core.ledger import drafts
from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.model import limits
from brainconnect.core.model.reports import Progress, Remark
from brainconnect.core.model.scope import Scope
from brainconnect.core.model.times import DateOrder
from brainconnect.core.operations import wire
from brainconnect.core.operations.arguments import ignore_progress
from brainconnect.core.operations.session import Session
from brainconnect.features.importing.documents import File, ImportDocument
from brainconnect.features.importing.files import load_files, read_given_files
from brainconnect.features.importing.import_run import import_documents, run_or_rehearse
from brainconnect.features.importing.inputs import gather_inputs
from brainconnect.features.importing.records import ImportReport, combine_reports

# The rest of a request is a scope and a few flags.
_FILE_BYTES_A_REQUEST = limits.REQUEST_BYTES - 10_000


def import_here(
    session: Session,
    sources: Sequence[Path | str],
    scope: str | Scope | None,
    date_order: DateOrder | None,
    progress: Progress,
    *,
    tags: Sequence[str],
    promote: bool,
    dry_run: bool,
) -> ImportReport:
    """Import files, folders and databases into the ledger on this machine."""
    inputs = gather_inputs(session, sources)
    checked_scope = _check_scope(session, scope)
    if tags:
        inputs.note_untagged_ledgers()

    def run(ledger: Ledger) -> ImportReport:
        ledger_reports = inputs.import_ledgers(
            ledger, session.actor, checked_scope, promote=promote
        )
        documents = _add_tags(inputs.read_documents(session.repositories, date_order), tags)
        report = import_documents(
            session, ledger, documents, inputs.count, checked_scope, promote, progress
        )
        return combine_reports([*ledger_reports, report])

    return inputs.add_findings(run_or_rehearse(session, run, dry_run, progress))


def send_to_server(
    session: Session,
    sources: Sequence[Path | str],
    send: Callable[[list[File]], ImportReport],
    progress: Progress,
) -> ImportReport:
    """Read files, folders and databases here, and `send` their text to a server."""
    inputs = gather_inputs(session, sources)
    inputs.refuse_ledgers()
    loaded = [load_files(found_files, session.repositories) for found_files in inputs.discoveries]
    files = chain(*loaded, inputs.tables)
    return inputs.add_findings(_send_in_batches(files, send, inputs.count, progress))


def import_given_files(
    session: Session,
    given_files: list[File],
    scope: str | Scope | None,
    date_order: DateOrder | None,
    *,
    tags: Sequence[str],
    promote: bool,
    dry_run: bool,
) -> ImportReport:
    """Import files whose text a caller has handed over."""
    documents = _add_tags(read_given_files(given_files, session.actor.name, date_order), tags)
    checked_scope = _check_scope(session, scope)

    def run(ledger: Ledger) -> ImportReport:
        return import_documents(
            session, ledger, documents, len(given_files), checked_scope, promote, ignore_progress
        )

    return run_or_rehearse(session, run, dry_run, ignore_progress)


def _add_tags(documents: Iterator[ImportDocument], tags: Sequence[str]) -> Iterator[ImportDocument]:
    for document in documents:
        passages = (replace(passage, tags=(*passage.tags, *tags)) for passage in document.passages)
        yield replace(document, passages=tuple(passages)) if tags else document


def _check_scope(session: Session, scope: str | Scope | None) -> str | None:
    if scope is None:
        return None
    return session.actor.require_scope(drafts.parse_storable_scope(scope))


def _send_in_batches(
    files: Iterable[File | Remark],
    send: Callable[[list[File]], ImportReport],
    total: int,
    progress: Progress,
) -> ImportReport:
    """Send files to a server in as few requests as they fit in, and add up its reports.

    Each request is a decision of its own for `undo`.
    """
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
                batch = []
                room = _FILE_BYTES_A_REQUEST
            batch.append(file)
            room -= size
    reports.append(send(batch))
    progress("Importing", total, total)
    report = combine_reports(reports)
    return replace(
        report, files=total, problems=(*unsent, *report.problems), warnings=reports[-1].warnings
    )
