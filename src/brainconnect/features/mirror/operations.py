"""The mirror's operations: `sync_init`, `sync` and `wake`."""

import time
from contextlib import suppress
from dataclasses import replace
from typing import get_args

from brainconnect.core.config.settings import LIBRARIAN_LAST_RUN_FILE
from brainconnect.core.ledger import drafts, tokens
from brainconnect.core.ledger.counts import read_status
from brainconnect.core.ledger.indexes import embed_waiting
from brainconnect.core.model import text, times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import BrainError, Forbidden, InvalidRequest, Unauthenticated
from brainconnect.core.model.reports import Progress
from brainconnect.core.model.scope import is_app_user_scope
from brainconnect.core.operations import workspace
from brainconnect.core.operations.arguments import Scopes, as_list, ignore_progress
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session
from brainconnect.features.mirror.catalog import MirrorOptions, is_set_up
from brainconnect.features.mirror.records import Deletions, PullOutcome, Synced, Woken
from brainconnect.features.mirror.runner import run_under_lock

_WAIT_SECONDS = 120.0


@operation("administer", "local")
def sync_init(
    session: Session,
    remote: str | None,
    *,
    scopes: Scopes = None,
    episodes: bool | None = None,
    with_proposals: bool | None = None,
    with_contacts: bool | None = None,
    review_edits: bool | None = None,
    progress: Progress | None = None,
) -> Synced:
    """Mirror the ledger to a git remote, or with None to a folder; restore what that holds.

    An option that is None stays as it was. Empty `scopes` mean all but the `user:` ones.
    Proposals and contacts are mirrored only on request.
    """
    # The sync itself loads pydantic and YAML, which a ledger without a mirror does not need.
    from brainconnect.features.mirror.sync_init import initialise_mirror

    if session.remote:
        raise InvalidRequest(
            "The mirror lives beside the ledger; unset BRAINCONNECT_URL, and set it up on the "
            "server's host."
        )
    if not session.actor.sees_everyone:
        raise Forbidden("The mirror is everyone's; set it up without a user: scope.")
    if remote is not None:
        remote = str(remote).strip()
        if not remote:
            raise InvalidRequest("The remote is empty; give a git URL or a folder's path.")
    flags = {
        "episodes": episodes,
        "with_proposals": with_proposals,
        "with_contacts": with_contacts,
        "review_edits": review_edits,
    }
    options: dict[str, object] = {
        name: bool(value) for name, value in flags.items() if value is not None
    }
    if scopes is not None:
        named = tuple(dict.fromkeys(map(drafts.parse_storable_scope, as_list(scopes))))
        if user_scope := next(filter(is_app_user_scope, named), None):
            raise InvalidRequest(
                f"{user_scope} is an application's user, who could never be erased from a git "
                "history; leave it out, and use export_user for a copy."
            )
        options["scopes"] = named
    ledger, home = session.ledger, session.settings.home
    synced = run_under_lock(
        ledger,
        session.settings,
        _WAIT_SECONDS,
        lambda: initialise_mirror(ledger, session.actor, home, remote, options),
    )
    if not synced.restored:
        return synced
    _, warnings = embed_waiting(ledger, progress or ignore_progress)
    return replace(synced, warnings=(*synced.warnings, *warnings))


@operation("review", "upkeep")
def sync(session: Session, *, deletions: Deletions | None = None) -> Synced:
    """Take in people's edits from the git mirror, write the ledger's changes, and push.

    Many deletions at once wait until `deletions` says to `archive` or to `keep` their facts.
    """
    if session.actor.scopes:
        raise Forbidden("A sync covers every scope; use a token with no list, or POST /wake.")
    if deletions is not None:
        deletions = text.parse_choice(deletions, "answer to deletions", get_args(Deletions))
    return run_sync(session, deletions=deletions, caller=session.actor)


@operation("read", "upkeep")
def wake(session: Session) -> Woken:
    """Sync the git mirror if there is one, and report what waits. Also at `POST /wake`."""
    if session.actor.is_remote and session.actor.name == tokens.ANONYMOUS:
        raise Unauthenticated("This needs a token; make one with `brainconnect token create`.")
    synced, error = None, None
    try:
        synced = run_sync(session) if has_mirror(session) else None
    except BrainError as refusal:
        error = str(refusal)
    if synced and not synced.ok:
        error = synced.error or " ".join(
            f"{problem.file}: {problem.message}" for problem in synced.problems[:5]
        )
    if error and not _may_read_report(session, synced):
        error = "The sync needs a look; ask a reviewer to run `brainconnect sync`."
    counts = read_status(session.ledger, session.actor.visible_scopes).ledger
    now = time.time()
    last_run = None
    with suppress(OSError):
        last_run = (session.settings.home / "run" / LIBRARIAN_LAST_RUN_FILE).stat().st_mtime
    return Woken(
        woke=int(now),
        mirror=_describe_pull(synced, error),
        curated_facts=counts["claims_promoted"],
        raw_backlog=counts["candidates_pending"],
        open_contradictions=counts["contradictions_open"],
        librarian_last_run=None
        if last_run is None
        else times.from_microseconds(int(last_run * 1e6)),
        last_curation_secs_ago=None if last_run is None else max(0, int(now - last_run)),
        mirror_error=error,
    )


def has_mirror(session: Session) -> bool:
    """Return whether the ledger is on this machine and has a git mirror."""
    return not session.remote and is_set_up(session.settings.home)


def run_sync(
    session: Session,
    wait: float = _WAIT_SECONDS,
    *,
    deletions: Deletions | None = None,
    caller: Actor | None = None,
) -> Synced:
    """Sync, waiting up to `wait` seconds for another sync to finish.

    Decisions are credited to the people who pushed. The `caller` can undo them, or with no caller,
    the user who runs this process. A server and housekeeping give no answer to `deletions`.
    """
    if not has_mirror(session):
        raise InvalidRequest("There is no git mirror; run `brainconnect sync init REMOTE`.")
    # The sync itself loads pydantic and YAML, which a ledger without a mirror does not need.
    from brainconnect.features.mirror.sync_init import resume_and_sync

    ledger, home = session.ledger, session.settings.home
    user = workspace.user_name()
    # A sync acts as an admin. What confines it is the options, which an admin chose.
    actor = Actor(caller.name if caller else user, "admin", via="mirror")
    return run_under_lock(
        ledger,
        session.settings,
        wait,
        lambda: resume_and_sync(ledger, actor, home, caller, user, deletions),
    )


def _may_read_report(session: Session, synced: Synced | None) -> bool:
    """Return whether the caller may see a sync's problems, whose file names reveal facts."""
    options = MirrorOptions()
    if synced:
        options = MirrorOptions(scopes=synced.scopes, episodes=synced.episodes)
    actor = session.actor
    return actor.may("review") and not actor.scopes and options.is_visible_to(actor)


def _describe_pull(synced: Synced | None, error: str | None) -> PullOutcome:
    if synced is None:
        return "failed" if error else "not set up"
    if synced.history == "unreachable":
        return "failed"
    return synced.history if synced.history in ("no remote", "up to date") else "pulled new commits"
