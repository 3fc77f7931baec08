"""The `render`, `digest` and `commit` operations. They run only where the ledger's home is."""

import re
from collections.abc import Sequence
from datetime import date

from brainconnect.core.model import limits, text, times
from brainconnect.core.model.errors import BackendError, InvalidRequest, StateConflict
from brainconnect.core.model.reports import Progress
from brainconnect.core.operations.arguments import ignore_progress
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.features.wiki.contents import WikiContents
from brainconnect.features.wiki.records import Committed, Digested, FileProblem, Rendered
from brainconnect.features.wiki.rendering import render_vault
from brainconnect.features.wiki.repository import commit_home
from brainconnect.features.wiki.vault import WIKI_FOLDER, VaultUpdate, lock_wiki


@operation("review", "local")
def render(
    session: Session, *, rewrite: bool = False, progress: Progress | None = None
) -> Rendered:
    """Bring `wiki/` up to date. With `rewrite`, pages that have not changed are written too.

    A file that we did not write, or that a person changed, is left alone and is in `kept`.
    """
    _require_local_ledger(session)
    contents, update = _update_vault(session, progress, rewrite=rewrite)
    stale_drafts = []
    fresh_drafts = []
    for draft in contents.drafts:
        path = f"{WIKI_FOLDER}/{draft.subject.path}.md"
        if draft.writeup.stale:
            stale_drafts.append(path)
        else:
            fresh_drafts.append(path)
    return Rendered(
        rendered=tuple(sorted(update.written)),
        changed=update.changed,
        needs_synthesis_review=tuple(stale_drafts),
        fresh=tuple(fresh_drafts),
        removed=tuple(update.removed),
        kept=tuple(update.kept),
        failed=tuple(update.failed),
        vault=str(session.settings.home / WIKI_FOLDER),
        pages=update.pages,
        facts=len(contents.facts.sizes),
    )


@operation("review", "local")
def digest(
    session: Session, day: str | date | None = None, *, progress: Progress | None = None
) -> Digested:
    """Render, and add a page of what was decided on one day in UTC; by default, today."""
    _require_local_ledger(session)
    day = _parse_day(day)
    # The rest is rendered too, so that the digest's links resolve and the index lists it.
    contents, update = _update_vault(session, progress, new_digest_days=[day])
    path = f"{WIKI_FOLDER}/digests/{day}.md"
    if problem := _find_blocking_problem(update.kept, path):
        raise StateConflict(f"{problem.path}: {problem.reason}")
    if problem := _find_blocking_problem(update.failed, path):
        raise BackendError(f"{problem.path}: {problem.reason}")
    return Digested(day=day, path=path, facts=len(contents.digests[day].ids))


@operation("review", "local")
def commit(session: Session, message: str) -> Committed:
    """Commit the wiki, `raw/` and the skills to the home's own git repository. No push."""
    _require_local_ledger(session)
    message = mask_secrets(text.require_text(message, "message", limits.NOTE_BYTES))
    return commit_home(session.settings, message, session.actor.name)


def _require_local_ledger(session: Session) -> None:
    if session.remote:
        raise InvalidRequest(
            "The wiki is in the server's home; unset BRAINCONNECT_URL, and run this on the "
            "server's host."
        )


def _update_vault(
    session: Session,
    progress: Progress | None,
    *,
    rewrite: bool = False,
    new_digest_days: Sequence[str] = (),
) -> tuple[WikiContents, VaultUpdate]:
    """Read the ledger and write its pages, under the wiki's lock."""
    home = session.settings.home
    with lock_wiki(home):
        return render_vault(
            session.ledger,
            session.actor,
            home,
            progress or ignore_progress,
            rewrite=rewrite,
            new_digest_days=new_digest_days,
        )


def _find_blocking_problem(problems: list[FileProblem], path: str) -> FileProblem | None:
    """Return the first problem that is about this file or a folder above it."""
    for problem in problems:
        if f"{path}/".startswith(f"{problem.path.lower()}/"):
            return problem
    return None


def _parse_day(value: str | date | None) -> str:
    """Return a day as YYYY-MM-DD. It is today by default, and may not be later."""
    today = times.now()[:10]
    if value is None:
        return today
    day = (times.parse(value, "day") or "")[:10] if isinstance(value, date) else str(value).strip()
    if not _is_valid_day(day):
        raise InvalidRequest(f"{text.quote_start(day)} is not a day; write it as {today}.")
    if day > today:
        raise InvalidRequest(f"{day} has not begun in UTC; give {today} or an earlier day.")
    return day


def _is_valid_day(day: str) -> bool:
    try:
        date.fromisoformat(day)
    except ValueError:
        return False
    # `fromisoformat` takes other forms too, such as 20250601.
    return bool(re.fullmatch(r"\d{4}-\d\d-\d\d", day))
