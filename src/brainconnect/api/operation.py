"""An operation is declared once, with its permission. Every interface calls it through here."""

import copy
import inspect
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from pathlib import Path
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    Literal,
    ParamSpec,
    Self,
    TypeAlias,
    TypeVar,
    cast,
    get_type_hints,
)
from weakref import WeakKeyDictionary

from brainconnect import config
from brainconnect.api import workspace
from brainconnect.config.settings import Settings
from brainconnect.domain import limits, times
from brainconnect.domain.actor import ROLES, Actor, Permission, Role
from brainconnect.domain.errors import BrainError, InvalidRequest
from brainconnect.domain.records import dump
from brainconnect.domain.refs import Ref, entry_id
from brainconnect.domain.scope import GLOBAL, Scope, is_personal, parse_named_scope, parse_scope
from brainconnect.domain.text import choice
from brainconnect.ledger import replies
from brainconnect.ledger.journal import Ledger, masked_label
from brainconnect.ledger.logbook import Logbook
from brainconnect.ledger.outdated_terms import refresh_terms
from brainconnect.safety.inspection import with_engines
from brainconnect.safety.screen import masked
from brainconnect.search.finder import Finder
from brainconnect.search.model import Model
from brainconnect.store.opening import open_store

if TYPE_CHECKING:
    from brainconnect.api.remote import Remote

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")
S = TypeVar("S", bound="Session")

# One value, or several. Request schemas are made from the second form.
if TYPE_CHECKING:
    Many: TypeAlias = T | Iterable[T]
else:
    Many = T | list[T]
Scopes: TypeAlias = Many[str | Scope] | None

# `writes` is one transaction, which an idempotency key makes safe to send again. `upkeep` takes
# many, or has a secret in its reply, and does no more when repeated. `local` needs the caller's
# own files, so no server offers it.
Effect = Literal["reads", "writes", "upkeep", "local"]
# Given the session, the arguments by name, and what makes the call with arguments.
AtClient = Callable[[Any, dict[str, Any], Callable[[dict[str, Any]], Any]], Any]


