"""One person's ledger behind their own web page. They log in with a link that works once."""

import secrets
import time

from brainconnect.auth.token_auth import LOGIN_DAYS, TokenAuth, digest
from brainconnect.brain import Brain
from brainconnect.core import config
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import Unauthenticated

LINK_MINUTES = 10


class LocalAuth(TokenAuth):
    """Links and logins live in this process alone: no server on the same ledger takes them."""

    def __init__(self, home: config.PathLike | None) -> None:
        super().__init__(config.load(home, None))
        self._links: dict[str, float] = {}
        self._logins: dict[str, float] = {}
        # A wrong database, address or token is told at the terminal, before a browser opens.
        Actor("", self._brain.whoami().role, is_remote=True).require("read", "the page")
        self._default_scopes = self._brain.default_scopes

    @property
    def recall_k(self) -> int:
        return self._settings.recall_k

    def new_link(self) -> str:
        secret = secrets.token_hex(32)
        self._links[digest(secret)] = time.time() + 60 * LINK_MINUTES
        return secret

    def log_in(self, token: str, login: str) -> None:
        if self._links.pop(digest(token), 0) < time.time():
            raise Unauthenticated(
                f"That link has been used, or is over {LINK_MINUTES} minutes old. For a new one, "
                "press Enter where `brainconnect ui` is running, or run it again."
            )
        self._logins[digest(login)] = time.time() + 86_400 * LOGIN_DAYS

    def logged_in(self, login: str) -> Actor:
        if self._logins.get(digest(login), 0) < time.time():
            raise Unauthenticated("This browser is not logged in, or no longer.")
        return self._brain.actor

    def log_out(self, login: str) -> None:
        self._logins.pop(digest(login), None)

    def _open(self) -> Brain:
        # Unlike a server's, this ledger may be a remote one.
        brain = Brain(self._settings.home, role="reviewer")
        brain.actor = Actor(brain.actor.name, "reviewer", via="ui", at_own_page=True)
        return brain
