"""The entry point of `hook EVENT` and `statusline`.

A client runs these, so they are quick and always exit with 0. Exit status 2 would erase the
person's prompt, so not even the arguments are parsed strictly.

Each event's module is imported where it is used, so that an event loads none of the others' code,
and a fault in loading it is caught like any other.
"""

import json
import os
import sys
import threading
from typing import TYPE_CHECKING, Any, NoReturn

from brainconnect.core.model.errors import BackendError, BrainError

if TYPE_CHECKING:
    from brainconnect.features.hooks.clients.description import Client

EVENTS = (
    "session-start",
    "user-prompt-submit",
    "stop",
    "session-end",
    "pre-tool-use",
    "post-tool-use",
    "post-tool-use-failure",
    "pre-compact",
)

_TIMEOUT_SECONDS = {"session-start": 4.0, "user-prompt-submit": 4.0, "session-end": 1.2}
_DEFAULT_TIMEOUT_SECONDS = 3.0
# Once the answer is printed, all that is left is to record which entries were given.
_CLEANUP_SECONDS = 0.6
# The options that stand for a variable: by giving its value, or a file that holds it.
VALUE_OPTIONS = {"--home": "BRAINCONNECT_HOME", "--url": "BRAINCONNECT_URL"}
FILE_OPTIONS = {"--token-file": "BRAINCONNECT_TOKEN", "--db-file": "BRAINCONNECT_DB"}

# The JSON object that the client sends on standard input.
Payload = dict[str, Any]


def main(arguments: list[str]) -> NoReturn:
    """Answer one event and exit. `arguments` are `hook EVENT` or `statusline`, and options."""
    words, options = _parse_arguments(arguments)
    event = words[-1]
    too_slow = BackendError("The ledger did not answer in time; see `brainconnect doctor`.")
    watchdog = _exit_after(_TIMEOUT_SECONDS.get(event, _DEFAULT_TIMEOUT_SECONDS), event, too_slow)
    try:
        if words == ["statusline"]:
            export_options(options)
            from brainconnect.features.hooks.statusline import format_statusline

            _write_line(format_statusline())
        elif event in EVENTS:
            client, payload = _read_call(dict(options).get("--client"))
            # The guard needs no ledger, so it works even if a secret's file is gone.
            if not (event == "pre-tool-use" and _guard_tool_call(payload, client)):
                export_options(options)
                _handle_event(event, client, payload, watchdog)
        else:
            print(f"error: Name one of the events {', '.join(EVENTS)}.", file=sys.stderr)
    except BaseException as error:  # noqa: BLE001
        _exit(event, error)
    _exit(event, None)


def _handle_event(
    event: str, client: "Client", payload: Payload, watchdog: threading.Timer
) -> None:
    if event in ("pre-tool-use", "post-tool-use"):
        from brainconnect.features.hooks.edited_files import find_edited_files

        if find_edited_files(payload, client):
            _add_context(event, payload, client, watchdog)
        elif event == "post-tool-use":
            _recall_error(event, payload, client)
    elif event == "post-tool-use-failure":
        _recall_error(event, payload, client)
    elif event == "pre-compact":
        from brainconnect.features.hooks import context

        context.forget_context(payload)
    elif event in ("stop", "session-end"):
        _spool_transcript(payload)
    else:
        _add_context(event, payload, client, watchdog)


def _guard_tool_call(payload: Payload, client: "Client") -> bool:
    """Print the reply that stops a tool call, if it needs one, and return whether it did."""
    if client.tools.is_editing(payload.get("tool_name")):
        return False
    from brainconnect.features.hooks import guard

    if reason := guard.check_tool_call(payload, client.tools.reviewing):
        _write_line(json.dumps(client.hooks.guard_reply(reason)))
    return bool(reason)


def _recall_error(event: str, payload: Payload, client: "Client") -> None:
    if payload.get("tool_name") not in client.tools.shell:
        return
    from brainconnect.features.hooks.failures import describe_earlier_error

    if text := describe_earlier_error(payload):
        _write_line(json.dumps(client.hooks.context_reply(event, text)))


def _spool_transcript(payload: Payload) -> None:
    from brainconnect.features.hooks import spool

    spool.enqueue_if_capturing(payload.get("transcript_path"), payload["cwd"])


