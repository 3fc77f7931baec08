"""Operations that add sources.

Those that read a path or fetch a URL run on the caller's machine, and send a server only the text.
"""

import hashlib
import os
import re
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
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
from brainconnect.features.sources.readers import bookmarks, dispatch, folders
from brainconnect.features.sources.readers.plain_text import SourceText, UnsupportedFile
from brainconnect.features.sources.records import Added, Outcome, WebPage

_URL = re.compile(r"(?i)[a-z][a-z0-9+.-]+://")
_ORIGIN = re.compile(r"[\w./-]{1,60}")
_MAX_SEARCH_RESULTS = 50

# A file's path, scope, size and modification time.
_FileState = tuple[Path, str, int, int]
# What became of each dropped file in each session, so that `watch` reads nothing twice.
_DROP_RESULTS: WeakKeyDictionary[Session, dict[_FileState, Added]] = WeakKeyDictionary()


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
    place = _locate(session, target, origin, scope, by_hand=True)
    if place.url:
        return _require_added(_add_page(session, place, str(target).strip(), title))
    if os.path.isdir(target):  # noqa: PTH112
        raise InvalidRequest(
            "It is a folder; name a file in it, or list it in [[paths.sources]] and run "
            "`brainconnect drop`. For a folder of notes, use `brainconnect import`."
        )
    return _require_added(_add_file(session, place, Path(target), title))


@operation("review", "local")
def transcribe(
    session: Session,
    target: config.PathLike,
    *,
    title: str | None = None,
    scope: str | Scope | None = None,
) -> Added:
    """Add a subtitle file, a YouTube video's captions or a recording as a source."""
    place = _locate(session, target, "transcript", scope, by_hand=True)
    source_text = dispatch.read_transcript(os.fspath(target), session.settings.intake)
    return _require_added(_add_source_text(session, place, source_text, title))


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
    # The first is the drop folder, which is made if it belongs in the home.
    if folders[0].path.parent == session.settings.home:
        folders[0].path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return [
        replace(added, source=mask_secrets(path_to_text(folder.path)))
        for folder in folders
        for added in _add_folder(
            session, folder, move, settled_seconds, progress or ignore_progress
        )
    ]


@operation("advise", "local")
def sync_bookmarks(
    session: Session, *, retry: bool = False, progress: Progress | None = None
) -> list[Added]:
    """Fetch the pages in the configured bookmark folder that the ledger has not seen."""
    intake = session.settings.intake
    progress = progress or ignore_progress
    results = []
    if not intake.bookmarks:
        raise InvalidRequest(
            f"No bookmarks are named; set [paths] bookmarks in {session.settings.config_file}."
        )
    known_urls = {
        source.url
        for source in sources(session, status=None)
        if not (retry and source.status == "failed")
    }
    bookmarked: dict[SourceLocation, bookmarks.BrowserBookmark] = {}
    for file in intake.bookmarks:
        try:
            for bookmark in bookmarks.read_bookmarks(file, intake.bookmark_folder):
                bookmarked.setdefault(_locate(session, bookmark.url, "bookmark", GLOBAL), bookmark)
        except InvalidRequest as error:
            results.append(_build_not_added("failed", path_to_text(file), "bookmark", error))
    unseen = {
        place: bookmark for place, bookmark in bookmarked.items() if place.url not in known_urls
    }
    for done, (place, bookmark) in enumerate(unseen.items(), start=1):
        try:
            added = _add_page(session, place, bookmark.url, bookmark.title or None)
        except InvalidRequest as error:
            added = note_bookmark(session, place.url or "", problem=str(error))
        if added.outcome == "known":
            note_bookmark(session, place.url or "")
        results.append(added)
        progress("Fetching", done, len(unseen))
    return results


