"""Reading coding agents' conversation logs."""

import os
from contextlib import suppress
from functools import cache, partial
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
    from brainconnect.features.transcripts.ingest_run import Run

    target = None if scope is None else _storable(session, scope)
    scope_of, warnings = cache(partial(_recorded_scope, session)), list[str]()
    if path is None:
        paths = _logs_of(session.repositories.checkouts, warnings)
        target = target or _storable(session, session.repositories.scopes_at(Path.cwd())[0])
    else:
        paths = _logs_at(path)
    run = Run(
        lambda turns, to: add_turns(session, turns, scope=to, dry_run=dry_run), dry_run=dry_run
    )
    named = path is not None and not Path(path).expanduser().is_dir()
    run.read_all(
        paths,
        lambda folder: target or scope_of(folder),
        progress or ignore_progress,
        named=named,
        limit=None if limit is None else require_count(limit, "limit", None),
    )
    if session.settings.embed.enabled and run.report().episodes and not (session.remote or dry_run):
        warnings += embed_waiting(session.ledger, progress or ignore_progress)[1]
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
    from brainconnect.features.transcripts.ingest_run import Run
    from brainconnect.features.transcripts.log_reader import Horizon

    @cache
    def scope_of(recorded: str) -> str:
        try:
            return _recorded_scope(session, recorded or os.fspath(folder or ""))
        except InvalidRequest:
            if folder and (scope := session.repositories.scopes_at(Path(folder))[0]) != GLOBAL:
                return scope
            raise

    end = times.parse(until, "time")
    run = Run(lambda turns, scope: add_turns(session, turns, scope=scope))
    horizon = Horizon(size, end) if end else None
    bookmark = run.read(_file(path), scope_of, bookmark=bookmark, horizon=horizon)
    return Followed(read=run.report(), bookmark=bookmark)


@operation("propose", "upkeep")
def add_turns(
    session: Session, turns: Many[Turn], *, scope: str | Scope | None = None, dry_run: bool = False
) -> TurnsAdded:
    """Store turns of a conversation as episodes, each once, and propose what is durable."""
    from brainconnect.features.transcripts import episodes as transcripts_episodes
    from brainconnect.features.transcripts.proposals import Proposer

    given = as_list(turns)
    if len(given) > limits.RESULTS:
        raise InvalidRequest(f"One call takes at most {limits.RESULTS:,} turns; send fewer.")
    target = _storable(session, scope or session.default_scope)
    episodes, renamed = transcripts_episodes.unread(session.ledger, session.actor, given, target)
    proposer = Proposer(session.ledger, session.actor, session.most_pending)
    if dry_run:
        proposer.foresee(episodes)
    else:
        episodes = transcripts_episodes.store(session.ledger, session.actor, episodes, renamed)
        proposer.settle()
    return TurnsAdded(
        episodes=len(episodes),
        already_read=len(given) - len(episodes),
        masked=sum(MASK in one.draft.fields["text"] for one in episodes),
        quarantined=sum(one.draft.quarantined for one in episodes),
        proposals=tuple(proposer.proposals),
        repeats=proposer.repeats,
        deferred=proposer.deferred,
    )


def _recorded_scope(session: Session, folder: str) -> str:
    return session.repositories.scopes_at(_recorded_folder(folder))[0]


def _storable(session: Session, scope: str | Scope) -> str:
    return session.actor.require_scope(drafts.parse_storable_scope(scope))


def _recorded_folder(folder: str) -> Path:
    if not folder:
        raise InvalidRequest("It does not say where it was recorded; give --scope.")
    for place in (folder, folder.partition(_WORKTREES)[0]):
        if Path(place).is_absolute() and os.path.isdir(place):  # noqa: PTH112 (never raises)
            return Path(place)
    raise InvalidRequest(
        f"It was recorded in {folder!r}, which is not on this machine now, so its scope is "
        "unknown; give --scope."
    )


def _logs_of(checkouts: CheckoutRegistry, warnings: list[str]) -> list[Path]:
    """Those of this repository, its worktrees and its clones; outside one, those of this folder."""
    from brainconnect.features.transcripts import log_reader

    root, here = workspace.repository_root(Path()), checkouts.scope_of(Path())

    @cache
    def is_ours(folder: str) -> bool:
        if here == GLOBAL:
            return Path(folder) == Path.cwd()
        with suppress(InvalidRequest):
            # The ledger is not asked, since a server need not learn of one's other repositories.
            return checkouts.scope_of(_recorded_folder(folder)).casefold() == here.casefold()
        return root is not None and Path(folder).is_relative_to(root)

    found = log_reader.usual_logs()
    if packed := sum(path.suffix == ".zst" for path in found):
        warnings.append(
            f"Compressed Codex logs were not read ({packed:,}); `zstd -d` unpacks them."
        )
    if not (ours := [path for path in found if is_ours(log_reader.folder_of(path))]):
        claude, codex = log_reader.usual_folders()
        warnings.append(
            f"No log in {claude} or {codex} was recorded in {root or Path.cwd()}; "
            "name a file or a folder of logs."
        )
    return ours


def _logs_at(named: config.PathLike) -> list[Path]:
    from brainconnect.features.transcripts import log_reader

    if not (named and os.path.isdir(folder := Path(named).expanduser())):  # noqa: PTH112
        return [_file(named)]
    if not (found := log_reader.in_order(log_reader.logs_under(folder.resolve()))):
        raise NotFound(f"{named} holds no .jsonl file; name a log, or a folder of them.")
    return found


def _file(named: config.PathLike) -> Path:
    if not named:
        raise InvalidRequest("The path is empty; name a log, or a folder of them.")
    if not os.path.isfile(path := Path(named).expanduser()):  # noqa: PTH113 (never raises)
        raise NotFound(f"There is no file at {named}; name a log, or a folder of them.")
    # Even to open and close the ledger's own file would drop this process's locks on it.
    if path.suffix in (".db", ".db-wal", ".db-shm"):
        raise InvalidRequest(f"{named} is a database; name a log, or a folder of them.")
    return path.resolve()
