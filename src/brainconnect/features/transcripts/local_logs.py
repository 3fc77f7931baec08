"""Finds the logs on this machine and the scope of each, and reads them."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from brainconnect.core import config
from brainconnect.core.ledger import drafts
from brainconnect.core.ledger.indexes import embed_waiting
from brainconnect.core.model import times
from brainconnect.core.model.errors import InvalidRequest, NotFound
from brainconnect.core.model.reports import Progress
from brainconnect.core.model.scope import GLOBAL, PERSONAL_PREFIX, Scope
from brainconnect.core.operations import workspace
from brainconnect.core.operations.arguments import require_count
from brainconnect.core.operations.checkouts import CheckoutRegistry
from brainconnect.core.operations.identity import whoami
from brainconnect.core.operations.session import Session
from brainconnect.features.transcripts import log_files, opencode_database
from brainconnect.features.transcripts.ingest_run import IngestRun
from brainconnect.features.transcripts.log_reader import Cutoff
from brainconnect.features.transcripts.records import Followed, SessionsRead, Turn, TurnsAdded

# Claude Code makes its worktrees here, and removes them.
_WORKTREES = f"{os.sep}.claude{os.sep}worktrees{os.sep}"

# Takes some turns and their scope to the ledger.
SendTurns = Callable[[list[Turn], str], TurnsAdded]


def ingest_logs(
    session: Session,
    send: SendTurns,
    path: config.PathLike | None,
    scope: str | Scope | None,
    limit: int | None,
    progress: Progress,
    *,
    dry_run: bool,
) -> SessionsRead:
    """Read the logs at a path, or else this repository's, as `ingest_sessions` describes."""
    fixed_scope = None if scope is None else _require_scope(session, scope)
    if path is None:
        paths, warnings = _find_repository_logs(session.repositories.checkouts)
        if fixed_scope is None:
            fixed_scope = _require_scope(session, session.repositories.scopes_at(Path.cwd())[0])
    else:
        paths, warnings = _find_named_logs(path)
    if limit is not None:
        limit = require_count(limit, "limit", None)

    @cache
    def scope_for(recorded_folder: str | None) -> str:
        return fixed_scope or _scope_of_recorded_folder(session, recorded_folder)

    run = IngestRun(send, dry_run=dry_run)
    is_one_file = path is not None and not Path(path).expanduser().is_dir()
    run.read_logs(paths, scope_for, progress, must_be_logs=is_one_file, limit=limit)
    is_stored_here = not session.remote and not dry_run
    if session.settings.embed.enabled and is_stored_here and run.report().episodes:
        _, embedding_warnings = embed_waiting(session.ledger, progress)
        warnings += embedding_warnings
    return run.report(warnings)


def follow_log(
    session: Session,
    send: SendTurns,
    path: config.PathLike,
    bookmark: str,
    folder: config.PathLike | None,
    size: int,
    until: times.When | None,
) -> Followed:
    """Read one log from its bookmark on, as `follow_session` describes."""

    @cache
    def scope_for(recorded_folder: str | None) -> str:
        try:
            return _scope_of_recorded_folder(session, recorded_folder or os.fspath(folder or ""))
        except InvalidRequest:
            fallback = session.repositories.scopes_at(Path(folder))[0] if folder else GLOBAL
            if fallback == GLOBAL:
                raise
            return fallback

    cutoff_time = times.parse(until, "time")
    cutoff = Cutoff(size, cutoff_time) if cutoff_time else None
    log = _require_file(path)
    if log.suffix == ".db":
        raise InvalidRequest(f"{path} holds many conversations; name one, as {log / 'SESSION_ID'}.")
    run = IngestRun(send)
    bookmark = run.read_log(log, scope_for, bookmark=bookmark, cutoff=cutoff)
    return Followed(read=run.report(), bookmark=bookmark)


def _require_scope(session: Session, scope: str | Scope) -> str:
    return session.actor.require_scope(drafts.parse_storable_scope(scope))


def _scope_of_recorded_folder(session: Session, folder: str | None) -> str:
    if folder is None:
        # A chat belongs to no repository, and may be about anything.
        caller = whoami(session)
        return PERSONAL_PREFIX + (caller.person or caller.name)
    return session.repositories.scopes_at(_locate_recorded_folder(folder))[0]


def _locate_recorded_folder(folder: str) -> Path:
    """Return the folder that a log was recorded in, or a removed worktree's main checkout."""
    if not folder:
        raise InvalidRequest("It does not say where it was recorded; give --scope.")
    for candidate in (folder, folder.partition(_WORKTREES)[0]):
        if Path(candidate).is_absolute() and os.path.isdir(candidate):  # noqa: PTH112 (never raises)
            return Path(candidate)
    raise InvalidRequest(
        f"It was recorded in {folder!r}, which is not on this machine now, so its scope is "
        "unknown; give --scope."
    )


def _find_repository_logs(checkouts: CheckoutRegistry) -> tuple[list[Path], list[str]]:
    """Return the logs of this repository, its worktrees and its clones, and any warnings.

    Outside a repository, they are the logs of this very folder.
    """
    root = workspace.repository_root(Path())
    our_scope = checkouts.scope_of(Path())

    @cache
    def is_ours(folder: str) -> bool:
        if our_scope == GLOBAL:
            return Path(folder) == Path.cwd()
        with suppress(InvalidRequest):
            # The ledger is not asked, since a server need not learn of one's other repositories.
            scope = checkouts.scope_of(_locate_recorded_folder(folder))
            return scope.casefold() == our_scope.casefold()
        return root is not None and Path(folder).is_relative_to(root)

    all_logs, warnings = log_files.find_default_logs()
    our_logs = [path for path in all_logs if is_ours(log_files.read_recorded_folder(path))]
    if compressed := sum(path.suffix == ".zst" for path in all_logs):
        warnings.append(
            f"Compressed Codex logs were not read ({compressed:,}); `zstd -d` unpacks them."
        )
    if not our_logs:
        warnings.append(
            f"No log in your coding agents' folders was recorded in {root or Path.cwd()}; "
            "name a file or a folder of logs."
        )
    return our_logs, warnings


def _find_named_logs(path: config.PathLike) -> tuple[list[Path], list[str]]:
    """Return the logs in the file or the folder that a path names, and any warnings."""
    if not path or not os.path.isdir(Path(path).expanduser()):  # noqa: PTH112 (never raises)
        file = _require_file(path)
        return opencode_database.list_conversations(file) if file.suffix == ".db" else [file], []
    logs, warnings = log_files.find_logs_under(Path(path).expanduser().resolve())
    if not logs and not warnings:
        raise NotFound(f"{path} holds no .jsonl file; name a log, or a folder of them.")
    return logs, warnings


def _require_file(path: config.PathLike) -> Path:
    if not path:
        raise InvalidRequest("The path is empty; name a log, or a folder of them.")
    file = Path(path).expanduser()
    if not (os.path.isfile(file) or opencode_database.is_conversation(file)):  # noqa: PTH113
        raise NotFound(f"There is no file at {path}; name a log, or a folder of them.")
    # Merely opening and closing the ledger's own file would drop this process's locks on it.
    if file.suffix in (".db", ".db-wal", ".db-shm") and not file.match(
        opencode_database.NAME_PATTERN
    ):
        raise InvalidRequest(f"{path} is a database; name a log, or a folder of them.")
    return file.resolve()