@operation("review", "local")
def websearch(session: Session, query: str, *, limit: int = 10) -> list[WebPage]:
    """List web pages to add. The query goes to the search service; nothing is stored."""
    from brainconnect.features.sources.readers.websearch import search_web  # Slow: httpx2.

    query = mask_secrets(text.require_text(query, "query", limits.QUERY_BYTES))
    limit = require_count(limit, "limit", _MAX_SEARCH_RESULTS)
    return search_web(query, limit, session.settings.intake)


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
    place = _locate(session, location, origin, scope, by_hand=by_hand, is_given=True)
    return _store_locally(session, place, text, title or place.name, mime_type)


@operation("advise", "writes")
def note_bookmark(session: Session, url: str, *, problem: str | None = None) -> Added:
    """Record a bookmark that failed, or repeats another source, so as not to fetch it again."""
    place = _locate(session, url, "bookmark", GLOBAL, is_given=True)
    with session.ledger.writing(session.actor, note=problem) as journal:
        return documents.add_empty_document(journal, place, journal.note)


def _add_folder(
    session: Session, folder: SourceFolder, move: bool, settled_seconds: float, progress: Progress
) -> Iterator[Added]:
    """Add each new or changed file in a folder, and yield what became of it."""
    try:
        files, remarks = folders.list_files(folder)
    except InvalidRequest as error:
        yield _build_not_added("failed", path_to_text(folder.path), folder.origin, error)
        return
    for remark in remarks:
        yield _build_not_added("skipped", remark.file, folder.origin, remark.message)
    earlier_results = _DROP_RESULTS.setdefault(session, {})
    for done, path in enumerate(files, start=1):
        progress(f"Reading {folder.path.name}", done, len(files))
        name = mask_secrets(path_to_text(path.relative_to(folder.path)))
        try:
            stat = path.stat()
        except OSError as error:
            reason = f"Not readable ({error.strerror})."
            yield _build_not_added("failed", name, folder.origin, reason)
            continue
        if 0 <= time.time() - stat.st_mtime < settled_seconds:
            continue
        state = (path, folder.scope, stat.st_size, stat.st_mtime_ns)
        added = earlier_results.get(state) or _add_dropped_file(session, folder, path, name)
        unchanged = replace(added, outcome="unchanged", warning=None, rechecks=())
        is_stored = added.outcome not in ("skipped", "failed")
        earlier_results[state] = unchanged if is_stored else added
        if move and folder.move and is_stored:
            try:
                folders.move_to_processed(path, folder)
            except InvalidRequest as error:
                added = replace(added, warning=mask_secrets(str(error)))
        yield added


def _add_dropped_file(session: Session, folder: SourceFolder, path: Path, name: str) -> Added:
    """Add one file from a folder. A refusal becomes a skipped or failed result."""
    try:
        place = replace(_locate(session, path, folder.origin, folder.scope), name=name)
        # Where files are moved away, the next scan.pdf is another document and not a new version.
        if folder.move:
            short_hash = (_hash_file(path) or "")[:8]
            place = replace(place, location=f"{place.location}#{short_hash}")
        return _add_file(session, place, path, None)
    except InvalidRequest as error:
        outcome: Outcome = "skipped" if isinstance(error, UnsupportedFile) else "failed"
        return _build_not_added(outcome, name, folder.origin, error)


def _add_page(session: Session, place: SourceLocation, url: str, title: str | None) -> Added:
    """Download and add a web page."""
    from brainconnect.features.sources.readers import download  # Slow to load: httpx2.

    return _add_source_text(session, place, download.fetch_url(url, session.settings.intake), title)


def _add_file(session: Session, place: SourceLocation, path: Path, title: str | None) -> Added:
    """Read and add a file. A local ledger skips the reading if the file's hash is unchanged."""
    file_hash = _hash_file(path)
    if not session.remote:
        with session.ledger.store.read() as tx:
            current = documents.find_current_version(tx, place)
        if current and current.file_hash == file_hash and documents.is_known_for(current, place):
            return documents.build_added(place, "unchanged", current)
    source_text = dispatch.read_file(path, session.settings.intake)
    return _add_source_text(session, place, source_text, title, file_hash)