def _add_context(event: str, payload: Payload, client: "Client", watchdog: threading.Timer) -> None:
    def send(text: str, notice: str = "") -> None:
        # The answer is ready, so running out of time from here on is not an error.
        watchdog.cancel()
        _exit_after(_CLEANUP_SECONDS, event, None)
        if text:
            for_person = {"systemMessage": notice} if notice else {}
            _write_line(json.dumps(client.hooks.context_reply(event, text) | for_person))

    if event == "user-prompt-submit" and (reply := _ask_server(event, payload, client.name)):
        send(reply["text"])
        return
    from brainconnect.features.hooks import context

    context.send_context(event, payload, client.name, send)


def _ask_server(event: str, payload: Payload, client: str) -> Payload | None:
    """Return the answer of a running `mcp serve`, which has the model loaded, if there is one."""
    from brainconnect.core.system import channel, invocation

    request = {"work": event, "payload": payload, "client": client}
    return channel.ask(invocation.locate_home(None), request)


def _parse_arguments(arguments: list[str]) -> tuple[list[str], list[tuple[str, str]]]:
    """Return the words, of which there is at least one, and the options that we know."""
    words = []
    options = []
    remaining = iter(arguments)
    for argument in remaining:
        name, equals, value = argument.partition("=")
        if name in ("--client", "--env", *VALUE_OPTIONS, *FILE_OPTIONS):
            options.append((name, value if equals else next(remaining, "")))
        elif not argument.startswith("-"):
            words.append(argument)
    return words or [""], options


def export_options(options: list[tuple[str, str]]) -> None:
    """Put the ledger's location in the environment, so that a background worker inherits it."""
    plugin_url = os.environ.get("CLAUDE_PLUGIN_OPTION_URL")
    # The plugin's token is for the plugin's URL, so the two are used together or not at all.
    if plugin_url and not dict(options).get("--url"):
        os.environ["BRAINCONNECT_URL"] = plugin_url
        os.environ["BRAINCONNECT_TOKEN"] = os.environ.get("CLAUDE_PLUGIN_OPTION_TOKEN", "")
    for option, value in options:
        if option == "--env":
            name, _, assigned = value.partition("=")
            os.environ[name] = assigned
        elif option in VALUE_OPTIONS and value:
            os.environ[VALUE_OPTIONS[option]] = value
        elif option in FILE_OPTIONS:
            os.environ[FILE_OPTIONS[option]] = read_secret(value)


def read_secret(file: str) -> str:
    """Return the secret that `setup` saved. Without it, another ledger might be used."""
    try:
        with open(file, encoding="utf-8-sig") as opened:  # noqa: PTH123
            secret = opened.read().strip()
    except (OSError, ValueError):
        secret = ""
    if not secret:
        raise BackendError(f"{file} is empty or cannot be read; run `brainconnect setup` again.")
    return secret


def _read_call(client_name: str | None) -> tuple["Client", Payload]:
    """Return who is calling, and its JSON. That always has a `cwd`, which not all clients send."""
    from brainconnect.features.hooks.clients import identify_caller

    payload: Payload = {}
    if sys.stdin is not None and not sys.stdin.isatty():
        content = sys.stdin.buffer.read()
        if content.strip():
            payload = dict(json.loads(content.decode("utf-8-sig", "replace")))
    client = identify_caller(client_name or "claude-code", payload)
    payload = client.hooks.read_payload(payload)
    if not client.hooks.resumes_with_context:
        payload.pop("source", None)
    return client, payload | {"cwd": payload.get("cwd") or "."}


def _write_line(text: str) -> None:
    """Print with no buffer, since `_exit` does not flush one."""
    if text:
        os.write(sys.stdout.fileno(), f"{text}\n".encode())


def _exit_after(seconds: float, event: str, error: BaseException | None) -> threading.Timer:
    """Start a timer that ends the process, and reports the error if one is given."""
    timer = threading.Timer(seconds, _exit, (event, error))
    timer.daemon = True
    timer.start()
    return timer


def _exit(event: str, error: BaseException | None) -> NoReturn:
    """Exit at once with 0, so that a lock or a loading model cannot keep the client waiting."""
    try:
        if error:
            _report_error(event, error)
    finally:
        os._exit(0)


def _report_error(event: str, error: BaseException) -> None:
    # The message of an error that is not ours may quote a secret.
    cause = str(error) if isinstance(error, BrainError) else f"It failed ({type(error).__name__})."
    print(f"error: {cause}", file=sys.stderr)
    # A memory that is silently absent would go unnoticed, so the person is told once.
    if event == "session-start":
        _write_line(json.dumps({"systemMessage": f"BrainConnect gave no brief. {cause}"[:1_000]}))
    if os.environ.get("BRAINCONNECT_DEBUG"):
        sys.excepthook(type(error), error, error.__traceback__)
