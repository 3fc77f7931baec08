"""The commands that need a whole `Brain`, since they can name any operation: `api` and `audit`."""

import sys
from collections.abc import Sequence
from typing import Any

import click

from brainconnect.brain import Brain
from brainconnect.core.terminal.command import attach_to_command, command, get_chosen_home
from brainconnect.core.terminal.output import print_result, print_table
from brainconnect.features.access.commands.callers import since_option
from brainconnect.features.access.records import Call


@command(
    "api",
    """echo '{"query": "when do we ship?"}' | brainconnect api recall\n"""
    """brainconnect api /mind/search '{"query": "retries"}'""",
)
@click.argument("operation", required=False)
@click.argument("request", metavar="[JSON]", required=False)
def api_command(operation: str | None, request: str | None, as_json: bool) -> None:
    """Call any operation from a script, with JSON in and out.

    The arguments are one JSON object: on standard input, as the next argument, or as @FILE. A
    refusal is JSON too, and the exit status is then 1. An OPERATION that begins with / is one of
    brane's paths. With none, they are all listed.
    """
    from brainconnect.cli import api_calls  # Slow to load: pydantic.

    if operation is None:
        api_calls.list_operations(as_json)
        return
    reply, succeeded = api_calls.call_by_name(operation, request)
    print_result(reply, as_json=True, render=print)
    if not succeeded:
        sys.exit(1)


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
    brain = attach_to_command(Brain(get_chosen_home()))
    print_result(brain.audit(**options), as_json, _show_calls)


def _show_calls(calls: Sequence[Call]) -> None:
    heading = ("WHEN", "WHO", "VIA", "OPERATION", "OUTCOME", "MS", "ARGUMENTS")
    rows = []
    for call in calls:
        duration = round(call.duration_ms)
        names = " ".join(call.arguments)
        rows.append((call.at, call.actor, call.via, call.operation, call.outcome, duration, names))
    print_table(heading, rows, "No call matches.")
