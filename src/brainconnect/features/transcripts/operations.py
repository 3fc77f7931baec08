"""Operations that read coding agents' conversation logs.

`ingest_sessions` and `follow_session` run where the logs are, and send turns to `add_turns`, which
may run on a server. Each imports the rest of this package when it is called, because that compiles
many patterns and loads other features, which most users of `Brain` never need.
"""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from brainconnect.core import config
from brainconnect.core.ledger import drafts
from brainconnect.core.ledger.indexes import embed_waiting
from brainconnect.core.model import limits, times
from brainconnect.core.model.errors import InvalidRequest, NotFound
from brainconnect.core.model.reports import Progress
from brainconnect.core.model.scope import GLOBAL, Scope
from brainconnect.core.operations import workspace
from brainconnect.core.operations.arguments import Many, as_list, ignore_progress, require_count
from brainconnect.core.operations.checkouts import CheckoutRegistry
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session
from brainconnect.core.safety.credentials import MASK
from brainconnect.features.transcripts.records import Followed, SessionsRead, Turn, TurnsAdded

# Claude Code makes its worktrees here, and removes them.
_WORKTREES = f"{os.sep}.claude{os.sep}worktrees{os.sep}"


@operation("propose", "local")
def ingest_sessions(
    session: Session,
    path: config.PathLike | None = None,
    *,
    scope: str | Scope | None = None,
    limit: int | None = None,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> SessionsRead:
    """Read Claude Code and Codex logs: a file, a folder, or else this repository's.

    Each new turn becomes an episode, and its durable sentences proposals. Without `scope`, a
    log goes to the scope of the repository that it was recorded in. It stops after `limit`
    logs that had new turns.
    """
    from brainconnect.features.transcripts.ingest_run import IngestRun

    progress = progress or ignore_progress
    fixed_scope = None if scope is None else _require_scope(session, scope)
    warnings: list[str] = []
    if path is None:
        paths, warnings = _find_repository_logs(session.repositories.checkouts)
        if fixed_scope is None:
            fixed_scope = _require_scope(session, session.repositories.scopes_at(Path.cwd())[0])
    else:
        paths = _find_named_logs(path)
    if limit is not None:
        limit = require_count(limit, "limit", None)

    @cache
    def scope_for(recorded_folder: str) -> str:
        return fixed_scope or _scope_of_recorded_folder(session, recorded_folder)

    def send(turns: list[Turn], scope: str) -> TurnsAdded:
        return add_turns(session, turns, scope=scope, dry_run=dry_run)

    run = IngestRun(send, dry_run=dry_run)
    is_one_file = path is not None and not Path(path).expanduser().is_dir()
    run.read_logs(paths, scope_for, progress, must_be_logs=is_one_file, limit=limit)
    is_stored_here = not session.remote and not dry_run
    if session.settings.embed.enabled and is_stored_here and run.report().episodes:
        _, embedding_warnings = embed_waiting(session.ledger, progress)
        warnings += embedding_warnings
    return run.report(warnings)


@operation("propose", "local")
def follow_session(
    session: Session,
    path: config.PathLike,
    *,
    bookmark: str = "",
    folder: config.PathLike | None = None,
    size: int = 0,
    until: times.When | None = None,
) -> Followed:
    """Read what one log has gained since the bookmark of an earlier call. Loads no model.

    `folder` stands in if the log's own is gone. Past `size` bytes, turns from after `until`
    are left for a later call.
    """
    from brainconnect.features.transcripts.ingest_run import IngestRun
    from brainconnect.features.transcripts.log_reader import Cutoff

    @cache
    def scope_for(recorded_folder: str) -> str:
        try:
            return _scope_of_recorded_folder(session, recorded_folder or os.fspath(folder or ""))
        except InvalidRequest:
            fallback = session.repositories.scopes_at(Path(folder))[0] if folder else GLOBAL
            if fallback == GLOBAL:
                raise
            return fallback

    cutoff_time = times.parse(until, "time")
    cutoff = Cutoff(size, cutoff_time) if cutoff_time else None
    run = IngestRun(lambda turns, scope: add_turns(session, turns, scope=scope))
    bookmark = run.read_log(_require_file(path), scope_for, bookmark=bookmark, cutoff=cutoff)
    return Followed(read=run.report(), bookmark=bookmark)


@operation("propose", "upkeep")
def add_turns(
    session: Session, turns: Many[Turn], *, scope: str | Scope | None = None, dry_run: bool = False
) -> TurnsAdded:
    """Store turns of a conversation as episodes, each once, and propose what is durable."""
    from brainconnect.features.transcripts.episodes import prepare_episodes, store_episodes
    from brainconnect.features.transcripts.proposals import SentenceProposer

    all_turns = as_list(turns)
    if len(all_turns) > limits.RESULTS:
        raise InvalidRequest(f"One call takes at most {limits.RESULTS:,} turns; send fewer.")
    scope = _require_scope(session, scope or session.default_scope)
    episodes, copies = prepare_episodes(session.ledger, session.actor, all_turns, scope)
    proposer = SentenceProposer(session.ledger, session.actor, session.most_pending)
    if dry_run:
        proposer.preview(episodes)
    else:
        episodes = store_episodes(session.ledger, session.actor, episodes, copies)
        proposer.propose_owed()
    return TurnsAdded(
        episodes=len(episodes),
        already_read=len(all_turns) - len(episodes),
        masked=sum(MASK in episode.draft.fields["text"] for episode in episodes),
        quarantined=sum(episode.draft.quarantined for episode in episodes),
        proposals=tuple(proposer.proposals),
        repeats=proposer.repeats,
        deferred=proposer.deferred,
    )


def _require_scope(session: Session, scope: str | Scope) -> str:
    return session.actor.require_scope(drafts.parse_storable_scope(scope))


def _scope_of_recorded_folder(session: Session, folder: str) -> str:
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
    from brainconnect.features.transcripts import log_reader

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

    all_logs = log_reader.find_default_logs()
    our_logs = [path for path in all_logs if is_ours(log_reader.read_recorded_folder(path))]
    warnings = []
    if compressed := sum(path.suffix == ".zst" for path in all_logs):
        warnings.append(
            f"Compressed Codex logs were not read ({compressed:,}); `zstd -d` unpacks them."
        )
    if not our_logs:
        claude, codex = log_reader.default_log_folders()
        warnings.append(
            f"No log in {claude} or {codex} was recorded in {root or Path.cwd()}; "
            "name a file or a folder of logs."
        )
    return our_logs, warnings


def _find_named_logs(path: config.PathLike) -> list[Path]:
    """Return the one file that a path names, or the logs under the folder that it names."""
    from brainconnect.features.transcripts import log_reader

    if not path or not os.path.isdir(Path(path).expanduser()):  # noqa: PTH112 (never raises)
        return [_require_file(path)]
    logs = log_reader.find_logs_under(Path(path).expanduser().resolve())
    if not logs:
        raise NotFound(f"{path} holds no .jsonl file; name a log, or a folder of them.")
    return logs


def _require_file(path: config.PathLike) -> Path:
    if not path:
        raise InvalidRequest("The path is empty; name a log, or a folder of them.")
    file = Path(path).expanduser()
    if not os.path.isfile(file):  # noqa: PTH113 (never raises)
        raise NotFound(f"There is no file at {path}; name a log, or a folder of them.")
    # Merely opening and closing the ledger's own file would drop this process's locks on it.
    if file.suffix in (".db", ".db-wal", ".db-shm"):
        raise InvalidRequest(f"{path} is a database; name a log, or a folder of them.")
    return file.resolve()
