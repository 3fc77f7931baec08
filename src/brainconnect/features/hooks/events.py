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
from typing import Any, NoReturn

from brainconnect.core.model.errors import BackendError, BrainError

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

# The JSON object that the client sends on standard input.
Payload = dict[str, Any]


def main(arguments: list[str]) -> NoReturn:
    """Answer one event and exit. `arguments` are `hook EVENT` or `statusline`, and options."""
    words, options = _parse_arguments(arguments)
    event = words[-1]
    too_slow = BackendError("The ledger did not answer in time; see `brainconnect doctor`.")
    watchdog = _exit_after(_TIMEOUT_SECONDS.get(event, _DEFAULT_TIMEOUT_SECONDS), event, too_slow)
    try:
        _export_ledger_options(options)
        if words == ["statusline"]:
            from brainconnect.features.hooks.statusline import format_statusline

            _write_line(format_statusline())
        elif event in EVENTS:
            _handle_event(event, _read_payload(), options.get("client", "claude-code"), watchdog)
        else:
            print(f"error: Name one of the events {', '.join(EVENTS)}.", file=sys.stderr)
    except BaseException as error:  # noqa: BLE001
        _exit(event, error)
    _exit(event, None)


def _handle_event(event: str, payload: Payload, client: str, watchdog: threading.Timer) -> None:
    if event in ("pre-tool-use", "post-tool-use"):
        from brainconnect.features.hooks.edited_files import find_edited_files, is_editing_tool

        if event == "pre-tool-use" and not is_editing_tool(payload) and _guard_tool_call(payload):
            return
        if find_edited_files(payload):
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


def _guard_tool_call(payload: Payload) -> bool:
    """Print the reply that stops a tool call, if it needs one, and return whether it did."""
    from brainconnect.features.hooks import guard

    if decision := guard.check_tool_call(payload):
        _write_line(json.dumps(decision))
    return bool(decision)


def _recall_error(event: str, payload: Payload, client: str) -> None:
    from brainconnect.features.hooks.failures import describe_earlier_error

    if text := describe_earlier_error(payload):
        _write_line(json.dumps(_make_context_reply(event, client, text)))


def _spool_transcript(payload: Payload) -> None:
    from brainconnect.features.hooks import spool

    spool.enqueue_if_capturing(payload.get("transcript_path"), payload["cwd"])


def _add_context(event: str, payload: Payload, client: str, watchdog: threading.Timer) -> None:
    def send(text: str, notice: str = "") -> None:
        # The answer is ready, so running out of time from here on is not an error.
        watchdog.cancel()
        _exit_after(_CLEANUP_SECONDS, event, None)
        if text:
            for_person = {"systemMessage": notice} if notice else {}
            _write_line(json.dumps(_make_context_reply(event, client, text) | for_person))

    if event == "user-prompt-submit" and (reply := _ask_server(event, payload, client)):
        send(reply["text"])
        return
    from brainconnect.features.hooks import context

    context.send_context(event, payload, client, send)


def _ask_server(event: str, payload: Payload, client: str) -> Payload | None:
    """Return the answer of a running `mcp serve`, which has the model loaded, if there is one."""
    from brainconnect.core.system import channel, invocation

    request = {"work": event, "payload": payload, "client": client}
    return channel.ask(invocation.locate_home(None), request)


def _make_context_reply(event: str, client: str, text: str) -> Payload:
    """Wrap the text in the JSON that this client expects."""
    if client == "cursor":
        return {"additional_context": text}
    event_name = event.title().replace("-", "")
    return {"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": text}}


def _parse_arguments(arguments: list[str]) -> tuple[list[str], dict[str, str]]:
    """Return the words, of which there is at least one, and the options that we know."""
    words = []
    options = {}
    remaining = iter(arguments)
    for argument in remaining:
        name, equals, value = argument.partition("=")
        if name in ("--home", "--url", "--client"):
            options[name.removeprefix("--")] = value if equals else next(remaining, "")
        elif not argument.startswith("-"):
            words.append(argument)
    return words or [""], options


def _export_ledger_options(options: dict[str, str]) -> None:
    """Put the ledger's location in the environment, so that a background worker inherits it."""
    plugin_url = os.environ.get("CLAUDE_PLUGIN_OPTION_URL")
    # The plugin's token is for the plugin's URL, so the two are used together or not at all.
    if plugin_url and not options.get("url"):
        os.environ["BRAINCONNECT_URL"] = plugin_url
        os.environ["BRAINCONNECT_TOKEN"] = os.environ.get("CLAUDE_PLUGIN_OPTION_TOKEN", "")
    if home := options.get("home"):
        os.environ["BRAINCONNECT_HOME"] = home
    if url := options.get("url"):
        os.environ["BRAINCONNECT_URL"] = url


def _read_payload() -> Payload:
    """Read the client's JSON. The result always has a `cwd`, which not every client sends."""
    payload: Payload = {}
    if sys.stdin is not None and not sys.stdin.isatty():
        content = sys.stdin.buffer.read()
        if content.strip():
            payload = dict(json.loads(content.decode("utf-8-sig", "replace")))
    [first_root, *_] = payload.get("workspace_roots") or [None]
    return payload | {"cwd": payload.get("cwd") or first_root or "."}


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
