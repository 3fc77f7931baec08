"""Who is calling, and what that allows. It comes from the launch or a token, never a request."""

from dataclasses import dataclass
from typing import Literal, get_args

from brainconnect.domain.errors import Forbidden
from brainconnect.domain.scope import GLOBAL

Permission = Literal["connect", "read", "propose", "advise", "review", "administer"]
Role = Literal["admin", "reviewer", "librarian", "agent", "contributor", "readonly"]
# The names under which MCP's tools are offered: our own, or another product's.
Toolset = Literal["brainconnect", "open-brain", "know", "brane"]
TOOLSETS: tuple[Toolset, ...] = get_args(Toolset)

ROLES: dict[Role, frozenset[Permission]] = {
    "admin": frozenset({"connect", "read", "propose", "advise", "review", "administer"}),
    "reviewer": frozenset({"connect", "read", "propose", "advise", "review"}),
    "librarian": frozenset({"connect", "read", "propose", "advise"}),
    "agent": frozenset({"connect", "read", "propose"}),
    "contributor": frozenset({"connect", "propose"}),
    "readonly": frozenset({"connect", "read"}),
}
# The librarian reads everyone's proposals, which on a server is for reviewers alone.
TOKEN_ROLES = tuple(role for role in ROLES if role != "librarian")
# What a request may say about who is behind it. It grants nothing.
ACTOR_TYPES = ("human", "manager", "worker", "librarian", "agent", "tool")

_LOCAL_ADVICE = "ask a person to do it with the brainconnect command"
_TOKEN_ADVICE: dict[Permission, str] = {
    "review": "use a reviewer's token: one from `brainconnect token create NAME --role reviewer`, "
    "or the server's --reviewer-token",
    "advise": "use a reviewer's token",
    "administer": "use an admin's token, or run it on the server's host",
}


@dataclass(frozen=True)
class Actor:
    name: str
    role: Role
    # A token's list of scopes. An empty one sets no limit.
    scopes: tuple[str, ...] = ()
    # A client may give up rights, as the MCP server does when it holds a reviewer's token.
    ceiling: Role = "admin"
    via: str = "python"
    is_remote: bool = False
    # Only a person at the ledger's own command line may override a safety finding.
    at_console: bool = False
    toolset: Toolset | None = None

    @property
    def own_scope(self) -> str:
        return f"user:{self.name}"

    @property
    def visible_scopes(self) -> tuple[str, ...] | None:
        """The only scopes of which this caller may learn anything, or None for all."""
        return (*self.scopes, GLOBAL, self.own_scope) if self.scopes else None

    @property
    def conversation_authors(self) -> tuple[str, ...] | None:
        """Whose conversations this caller may read, or None for everyone's."""
        return None

    def sees(self, scope: str) -> bool:
        return self.visible_scopes is None or scope in self.visible_scopes

    def governs(self, scope: str) -> bool:
        """Everyone recalls `global`, so one team's reviewer changes it only if it is listed."""
        return not self.scopes or scope in (*self.scopes, self.own_scope)

    def may(self, permission: Permission) -> bool:
        return permission in ROLES[self.role] and permission in ROLES[self.ceiling]

    def require(self, permission: Permission, operation: str) -> None:
        if self.may(permission):
            return
        if permission in ROLES[self.role]:
            raise Forbidden(f"The {self.ceiling} role may not call {operation}; {_LOCAL_ADVICE}.")
        advice = _TOKEN_ADVICE.get(permission, "use an agent's token")
        raise Forbidden(
            f"The {self.role} role may not call {operation}; "
            f"{advice if self.is_remote else _LOCAL_ADVICE}."
        )

    def require_scope(self, scope: str) -> str:
        if not self.sees(scope):
            raise Forbidden(
                f"This token does not cover {scope}; name one of "
                f"{', '.join(dict.fromkeys(self.visible_scopes or ()))}, or ask an admin for it."
            )
        return scope
