"""Adding raw material. What reads a path or fetches a URL runs here, and never on a server."""

import hashlib
import os
import re
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from brainconnect.core import config
from brainconnect.core.config.settings import SourceFolder
from brainconnect.core.ledger import drafts
from brainconnect.core.ledger.journal import mask_label
from brainconnect.core.ledger.sources import GIVEN_PREFIX
from brainconnect.core.model import limits, text
from brainconnect.core.model.errors import InvalidRequest, StateConflict
from brainconnect.core.model.reports import Progress
from brainconnect.core.model.scope import GLOBAL, Scope
from brainconnect.core.operations.arguments import ignore_progress, require_count
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.system.files import path_to_text
from brainconnect.features.sources import documents
from brainconnect.features.sources.documents import SourceLocation
from brainconnect.features.sources.operations.extract import sources
from brainconnect.features.sources.records import Added, Outcome, WebPage

if TYPE_CHECKING:
    from brainconnect.features.sources.readers.plain_text import SourceText

_URL = re.compile(r"(?i)[a-z][a-z0-9+.-]+://")
_ORIGIN = re.compile(r"[\w./-]{1,60}")
_MOST_PAGES = 50

# What became of each dropped file as it then was, so that `watch` reads nothing twice.
_LOOKED_AT: WeakKeyDictionary[Session, dict[tuple[Path, str, int, int], Added]] = (
    WeakKeyDictionary()
)


@operation("review", "local")
def add(
    session: Session,
    target: config.PathLike,
    *,
    origin: str = "clip",
    title: str | None = None,
    scope: str | Scope | None = None,
) -> Added:
    """Add a file or a web page as a source. Text that the scope has already is refused."""
    from brainconnect.features.sources.readers import download

    place, intake = _place(session, target, origin, scope, by_hand=True), session.settings.intake
    if place.url:
        return _new(_take(session, place, download.fetch_url(str(target).strip(), intake), title))
    if os.path.isdir(target):  # noqa: PTH112
        raise InvalidRequest(
            "It is a folder; name a file in it, or list it in [[paths.sources]] and run "
            "`brainconnect drop`. For a folder of notes, use `brainconnect import`."
        )
    return _new(_take_file(session, place, Path(target), title))


@operation("review", "local")
def transcribe(
    session: Session,
    target: config.PathLike,
    *,
    title: str | None = None,
    scope: str | Scope | None = None,
) -> Added:
    """Add a subtitle file, a YouTube video's captions or a recording as a source."""
    from brainconnect.features.sources.readers import dispatch

    place = _place(session, target, "transcript", scope, by_hand=True)
    material = dispatch.read_transcript(os.fspath(target), session.settings.intake)
    return _new(_take(session, place, material, title))


@operation("advise", "local")
def drop(
    session: Session,
    *,
    move: bool = True,
    settled_seconds: float = 0,
    progress: Progress | None = None,
) -> list[Added]:
    """Add what is new or changed in the configured folders, and say what was skipped.

    Without `move`, nothing is moved whatever the settings say. A file that was written less
    than `settled_seconds` ago is left for the next time.
    """
    folders = session.settings.intake.folders
    if folders[0].path.parent == session.settings.home:
        folders[0].path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return [
        replace(one, source=mask_secrets(path_to_text(folder.path)))
        for folder in folders
        for one in _drop(session, folder, move, settled_seconds, progress or ignore_progress)
    ]


