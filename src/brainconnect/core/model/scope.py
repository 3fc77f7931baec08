"""Scopes, which say where an entry applies: `global`, or `TYPE:ID` such as `repo:acme/api`.

The ledger stores a scope as that text.
"""

import re

from brainconnect.core.model import limits
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.serialization import positional_record
from brainconnect.core.model.text import parse_label, quote_start, sha256

GLOBAL = "global"
PERSONAL_PREFIX = "user:"
# In a list of scopes, this stands for every scope that is not personal. No entry can have it.
ALL_SHARED = "*"
# Beside `ALL_SHARED`, this adds every personal scope except those of applications' users.
ALL_PEOPLE = "*people"
TEAM_SCOPES = (ALL_SHARED, ALL_PEOPLE)
# The scope of an application's user is this, the application's name, a slash and a digest of the
# user's ID. No token's name has either sign, so it is never a team member's.
APP_USER_PREFIX = PERSONAL_PREFIX + "~"
_APP_USER_SCOPE = re.compile(rf"{APP_USER_PREFIX}(?P<app>[\w.@-]*)/(?P<digest>[0-9a-f]{{32}})")
SCOPE_TYPES = (
    "user",
    "project",
    "repo",
    "task",
    "manager",
    "worker",
    "model",
    "tool",
    "external",
    "lens",
)


@positional_record
class Scope:
    """A scope as results show it; `str()` gives the text form."""

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    scope_type: str
    scope_id: str = ""

    @classmethod
    def of(cls, scope: str) -> "Scope":
        """Split a scope's text into its type and id, without checking either."""
        scope_type, _, scope_id = scope.partition(":")
        return cls(scope_type.strip(), scope_id.strip())

    def __str__(self) -> str:
        return f"{self.scope_type}:{self.scope_id}" if self.scope_id else self.scope_type


def is_personal(scope: str) -> bool:
    """Return whether a scope is one user's private `user:NAME`."""
    return scope.startswith(PERSONAL_PREFIX)


def is_app_user_scope(scope: str) -> bool:
    """Return whether a scope belongs to an application's user."""
    return scope.startswith(APP_USER_PREFIX)


def is_in_scopes(scope: str, scopes: tuple[str, ...] | None) -> bool:
    """Return whether a list of scopes covers this one. None covers them all."""
    if scopes is None or scope in scopes:
        return True
    if ALL_PEOPLE in scopes:
        return not is_app_user_scope(scope)
    return ALL_SHARED in scopes and not is_personal(scope)


def covers_all_people(scopes: tuple[str, ...] | None) -> bool:
    """Return whether a list of scopes covers the shared ones and every team member's own."""
    return scopes is None or ALL_PEOPLE in scopes


def make_app_user_scope(app: str, user_id: object) -> str:
    """Return the scope of an application's user, or refuse an ID that is empty or too long.

    The ID counts exactly as it is written. Only its digest is kept, since scopes and authors stay
    in the history for good.
    """
    if not isinstance(user_id, str):
        raise InvalidRequest(
            f"The user's ID must be text, not {type(user_id).__name__}; convert it with str()."
        )
    if not user_id.strip():
        raise InvalidRequest("The user's ID is empty; give the one that your application uses.")
    try:
        size = len(user_id.encode())
    except UnicodeEncodeError:
        raise InvalidRequest("The user's ID is not valid Unicode; decode it as UTF-8.") from None
    if size > limits.LABEL_BYTES:
        raise InvalidRequest(
            f"The user's ID is {size:,} bytes, over the limit of "
            f"{limits.format_size(limits.LABEL_BYTES)}; give a shorter one."
        )
    return f"{APP_USER_PREFIX}{app}/{sha256(user_id)[:32]}"


def split_app_user_scope(scope: str) -> tuple[str, str] | None:
    """Return the application's name and the user's digest, or None for any other scope."""
    match = _APP_USER_SCOPE.fullmatch(scope)
    return (match["app"], match["digest"]) if match else None


def parse_scope(value: str | Scope) -> str:
    """Return a scope in its stored form, or raise `InvalidRequest`."""
    written = parse_label(str(value) if isinstance(value, Scope) else value, "scope")
    if written is None:
        raise InvalidRequest("The scope is empty; use global or TYPE:ID, such as repo:acme/api.")
    scope = Scope.of(written)
    if scope.scope_type == GLOBAL:
        if scope.scope_id:
            raise InvalidRequest("The global scope takes no id; write just global.")
    elif scope.scope_type not in SCOPE_TYPES:
        raise InvalidRequest(
            f"Unknown scope {quote_start(written)}; use global, or TYPE:ID with one of these "
            f"types: {', '.join(SCOPE_TYPES)}."
        )
    elif not scope.scope_id:
        raise InvalidRequest(f"The scope needs an id, as in {scope.scope_type}:NAME.")
    return str(scope)


def parse_named_scope(value: str | Scope) -> str:
    """Like `parse_scope`, but also refuse several scopes joined by commas."""
    scope = parse_scope(value)
    if any(Scope.of(part).scope_type in (GLOBAL, *SCOPE_TYPES) for part in scope.split(",")[1:]):
        raise InvalidRequest(f"{quote_start(scope)} is several scopes; give each as its own value.")
    return scope


def describe_scope_change(ref: str, scope: str, new_scope: str) -> str | None:
    """Return what replacing the entry `ref` with one of another scope would do, or None."""
    if scope == new_scope:
        return None
    if scope == GLOBAL:
        return (
            f"{ref} is global: replacing it removes it from every scope, and the new fact "
            f"holds only in {new_scope}."
        )
    if new_scope == GLOBAL:
        return f"Replacing {ref} removes it from {scope}; the new fact holds everywhere."
    return f"Replacing {ref} removes it from {scope}; the new fact holds only in {new_scope}."


def derive_project_name(scope: str) -> str | None:
    """Return the project's name from a `repo:` scope, or None for any other scope.

    Every clone shares the scope, whatever its folder is called.
    """
    parsed = Scope.of(scope)
    if parsed.scope_type != "repo":
        return None
    if "/" in parsed.scope_id:
        return parsed.scope_id.rpartition("/")[2]
    # An id without an owner may end in a hash, which tells apart repositories of one name.
    return re.sub(r"-[0-9a-f]{8}$", "", parsed.scope_id)
