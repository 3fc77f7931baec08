"""Lets `mcp serve` run the prompt hook and `recall` for other processes, with its loaded model.

It runs the very code that the caller would, with the caller's folder, variables and terminal.
Anything else is declined, a refusal included, and the caller then does the work itself.
"""

import io
import sys
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path

from brainconnect.cli.recall import recall_command
from brainconnect.core.operations.guest import GuestSession
from brainconnect.core.operations.session import Session
from brainconnect.core.system import channel, invocation
from brainconnect.core.system.channel import Call
from brainconnect.core.terminal.command import get_chosen_home
from brainconnect.features.hooks.context import find_prompt_wishes, send_context

# The first two read the caller's standard input. With the last, a person sees more than an agent.
_DECLINED_ARGUMENTS = {"-", "--query=-", "--include-pending"}


class _Output(io.StringIO):
    """One of the caller's streams. Its text joins that of the other, in the order of writing."""

    def __init__(self, name: str, is_terminal: bool, written: list[tuple[str, str]]) -> None:
        super().__init__()
        self._name = name
        self._is_terminal = is_terminal
        self._written = written

    def isatty(self) -> bool:
        return self._is_terminal

    def write(self, text: str) -> int:
        length = super().write(text)
        self._written.append((self._name, text))
        return length


def answering_others(host: Session) -> AbstractContextManager[None]:
    """Answer this user's hooks and commands for the length of the block.

    A remote ledger has its model elsewhere. A read-only server could not queue a stale fact for a
    re-check, as the caller would, and a write-only one is not to read.
    """
    if host.remote or not (host.actor.may("propose") and host.actor.may("read")):
        return nullcontext()
    return channel.listening(host.settings.home, partial(_answer, host))


def _answer(host: Session, call: Call) -> None:
    request = call.request
    if request["encoding"] != sys.getfilesystemencoding():
        return
    written: list[tuple[str, str]] = []
    terminals = request.get("terminals", ())
    caller = invocation.Invocation(
        pid=request["pid"],
        folder=Path(request["folder"]),
        environment=request["environment"],
        stdout=_Output("stdout", "stdout" in terminals, written),
        stderr=_Output("stderr", "stderr" in terminals, written),
        columns=request.get("columns", 0),
    )
    with invocation.acting_for(caller):
        if request["work"] == "user-prompt-submit":
            _run_prompt_hook(host, call)
        elif request["work"] == "recall" and _DECLINED_ARGUMENTS.isdisjoint(request["arguments"]):
            _run_recall(host, call, written)


def _run_prompt_hook(host: Session, call: Call) -> None:
    guest = GuestSession(host, None, "agent", "hook")
    payload = call.request["payload"]
    # A wish is proposed at once, which could not be taken back if the caller gave up.
    if find_prompt_wishes(guest.settings, payload):
        return

    def send(text: str, notice: str = "") -> None:
        call.reply({"text": text})

    send_context("user-prompt-submit", payload, call.request["client"], send, guest)
    # The hook is switched off, or another process has taken the event.
    if not call.is_confirmed:
        send("")
    guest.record()


def _run_recall(host: Session, call: Call, written: list[tuple[str, str]]) -> None:
    # Without a help option, `--help` is a usage error, and so is left to the caller.
    context = recall_command.make_context("recall", call.request["arguments"], help_option_names=[])
    with context:
        context.obj = guest = GuestSession(host, get_chosen_home(), "admin", "cli")
        recall_command.invoke(context)
    call.reply({"written": written})
    guest.record()
