"""`Actor`: who is calling, and what they may do.

An actor comes from how the program was launched or from a token, never from a request's fields.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, get_args

from brainconnect.core.model.errors import Forbidden
from brainconnect.core.model.scope import (
    ALL_SHARED,
    APP_USER_PREFIX,
    GLOBAL,
    PERSONAL_PREFIX,
    TEAM_SCOPES,
    is_in_scopes,
    is_personal,
    split_app_user_scope,
)
from brainconnect.core.model.serialization import positional_record

Permission = Literal["connect", "read", "propose", "advise", "review", "administer"]
Role = Literal["admin", "reviewer", "librarian", "agent", "contributor", "readonly", "application"]
# The names under which MCP's tools are offered: our own, or another product's.
Toolset = Literal["brainconnect", "full", "open-brain", "know", "brane"]
TOOLSETS: tuple[Toolset, ...] = get_args(Toolset)

ROLES: dict[Role, frozenset[Permission]] = {
    "admin": frozenset({"connect", "read", "propose", "advise", "review", "administer"}),
    "reviewer": frozenset({"connect", "read", "propose", "advise", "review"}),
    "librarian": frozenset({"connect", "read", "propose", "advise"}),
    "agent": frozenset({"connect", "read", "propose"}),
    "contributor": frozenset({"connect", "propose"}),
    "readonly": frozenset({"connect", "read"}),
    # It can do nothing under its own name, and only act for its users.
    "application": frozenset({"connect"}),
}
# What a role becomes when it acts for an application's user. The others stay as they are.
_ROLES_FOR_APP_USER: dict[Role, Role] = {
    "admin": "reviewer",
    "application": "reviewer",
    "librarian": "agent",
}
# No token can be a librarian's: that role reads everyone's proposals, which on a server only
# reviewers may do.
TOKEN_ROLES = tuple(role for role in ROLES if role != "librarian")
# What a request may claim about who sent it. This is attribution only, and grants nothing.
ACTOR_TYPES = ("human", "manager", "worker", "librarian", "agent", "tool")

_LOCAL_ADVICE = "ask a person to do it with the brainconnect command"
_TOKEN_ADVICE: dict[Permission, str] = {
    "review": "use a reviewer's token: one from `brainconnect token create NAME --role reviewer`, "
    "or the server's --reviewer-token",
    "advise": "use a reviewer's token",
    "administer": "use an admin's token, or run it on the server's host",
}


def reword_for_command(refusal: str, command: str) -> str:
    """Put a command in the place of the operation that a refusal by `Actor.require` names.

    It works on the text, since that is all that a server sends.
    """
    # An ending such as "for another author" says which use of the command needs the role.
    operation = r"(?<= role may not )call [^;]+?(?= for |;)"
    return re.sub(operation, lambda _: f"run `{command}`", refusal)


@positional_record
class Actor:
    """An authenticated caller, with the role and the scopes that limit what they can do."""

    name: str
    role: Role
    # The scopes that the caller's token lists. Empty means all but other people's personal ones.
    scopes: tuple[str, ...] = ()
    # A lower role that the client has chosen to stay within. The MCP server does this when it holds
    # a reviewer's token.
    ceiling: Role = "admin"
    # The interface that the call came through, for the audit log.
    via: str = "python"
    is_remote: bool = False
    # Only a person at the ledger's own command line may override a safety finding.
    at_console: bool = False
    toolset: Toolset | None = None
    # True for someone who runs `ui` on their own ledger. They can open its database anyway, so they
    # may review everyone's entries.
    at_own_page: bool = False

    # The person whom the token was made for, if the token has a different name.
    person: str | None = None
    # The names of all that person's tokens. Their conversations count as the person's own.
    aliases: tuple[str, ...] = ()
    # Set by `as_user`. Whatever the role, such a caller cannot see another person's scope.
    is_one_user: bool = False
    # Set by `as_app_user`: the name of the token or the person that acts for this user.
    acted_for_by: str | None = None
    # Whether that one may reach the users of any application, and not only its own.
    may_name_app: bool = False
    # An application reviews only while this is set, and then sees nothing but its user's scope.
    # Otherwise it is an agent. So it never has a reviewer's view of a shared scope.
    is_reviewing_user: bool = False

    @property
    def is_app_user(self) -> bool:
        """Whether this is an application's user, who can change nothing outside their scope."""
        return self.acted_for_by is not None

    @property
    def logged_name(self) -> str:
        """The name for the logs of calls and recalls, which never name an application's user."""
        return self.acted_for_by or self.name

    @property
    def own_scope(self) -> str:
        """The caller's personal scope, `user:NAME`."""
        return PERSONAL_PREFIX + (self.person or self.name)

    @property
    def sees_everyone(self) -> bool:
        """Whether this is an admin who has not been limited to a lower role or to one user."""
        is_admin = self.role == "admin" or self.at_own_page
        return is_admin and self.may("review") and not self.is_one_user

    @property
    def visible_scopes(self) -> tuple[str, ...]:
        """The scopes that this caller's lists, queues and counts cover when they name none.

        For an admin they leave out applications' users, who would crowd out the team's own work.
        """
        if self.is_reviewing_user:
            return (self.own_scope,)
        if self.scopes:
            return (*self.scopes, GLOBAL, self.own_scope)
        return TEAM_SCOPES if self.sees_everyone else (ALL_SHARED, self.own_scope)

    @property
    def allowed_scopes(self) -> tuple[str, ...] | None:
        """The only scopes of which this caller may learn anything, or None for all."""
        return None if self.sees_everyone else self.visible_scopes

    @property
    def conversation_authors(self) -> tuple[str, ...] | None:
        """Whose conversations this caller may read, or None for everyone's."""
        return None if self.sees_everyone else (self.name, *self.aliases)

    def sees(self, scope: str) -> bool:
        """Return whether the caller may read entries in this scope."""
        return is_in_scopes(scope, self.allowed_scopes)

    def lists(self, scope: str) -> bool:
        """Return whether this scope is among the caller's `visible_scopes`."""
        return is_in_scopes(scope, self.visible_scopes)

    def may_change(self, scope: str) -> bool:
        """Return whether this scope is one whose trusted entries the caller may change.

        Everyone recalls `global`, so a token that lists scopes can change it only if it lists
        `global` too. The role is checked separately, by `may`.
        """
        if self.is_app_user:
            return scope == self.own_scope
        if self.scopes:
            return scope in (*self.scopes, self.own_scope)
        return self.sees(scope)

    def as_user(self, scope: str) -> "Actor":
        """Return this caller, limited to acting as the owner of a personal scope.

        Each user gets a name of their own, so that none can read back another's proposals. On a
        server that name starts with the token's, which is all that the server has verified.
        """
        if scope == self.own_scope:
            name, aliases = self.name, self.aliases
        elif not self.is_remote:
            name, aliases = scope.removeprefix(PERSONAL_PREFIX), ()
        elif self.role == "admin" or scope in self.scopes:
            name, aliases = f"{self.name}/{scope.removeprefix(PERSONAL_PREFIX)}", ()
        else:
            raise self._scope_error(scope)
        shared_scopes = [listed for listed in self.scopes if not is_personal(listed)]
        return replace(
            self,
            name=name,
            person=scope.removeprefix(PERSONAL_PREFIX),
            aliases=aliases,
            scopes=(*shared_scopes, scope) if self.scopes else (),
            is_one_user=True,
        )

    def as_app_user(self, scope: str, shared_scopes: Iterable[str] = ()) -> "Actor":
        """Return this caller, acting for the application's user who has this scope.

        Besides that scope, the user reads `global`, `shared_scopes` and those that the token
        lists. With an application's token, a scope that names no application means that one.
        """
        app, digest = split_app_user_scope(scope) or ("", "")
        if not digest or self.is_one_user:
            raise self._scope_error(scope)
        if self.is_remote and self.role != "admin":
            own_app = self.person or self.name
            if self.role != "application" or app not in ("", own_app):
                raise Forbidden(
                    "This token may not act for that user; an admin makes one for each application "
                    "with `brainconnect token create NAME --for-users`."
                )
            scope = f"{APP_USER_PREFIX}{own_app}/{digest}"
        readable = [*map(self.require_scope, shared_scopes), *self.scopes]
        name = scope.removeprefix(PERSONAL_PREFIX)
        return replace(
            self,
            name=name,
            role=_ROLES_FOR_APP_USER.get(self.role, self.role),
            ceiling=_ROLES_FOR_APP_USER.get(self.ceiling, self.ceiling),
            scopes=(scope, *dict.fromkeys(each for each in readable if not is_personal(each))),
            person=None,
            aliases=(),
            at_console=False,
            at_own_page=False,
            is_one_user=True,
            acted_for_by=self.name,
            may_name_app=not self.is_remote or self.role == "admin",
        )

    def may(self, permission: Permission) -> bool:
        """Return whether both the caller's role and their ceiling give this permission."""
        if self.is_app_user and not self.is_reviewing_user and permission in ("advise", "review"):
            return False
        return permission in ROLES[self.role] and permission in ROLES[self.ceiling]

    def require(self, permission: Permission, operation: str) -> None:
        """Raise `Forbidden`, with advice on what to do, unless the caller has this permission."""
        if self.may(permission):
            return
        if self.is_app_user and permission in ROLES[self.role] & ROLES[self.ceiling]:
            raise Forbidden(f"The view of a user may not call {operation}; use the Brain itself.")
        if self.role == "application":
            raise Forbidden(
                f"The application role may not call {operation} under its own name; "
                "call it for a user, on `brain.for_user(ID)`."
            )
        if permission in ROLES[self.role]:
            raise Forbidden(f"The {self.ceiling} role may not call {operation}; {_LOCAL_ADVICE}.")
        if self.is_remote:
            advice = _TOKEN_ADVICE.get(permission, "use an agent's token")
        else:
            advice = _LOCAL_ADVICE
        raise Forbidden(f"The {self.role} role may not call {operation}; {advice}.")

    def require_scope(self, scope: str) -> str:
        """Return the scope, or raise `Forbidden` if the caller may not see it."""
        # A client does not know its token's name, and so leaves that out of its user's scope.
        if self.is_app_user and scope == f"{APP_USER_PREFIX}/{self.name.rpartition('/')[2]}":
            return self.own_scope
        if not self.sees(scope):
            raise self._scope_error(scope)
        return scope

    def _scope_error(self, scope: str) -> Forbidden:
        if self.is_app_user:
            return Forbidden(f"{scope} is out of this user's reach; name no scope.")
        if self.scopes:
            allowed = ", ".join(dict.fromkeys(self.visible_scopes))
            return Forbidden(
                f"This token does not cover {scope}; name one of {allowed}, or ask an admin for it."
            )
        if self.is_remote:
            advice = "ask an admin for a token that names it"
        else:
            advice = f"act as that user with Brain(scope={scope!r})"
        return Forbidden(f"{scope} is private; use your own scope, {self.own_scope}, or {advice}.")