@operation("advise", "local")
def sync_bookmarks(
    session: Session, *, retry: bool = False, progress: Progress | None = None
) -> list[Added]:
    """Fetch the pages in the configured bookmark folder that the ledger has not seen."""
    from brainconnect.features.sources.readers import bookmarks, download

    intake, results = session.settings.intake, []
    if not intake.bookmarks:
        raise InvalidRequest(
            f"No bookmarks are named; set [paths] bookmarks in {session.settings.config_file}."
        )
    known = {s.url for s in sources(session, status=None) if not (retry and s.status == "failed")}
    marks: dict[SourceLocation, bookmarks.Bookmark] = {}
    for file in intake.bookmarks:
        try:
            for mark in bookmarks.read_bookmarks(file, intake.bookmark_folder):
                marks.setdefault(_place(session, mark.url, "bookmark", GLOBAL), mark)
        except InvalidRequest as error:
            results.append(_untaken("failed", path_to_text(file), "bookmark", error))
    unseen = {place: mark for place, mark in marks.items() if place.url not in known}
    for done, (place, mark) in enumerate(unseen.items(), start=1):
        try:
            added = _take(session, place, download.fetch_url(mark.url, intake), mark.title or None)
        except InvalidRequest as error:
            added = note_bookmark(session, place.url or "", problem=str(error))
        if added.outcome == "known":
            note_bookmark(session, place.url or "")
        results.append(added)
        (progress or ignore_progress)("Fetching", done, len(unseen))
    return results


@operation("review", "local")
def websearch(session: Session, query: str, *, limit: int = 10) -> list[WebPage]:
    """List web pages to add. The query goes to the search service; nothing is stored."""
    from brainconnect.features.sources.readers import websearch

    query = mask_secrets(text.require_text(query, "query", limits.QUERY_BYTES))
    return websearch.search_web(
        query, require_count(limit, "limit", _MOST_PAGES), session.settings.intake
    )


@operation("advise", "upkeep")
def add_text(
    session: Session,
    text: str,
    *,
    location: str,
    title: str | None = None,
    origin: str = "clip",
    mime_type: str = "text/plain",
    by_hand: bool = False,
    scope: str | Scope | None = None,
) -> Added:
    """Add text as a source. `location`, a path or a URL, ties its versions; it is not read.

    `by_hand`, for reviewers, says that a person chose it, which the gate relies on.
    """
    if by_hand:
        session.actor.require("review", "add_text with by_hand")
    place = _place(session, location, origin, scope, by_hand=by_hand, is_given=True)
    return _store(session, place, text, title or place.name, mime_type, None, None)


@operation("advise", "writes")
def note_bookmark(session: Session, url: str, *, problem: str | None = None) -> Added:
    """Record a bookmark that failed, or repeats another source, so as not to fetch it again."""
    place = _place(session, url, "bookmark", GLOBAL, is_given=True)
    with session.ledger.writing(session.actor, note=problem) as journal:
        return documents.add_empty_document(journal, place, journal.note)


def _drop(
    session: Session, folder: SourceFolder, move: bool, settled_seconds: float, progress: Progress
) -> Iterator[Added]:
    from brainconnect.features.sources.readers import folders

    try:
        files, remarks = folders.list_files(folder)
    except InvalidRequest as error:
        yield _untaken("failed", path_to_text(folder.path), folder.origin, error)
        return
    yield from (_untaken("skipped", one.file, folder.origin, one.message) for one in remarks)
    for done, path in enumerate(files, start=1):
        progress(f"Reading {folder.path.name}", done, len(files))
        name = mask_secrets(path_to_text(path.relative_to(folder.path)))
        try:
            stat = path.stat()
        except OSError as error:
            yield _untaken("failed", name, folder.origin, f"Not readable ({error.strerror}).")
            continue
        if 0 <= time.time() - stat.st_mtime < settled_seconds:
            continue
        state = (path, folder.scope, stat.st_size, stat.st_mtime_ns)
        added = _LOOKED_AT.setdefault(session, {}).get(state) or _take_dropped(
            session, folder, path, name
        )
        unchanged = replace(added, outcome="unchanged", warning=None, rechecks=())
        is_stored = added.outcome not in ("skipped", "failed")
        _LOOKED_AT.setdefault(session, {})[state] = unchanged if is_stored else added
        if move and folder.move and is_stored:
            try:
                folders.move_to_processed(path, folder)
            except InvalidRequest as error:
                added = replace(added, warning=mask_secrets(str(error)))
        yield added


def _take_dropped(session: Session, folder: SourceFolder, path: Path, name: str) -> Added:
    from brainconnect.features.sources.readers.plain_text import UnsupportedFile

    try:
        place = replace(_place(session, path, folder.origin, folder.scope), name=name)
        # Where files move away, the next scan.pdf is another document, and no new version.
        if folder.move:
            place = replace(place, location=f"{place.location}#{(_file_hash(path) or '')[:8]}")
        return _take_file(session, place, path, None)
    except InvalidRequest as error:
        outcome: Outcome = "skipped" if isinstance(error, UnsupportedFile) else "failed"
        return _untaken(outcome, name, folder.origin, error)


