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
from brainconnect.core.model import limits, text, times
from brainconnect.core.model.access import LaunchToken, Status
from brainconnect.core.model.actor import ROLES, Actor
from brainconnect.core.model.errors import BackendError, Busy, Forbidden, Unauthenticated
from brainconnect.core.model.scope import GLOBAL, is_personal, parse_scope
from brainconnect.core.safety.inspection import using_engines
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.mirror.operations import has_mirror, run_sync
from brainconnect.features.mirror.records import Synced

digest, checked_name, LAUNCH_NAMES = tokens.hash_token, tokens.check_name, tokens.LAUNCH_NAMES
LOGIN_DAYS = 7
# Before a pass's digest, so that no cookie can be taken for it.
_VIEWER = "viewer:"


class TokenAuth:
    def __init__(self, settings: Settings, launch_tokens: Sequence[LaunchToken] = ()) -> None:
        self._settings = settings
        self._launch_tokens = launch_tokens
        self._default_scopes: tuple[str, ...] = (GLOBAL,)
        self._lock = threading.Lock()
        self._opened: Brain | None = None
        # Once guarded, always: a restore may bring back a ledger from before its first token.
        self._is_guarded = bool(launch_tokens)

    def guard(self) -> bool:
        """Note any launch token in the ledger. Returns whether callers now need a token."""
        store = self._brain.ledger.store
        with store.read() as tx:
            is_guarded = tokens.is_anonymous_forbidden(tx)
        if is_guarded or not self._launch_tokens:
            return is_guarded
        with store.write() as tx:
            tokens.forbid_anonymous(tx)
        return True

    @property
    def location(self) -> str:
        return self._brain.location

    def has_active_token(self) -> bool:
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
        with self._brain.ledger.store.read() as tx:
            anonymous = None if self._needs_token(tx) else Actor(tokens.ANONYMOUS, "agent")
            actor = self._holder(tx, digest(secret)) if secret else anonymous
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

    def _needs_token(self, tx: Transaction) -> bool:
        self._is_guarded = self._is_guarded or tokens.is_anonymous_forbidden(tx)
        return self._is_guarded

    def log_in(self, token: str, login: str) -> None:
        """Let the secret `login` stand for a token on the web page."""
        # Without this, an empty token would log in as the anonymous agent.
        actor = self.identify(text.require_text(token, "token", limits.LABEL_BYTES), "ui", None)
        if not actor.may("read"):
            raise Forbidden(
                f"The {actor.role} role may not read, so the page has nothing to show; "
                "use a reviewer's, an agent's or a readonly token."
            )
        self._let_stand_for(token, digest(login))

    def viewer_pass(self, token: str) -> str:
        """A secret that opens the viewer as a token would, and nothing else."""
        secret = secrets.token_hex(16)
        self._let_stand_for(token, _VIEWER + digest(secret))
        return secret

    def viewing(self, secret: str) -> Actor:
        """The holder of a viewer's pass, or of a token, with no more of its rights than reading."""
        with self._brain.ledger.store.read() as tx:
            token_hash = tx.value("token_of_login", hash=_VIEWER + digest(secret), now=times.now())
            actor = token_hash and self._holder(tx, token_hash)
        if not actor:
            return self.identify(secret, "viewer", "readonly")
        return replace(actor, ceiling="readonly", via="viewer", is_remote=True)

    def _let_stand_for(self, token: str, stand_in: str) -> None:
        with self._brain.ledger.store.write() as tx:
            tx.run("drop_expired_logins", now=times.now())
            end = times.days_ago(-LOGIN_DAYS)
            tx.run("add_login", hash=stand_in, token_hash=digest(token), expires_at=end)

    def logged_in(self, login: str) -> Actor:
        with self._brain.ledger.store.read() as tx:
            token_hash = tx.value("token_of_login", hash=digest(login), now=times.now())
            actor = token_hash and self._holder(tx, token_hash)
        if not actor:
            raise Unauthenticated("You are not logged in, or the login has ended; log in again.")
        return replace(actor, ceiling="reviewer", via="ui", is_remote=True)

    def log_out(self, login: str) -> None:
        with self._brain.ledger.store.write() as tx:
            tx.run("drop_login", hash=digest(login))

    def brain_for(
        self,
        actor: Actor,
        *,
        scope: str | None,
        idempotency_key: str | None,
        on_call: Callable[[str, str, float], None],
    ) -> Brain:
        """A `Brain` for one request. It shares the ledger, so it is never closed.

        `scope` has the default scopes, one a line. A personal one makes it act as that one user.
        """
        brain = copy.copy(self._brain)
        given = tuple(map(parse_scope, scope.split("\n")[: limits.LABELS])) if scope else ()
        brain.given_scopes = given or self._default_scopes
        is_one_user = given and is_personal(brain.default_scope)
        brain.actor = actor.as_user(brain.default_scope) if is_one_user else actor
        brain.idempotency_key = text.parse_label(idempotency_key, "idempotency key")
        brain.most_pending = self._settings.server.max_pending
        brain.on_call = on_call
        return brain

    def status(self, scopes: tuple[str, ...] | None) -> Status:
        """For probes, which have no token and would drown the audit log."""
        return counts.read_status(self._brain.ledger, scopes)

    def sync_if_due(self) -> Synced | None:
        """Sync the git mirror if the ledger has changed, or it is time to pull."""
        if not (self._settings.sync.auto and self._opened and has_mirror(self._opened)):
            return None
        from brainconnect.features.mirror.runner import is_sync_due

        with suppress(Busy):
            if is_sync_due(self._opened.ledger, self._settings):
                with using_engines(self._settings.safety):
                    return run_sync(self._brain, wait=0)
        return None

    def note_refusal(
        self, actor: Actor, operation: str, outcome: str, seconds: float, *, is_known: bool
    ) -> None:
        """Audit a request that was turned away before it reached an operation."""
        if self._opened and not self._opened.remote:
            self._opened.audit_log.record_call(
                actor, operation, (), outcome, seconds, is_known=is_known
            )

    def close(self) -> None:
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

    def _holder(self, tx: Transaction, token_hash: str) -> Actor | None:
        if actor := tokens.find_holder(tx, token_hash):
            return actor
        for known in self._launch_tokens:
            if hmac.compare_digest(token_hash, known.digest):
                return Actor(known.name, known.role, toolset=known.toolset)
        return None
