"""An operation is declared once, with its permission. Every interface calls it through here."""

from collections.abc import Callable, Iterable
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, TypeAlias, TypeVar

from brainconnect.api import workspace
from brainconnect.domain import limits
from brainconnect.domain.actor import Actor, Permission
from brainconnect.domain.errors import BrainError, InvalidRequest
from brainconnect.domain.scope import Scope, parse_scope
from brainconnect.domain.settings import Settings
from brainconnect.ledger.journal import Ledger
from brainconnect.ledger.recall_log import RecallLog
from brainconnect.safety.screen import masked

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")
S = TypeVar("S", bound="Session")

# One value, or several.
Many: TypeAlias = T | Iterable[T]
Scopes: TypeAlias = Many[str | Scope] | None

OPERATIONS: dict[str, Permission] = {}


class Session:
    """What every operation has to hand: a ledger, and who is calling."""

    _ledger: Ledger
    _actor: Actor
    _settings: Settings
    _recalls: RecallLog

    @cached_property
    def default_scope(self) -> str:
        """The scope used when a call names none."""
        return workspace.repository_scope()

    def _scopes(self, scopes: Scopes) -> tuple[str, ...]:
        return tuple(parse_scope(one) for one in several(scopes)) or (self.default_scope,)


def operation(
    permission: Permission,
) -> Callable[[Callable[Concatenate[S, P], R]], Callable[Concatenate[S, P], R]]:
    def declare(method: Callable[Concatenate[S, P], R]) -> Callable[Concatenate[S, P], R]:
        OPERATIONS[method.__name__] = permission

        @wraps(method)
        def guarded(session: S, /, *args: P.args, **kwargs: P.kwargs) -> R:
            session._actor.require(permission, method.__name__)
            try:
                return method(session, *args, **kwargs)
            except BrainError as refusal:
                # A message may quote what the caller sent.
                refusal.args = (masked(str(refusal)),)
                raise

        return guarded

    return declare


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
