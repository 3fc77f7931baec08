"""The tokens that a server is started with: its flags, and Open Brain's variables."""

import os
from collections.abc import Iterator
from itertools import combinations

from brainconnect.auth.token_auth import LAUNCH_NAMES, checked_name, digest
from brainconnect.core.config import aliases
from brainconnect.core.model.access import LaunchToken
from brainconnect.core.model.actor import Role, Toolset
from brainconnect.core.model.errors import InvalidRequest

_USER = "USER_"
_OPEN_BRAIN_ROLES: dict[str, Role] = {
    "admin": "admin",
    "ob-admin": "admin",
    "promoter": "reviewer",
    "agent": "agent",
    "discord": "contributor",
    "readonly": "readonly",
}
_SHORTEST_SAFE = 16

# The secret, its holder's name and role, the toolset, and what gave it.
_Given = tuple[str, str, Role, Toolset | None, str]


def gathered(agent: str | None, reviewer: str | None) -> tuple[list[LaunchToken], list[str]]:
    """Returns the tokens, and warnings."""
    warnings: list[str] = []
    flags: tuple[tuple[str | None, Role, str], ...] = (
        (agent, "agent", "--token or BRAINCONNECT_TOKEN"),
        (reviewer, "reviewer", "--reviewer-token or BRAINCONNECT_REVIEWER_TOKEN"),
    )
    given: list[_Given] = [
        (secret.strip(), LAUNCH_NAMES[role], role, None, by)
        for secret, role, by in flags
        if secret is not None
    ]
    given += _from_variables(warnings)
    for secret, *_, by in given:
        if not (secret and secret.isascii() and secret.isprintable()):
            raise InvalidRequest(
                f"The token from {by} is empty or not plain ASCII; "
                "`openssl rand -hex 32` makes one."
            )
        if len(secret) < _SHORTEST_SAFE:
            warnings.append(
                f"The short token from {by} can be guessed; `openssl rand -hex 32` makes one."
            )
    tokens = [LaunchToken(digest(one[0]), *one[1:]) for one in given]
    for one, other in combinations(tokens, 2):
        if one.digest == other.digest:
            raise InvalidRequest(
                f"The tokens from {one.given_by} and from {other.given_by} are the same, so "
                "either holder would have the other's rights; give each its own."
            )
    return tokens, warnings


def _from_variables(warnings: list[str]) -> Iterator[_Given]:
    roles = ", ".join(_OPEN_BRAIN_ROLES)
    for variable, value in sorted(os.environ.items()):
        if not (variable.startswith(aliases.TOKEN_PREFIX) and (secret := value.strip())):
            continue
        holder = variable.removeprefix(aliases.TOKEN_PREFIX)
        name = role = holder.removeprefix(_USER).lower().replace("_", "-")
        if holder.startswith(_USER):
            role, _, secret = (part.strip() for part in secret.partition(":"))
            if role.lower() not in _OPEN_BRAIN_ROLES:
                raise InvalidRequest(f"{variable} must be ROLE:TOKEN, with one of: {roles}.")
        if ours := _OPEN_BRAIN_ROLES.get(role.lower()):
            yield secret, checked_name(name), ours, "open-brain", variable
        else:
            warnings.append(f"{variable} is ignored, since it names none of these roles: {roles}.")
