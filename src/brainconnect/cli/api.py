"""The commands that need a whole `Brain`, because they can name any operation: `api` and `audit`.

`wire` and the paths from `compat` are imported only when used, since they load pydantic.
"""

import sys
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import click

from brainconnect.brain import Brain
from brainconnect.core.model import limits
from brainconnect.core.model.errors import BrainError, InvalidRequest, NotFound
from brainconnect.core.model.text import quote_start
from brainconnect.core.operations.declaration import OPERATIONS
from brainconnect.core.terminal.command import attach_to_command, command, get_chosen_home
from brainconnect.core.terminal.output import print_result, print_table
from brainconnect.features.access.commands import since_option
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
    from brainconnect.core.operations import wire

    if operation is None:
        _list_operations(as_json)
        return
    reply: object
    if operation.startswith("/"):
        from brainconnect.compat.brane import paths

        reply, succeeded = paths.call_path(operation, lambda: _read_request(request))
    else:
        try:
            reply = _call_operation(operation, request)
            succeeded = True
        except BrainError as refusal:
            reply = wire.encode_refusal(refusal)
            succeeded = False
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
    print_result(_connect_brain().audit(**options), as_json, _show_calls)


def _connect_brain() -> Brain:
    return attach_to_command(Brain(get_chosen_home()))


def _call_operation(name: str, request: str | None) -> object:
    """Check the JSON arguments as the server would, and return the operation's result."""
    from brainconnect.core.operations import wire

    declared = OPERATIONS.get(name.replace("-", "_"))
    if not declared:
        similar = get_close_matches(name, OPERATIONS, n=1)
        guess = f"try {similar[0]}, or " if similar else ""
        raise NotFound(
            f"There is no operation {quote_start(name)}; {guess}list them with `api` alone."
        )
    body = _read_request(request) if declared.parameters else b""
    parsed = wire.parse_request(wire.request_model(declared), body)
    arguments = dict(parsed)
    for parameter in wire.CALLER_NAMES:
        if parameter in declared.parameters and parameter not in parsed.model_fields_set:
            arguments[parameter] = "cli"
    return getattr(_connect_brain(), declared.name)(**arguments)


def _read_request(request: str | None) -> bytes:
    """Return the JSON from the argument, from the file that `@` names, or from standard input."""
    from brainconnect.core.operations import wire

    if request is None or request == "-":
        # With no argument and nothing piped in, the operation takes its defaults.
        has_no_input = request is None and (sys.stdin is None or sys.stdin.isatty())
        data = b"" if has_no_input else sys.stdin.buffer.read(limits.REQUEST_BYTES + 1)
    elif request.startswith("@"):
        try:
            with Path(request[1:]).expanduser().open("rb") as file:
                data = file.read(limits.REQUEST_BYTES + 1)
        except OSError as error:
            raise InvalidRequest(
                f"{request[1:]} cannot be read ({error.strerror}); check the path."
            ) from None
    else:
        data = request.encode(errors="surrogateescape")
    if len(data) > limits.REQUEST_BYTES:
        raise wire.TooLarge
    return data.strip()


def _list_operations(as_json: bool) -> None:
    """Print every operation and every path, with the names of its arguments."""
    from brainconnect.compat.brane import paths

    arguments = {}
    for name, declared in sorted(OPERATIONS.items()):
        # A progress callback cannot be given in JSON.
        arguments[name] = [argument for argument in declared.parameters if argument != "progress"]
    arguments |= paths.list_arguments()
    rows = [(name, " ".join(names)) for name, names in arguments.items()]
    print_result(arguments, as_json, lambda _: print_table(("OPERATION", "ARGUMENTS"), rows, ""))


def _show_calls(calls: Sequence[Call]) -> None:
    heading = ("WHEN", "WHO", "VIA", "OPERATION", "OUTCOME", "MS", "ARGUMENTS")
    rows = []
    for call in calls:
        duration = round(call.duration_ms)
        names = " ".join(call.arguments)
        rows.append((call.at, call.actor, call.via, call.operation, call.outcome, duration, names))
    print_table(heading, rows, "No call matches.")
