"""An operation is declared once, with its permission. Every interface calls it through here."""

import copy
import inspect
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    Literal,
    ParamSpec,
    TypeVar,
    cast,
    get_type_hints,
)

from brainconnect.core.ledger import idempotency
from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.model import times
from brainconnect.core.model.actor import ROLES, Permission, Role
from brainconnect.core.model.errors import BrainError
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.serialization import dump
from brainconnect.core.operations.session import S, Session
from brainconnect.core.safety.inspection import with_engines
from brainconnect.core.safety.screen import masked

if TYPE_CHECKING:
    pass

P = ParamSpec("P")
R = TypeVar("R")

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
        hints = get_type_hints(self.method)
        del hints["session"]
        return hints

    @property
    def roles(self) -> list[Role]:
        return [role for role, allowed in ROLES.items() if self.permission in allowed]

    def named(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        return dict(zip(self.parameters, args, strict=False)) | kwargs


OPERATIONS: dict[str, Operation] = {}
_TIME_ARGUMENTS = ("valid_from", "valid_until", "as_of", "at", "since", "until", "expires")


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
    from brainconnect.core.operations import wire

    def write(ledger: Ledger) -> str:
        joined = copy.copy(session)
        joined.ledger = ledger
        return dump(declared.method(joined, *args, **kwargs))

    request = wire.encoded([declared.name, session.default_scope, declared.named(args, kwargs)])
    reply = idempotency.once(session.ledger, session.actor, session.idempotency_key, request, write)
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
