"""Opening a ledger, or a connection to its server, for one caller."""

from typing import Self

from brainconnect import config
from brainconnect.api import workspace
from brainconnect.api.repositories import InRepository
from brainconnect.domain.actor import ROLES, Actor, Role
from brainconnect.domain.scope import Scope, is_personal, parse_scope
from brainconnect.domain.text import choice
from brainconnect.ledger.journal import Ledger
from brainconnect.ledger.logbook import Logbook
from brainconnect.ledger.outdated_terms import refresh_terms
from brainconnect.search.finder import Finder
from brainconnect.search.model import Model
from brainconnect.store.opening import open_store


class Opened(InRepository):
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
        user_scope = self.default_scope if scope and is_personal(self.default_scope) else None
        self._settings = config.load(home, db)
        if remote := config.remote(db, url, token, allow_http):
            from brainconnect.api.remote import Remote

            self._remote = Remote(remote, self._actor.role, user_scope)
            return
        if user_scope:
            self._actor = self._actor.as_user(user_scope)
        store = open_store(self._settings.database)
        self._ledger = Ledger(store, Finder(store, Model(self._settings.embed)))
        refresh_terms(self._ledger)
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
