"""The `audit` command. It opens a whole `Brain`, since `--operation` may name any operation."""

from collections.abc import Sequence
from typing import Any

import click

from brainconnect.brain import Brain
from brainconnect.core.terminal.command import attach_to_command, command, get_chosen_home
from brainconnect.core.terminal.output import print_result, print_table
from brainconnect.features.access.commands import since_option
from brainconnect.features.access.records import Call


@command(
    "audit", "brainconnect audit --actor ci-bot --since 12h\nbrainconnect audit --outcome forbidden"
)
@click.option("--actor", metavar="NAME", help="Only this token or user.")
@click.option("--operation", metavar="NAME", help="Only this operation, such as promote.")
@click.option("--outcome", metavar="CODE", help="ok, or a refusal's code, such as forbidden.")
@since_option
@click.option("--limit", type=int, default=50, show_default=True, help="The most rows to list.")
def audit_command(as_json: bool, **options: Any) -> None:
    """List who called what, newest first, and how it went."""
    print_result(attach_to_command(Brain(get_chosen_home())).audit(**options), as_json, _show_calls)


def _show_calls(rows: Sequence[Call]) -> None:
    print_table(
        ("WHEN", "WHO", "VIA", "OPERATION", "OUTCOME", "MS", "ARGUMENTS"),
        [
            (
                c.at,
                c.actor,
                c.via,
                c.operation,
                c.outcome,
                round(c.duration_ms),
                " ".join(c.arguments),
            )
            for c in rows
        ],
        "No call matches.",
    )
