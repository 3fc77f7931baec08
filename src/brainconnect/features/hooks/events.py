"""`hook EVENT` and `statusline`. A client runs these, so they are quick and always exit 0.

Exit status 2 would erase the person's prompt, so not even the arguments are parsed strictly.
"""

import json
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from brainconnect.core.model.errors import BackendError, BrainError

EVENTS = ("session-start", "user-prompt-submit", "stop", "session-end", "pre-tool-use")
EDITING_TOOLS = ("Edit", "MultiEdit", "Write")
_PATIENCE_SECONDS = {"session-start": 4.0, "user-prompt-submit": 4.0, "session-end": 1.2}
_USUAL_PATIENCE_SECONDS = 3.0
# Once the answer is out, only the note of who was given what is left to write.
_CLOSING_SECONDS = 0.6
_PLUGIN_OPTIONS = {
    "CLAUDE_PLUGIN_OPTION_URL": "BRAINCONNECT_URL",
    "CLAUDE_PLUGIN_OPTION_TOKEN": "BRAINCONNECT_TOKEN",
}

Payload = dict[str, Any]


def main(arguments: list[str]) -> NoReturn:
    """`arguments` are the whole command line: `hook EVENT` or `statusline`, and options."""
    words, options = _parsed(arguments)
    event = words[-1]
    is_late = BackendError("The ledger did not answer in time; see `brainconnect doctor`.")
    watch = _after(_PATIENCE_SECONDS.get(event, _USUAL_PATIENCE_SECONDS), event, is_late)
    try:
        _point_at_the_ledger(options)
        if words == ["statusline"]:
            from brainconnect.features.hooks.statusline import line

            _print(line())
        elif event in EVENTS:
            _answer(event, _payload(), options.get("client", "claude-code"), watch)
        else:
            print(f"error: Name one of the events {', '.join(EVENTS)}.", file=sys.stderr)
    except BaseException as error:  # noqa: BLE001
        _leave(event, error)
    _leave(event, None)


def _answer(event: str, payload: Payload, client: str, watch: threading.Timer) -> None:
    if event == "pre-tool-use" and payload.get("tool_name") not in EDITING_TOOLS:
        from brainconnect.features.hooks import guard

        if verdict := guard.check_tool_call(payload):
            _print(json.dumps(verdict))
    elif event in ("stop", "session-end"):
        _spool(payload)
    else:
        from brainconnect.features.hooks import context

        context.give(event, payload, client, _adding_context(event, client, watch))


def _adding_context(event: str, client: str, watch: threading.Timer) -> Callable[[str], None]:
    def add(text: str) -> None:
        name = event.title().replace("-", "")
        reply: Payload = {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}
        watch.cancel()
        _after(_CLOSING_SECONDS, event, None)
        if text:
            _print(json.dumps({"additional_context": text} if client == "cursor" else reply))

    return add


def _spool(payload: Payload) -> None:
    from brainconnect.core import config

    settings, transcript = config.load(None, None), payload.get("transcript_path")
    if settings.hooks.capture and transcript and isinstance(transcript, str):
        from brainconnect.features.hooks import spool

        spool.enqueue_transcript(
            settings.home, Path(transcript).expanduser().absolute(), Path(payload["cwd"])
        )


def _parsed(arguments: list[str]) -> tuple[list[str], dict[str, str]]:
    words, options, rest = [], {}, iter(arguments)
    for word in rest:
        name, is_joined, value = word.partition("=")
        if name in ("--home", "--url", "--client"):
            options[name[2:]] = value if is_joined else next(rest, "")
        elif not word.startswith("-"):
            words.append(word)
    return words or [""], options


def _point_at_the_ledger(options: dict[str, str]) -> None:
    """Through the environment, which a worker inherits. A plugin's token is for its own URL."""
    if os.environ.get("CLAUDE_PLUGIN_OPTION_URL") and not options.get("url"):
        os.environ.update({ours: os.environ.get(its, "") for its, ours in _PLUGIN_OPTIONS.items()})
    for name in ("home", "url"):
        if value := options.get(name):
            os.environ[f"BRAINCONNECT_{name.upper()}"] = value


def _payload() -> Payload:
    given = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read()
    payload = dict(json.loads(given.decode("utf-8-sig", "replace"))) if given.strip() else {}
    [root, *_] = payload.get("workspace_roots") or [None]
    return payload | {"cwd": payload.get("cwd") or root or "."}


def _report(event: str, error: BaseException) -> None:
    # Any other error's own message may quote a secret.
    cause = str(error) if isinstance(error, BrainError) else f"It failed ({type(error).__name__})."
    print(f"error: {cause}", file=sys.stderr)
    # A memory that is silently absent would go unnoticed, so the person is told once.
    if event == "session-start":
        _print(json.dumps({"systemMessage": f"BrainConnect gave no brief. {cause}"[:1_000]}))
    if os.environ.get("BRAINCONNECT_DEBUG"):
        sys.excepthook(type(error), error, error.__traceback__)


def _print(text: str) -> None:
    if text:
        os.write(sys.stdout.fileno(), f"{text}\n".encode())


def _after(seconds: float, event: str, error: BaseException | None) -> threading.Timer:
    timer = threading.Timer(seconds, _leave, (event, error))
    timer.daemon = True
    timer.start()
    return timer


def _leave(event: str, error: BaseException | None) -> NoReturn:
    """At once: a model that is still loading, or a lock, must not keep the client waiting."""
    try:
        if error:
            _report(event, error)
    finally:
        os._exit(0)
