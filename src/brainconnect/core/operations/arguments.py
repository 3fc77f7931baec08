"""The types and checks that the operations' arguments share."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from brainconnect.core.model import limits
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.scope import Scope

T = TypeVar("T")


# One value, or several. Request schemas are made from the second form.
if TYPE_CHECKING:
    Many: TypeAlias = T | Iterable[T]
else:
    Many = T | list[T]
Scopes: TypeAlias = Many[str | Scope] | None


def as_list(values: object) -> list[Any]:
    """Return one value or several as a list. A lone string is not a list of its letters."""
    if values is None:
        return []
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        return [values]
    return list(values)


def require_count(value: int, what: str, most: int | None = limits.RESULTS) -> int:
    """Return a whole number from 1 to `most`, or refuse it. `what` names it in the message."""
    if type(value) is not int or value < 1 or (most is not None and value > most):
        allowed = "1 or more" if most is None else f"from 1 to {most:,}"
        raise InvalidRequest(f"The {what} must be a whole number, {allowed}.")
    return value


def ignore_progress(stage: str, done: int, total: int) -> None:
    """Do nothing: the progress callback of a caller who gave none."""
