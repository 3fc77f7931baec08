"""The `@operation` decorator, through which every interface reaches the ledger."""

import copy
import time
from collections.abc import Callable, Iterator
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from brainconnect.core.ledger import idempotency
from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.model import times
from brainconnect.core.model.actor import Permission
from brainconnect.core.model.errors import BrainError
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.serialization import dump_json
from brainconnect.core.operations import app_users, judge_process
from brainconnect.core.operations.declaration import Effect, Operation, register
from brainconnect.core.operations.session import Session
from brainconnect.core.safety.inspection import using_engines
from brainconnect.core.safety.screen import mask_secrets

P = ParamSpec("P")
R = TypeVar("R")

Arguments = dict[str, Any]
# Makes the call, here or on the server, with the arguments that it is given.
CallNext = Callable[[Arguments], Any]
ClientWrapper = Callable[[Session, Arguments, CallNext], Any]

_TIME_ARGUMENTS = ("valid_from", "valid_until", "as_of", "at", "since", "until", "expires")


def operation(
    permission: Permission, effect: Effect, at_client: ClientWrapper | None = None
) -> Callable[[Callable[Concatenate[Session, P], R]], Callable[Concatenate[Session, P], R]]:
    """Declare a function of a `Session` as an operation.

    That gives it the role check, an audit line, a `/v1` route with its schema and the remote
    call. One whose effect is `writes` can also be retried safely.

    `at_client(session, arguments, call_next)` wraps the call on the caller's machine, whether
    the ledger is local or remote. It is for work that needs the caller's checkout.
    """

    def declare(
        function: Callable[Concatenate[Session, P], R],
    ) -> Callable[Concatenate[Session, P], R]:
        declared = Operation(function.__name__, permission, effect, function)
        register(declared)

        @wraps(function)
        def guarded(session: Session, /, *args: P.args, **kwargs: P.kwargs) -> R:
            outcome, started = "error", time.perf_counter()
            arguments = declared.name_arguments(args, kwargs)
            given_names = _names_for_audit_log(declared, arguments)
            try:
                wrapper = at_client
                if session.actor.is_app_user:
                    session = app_users.confine(session, declared)
                    wrapper = at_client if declared.name in app_users.WRAPPED else None
                session.actor.require(permission, declared.name)
                declared.check_call(args, kwargs)
                call_next = partial(_dispatch, declared, session)
                with using_engines(session.settings.safety):
                    if session.actor.is_remote:
                        # This process is the server, and the client has done its part.
                        result = call_next(arguments)
                    elif wrapper:
                        result = wrapper(session, _in_local_zone(declared, arguments), call_next)
                    else:
                        result = call_next(_in_local_zone(declared, arguments))
                outcome = "ok"
                # A client of a server has no ledger, and neither has the session of `restore`.
                if effect != "reads" and hasattr(session, "ledger"):
                    judge_process.wake(session.ledger, session.settings)
                return cast(R, result)
            except BrainError as refusal:
                outcome = refusal.code
                # A message may quote what the caller sent.
                refusal.args = (mask_secrets(str(refusal)),)
                raise
            finally:
                seconds = time.perf_counter() - started
                session._audit_call(declared.name, given_names, outcome, seconds)

        return guarded

    return declare


def _dispatch(declared: Operation, session: Session, arguments: Arguments) -> Any:
    """Send the call to the server if there is one, or else run it here."""
    if session.remote and declared.effect != "local":
        # Finding the repository's scope runs git, which may refuse.
        needs_default = _may_need_default_scope(declared, arguments)
        scopes = session.default_scopes if needs_default else (GLOBAL,)
        return session.remote.call(declared, arguments, "\n".join(scopes), session.idempotency_key)
    if session.idempotency_key and declared.effect == "writes":
        return _write_once(declared, session, session.idempotency_key, arguments)
    return declared.function(session, **arguments)


def _write_once(declared: Operation, session: Session, key: str, arguments: Arguments) -> Any:
    """Run a write, or return its saved reply if a request with this key has already run."""
    # Only a server gets here, and a hook must not load these.
    from brainconnect.core.model.results import Captured
    from brainconnect.core.operations import wire
    from brainconnect.core.operations.nearest_facts import add_nearest_facts, embed_request_ahead

    def write(ledger: Ledger) -> str:
        in_transaction = copy.copy(session)
        in_transaction.ledger = ledger
        return dump_json(declared.function(in_transaction, **arguments))

    request = wire.encode_arguments([declared.name, session.default_scope, arguments])
    with embed_request_ahead(session, declared.name, arguments):
        reply = idempotency.write_once(session.ledger, session.actor, key, request, write)
        result = wire.reply_adapter(declared).validate_json(reply)
        return add_nearest_facts(session, result) if isinstance(result, Captured) else result


def _in_local_zone(declared: Operation, arguments: Arguments) -> Arguments:
    """Read the dates that name no zone in the caller's own, which a server does not know."""
    # A recall until a day includes that day, and only here is it known where the day ends.
    if declared.name == "recall" and arguments.get("until") is not None:
        arguments = arguments | {"until": times.extend_to_end_of_day(arguments["until"])}
    typed = (name for name in _TIME_ARGUMENTS if arguments.get(name) is not None)
    return arguments | {name: times.assume_local_zone(arguments[name]) for name in typed}


def _may_need_default_scope(declared: Operation, arguments: Arguments) -> bool:
    """Return whether the call takes a scope and may name none, or a lens, which has no code."""
    for name in ("scope", "scopes"):
        if name in declared.parameters:
            value = arguments.get(name)
            # An iterator might be empty.
            if not value or isinstance(value, Iterator) or str(value).startswith("lens:"):
                return True
    return False


def _names_for_audit_log(declared: Operation, arguments: Arguments) -> list[str]:
    """Return the names of the arguments that differ from their defaults."""
    return [
        name
        for name, parameter in declared.parameters.items()
        if arguments.get(name) not in (parameter.default, None, "", (), []) and name != "progress"
    ]
