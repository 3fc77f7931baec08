"""The import operations: from this machine's disk, or from text that a caller hands over."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from brainconnect.core import config
from brainconnect.core.config import locations
from brainconnect.core.ledger import drafts
from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.model import limits, text
from brainconnect.core.model.errors import BackendError, InvalidRequest
from brainconnect.core.model.reports import Progress, Remark
from brainconnect.core.model.scope import Scope
from brainconnect.core.model.times import DateOrder
from brainconnect.core.operations.arguments import Many, as_list, ignore_progress
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session
from brainconnect.features.importing.documents import File
from brainconnect.features.importing.records import ImportReport, combine_reports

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
    # These load the Markdown and YAML parsers, which `Brain` does not otherwise need.
    from brainconnect.features.importing.files import load_for_server
    from brainconnect.features.importing.import_run import import_documents, run_or_rehearse
    from brainconnect.features.importing.inputs import gather_inputs

    date_order = _check_date_order(date_order)
    progress = progress or ignore_progress
    sources = as_list(path)
    if not sources or not all(
        isinstance(source, str | os.PathLike) and source != "" for source in sources
    ):
        raise InvalidRequest("The path is empty; name a file or a folder.")
    inputs = gather_inputs([_parse_source(session, source) for source in sources])

    if session.remote:
        inputs.refuse_ledgers()

        def send(batch: list[File]) -> ImportReport:
            return import_files(
                session, batch, scope=scope, promote=promote, dry_run=dry_run, date_order=date_order
            )

        scopes_at = session.repositories.scopes_at
        loaded = [load_for_server(found_files, scopes_at) for found_files in inputs.discoveries]
        files = chain(*loaded, inputs.tables)
        return inputs.add_findings(_send_in_batches(files, send, inputs.count, progress))

    checked_scope = _check_scope(session, scope)

    def run(ledger: Ledger) -> ImportReport:
        ledger_reports = inputs.import_ledgers(
            ledger, session.actor, checked_scope, promote=promote
        )
        documents = inputs.read_documents(date_order)
        report = import_documents(
            session, ledger, documents, inputs.count, checked_scope, promote, progress
        )
        return combine_reports([*ledger_reports, report])

    return inputs.add_findings(run_or_rehearse(session, run, dry_run, progress))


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
    # These load the Markdown and YAML parsers, which `Brain` does not otherwise need.
    from brainconnect.features.importing.files import read_given_files
    from brainconnect.features.importing.import_run import import_documents, run_or_rehearse

    given_files = as_list(files)
    documents = read_given_files(given_files, session.actor.name, _check_date_order(date_order))
    checked_scope = _check_scope(session, scope)

    def run(ledger: Ledger) -> ImportReport:
        return import_documents(
            session, ledger, documents, len(given_files), checked_scope, promote, ignore_progress
        )

    return run_or_rehearse(session, run, dry_run, ignore_progress)


def _parse_source(session: Session, source: config.PathLike) -> Path | str:
    """Return a path, or a PostgreSQL URL. No refusal repeats what may hold a password."""
    if not os.path.lexists(source):
        with suppress(BackendError):
            url = locations.parse_database(source)
            if isinstance(url, str):
                return url
            if not _CREDENTIALS.match(os.fspath(source)):
                return Path(source)
        raise InvalidRequest(
            "Import reads a file, a folder, or postgresql://USER:PASSWORD@HOST/NAME; "
            "for a web page, use `brainconnect add`."
        )
    # Even to open and close the ledger's file would drop this process's locks on it.
    with suppress(OSError):
        if Path(source).samefile(session.location):
            raise InvalidRequest(f"{source} is this ledger; name what to import into it.")
    return Path(source)


def _check_scope(session: Session, scope: str | Scope | None) -> str | None:
    if scope is None:
        return None
    return session.actor.require_scope(drafts.parse_storable_scope(scope))


def _check_date_order(date_order: DateOrder | None) -> DateOrder | None:
    return None if date_order is None else text.parse_choice(date_order, "date order", _DATE_ORDERS)


def _send_in_batches(
    files: Iterable[File | Remark],
    send: Callable[[list[File]], ImportReport],
    total: int,
    progress: Progress,
) -> ImportReport:
    """Send files to a server in as few requests as they fit in, and add up its reports.

    Each request is a decision of its own for `undo`.
    """
    from brainconnect.core.operations import wire  # Slow to load: pydantic.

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
