"""Records of tokens, of the caller's identity and of the ledger's status.

The field names appear in `--json`, so they are public.
"""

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
    # Known only as far back as the audit log goes.
    last_used_at: str | None
    # The secret itself. It is returned once, when the token is created, and cannot be looked up.
    token: str | None = optional(None)
    # The MCP tools that it is offered. None means the server's default.
    toolset: Toolset | None = optional(None)
    # The person whose `user:` scope it shares. With None, it has a scope of its own.
    person: str | None = optional(None)


class LaunchToken(NamedTuple):
    """A token that was given to the server at start-up, and is not stored in the ledger."""

    digest: str
    name: str
    role: Role
    toolset: Toolset | None
    # The flag or environment variable that it came from.
    given_by: str


@record
class Identity:
    """Who the ledger takes the caller to be. `scopes` is the token's list, if it has one."""

    name: str
    role: Role
    scopes: tuple[str, ...]
    # The person whose `user:` scope it uses, if that differs from `name`.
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
