"""Calls an operation, or one of brane's paths, with the JSON that `api` was given."""

import sys
from difflib import get_close_matches
from pathlib import Path

from brainconnect.brain import Brain
from brainconnect.compat.brane import paths
from brainconnect.core.model import limits
from brainconnect.core.model.errors import BrainError, InvalidRequest, NotFound
from brainconnect.core.model.text import quote_start
from brainconnect.core.operations import wire
from brainconnect.core.operations.declaration import OPERATIONS
from brainconnect.core.terminal.command import attach_to_command, get_chosen_home
from brainconnect.core.terminal.output import print_result, print_table


def call_by_name(name: str, request: str | None) -> tuple[object, bool]:
    """Call an operation or a path. Return the reply or the refusal, and whether it succeeded."""
    if name.startswith("/"):
        return paths.call_path(name, lambda: _read_request(request))
    try:
        return _call_operation(name, request), True
    except BrainError as refusal:
        return wire.encode_refusal(refusal), False


def list_operations(as_json: bool) -> None:
    """Print every operation and every path, with the names of its arguments."""
    arguments = {}
    for name, declared in sorted(OPERATIONS.items()):
        # A progress callback cannot be given in JSON.
        arguments[name] = [argument for argument in declared.parameters if argument != "progress"]
    arguments |= paths.list_arguments()
    rows = [(name, " ".join(names)) for name, names in arguments.items()]
    print_result(arguments, as_json, lambda _: print_table(("OPERATION", "ARGUMENTS"), rows, ""))


def _call_operation(name: str, request: str | None) -> object:
    """Check the JSON arguments as the server would, and return the operation's result."""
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
    brain = attach_to_command(Brain(get_chosen_home()))
    return getattr(brain, declared.name)(**arguments)


def _read_request(request: str | None) -> bytes:
    """Return the JSON from the argument, from the file that `@` names, or from standard input."""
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
        raise wire.make_too_large_error()
    return data.strip()
