"""`Session`: a ledger, or a connection to its server, opened for one caller."""

import copy
import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from brainconnect.core import config
from brainconnect.core.config.settings import Settings
from brainconnect.core.ledger.audit_log import AuditLog
from brainconnect.core.ledger.indexes import refresh_terms
from brainconnect.core.ledger.journal import Ledger, mask_label
from brainconnect.core.ledger.tokens import check_name
from brainconnect.core.model.actor import ROLES, Actor, Role
from brainconnect.core.model.errors import Forbidden
from brainconnect.core.model.refs import Ref, parse_entry_id
from brainconnect.core.model.scope import (
    GLOBAL,
    Scope,
    is_personal,
    make_app_user_scope,
    parse_named_scope,
    parse_scope,
    split_app_user_scope,
)
from brainconnect.core.model.selection import LISTED_PREFIX
from brainconnect.core.model.text import parse_choice
from brainconnect.core.operations import judge_process, workspace
from brainconnect.core.operations.arguments import Scopes, as_list
from brainconnect.core.operations.repositories import Repositories
from brainconnect.core.search.embedding_model import EmbeddingModel
from brainconnect.core.search.reembedding import Reembedding
from brainconnect.core.search.searcher import Searcher
from brainconnect.core.store.opening import open_store

if TYPE_CHECKING:
    from brainconnect.core.operations.remote import Remote

S = TypeVar("S", bound="Session")


class Session:
    """What every operation takes first: a ledger or its server, and who is calling.

    `Brain` is a session too. The attributes that its manual does not show are internal.
    """

    actor: Actor
    settings: Settings
    ledger: Ledger
    audit_log: AuditLog
    # Where paths start, and whose checkout judges anchors. By default, the process's own.
    working_folder: "str | os.PathLike[str] | None" = None
    # The default scopes are these, or else those of the repository around the folder.
    given_scopes: tuple[str, ...] = ()
    default_folder = Path()
    # With a server to call, there is no ledger or audit log here.
    remote: "Remote | None" = None
    # Set by a server, for one request.
    idempotency_key: str | None = None
    most_pending = 0
    # Told of each call's name, outcome and seconds, for the metrics.
    on_call: Callable[[str, str, float], None] | None = None
    # Why search last fell back to keywords, so that a caller is told once.
    fallback_told: str | None = None
    # Set on a view from `for_user`, which borrows all that is open.
    is_view = False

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
        self.actor = Actor(workspace.user_name(), parse_choice(role, "role", ROLES))
        if scope is not None:
            self.default_scope = parse_scope(scope)
        user_scope = None
        if scope and is_personal(self.default_scope):
            user_scope = self.default_scope
        self.settings = config.load(home, db)
        if remote := config.load_remote(db, url, token, allow_http):
            from brainconnect.core.operations.remote import Remote  # Slow: httpx2, pydantic.

            self.remote = Remote(remote, self.actor.role, user_scope)
            return
        if user_scope:
            act_in_scopes(self, (user_scope,))
        store = open_store(self.settings.database)
        model = EmbeddingModel(self.settings.embed)
        self.ledger = Ledger(store, Searcher(store, model, Reembedding(self.settings)))
        refresh_terms(self.ledger)
        self.audit_log = AuditLog(store, self.settings.audit)

    def for_user(self, user_id: str, *, app: str | None = None) -> Self:
        """Return a view that holds one user's memory, for an application that has many users.

        It shares this one's ledger, model and connection, so making one costs next to nothing.
        Any text is an ID, and is taken exactly as written. With `app`, the name of an
        application's token, an admin reaches that application's user.
        """
        if self.actor.is_one_user or (self.remote and self.remote.user_scopes):
            raise Forbidden(
                "This already acts as one user, and cannot become another; call for_user on a "
                "Brain that has no `user:` scope."
            )
        scope = make_app_user_scope("" if app is None else check_name(app), user_id)
        view = copy.copy(self)
        view.is_view = True
        act_in_scopes(view, (scope, *self.given_scopes))
        if self.remote:
            view.remote = self.remote.as_user("\n".join((scope, *self.given_scopes)))
        return view

    def warm_up(self, *, download: bool = False) -> None:
        """Start loading the embedding model in the background, wake the judge, and return."""
        if self.remote:
            return
        self.ledger.searcher.model.start(download=download)
        judge_process.wake(self.ledger, self.settings, download=download)

    def close(self) -> None:
        """Write out the audit log, and close the ledger or the connection. A view has neither."""
        if self.is_view:
            return
        if self.remote:
            self.remote.close()
        else:
            self.audit_log.close()
            self.ledger.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    @cached_property
    def repositories(self) -> Repositories:
        """What finds the scopes of the repository around a folder."""
        backend = self.remote or self.ledger
        return Repositories(self.settings.home, self.actor, backend, self.location)

    @property
    def default_scopes(self) -> tuple[str, ...]:
        """What a call that names no scope reads: the default scope, then the others of this place.

        Those are a submodule's parent, and a former name that still holds the repository's memory.
        """
        return self.given_scopes or self.repositories.scopes_at(self.default_folder)

    @property
    def default_scope(self) -> str:
        """The scope that a call writes to when it names none."""
        if self.remote and self.actor.is_app_user:
            # A user belongs to the token's application, which only the server knows.
            return self.remote.ask_identity().scopes[0]
        return self.default_scopes[0]

    @default_scope.setter
    def default_scope(self, scope: str) -> None:
        self.given_scopes = (scope,)

    @property
    def location(self) -> str:
        """The ledger's file, its database's URL without the password, or its server's URL."""
        return self.remote.url if self.remote else self.ledger.store.location

    def _audit_call(self, name: str, given: Iterable[str], outcome: str, seconds: float) -> None:
        """Write an operation's audit line, with the names of its arguments but not their values."""
        if not self.remote:
            caller = self.actor
            if caller.is_app_user:
                caller = replace(caller, name=caller.logged_name)
            self.audit_log.record_call(caller, name, given, outcome, seconds)
        if self.on_call:
            self.on_call(name, outcome, seconds)


