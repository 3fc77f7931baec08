"""Who is calling, and what that allows. It comes from the launch or a token, never a request."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

from brainconnect.core.model.errors import Forbidden
from brainconnect.core.model.scope import (
    ALL_SHARED,
    GLOBAL,
    PERSONAL_PREFIX,
    is_in_scopes,
    is_personal,
)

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
    # A token's list of scopes. An empty one covers all but other people's.
    scopes: tuple[str, ...] = ()
    # A client may give up rights, as the MCP server does when it holds a reviewer's token.
    ceiling: Role = "admin"
    via: str = "python"
    is_remote: bool = False
    # Only a person at the ledger's own command line may override a safety finding.
    at_console: bool = False
    toolset: Toolset | None = None
    # Whoever runs `ui` on their own ledger holds its database, and so may review everyone's.
    at_own_page: bool = False

    # The person whom a token was made for, if it has another name.
    person: str | None = None
    # The names of that person's tokens, whose conversations are the person's too.
    aliases: tuple[str, ...] = ()
    # Set by `as_user`: whatever its role, this caller reaches no other person's scope.
    is_one_user: bool = False

    @property
    def own_scope(self) -> str:
        return PERSONAL_PREFIX + (self.person or self.name)

    @property
    def sees_everyone(self) -> bool:
        """Whether this is an admin who has not stepped down to an agent, or to one user."""
        is_admin = self.role == "admin" or self.at_own_page
        return is_admin and self.may("review") and not self.is_one_user

    @property
    def visible_scopes(self) -> tuple[str, ...] | None:
        """The only scopes of which this caller may learn anything, or None for all."""
        if self.scopes:
            return (*self.scopes, GLOBAL, self.own_scope)
        return None if self.sees_everyone else (ALL_SHARED, self.own_scope)

    @property
    def conversation_authors(self) -> tuple[str, ...] | None:
        """Whose conversations this caller may read, or None for everyone's."""
        return None if self.sees_everyone else (self.name, *self.aliases)

    def sees(self, scope: str) -> bool:
        return is_in_scopes(scope, self.visible_scopes)

    def may_change(self, scope: str) -> bool:
        """Everyone recalls `global`, so one team's reviewer changes it only if it is listed."""
        if self.scopes:
            return scope in (*self.scopes, self.own_scope)
        return self.sees(scope)

    def as_user(self, scope: str) -> "Actor":
        """Narrow this caller to the one user whose personal scope that is.

        Each user gets a name of their own, so that none reads back another's proposals. On a
        server it starts with the token's, which is all that the server has verified.
        """
        if scope == self.own_scope:
            name, aliases = self.name, self.aliases
        elif not self.is_remote:
            name, aliases = scope.removeprefix(PERSONAL_PREFIX), ()
        elif self.role == "admin" or scope in self.scopes:
            name, aliases = f"{self.name}/{scope.removeprefix(PERSONAL_PREFIX)}", ()
        else:
            raise self._refusal_of(scope)
        shared = [one for one in self.scopes if not is_personal(one)]
        return replace(
            self,
            name=name,
            person=scope.removeprefix(PERSONAL_PREFIX),
            aliases=aliases,
            scopes=(*shared, scope) if self.scopes else (),
            is_one_user=True,
        )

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
            raise self._refusal_of(scope)
        return scope

    def _refusal_of(self, scope: str) -> Forbidden:
        if self.scopes:
            return Forbidden(
                f"This token does not cover {scope}; name one of "
                f"{', '.join(dict.fromkeys(self.visible_scopes or ()))}, or ask an admin for it."
            )
        if self.is_remote:
            way_in = "ask an admin for a token that names it"
        else:
            way_in = f"act as that user with Brain(scope={scope!r})"
        return Forbidden(f"{scope} is private; use your own scope, {self.own_scope}, or {way_in}.")