@dataclass(frozen=True)
class Operation:
    name: str
    permission: Permission
    effect: Effect
    method: Callable[..., Any]

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.method)

    @cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return dict(list(self.signature.parameters.items())[1:])

    @cached_property
    def hints(self) -> Mapping[str, Any]:
        return get_type_hints(self.method)

    @property
    def roles(self) -> list[Role]:
        return [role for role, allowed in ROLES.items() if self.permission in allowed]

    def named(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        return dict(zip(self.parameters, args, strict=False)) | kwargs


OPERATIONS: dict[str, Operation] = {}
_TIME_ARGUMENTS = ("valid_from", "valid_until", "as_of", "at", "since", "until", "expires")


class Session:
    """What every operation has to hand: a ledger, and who is calling."""

    actor: Actor
    settings: Settings
    ledger: Ledger
    audit_log: Logbook
    # Where paths start, and whose checkout judges anchors. By default, the process's own.
    working_folder: "str | os.PathLike[str] | None" = None
    # The default scopes are these, or else those of the repository around the folder.
    given_scopes: tuple[str, ...] = ()
    default_folder = Path()
    # With a server to call, there is no ledger or logbook here.
    remote: "Remote | None" = None
    # Set by a server, for one request.
    idempotency_key: str | None = None
    most_pending = 0
    # Why search last fell back to keywords, so that a caller is told once.
    fallback_told: str | None = None
    on_call: Callable[[str, str, float], None] | None = None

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
        self.actor = Actor(workspace.user_name(), choice(role, "role", ROLES))
        if scope is not None:
            self.default_scope = parse_scope(scope)
        user_scope = self.default_scope if scope and is_personal(self.default_scope) else None
        self.settings = config.load(home, db)
        if remote := config.remote(db, url, token, allow_http):
            from brainconnect.api.remote import Remote

            self.remote = Remote(remote, self.actor.role, user_scope)
            return
        if user_scope:
            self.actor = self.actor.as_user(user_scope)
        store = open_store(self.settings.database)
        self.ledger = Ledger(store, Finder(store, Model(self.settings.embed)))
        refresh_terms(self.ledger)
        self.audit_log = Logbook(store, self.settings.audit)

    def warm_up(self, *, download: bool = False) -> None:
        """Start loading the embedding model in the background, and return at once."""
        if not self.remote:
            self.ledger.finder.model.start(download=download)

    def close(self) -> None:
        if self.remote:
            self.remote.close()
        else:
            self.audit_log.close()
            self.ledger.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    @property
    def default_scopes(self) -> tuple[str, ...]:
        """What a call that names no scope reads: the default scope, then the others of this place.

        Those are a submodule's parent, and a former name that still holds the repository's memory.
        """
        from brainconnect.api.repositories import scopes_at

        return self.given_scopes or scopes_at(self, self.default_folder)

    @property
    def default_scope(self) -> str:
        """The scope that a call writes to when it names none."""
        return self.default_scopes[0]

    @default_scope.setter
    def default_scope(self, scope: str) -> None:
        self.given_scopes = (scope,)

    @property
    def location(self) -> str:
        """The ledger's file, its database's URL without the password, or its server's URL."""
        return self.remote.url if self.remote else self.ledger.store.location

    def _record_call(self, name: str, given: Iterable[str], outcome: str, seconds: float) -> None:
        if not self.remote:
            self.audit_log.called(self.actor, name, given, outcome, seconds)
        if self.on_call:
            self.on_call(name, outcome, seconds)


def named_scopes(session: Session, scopes: Scopes) -> tuple[str, ...]:
    return tuple(session.actor.require_scope(parse_named_scope(one)) for one in several(scopes))


def scopes_to_read(session: Session, scopes: Scopes) -> tuple[str, ...]:
    # Working in a repository that the token does not cover should not hide global facts.
    named = named_scopes(session, scopes)
    return named or tuple(filter(session.actor.sees, session.default_scopes)) or (GLOBAL,)


def recall_log(
    session: Session, client: str, *, preview: bool = False
) -> Callable[[Iterable[Ref]], None]:
    """Returns what notes the entries that the caller is given."""
    # A reviewer can read any entry unlogged anyway, and trying a search is no use of a fact.
    if preview:
        session.actor.require("review", "a preview")
        return lambda _refs: None
    name = (masked_label(client, "client") or "")[:40]
    return lambda refs: session.audit_log.gave(map(entry_id, refs), session.actor.name, name)


def open_for(via: str, session: S, *, at_console: bool = False) -> S:
    """Note which interface a new session serves, for the audit log, and return the session.

    Only the command line is `at_console`, where a person may override a safety finding.
    """
    session.actor = replace(session.actor, via=via, at_console=at_console)
    return session


def per_session(make: Callable[[Session], R]) -> Callable[[Session], R]:
    """Cache a function's result for as long as the session that it is given lives."""
    made: WeakKeyDictionary[Session, R] = WeakKeyDictionary()

    @wraps(make)
    def cached(session: Session) -> R:
        if session not in made:
            made[session] = make(session)
        return made[session]

    return cached


def operation(
    permission: Permission, effect: Effect, at_client: AtClient | None = None
) -> Callable[[Callable[Concatenate[S, P], R]], Callable[Concatenate[S, P], R]]:
    """`at_client` wraps the call where the caller's files are, be the ledger local or remote."""

    def declare(method: Callable[Concatenate[S, P], R]) -> Callable[Concatenate[S, P], R]:
        declared = Operation(method.__name__, permission, effect, method)
        OPERATIONS[declared.name] = declared

        def run(session: S, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
            if not session.actor.is_remote:
                kwargs = _with_local_times(kwargs)
            if at_client is None or session.actor.is_remote:
                return _run(declared, session, args, kwargs)
            declared.signature.bind(session, *args, **kwargs)
            arguments = declared.named(args, kwargs)
            return at_client(session, arguments, lambda given: _run(declared, session, (), given))

        @wraps(method)
        def guarded(session: S, /, *args: P.args, **kwargs: P.kwargs) -> R:
            outcome, started = "error", time.perf_counter()
            try:
                session.actor.require(permission, declared.name)
                result = with_engines(session.settings.safety, lambda: run(session, args, kwargs))
                outcome = "ok"
                return cast(R, result)
            except BrainError as refusal:
                outcome = refusal.code
                # A message may quote what the caller sent.
                refusal.args = (masked(str(refusal)),)
                raise
            finally:
                given = _given(declared, declared.named(args, kwargs))
                session._record_call(declared.name, given, outcome, time.perf_counter() - started)

        return guarded

    return declare


def _run(
    declared: Operation, session: Session, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    if session.remote and declared.effect != "local":
        declared.signature.bind(session, *args, **kwargs)
        arguments = declared.named(args, kwargs)
        # Finding the repository's scope runs git, which may refuse.
        scopes = session.default_scopes if _may_need_default(declared, arguments) else (GLOBAL,)
        return session.remote.call(declared, arguments, "\n".join(scopes))
    if not (session.idempotency_key and declared.effect == "writes"):
        return declared.method(session, *args, **kwargs)
    from brainconnect.api import wire

    def write(ledger: Ledger) -> str:
        joined = copy.copy(session)
        joined.ledger = ledger
        return dump(declared.method(joined, *args, **kwargs))

    request = wire.encoded([declared.name, session.default_scope, declared.named(args, kwargs)])
    reply = replies.once(session.ledger, session.actor, session.idempotency_key, request, write)
    return wire.reply_of(declared).validate_json(reply)


def _with_local_times(arguments: dict[str, Any]) -> dict[str, Any]:
    """Read the dates that name no zone in the caller's own, which a server does not know."""
    typed = (name for name in _TIME_ARGUMENTS if arguments.get(name) is not None)
    return arguments | {name: times.in_local_zone(arguments[name]) for name in typed}


def _may_need_default(declared: Operation, arguments: dict[str, Any]) -> bool:
    """Whether the call takes a scope and might name none, or a lens, which has no code."""
    given = (arguments.get(name) for name in ("scope", "scopes") if name in declared.parameters)
    # An iterator might be empty.
    return any(not v or isinstance(v, Iterator) or str(v).startswith("lens:") for v in given)


def _given(declared: Operation, arguments: dict[str, Any]) -> list[str]:
    """The names of the arguments that say something, for the audit log."""
    return [
        name
        for name, parameter in declared.parameters.items()
        if arguments.get(name) not in (parameter.default, None, "", (), []) and name != "progress"
    ]


def several(values: object) -> list[Any]:
    """Read one value as a list of one; a lone string is not a list of its letters."""
    if values is None:
        return []
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        return [values]
    return list(values)


def count(value: int, what: str, most: int | None = limits.RESULTS) -> int:
    if type(value) is not int or value < 1 or (most is not None and value > most):
        allowed = "1 or more" if most is None else f"from 1 to {most:,}"
        raise InvalidRequest(f"The {what} must be a whole number, {allowed}.")
    return value


def unwatched(stage: str, done: int, total: int) -> None:
    """The progress callback of a caller who gave none."""
