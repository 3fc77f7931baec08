"""One ledger shared by many callers: turns a token into a `Brain` with that token's rights."""

import copy
import hmac
import secrets
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from brainconnect.brain import Brain
from brainconnect.core.config.settings import Settings
from brainconnect.core.ledger import counts, tokens
from brainconnect.core.ledger.tokens import hash_token
from brainconnect.core.model import limits, text, times
from brainconnect.core.model.access import LaunchToken, Status
from brainconnect.core.model.actor import ROLES, Actor
from brainconnect.core.model.errors import BackendError, Busy, Forbidden, Unauthenticated
from brainconnect.core.model.scope import GLOBAL, parse_scope
from brainconnect.core.operations.session import act_in_scopes
from brainconnect.core.safety.inspection import using_engines
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.mirror.operations import has_mirror, run_sync
from brainconnect.features.mirror.records import Synced
from brainconnect.features.mirror.runner import is_sync_due

LOGIN_DAYS = 7
# Goes before the hash of a viewer's pass, so that a pass cannot be used as a login cookie.
_VIEWER_PREFIX = "viewer:"


class TokenAuth:
    """A server's one open ledger, and the checks of its callers' tokens and logins."""

    def __init__(self, settings: Settings, launch_tokens: Sequence[LaunchToken] = ()) -> None:
        self._settings = settings
        self._launch_tokens = launch_tokens
        self._default_scopes: tuple[str, ...] = (GLOBAL,)
        self._lock = threading.Lock()
        self._opened: Brain | None = None
        # This never goes back to False: a restore may bring back a ledger that had no token yet.
        self._requires_token = bool(launch_tokens)

    def enforce_tokens(self) -> bool:
        """Return whether callers need a token.

        A launch token ends anonymous access for good, and this records that in the ledger.
        """
        store = self._brain.ledger.store
        with store.read() as tx:
            if tokens.is_anonymous_forbidden(tx):
                return True
        if not self._launch_tokens:
            return False
        with store.write() as tx:
            tokens.forbid_anonymous(tx)
        return True

    @property
    def location(self) -> str:
        """Where the ledger is, for messages."""
        return self._brain.location

    def has_active_token(self) -> bool:
        """Return whether the ledger has a token that is neither revoked nor expired."""
        with self._brain.ledger.store.read() as tx:
            return any(token.status == "active" for token in tokens.list_tokens(tx))

    def warm_up(self) -> None:
        """Open the ledger and load the model. If the database is away, a later call opens it."""
        with suppress(BackendError):
            self._brain.warm_up(download=True)
            if not self._brain.remote:
                with self._brain.ledger.store.read() as tx:
                    self._needs_token(tx)

    def identify(self, secret: str | None, via: str, ceiling: str | None) -> Actor:
        """Return a token's holder, or the anonymous agent if the ledger still allows one.

        `via` names the interface for the audit log. `ceiling` is a role that the caller asks to be
        limited to.
        """
        with self._brain.ledger.store.read() as tx:
            anonymous = None if self._needs_token(tx) else Actor(tokens.ANONYMOUS, "agent")
            actor = self._find_holder(tx, hash_token(secret)) if secret else anonymous
        if actor is None and secret:
            raise Unauthenticated(
                "The token is not one of this server's; check that all of it was copied, and "
                "that it has not been rotated."
            )
        if actor is None:
            raise Unauthenticated(
                "This needs a token; send `Authorization: Bearer TOKEN` or set BRAINCONNECT_TOKEN. "
                "An admin makes one with `brainconnect token create`."
            )
        limit = text.parse_choice(ceiling or "admin", "role", ROLES)
        return replace(actor, ceiling=limit, via=via, is_remote=True)

    def log_in(self, token: str, login: str) -> None:
        """Store the secret `login`, which the web page then sends in place of the token."""
        # Without this, an empty token would log in as the anonymous agent.
        actor = self.identify(text.require_text(token, "token", limits.LABEL_BYTES), "ui", None)
        if not actor.may("read"):
            raise Forbidden(
                f"The {actor.role} role may not read, so the page has nothing to show; "
                "use a reviewer's, an agent's or a readonly token."
            )
        self._store_login(token, hash_token(login))

    def create_viewer_pass(self, token: str) -> str:
        """Return a new secret that opens the viewer as the token would, and nothing else."""
        secret = secrets.token_hex(16)
        self._store_login(token, _VIEWER_PREFIX + hash_token(secret))
        return secret

    def identify_viewer(self, secret: str) -> Actor:
        """Return the holder of a viewer's pass, or of a token, limited to reading."""
        actor = self._find_login_holder(_VIEWER_PREFIX + hash_token(secret))
        if not actor:
            return self.identify(secret, "viewer", "readonly")
        return replace(actor, ceiling="readonly", via="viewer", is_remote=True)

    def logged_in(self, login: str) -> Actor:
        """Return the actor behind a login of the web page, with at most a reviewer's rights."""
        actor = self._find_login_holder(hash_token(login))
        if not actor:
            raise Unauthenticated("You are not logged in, or the login has ended; log in again.")
        return replace(actor, ceiling="reviewer", via="ui", is_remote=True)

    def log_out(self, login: str) -> None:
        """End a login of the web page."""
        with self._brain.ledger.store.write() as tx:
            tx.run("drop_login", hash=hash_token(login))

    def brain_for(
        self,
        actor: Actor,
        *,
        scope: str | None,
        idempotency_key: str | None,
        on_call: Callable[[str, str, float], None],
    ) -> Brain:
        """Return a `Brain` for one request. It shares the open ledger, so it is never closed.

        `scope` holds the default scopes, one to a line. If the first is personal, the `Brain` acts
        as that user.
        """
        brain = copy.copy(self._brain)
        lines = scope.split("\n")[: limits.LABELS] if scope else []
        scopes = tuple(parse_scope(line) for line in lines)
        brain.actor = actor
        act_in_scopes(brain, scopes or self._default_scopes)
        brain.idempotency_key = text.parse_label(idempotency_key, "idempotency key")
        brain.most_pending = self._settings.server.max_pending
        brain.on_call = on_call
        return brain

    def status(self, scopes: tuple[str, ...] | None) -> Status:
        """Return the ledger's counts without an audit line, since probes would flood the log."""
        return counts.read_status(self._brain.ledger, scopes)

    def sync_if_due(self) -> Synced | None:
        """Sync the git mirror if the ledger has changed, or it is time to pull."""
        if not (self._settings.sync.auto and self._opened and has_mirror(self._opened)):
            return None
        with suppress(Busy):
            if is_sync_due(self._opened.ledger, self._settings):
                with using_engines(self._settings.safety):
                    return run_sync(self._brain, wait=0)
        return None

    def audit_refusal(
        self, actor: Actor, operation: str, outcome: str, seconds: float, *, is_known: bool
    ) -> None:
        """Audit a request that was turned away before it reached an operation."""
        if self._opened and not self._opened.remote:
            self._opened.audit_log.record_call(
                actor, operation, (), outcome, seconds, is_known=is_known
            )

    def close(self) -> None:
        """Close the ledger, if it was ever opened."""
        if self._opened:
            self._opened.close()

    @property
    def _brain(self) -> Brain:
        # Opened on demand, so that a worker which starts during an outage recovers with the rest.
        if self._opened is None:
            with self._lock:
                if self._opened is None:
                    self._opened = self._open()
        return self._opened

    def _open(self) -> Brain:
        return Brain(self._settings.home, db=self._settings.database)

    def _find_holder(self, tx: Transaction, token_hash: str) -> Actor | None:
        """Return the holder of a stored token or of a launch token, or None."""
        if actor := tokens.find_holder(tx, token_hash):
            return actor
        for known in self._launch_tokens:
            if hmac.compare_digest(token_hash, known.digest):
                return Actor(known.name, known.role, toolset=known.toolset)
        return None

    def _needs_token(self, tx: Transaction) -> bool:
        self._requires_token = self._requires_token or tokens.is_anonymous_forbidden(tx)
        return self._requires_token

    def _store_login(self, token: str, login_hash: str) -> None:
        """Record that a login or a viewer's pass stands for a token, for `LOGIN_DAYS`."""
        with self._brain.ledger.store.write() as tx:
            tx.run("drop_expired_logins", now=times.now())
            end = times.days_ago(-LOGIN_DAYS)
            tx.run("add_login", hash=login_hash, token_hash=hash_token(token), expires_at=end)

    def _find_login_holder(self, login_hash: str) -> Actor | None:
        """Return the holder of the token that a login or a viewer's pass stands for, or None."""
        with self._brain.ledger.store.read() as tx:
            token_hash = tx.value("token_of_login", hash=login_hash, now=times.now())
            return self._find_holder(tx, token_hash) if token_hash else None
