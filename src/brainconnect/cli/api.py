"""`api`: any operation, with JSON in and out."""

import inspect
import sys
import time
from pathlib import Path

import click

from brainconnect.brain import Brain
from brainconnect.core.model import limits
from brainconnect.core.model.errors import BrainError, InvalidRequest, NotFound
from brainconnect.core.model.text import quote_start
from brainconnect.core.operations.declaration import OPERATIONS
from brainconnect.core.terminal.command import attach_to_command, command, get_chosen_home
from brainconnect.core.terminal.output import print_result, print_table


@command(
    "api",
    """echo '{"query": "when do we ship?"}' | brainconnect api recall\n"""
    """brainconnect api /mind/search '{"query": "retries"}'""",
)
@click.argument("operation", required=False)
@click.argument("request", metavar="[JSON]", required=False)
def api(operation: str | None, request: str | None, as_json: bool) -> None:
    """Call any operation from a script, with JSON in and out.

    The arguments are one JSON object: on standard input, as the next argument, or as @FILE. A
    refusal is JSON too, and the exit status is then 1. An OPERATION that begins with / is one of
    brane's paths. With none, they are all listed.
    """
    from brainconnect.core.operations import wire

    reply: object
    if operation is None:
        _list_operations(as_json)
        return
    if operation.startswith("/"):
        from brainconnect.compat.brane import paths

        started = time.perf_counter()
        reply, has_passed = paths.call_path(operation, lambda: _read(request), started)
    else:
        try:
            reply, has_passed = _called(operation, request), True
        except BrainError as refusal:
            reply, has_passed = wire.encode_refusal(refusal), False
    print_result(reply, True, print)
    if not has_passed:
        sys.exit(1)


def _called(name: str, request: str | None) -> object:
    from difflib import get_close_matches

    from brainconnect.core.operations import wire
    from brainconnect.core.operations.wire import parse_request

    if not (declared := OPERATIONS.get(name.replace("-", "_"))):
        guess = "".join(f"try {one}, or " for one in get_close_matches(name, OPERATIONS, 1))
        raise NotFound(
            f"There is no operation {quote_start(name)}; {guess}list them with `api` alone."
        )
    given = parse_request(
        wire.request_model(declared), _read(request) if declared.parameters else b""
    )
    unnamed = {one for one in wire.CALLER_NAMES if one in declared.parameters}
    arguments = dict(given) | dict.fromkeys(unnamed - given.model_fields_set, "cli")
    return getattr(attach_to_command(Brain(get_chosen_home())), declared.name)(**arguments)


def _read(request: str | None) -> bytes:
    from brainconnect.core.operations import wire

    if request is None or request == "-":
        is_typed = request is None and (sys.stdin is None or sys.stdin.isatty())
        data = b"" if is_typed else sys.stdin.buffer.read(limits.REQUEST_BYTES + 1)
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
    from brainconnect.compat.brane import paths

    rows = [
        *((name, [*one.parameters]) for name, one in sorted(OPERATIONS.items())),
        *((path, [*inspect.signature(f).parameters][1:]) for path, f in paths.PATHS.items()),
    ]
    listed = {name: [one for one in names if one != "progress"] for name, names in rows}
    cells = [(name, " ".join(names)) for name, names in listed.items()]
    print_result(listed, as_json, lambda _: print_table(("OPERATION", "ARGUMENTS"), cells, ""))
