"""Who may use a ledger, and who did. The field names are those of `--json`, and they are public."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from brainconnect.core.model.actor import Role, Toolset
from brainconnect.core.model.serialization import optional, record


@record
class Token:
    """A named credential. With no `scopes` it covers all but other people's."""

    name: str
    role: Role
    scopes: tuple[str, ...]
    status: Literal["active", "expired", "revoked"]
    created_at: str
    created_by: str
    expires_at: str | None
    revoked_at: str | None
    # As far back as the audit log goes.
    last_used_at: str | None
    # The secret itself. It is given once, when it is made, and cannot be looked up.
    token: str | None = optional(None)
    # With none, it is the server's.
    toolset: Toolset | None = optional(None)
    # Whose `user:` scope it shares. With none, it has one of its own.
    person: str | None = optional(None)


class LaunchToken(NamedTuple):
    """A token that a server was started with, and that the ledger does not hold."""

    digest: str
    name: str
    role: Role
    toolset: Toolset | None
    # The flag or variable that gave it.
    given_by: str


@record
class Identity:
    """Who the ledger takes the caller to be. `scopes` is the token's list, if it has one."""

    name: str
    role: Role
    scopes: tuple[str, ...]
    # Whose `user:` scope it has, where that is not its own name.
    person: str | None = optional(None)


@record
class Status:
    """Whether the ledger works, and what it holds within the caller's scopes."""

    backend: str
    schema_version: int
    # Whether search by meaning is ready.
    semantic: bool
    embedded_claims: int
    ledger: Mapping[str, int]
    safety_engine: str
    safety_version: str
