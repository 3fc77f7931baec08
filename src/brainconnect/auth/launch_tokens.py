"""The tokens that a server is started with. The ledger never stores them."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from brainconnect.core.ledger.tokens import LAUNCH_NAMES, check_name, hash_token
from brainconnect.core.model.access import LaunchToken
from brainconnect.core.model.actor import Role, Toolset
from brainconnect.core.model.errors import InvalidRequest

_MIN_SAFE_LENGTH = 16


class PlainToken(NamedTuple):
    """A `LaunchToken` whose secret has not been checked or hashed yet."""

    secret: str
    name: str
    role: Role
    toolset: Toolset | None
    # The flag or variable that gave it.
    given_by: str


def read_flag_tokens(agent: str | None, reviewer: str | None) -> list[PlainToken]:
    """Return the tokens given with `--token` and `--reviewer-token`."""
    flags: list[tuple[str | None, Role, str]] = [
        (agent, "agent", "--token or BRAINCONNECT_TOKEN"),
        (reviewer, "reviewer", "--reviewer-token or BRAINCONNECT_REVIEWER_TOKEN"),
    ]
    return [
        PlainToken(secret.strip(), LAUNCH_NAMES[role], role, None, given_by)
        for secret, role, given_by in flags
        if secret is not None
    ]


def make_named_token(
    secret: str, name: str, role: Role, toolset: Toolset, given_by: str
) -> PlainToken:
    """Return a token under a name of the user's choice, which must be a valid token name."""
    return PlainToken(secret, check_name(name), role, toolset, given_by)


def hash_launch_tokens(plain_tokens: Sequence[PlainToken]) -> tuple[list[LaunchToken], list[str]]:
    """Return the tokens with their secrets hashed, and a warning for each short secret.

    A secret that is empty, is not plain ASCII or was given twice is refused.
    """
    tokens = []
    warnings = []
    for secret, name, role, toolset, given_by in plain_tokens:
        if not (secret and secret.isascii() and secret.isprintable()):
            raise InvalidRequest(
                f"The token from {given_by} is empty or not plain ASCII; "
                "`openssl rand -hex 32` makes one."
            )
        if len(secret) < _MIN_SAFE_LENGTH:
            warnings.append(
                f"The short token from {given_by} can be guessed; `openssl rand -hex 32` makes one."
            )
        tokens.append(LaunchToken(hash_token(secret), name, role, toolset, given_by))
    for first, second in combinations(tokens, 2):
        if first.digest == second.digest:
            raise InvalidRequest(
                f"The tokens from {first.given_by} and from {second.given_by} are the same, so "
                "either holder would have the other's rights; give each its own."
            )
    return tokens, warnings
