"""Reads the tokens that Open Brain takes from environment variables.

After the prefix, a variable is named either for a role, and holds the secret, or `USER_NAME`, and
holds `ROLE:SECRET`.
"""

import os

from brainconnect.auth.launch_tokens import PlainToken, make_named_token
from brainconnect.core.config import aliases
from brainconnect.core.model.actor import Role
from brainconnect.core.model.errors import InvalidRequest

_USER_PREFIX = "USER_"
# Open Brain's roles, and ours.
_ROLES: dict[str, Role] = {
    "admin": "admin",
    "ob-admin": "admin",
    "promoter": "reviewer",
    "agent": "agent",
    "discord": "contributor",
    "readonly": "readonly",
}


def read_token_variables() -> tuple[list[PlainToken], list[str]]:
    """Return the tokens in the environment, and a warning for each variable that was ignored."""
    tokens = []
    warnings = []
    roles = ", ".join(_ROLES)
    for variable, value in sorted(os.environ.items()):
        secret = value.strip()
        if not (variable.startswith(aliases.TOKEN_PREFIX) and secret):
            continue
        holder = variable.removeprefix(aliases.TOKEN_PREFIX)
        name = holder.removeprefix(_USER_PREFIX).lower().replace("_", "-")
        if holder.startswith(_USER_PREFIX):
            role_name, _, secret = secret.partition(":")
            role = _ROLES.get(role_name.strip().lower())
            if not role:
                raise InvalidRequest(f"{variable} must be ROLE:TOKEN, with one of: {roles}.")
        else:
            role = _ROLES.get(name)
        if role:
            tokens.append(make_named_token(secret.strip(), name, role, "open-brain", variable))
        else:
            warnings.append(f"{variable} is ignored, since it names none of these roles: {roles}.")
    return tokens, warnings
