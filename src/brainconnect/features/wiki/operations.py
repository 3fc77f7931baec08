"""The wiki: the trusted facts as an Obsidian vault, and its git history."""

import re
from datetime import date

from brainconnect.core.model import limits, text, times
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.reports import Progress
from brainconnect.core.operations.arguments import ignore_progress
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.features.wiki.records import Committed, Digested, Rendered


@operation("review", "local")
def render(
    session: Session, *, rewrite: bool = False, progress: Progress | None = None
) -> Rendered:
    """Bring `wiki/` up to date. With `rewrite`, pages that have not changed are written too.

    A file that we did not write, or that a person changed, is left alone and is in `kept`.
    """
    from brainconnect.features import wiki

    _require_the_wiki_here(session)
    home, watch = session.settings.home, progress or ignore_progress
    return wiki.render(session.ledger, session.actor, home, rewrite=rewrite, progress=watch)


@operation("review", "local")
def digest(
    session: Session, day: str | date | None = None, *, progress: Progress | None = None
) -> Digested:
    """Render, and add a page of what was decided on one day in UTC; by default, today."""
    from brainconnect.features import wiki

    _require_the_wiki_here(session)
    home, watch = session.settings.home, progress or ignore_progress
    return wiki.digest(session.ledger, session.actor, home, _day(day), watch)


@operation("review", "local")
def commit(session: Session, message: str) -> Committed:
    """Commit the wiki, `raw/` and the skills to the home's own git repository. No push."""
    from brainconnect.features import wiki

    _require_the_wiki_here(session)
    message = mask_secrets(text.require_text(message, "message", limits.NOTE_BYTES))
    return wiki.commit(session.settings, message, session.actor.name)


def _require_the_wiki_here(session: Session) -> None:
    if session.remote:
        raise InvalidRequest(
            "The wiki is in the server's home; unset BRAINCONNECT_URL, and run this on the "
            "server's host."
        )


def _day(given: str | date | None) -> str:
    today = times.now()[:10]
    if given is None:
        return today
    spelled = (
        (times.parse(given, "day") or "")[:10] if isinstance(given, date) else str(given).strip()
    )
    try:
        is_day = re.fullmatch(r"\d{4}-\d\d-\d\d", spelled) and date.fromisoformat(spelled)
    except ValueError:
        is_day = None
    if not is_day:
        raise InvalidRequest(f"{text.quote_start(spelled)} is not a day; write it as {today}.")
    if spelled > today:
        raise InvalidRequest(f"{spelled} has not begun in UTC; give {today} or an earlier day.")
    return spelled
