"""Operations that read coding agents' conversation logs.

`ingest_sessions` and `follow_session` run where the logs are, and send turns to `add_turns`, which
may run on a server. Each imports the rest of this package when it is called, because that compiles
many patterns and loads other features, which most users of `Brain` never need.
"""

from brainconnect.core import config
from brainconnect.core.ledger import drafts
from brainconnect.core.model import limits, times
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.reports import Progress
from brainconnect.core.model.scope import Scope
from brainconnect.core.operations.arguments import Many, as_list, ignore_progress
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session
from brainconnect.features.transcripts.records import Followed, SessionsRead, Turn, TurnsAdded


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
    """Read coding agents' logs: a file, a folder, or else this repository's.

    Each new turn becomes an episode, and its durable sentences proposals. Without `scope`, a
    log goes to the scope of the repository that it was recorded in, and an export of ChatGPT or
    Claude to your own `user:` scope. It stops after `limit` logs that had new turns.
    """
    from brainconnect.features.transcripts import local_logs

    def send(turns: list[Turn], scope: str) -> TurnsAdded:
        return add_turns(session, turns, scope=scope, dry_run=dry_run)

    return local_logs.ingest_logs(
        session, send, path, scope, limit, progress or ignore_progress, dry_run=dry_run
    )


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
    from brainconnect.features.transcripts import local_logs

    def send(turns: list[Turn], scope: str) -> TurnsAdded:
        return add_turns(session, turns, scope=scope)

    return local_logs.follow_log(session, send, path, bookmark, folder, size, until)


@operation("propose", "upkeep")
def add_turns(
    session: Session, turns: Many[Turn], *, scope: str | Scope | None = None, dry_run: bool = False
) -> TurnsAdded:
    """Store turns of a conversation as episodes, each once, and propose what is durable."""
    from brainconnect.features.transcripts.proposals import store_turns

    all_turns = as_list(turns)
    if len(all_turns) > limits.RESULTS:
        raise InvalidRequest(f"One call takes at most {limits.RESULTS:,} turns; send fewer.")
    scope = session.actor.require_scope(drafts.parse_storable_scope(scope or session.default_scope))
    return store_turns(session, all_turns, scope, dry_run=dry_run)
