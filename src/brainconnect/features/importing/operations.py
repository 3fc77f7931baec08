"""The import operations: from this machine's disk, or from text that a caller hands over."""

import os
import re
from contextlib import suppress
from pathlib import Path

from brainconnect.core import config
from brainconnect.core.config import locations
from brainconnect.core.model import text
from brainconnect.core.model.errors import BackendError, InvalidRequest
from brainconnect.core.model.reports import Progress
from brainconnect.core.model.scope import Scope
from brainconnect.core.model.tags import parse_tags, quote_tag
from brainconnect.core.model.times import DateOrder
from brainconnect.core.operations.arguments import Many, as_list, ignore_progress
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session
from brainconnect.features.importing.documents import File
from brainconnect.features.importing.records import ImportReport, Knowledge

_DATE_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy")
# USER:PASSWORD@HOST, which is a URL without its scheme.
_CREDENTIALS = re.compile(r"(?://)?[^:/\\]{2,}:.*@")


@operation("read", "local")
def find_knowledge(session: Session) -> Knowledge:
    """List the files that `import_path` takes from this repository when it is given no path."""
    from brainconnect.features.importing import knowledge  # Slow to load: Markdown and YAML.

    return knowledge.search_repository(session).describe()


@operation("review", "local")
def import_path(
    session: Session,
    path: Many[config.PathLike] | None = None,
    *,
    scope: str | Scope | None = None,
    tags: Many[str] = (),
    promote: bool = False,
    dry_run: bool = False,
    date_order: DateOrder | None = None,
    progress: Progress | None = None,
) -> ImportReport:
    """Import files, folders, or an Open Brain database by its URL.

    With no path, import this repository's instruction files, contributors' guide and decision
    records, and Claude Code's auto memory for it. `tags` go on every entry.

    Other products' files are recognised by their content. Good records land; bad ones are in
    the report's `problems`.
    """
    from brainconnect.features.importing import intake  # Slow to load: Markdown and YAML.

    date_order = _check_date_order(date_order)
    progress = progress or ignore_progress
    parsed_tags = parse_tags(as_list(tags))
    sources = as_list(path)
    # An empty list is a search that found nothing, and no wish to import the whole repository.
    if (path is not None and not sources) or not all(
        isinstance(source, str | os.PathLike) and source != "" for source in sources
    ):
        raise InvalidRequest("The path is empty; name a file or a folder.")
    parsed_sources = [_parse_source(session, source) for source in sources]
    if not session.remote:
        return intake.import_here(
            session,
            parsed_sources,
            scope,
            date_order,
            progress,
            tags=parsed_tags,
            promote=promote,
            dry_run=dry_run,
        )

    def send(batch: list[File]) -> ImportReport:
        return import_files(
            session,
            batch,
            scope=scope,
            tags=list(map(quote_tag, parsed_tags)),
            promote=promote,
            dry_run=dry_run,
            date_order=date_order,
        )

    return intake.send_to_server(session, parsed_sources, send, progress)


@operation("review", "upkeep")
def import_files(
    session: Session,
    files: Many[File],
    *,
    scope: str | Scope | None = None,
    tags: Many[str] = (),
    promote: bool = False,
    dry_run: bool = False,
    date_order: DateOrder | None = None,
) -> ImportReport:
    """Import files given as text, as `import_path` does. Each name's ending says its format."""
    from brainconnect.features.importing import intake  # Slow to load: Markdown and YAML.

    return intake.import_given_files(
        session,
        as_list(files),
        scope,
        _check_date_order(date_order),
        tags=parse_tags(as_list(tags)),
        promote=promote,
        dry_run=dry_run,
    )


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


def _check_date_order(date_order: DateOrder | None) -> DateOrder | None:
    return None if date_order is None else text.parse_choice(date_order, "date order", _DATE_ORDERS)