def act_in_scopes(session: Session, scopes: tuple[str, ...]) -> None:
    """Set a new session's default scopes. If the first is personal, it acts as that user."""
    first, *others = session.given_scopes = scopes
    if split_app_user_scope(first):
        session.actor = session.actor.as_app_user(first, others)
        session.given_scopes = session.actor.scopes
    elif is_personal(first):
        session.actor = session.actor.as_user(first)


def parse_given_scopes(session: Session, scopes: Scopes) -> tuple[str, ...]:
    """Return the scopes that a caller named, or refuse one that their token does not cover."""
    return tuple(session.actor.require_scope(parse_named_scope(scope)) for scope in as_list(scopes))


def scopes_to_read(session: Session, scopes: Scopes) -> tuple[str, ...]:
    """Return the scopes that were named, or else the default ones.

    In a repository that the token does not cover, global facts are still given.
    """
    named = parse_given_scopes(session, scopes)
    return named or tuple(filter(session.actor.sees, session.default_scopes)) or (GLOBAL,)


def make_recall_logger(
    session: Session, client: str, *, preview: bool = False
) -> Callable[[Iterable[Ref]], None]:
    """Return a function that logs which entries the caller was given."""
    # A reviewer can read any entry unlogged anyway, and trying a search is no use of a fact.
    if preview:
        session.actor.require("review", "a preview")
        return lambda _refs: None
    name = (mask_label(client, "client") or "")[:40]

    def log_recall(refs: Iterable[Ref]) -> None:
        record_recall(session, map(parse_entry_id, refs), name)

    return log_recall


def record_recall(session: Session, entry_ids: Iterable[int], client: str) -> None:
    """Log that the caller was given these entries.

    A row about a shared fact outlasts a user's erasure, so a view's holds no free text.
    """
    if session.actor.is_app_user:
        client = (LISTED_PREFIX if client.startswith(LISTED_PREFIX) else "") + "application"
    session.audit_log.record_recall(entry_ids, session.actor.logged_name, client)


def set_interface(via: str, session: S, *, at_console: bool = False) -> S:
    """Note which interface a new session serves, for the audit log, and return the session.

    Only the command line is `at_console`, where a person may override a safety finding.
    """
    session.actor = replace(session.actor, via=via, at_console=at_console)
    return session