def _take_file(session: Session, place: SourceLocation, path: Path, title: str | None) -> Added:
    from brainconnect.features.sources.readers.dispatch import read_file

    file_hash = _file_hash(path)
    if not session.remote:
        with session.ledger.store.read() as tx:
            current = documents.find_current_version(tx, place)
        if current and current.file_hash == file_hash and documents.is_known_for(current, place):
            return documents.build_added(place, "unchanged", current)
    return _take(session, place, read_file(path, session.settings.intake), title, file_hash)


def _take(
    session: Session,
    place: SourceLocation,
    material: "SourceText",
    title: str | None,
    file_hash: str | None = None,
) -> Added:
    title = title or material.title or place.name
    if session.remote:
        added = add_text(
            session,
            material.text,
            location=place.location,
            title=title,
            origin=place.origin,
            mime_type=material.mime_type,
            by_hand=place.by_hand,
            scope=place.scope,
        )
    else:
        added = _store(
            session, place, material.text, title, material.mime_type, file_hash, material.original
        )
    warning = " ".join(filter(None, (material.warning, added.warning)))
    return replace(added, file=place.name, warning=warning or None)


def _store(
    session: Session,
    place: SourceLocation,
    body: str,
    title: str,
    mime_type: str,
    file_hash: str | None,
    original: bytes | None,
) -> Added:
    material = documents.prepare_document(
        body, title=title, mime_type=mime_type, file_hash=file_hash, original=original
    )
    with session.ledger.writing(session.actor) as journal:
        return documents.add_document(journal, place, material)


def _place(
    session: Session,
    target: config.PathLike,
    origin: str,
    scope: str | Scope | None,
    *,
    by_hand: bool = False,
    is_given: bool = False,
) -> SourceLocation:
    if not (isinstance(target, str | os.PathLike) and (spelled := os.fspath(target)).strip()):
        raise InvalidRequest("Nothing is named; give a file's path or a URL.")
    if not _ORIGIN.fullmatch(origin := mask_label(origin, "origin") or ""):
        raise InvalidRequest("The origin must be one short word, such as clip or wiki.")
    if _URL.match(spelled.strip()):
        url = mask_secrets(text.clean_text(spelled, "URL", limits.QUERY_BYTES)).partition("#")[0]
        name = location = url
    else:
        path = Path(spelled) if is_given else Path(spelled).resolve()
        url, name = None, mask_secrets(path_to_text(Path(path.name)))
        location = mask_secrets(text.clean_text(path_to_text(path), "path", limits.QUERY_BYTES))
        # Two people's /app/notes.md are two files, and neither is one on the server's disk.
        location = f"{GIVEN_PREFIX}{session.actor.name}:{location}" if is_given else location
    chosen = session.default_scope if scope is None else drafts.parse_storable_scope(scope)
    return SourceLocation(
        name=name,
        location=location,
        url=url,
        origin=origin,
        scope=session.actor.require_scope(chosen),
        by_hand=by_hand,
    )


def _file_hash(path: Path) -> str | None:
    """None for what the reader will refuse in its own words."""
    try:
        if path.is_file() and path.stat().st_size <= limits.SOURCE_FILE_BYTES:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None
    return None


def _untaken(outcome: Outcome, name: str, origin: str, why: object) -> Added:
    return Added(
        file=mask_secrets(name), outcome=outcome, origin=origin, warning=mask_secrets(str(why))
    )


def _new(added: Added) -> Added:
    if added.outcome in ("unchanged", "known") and not added.rechecks:
        raise StateConflict(f"The same text is there already, as source_{added.source_id}.")
    if added.outcome == "skipped":
        raise StateConflict(
            f"source_{added.source_id} is this, and was rejected; "
            f"`brainconnect source reopen {added.source_id}` lifts that."
        )
    return added