def _add_source_text(
    session: Session,
    place: SourceLocation,
    source_text: SourceText,
    title: str | None,
    file_hash: str | None = None,
) -> Added:
    """Store what a reader returned, here or on the server. A server is sent no original file."""
    title = title or source_text.title or place.name
    if session.remote:
        added = add_text(
            session,
            source_text.text,
            location=place.location,
            title=title,
            origin=place.origin,
            mime_type=source_text.mime_type,
            by_hand=place.by_hand,
            scope=place.scope,
        )
    else:
        added = _store_locally(
            session,
            place,
            source_text.text,
            title,
            source_text.mime_type,
            file_hash,
            source_text.original,
        )
    warning = " ".join(filter(None, (source_text.warning, added.warning)))
    return replace(added, file=place.name, warning=warning or None)


def _store_locally(
    session: Session,
    place: SourceLocation,
    body: str,
    title: str,
    mime_type: str,
    file_hash: str | None = None,
    original: bytes | None = None,
) -> Added:
    prepared = documents.prepare_document(
        body, title=title, mime_type=mime_type, file_hash=file_hash, original=original
    )
    with session.ledger.writing(session.actor) as journal:
        return documents.add_document(journal, place, prepared)


def _locate(
    session: Session,
    target: config.PathLike,
    origin: str,
    scope: str | Scope | None,
    *,
    by_hand: bool = False,
    is_given: bool = False,
) -> SourceLocation:
    """Check a path or a URL, its origin and its scope, and mask any secret in them.

    `is_given` says that a path is only a name that the caller sent, and no file on this disk.
    """
    target_text = os.fspath(target) if isinstance(target, str | os.PathLike) else ""
    if not target_text.strip():
        raise InvalidRequest("Nothing is named; give a file's path or a URL.")
    origin = mask_label(origin, "origin") or ""
    if not _ORIGIN.fullmatch(origin):
        raise InvalidRequest("The origin must be one short word, such as clip or wiki.")
    url = None
    if _URL.match(target_text.strip()):
        whole_url = mask_secrets(text.clean_text(target_text, "URL", limits.QUERY_BYTES))
        url = whole_url.partition("#")[0]
        name = location = url
    else:
        path = Path(target_text) if is_given else Path(target_text).resolve()
        name = mask_secrets(path_to_text(Path(path.name)))
        location = mask_secrets(text.clean_text(path_to_text(path), "path", limits.QUERY_BYTES))
        if is_given:
            # Two people's /app/notes.md are two files, and neither is one on the server's disk.
            location = f"{GIVEN_PREFIX}{session.actor.name}:{location}"
    chosen_scope = session.default_scope if scope is None else drafts.parse_storable_scope(scope)
    return SourceLocation(
        name=name,
        location=location,
        url=url,
        origin=origin,
        scope=session.actor.require_scope(chosen_scope),
        by_hand=by_hand,
    )


def _hash_file(path: Path) -> str | None:
    """Return a file's SHA-256, or None for a file that its reader will refuse, with a reason."""
    try:
        if path.is_file() and path.stat().st_size <= limits.SOURCE_FILE_BYTES:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None
    return None


def _build_not_added(outcome: Outcome, name: str, origin: str, reason: object) -> Added:
    return Added(
        file=mask_secrets(name), outcome=outcome, origin=origin, warning=mask_secrets(str(reason))
    )


def _require_added(added: Added) -> Added:
    """Return the result of adding one source, or refuse if that changed nothing."""
    if added.outcome in ("unchanged", "known") and not added.rechecks:
        raise StateConflict(f"The same text is there already, as source_{added.source_id}.")
    if added.outcome == "skipped":
        raise StateConflict(
            f"source_{added.source_id} is this, and was rejected; "
            f"`brainconnect source reopen {added.source_id}` lifts that."
        )
    return added
