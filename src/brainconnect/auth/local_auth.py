"""Logins for `brainconnect ui`: one person, who logs in with a link that works once."""

import secrets
import time

from brainconnect.auth.token_auth import LOGIN_DAYS, TokenAuth
from brainconnect.brain import Brain
from brainconnect.core import config
from brainconnect.core.ledger.tokens import hash_token
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import Unauthenticated

LINK_MINUTES = 10


class LocalAuth(TokenAuth):
    """Keeps links and logins in this process alone, so that no other server accepts them."""

    def __init__(self, home: config.PathLike | None) -> None:
        super().__init__(config.load(home, None))
        # Each maps the hash of a secret to when it expires.
        self._links: dict[str, float] = {}
        self._logins: dict[str, float] = {}
        # This reports a wrong database, address or token at the terminal, before a browser opens.
        Actor("", self._brain.whoami().role, is_remote=True).require("read", "the page")
        self._default_scopes = self._brain.default_scopes

    @property
    def recall_k(self) -> int:
        """How many results the page's search shows."""
        return self._settings.recall_k

    def new_link(self) -> str:
        """Return the secret of a new login link."""
        secret = secrets.token_hex(32)
        self._links[hash_token(secret)] = time.time() + 60 * LINK_MINUTES
        return secret

    def log_in(self, token: str, login: str) -> None:
        """Use up a link's secret, given as `token`, and accept `login` from now on."""
        if self._links.pop(hash_token(token), 0) < time.time():
            raise Unauthenticated(
                f"That link has been used, or is over {LINK_MINUTES} minutes old. For a new one, "
                "press Enter where `brainconnect ui` is running, or run it again."
            )
        self._logins[hash_token(login)] = time.time() + 86_400 * LOGIN_DAYS

    def logged_in(self, login: str) -> Actor:
        """Return the person who started the page, if the login is still valid."""
        if self._logins.get(hash_token(login), 0) < time.time():
            raise Unauthenticated("This browser is not logged in, or no longer.")
        return self._brain.actor

    def log_out(self, login: str) -> None:
        """End a login."""
        self._logins.pop(hash_token(login), None)

    def _open(self) -> Brain:
        # Unlike a server's, this ledger may be a remote one.
        brain = Brain(self._settings.home, role="reviewer")
        brain.actor = Actor(brain.actor.name, "reviewer", via="ui", at_own_page=True)
        return brain
