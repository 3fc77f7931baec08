"""The command in a real pseudo-terminal."""

import signal
from functools import partial

import pytest

from support import COMMAND

PROMPT = "[q]uit"


FINISH = ("any key to finish", "q")


def spawn_command(arguments):
    """Start the command in a pseudo-terminal, and return pexpect's handle on it."""
    pexpect = pytest.importorskip("pexpect")
    # A test run that was started in the background ignores Ctrl-C, and a child would inherit that.
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    words = [*COMMAND[1:], *arguments]
    return pexpect.spawn(COMMAND[0], words, encoding="utf-8", timeout=120, preexec_fn=heed_ctrl_c)


def run_in_terminal(arguments, *steps, ending=""):
    """Wait for each prompt, send its keys, and return all that was shown.

    A step is a prompt and its keys, or only the keys to send at the review prompt.
    """
    terminal = spawn_command(arguments)
    shown = ""
    for step in steps:
        prompt, keys = (PROMPT, step) if isinstance(step, str) else step
        terminal.expect_exact(prompt)
        shown += terminal.before
        terminal.send(keys)
    last = terminal.read()
    terminal.close()
    assert terminal.exitstatus == 0
    assert ending in last
    return shown + last
