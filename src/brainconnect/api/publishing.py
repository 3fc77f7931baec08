"""The wiki: the trusted facts as an Obsidian vault, and its git history."""

import re
from datetime import date

from brainconnect.api.operation import Session, operation, unwatched
from brainconnect.domain import limits, text, times
from brainconnect.domain.errors import InvalidRequest
from brainconnect.domain.reports import Progress
from brainconnect.domain.wiki import Committed, Digested, Rendered
from brainconnect.safety.screen import masked


class Publishing(Session):
    @operation("review", "local")
    def render(self, *, rewrite: bool = False, progress: Progress | None = None) -> Rendered:
        """Bring `wiki/` up to date. With `rewrite`, pages that have not changed are written too.

        A file that we did not write, or that a person changed, is left alone and is in `kept`.
        """
        from brainconnect.views import wiki

        self._require_the_wiki_here()
        home, watch = self._settings.home, progress or unwatched
        return wiki.render(self._ledger, self._actor, home, rewrite=rewrite, progress=watch)

    @operation("review", "local")
    def digest(
        self, day: str | date | None = None, *, progress: Progress | None = None
    ) -> Digested:
        """Render, and add a page of what was decided on one day in UTC; by default, today."""
        from brainconnect.views import wiki

        self._require_the_wiki_here()
        home, watch = self._settings.home, progress or unwatched
        return wiki.digest(self._ledger, self._actor, home, _day(day), watch)

    @operation("review", "local")
    def commit(self, message: str) -> Committed:
        """Commit the wiki, `raw/` and the skills to the home's own git repository. No push."""
        from brainconnect.views import wiki

        self._require_the_wiki_here()
        message = masked(text.required(message, "message", limits.NOTE_BYTES))
        return wiki.commit(self._settings, message, self._actor.name)

    def _require_the_wiki_here(self) -> None:
        if self._remote:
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
        raise InvalidRequest(f"{text.quoted(spelled)} is not a day; write it as {today}.")
    if spelled > today:
        raise InvalidRequest(f"{spelled} has not begun in UTC; give {today} or an earlier day.")
    return spelled
