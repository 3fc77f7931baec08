"""An operation is declared once, with its permission. Every interface calls it through here."""

import copy
import inspect
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, wraps
from pathlib import Path
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    Literal,
    ParamSpec,
    TypeAlias,
    TypeVar,
    cast,
    get_type_hints,
)

from brainconnect.config.settings import Settings
from brainconnect.domain import limits, times
from brainconnect.domain.actor import ROLES, Actor, Permission, Role
from brainconnect.domain.errors import BrainError, InvalidRequest
from brainconnect.domain.records import dump
from brainconnect.domain.refs import Ref, entry_id
from brainconnect.domain.scope import GLOBAL, Scope, parse_named_scope
from brainconnect.ledger import replies
from brainconnect.ledger.journal import Ledger, masked_label
from brainconnect.ledger.logbook import Logbook
from brainconnect.safety.inspection import with_engines
from brainconnect.safety.screen import masked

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

    _actor: Actor
    _settings: Settings
    _ledger: Ledger
    _logbook: Logbook
    # Where paths start, and whose checkout judges anchors. By default, the process's own.
    working_folder: "str | os.PathLike[str] | None" = None
    # The default scopes are these, or else those of the repository around the folder.
    _given_scopes: tuple[str, ...] = ()
    _default_folder = Path()
    # With a server to call, there is no ledger or logbook here.
    _remote: "Remote | None" = None
    # Set by a server, for one request.
    _idempotency_key: str | None = None
    _most_pending = 0
    _on_call: Callable[[str, str, float], None] | None = None

    @property
    def default_scopes(self) -> tuple[str, ...]:
        """What a call that names no scope reads: the default scope, then the others of this place.

        Those are a submodule's parent, and a former name that still holds the repository's memory.
        """
        return self._given_scopes or self._scopes_at(self._default_folder)

    @property
    def default_scope(self) -> str:
        """The scope that a call writes to when it names none."""
        return self.default_scopes[0]

    @default_scope.setter
    def default_scope(self, scope: str) -> None:
        self._given_scopes = (scope,)

    def _scopes_at(self, folder: Path) -> tuple[str, ...]:
        """The default scopes in a folder. `InRepository` works them out."""
        raise NotImplementedError

    @property
    def location(self) -> str:
        """The ledger's file, its database's URL without the password, or its server's URL."""
        return self._remote.url if self._remote else self._ledger.store.location

    def _named_scopes(self, scopes: Scopes) -> tuple[str, ...]:
        return tuple(self._actor.require_scope(parse_named_scope(one)) for one in several(scopes))

    def _scopes(self, scopes: Scopes) -> tuple[str, ...]:
        # Working in a repository that the token does not cover should not hide global facts.
        named = self._named_scopes(scopes)
        return named or tuple(filter(self._actor.sees, self.default_scopes)) or (GLOBAL,)

    def _recall_log(self, client: str, *, preview: bool = False) -> Callable[[Iterable[Ref]], None]:
        """Returns what notes the entries that the caller is given."""
        # A reviewer can read any entry unlogged anyway, and trying a search is no use of a fact.
        if preview:
            self._actor.require("review", "a preview")
            return lambda _refs: None
        name = (masked_label(client, "client") or "")[:40]
        return lambda refs: self._logbook.gave(map(entry_id, refs), self._actor.name, name)

    def _record_call(self, name: str, given: Iterable[str], outcome: str, seconds: float) -> None:
        if not self._remote:
            self._logbook.called(self._actor, name, given, outcome, seconds)
        if self._on_call:
            self._on_call(name, outcome, seconds)


def operation(
    permission: Permission, effect: Effect, at_client: AtClient | None = None
) -> Callable[[Callable[Concatenate[S, P], R]], Callable[Concatenate[S, P], R]]:
    """`at_client` wraps the call where the caller's files are, be the ledger local or remote."""

    def declare(method: Callable[Concatenate[S, P], R]) -> Callable[Concatenate[S, P], R]:
        declared = Operation(method.__name__, permission, effect, method)
        OPERATIONS[declared.name] = declared

        def run(session: S, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
            if not session._actor.is_remote:
                kwargs = _with_local_times(kwargs)
            if at_client is None or session._actor.is_remote:
                return _run(declared, session, args, kwargs)
            declared.signature.bind(session, *args, **kwargs)
            arguments = declared.named(args, kwargs)
            return at_client(session, arguments, lambda given: _run(declared, session, (), given))

        @wraps(method)
        def guarded(session: S, /, *args: P.args, **kwargs: P.kwargs) -> R:
            outcome, started = "error", time.perf_counter()
            try:
                session._actor.require(permission, declared.name)
                result = with_engines(session._settings.safety, lambda: run(session, args, kwargs))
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
    if session._remote and declared.effect != "local":
        declared.signature.bind(session, *args, **kwargs)
        arguments = declared.named(args, kwargs)
        # Finding the repository's scope runs git, which may refuse.
        scopes = session.default_scopes if _may_need_default(declared, arguments) else (GLOBAL,)
        return session._remote.call(declared, arguments, "\n".join(scopes))
    if not (session._idempotency_key and declared.effect == "writes"):
        return declared.method(session, *args, **kwargs)
    from brainconnect.api import wire

    def write(ledger: Ledger) -> str:
        joined = copy.copy(session)
        joined._ledger = ledger
        return dump(declared.method(joined, *args, **kwargs))

    request = wire.encoded([declared.name, session.default_scope, declared.named(args, kwargs)])
    reply = replies.once(session._ledger, session._actor, session._idempotency_key, request, write)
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
