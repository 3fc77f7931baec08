"""What is known of each operation, from which routes, schemas and the reference are derived."""

import inspect
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Literal, get_type_hints

from brainconnect.core.model.actor import ROLES, Permission, Role

# `writes` is one transaction, which an idempotency key makes safe to send again. `upkeep` takes
# many, or has a secret in its reply, and does no more when repeated. `local` needs the caller's
# own files, so no server offers it.
Effect = Literal["reads", "writes", "upkeep", "local"]


class Operation:
    """An operation's name, its permission, its effect and the undecorated function."""

    def __init__(
        self, name: str, permission: Permission, effect: Effect, function: Callable[..., Any]
    ) -> None:
        self.name = name
        self.permission = permission
        self.effect = effect
        self.function = function

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.function)

    @cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        """The parameters after `session`."""
        return dict(list(self.signature.parameters.items())[1:])

    @cached_property
    def hints(self) -> Mapping[str, Any]:
        """The types of the parameters after `session`, and of the result."""
        hints = get_type_hints(self.function)
        del hints["session"]
        return hints

    @property
    def roles(self) -> list[Role]:
        """The roles that may call it."""
        return [role for role, allowed in ROLES.items() if self.permission in allowed]

    def check_call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        """Raise `TypeError` if the arguments do not fit the signature, as a plain call would."""
        self.signature.bind(None, *args, **kwargs)

    def name_arguments(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        """Return a call's arguments by name, the positional ones included."""
        return dict(zip(self.parameters, args, strict=False)) | kwargs


# The operations whose modules have been imported. Importing `brainconnect.brain` adds them all.
OPERATIONS: dict[str, Operation] = {}


def register(declared: Operation) -> None:
    """Add an operation to `OPERATIONS`, and refuse a name that another one has."""
    if other := OPERATIONS.get(declared.name):
        raise ValueError(
            f"The operation {declared.name} is declared in both {other.function.__module__} and "
            f"{declared.function.__module__}; rename one."
        )
    OPERATIONS[declared.name] = declared
