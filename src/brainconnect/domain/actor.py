"""Who is calling, and what that allows. It comes from the launch, never from a request."""

from dataclasses import dataclass
from typing import Literal

from brainconnect.domain.errors import Forbidden

Permission = Literal["read", "propose", "review", "maintain"]
Role = Literal["reviewer", "agent", "readonly"]

ROLES: dict[Role, frozenset[Permission]] = {
    "reviewer": frozenset({"read", "propose", "review", "maintain"}),
    "agent": frozenset({"read", "propose"}),
    "readonly": frozenset({"read"}),
}
# What a request may say about who is behind it. It grants nothing.
ACTOR_TYPES = ("human", "manager", "worker", "librarian", "agent", "tool")


@dataclass(frozen=True)
class Actor:
    name: str
    role: Role
    # Only a person at the command line may override a safety finding.
    at_console: bool = False

    @property
    def own_scope(self) -> str:
        return f"user:{self.name}"

    def may(self, permission: Permission) -> bool:
        return permission in ROLES[self.role]

    def require(self, permission: Permission, operation: str) -> None:
        if not self.may(permission):
            raise Forbidden(
                f"The {self.role} role may not call {operation}; "
                "ask a person to do it with the brainconnect command."
            )
