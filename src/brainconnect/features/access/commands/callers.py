"""The `whoami` and `exposure` commands: who is calling, and who was given an entry."""

from collections.abc import Sequence
from typing import Any

import click

from brainconnect.core.model.access import Identity, Token
from brainconnect.core.operations.identity import whoami
from brainconnect.core.terminal.command import command, open_session
from brainconnect.core.terminal.output import pluralize, print_result, print_table, say
from brainconnect.features.access.operations import (
    exposure,
)
from brainconnect.features.access.records import Exposure

_ROLE_PHRASES = {"admin": "an admin", "agent": "an agent", "readonly": "a reader"}
since_option = click.option("--since", metavar="WHEN", help="A date, or as in 12h or 7d.")


@command("whoami", "brainconnect whoami")
def whoami_command(as_json: bool) -> None:
    """Say who the ledger takes you to be. With BRAINCONNECT_URL, this tests the connection."""
    session = open_session()

    def print_identity(identity: Identity) -> None:
        say(f"{identity.name} is {describe_rights(identity)}, at {session.location}")

    print_result(whoami(session), as_json, print_identity)


@command("exposure", "brainconnect exposure claim_7")
@click.argument("ref")
@since_option
def exposure_command(as_json: bool, **options: Any) -> None:
    """List the agents that were given an entry.

    They are the ones to tell if it was wrong.
    """
    print_result(exposure(open_session(), **options), as_json, _print_exposure)


def describe_rights(holder: Token | Identity) -> str:
    """Return a phrase such as `an agent for alice in every shared scope`."""
    if holder.role == "application":
        users = f"the users of {holder.person}" if holder.person else "its own users"
        return f"an application that acts for {users}"
    role = _ROLE_PHRASES.get(holder.role, f"a {holder.role}")
    if holder.person:
        role += f" for {holder.person}"
    if holder.scopes:
        return f"{role} in {', '.join(holder.scopes)}"
    if holder.role == "admin":
        return f"{role} in every scope"
    return f"{role} in every shared scope"


def _print_exposure(exposures: Sequence[Exposure]) -> None:
    rows = [
        (row.actor, row.client, row.first_at, row.last_at, pluralize(row.times, "time"))
        for row in exposures
    ]
    print_table(("WHO", "CLIENT", "FIRST", "LAST", "GIVEN"), rows, "Nobody has been given it.")
