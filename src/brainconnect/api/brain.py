"""`Brain`: a ledger opened by one caller."""

from dataclasses import replace
from typing import Self

from brainconnect.api import config, workspace
from brainconnect.api.administering import Administering
from brainconnect.api.advising import Advising
from brainconnect.api.backing_up import BackingUp
from brainconnect.api.briefing import Briefing
from brainconnect.api.curating import Curating
from brainconnect.api.deciding import Deciding
from brainconnect.api.erasing import Erasing
from brainconnect.api.exporting import Exporting
from brainconnect.api.gathering import Gathering
from brainconnect.api.importing import Importing
from brainconnect.api.lanes import Lanes
from brainconnect.api.maintaining import Maintaining
from brainconnect.api.noting import Noting
from brainconnect.api.preferences import Preferences
from brainconnect.api.projects import Projects
from brainconnect.api.proposing import Proposing
from brainconnect.api.publishing import Publishing
from brainconnect.api.reading import Reading
from brainconnect.api.receipts import Receipts
from brainconnect.api.skills import Skills
from brainconnect.api.transcripts import Transcripts
from brainconnect.domain.actor import ROLES, Actor, Role
from brainconnect.domain.scope import Scope, parse_scope
from brainconnect.domain.text import choice
from brainconnect.ledger.journal import Ledger
from brainconnect.ledger.logbook import Logbook
from brainconnect.search.finder import Finder
from brainconnect.search.model import Model
from brainconnect.store.opening import open_store


class Brain(
    Briefing,
    Lanes,
    Noting,
    Preferences,
    Projects,
    Receipts,
    Transcripts,
    Proposing,
    Reading,
    Advising,
    Gathering,
    Deciding,
    Curating,
    Importing,
    Exporting,
    Publishing,
    Skills,
    BackingUp,
    Erasing,
    Maintaining,
    Administering,
):
    """Opens the ledger, creating it on first use, and acts as the operating system's user.

    With `url`, or BRAINCONNECT_URL and no `db`, it calls a server and acts as its token.
    Hand an agent's code a `Brain(role="agent")`: it can propose and recall, and nothing else.
    `scope` replaces the current git repository as the default scope. One `Brain` can be shared
    between threads, and any number of processes can open the same ledger.
    """

    def __init__(
        self,
        home: config.PathLike | None = None,
        *,
        db: config.PathLike | None = None,
        role: Role = "admin",
        scope: str | Scope | None = None,
        url: str | None = None,
        token: str | None = None,
        allow_http: bool = False,
    ) -> None:
        self._actor = Actor(workspace.user_name(), choice(role, "role", ROLES))
        if scope is not None:
            self.default_scope = parse_scope(scope)
        self._settings = config.load(home, db)
        if remote := config.remote(db, url, token, allow_http):
            from brainconnect.api.remote import Remote

            self._remote = Remote(remote, self._actor.role)
            return
        store = open_store(self._settings.database)
        self._ledger = Ledger(store, Finder(store, Model(self._settings.embed)))
        self._logbook = Logbook(store, self._settings.audit)

    def warm_up(self, *, download: bool = False) -> None:
        """Start loading the embedding model in the background, and return at once."""
        if not self._remote:
            self._ledger.finder.model.start(download=download)

    def close(self) -> None:
        if self._remote:
            self._remote.close()
        else:
            self._logbook.close()
            self._ledger.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()


def at_console(home: config.PathLike | None) -> Brain:
    """The command line's own `Brain`: the only one that may override a safety finding."""
    brain = Brain(home)
    brain._actor = replace(brain._actor, at_console=True, via="cli")
    return brain


def as_librarian(home: config.PathLike | None) -> Brain:
    brain = Brain(home, role="librarian")
    brain._actor = replace(brain._actor, via="librarian")
    return brain


def behind_stdio(home: config.PathLike, role: Role) -> Brain:
    brain = Brain(home, role=role)
    brain._actor = replace(brain._actor, via="mcp")
    return brain
