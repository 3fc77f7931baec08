"""The entry point of `brainconnect`. It imports as little as it can.

Hooks and the status line skip Click. They run on every prompt, so they must start quickly, and an
agent's client acts on their exit status. `recall` skips it too if a running `mcp serve` answers.
"""

import gc
import sys

from brainconnect.core.system import startup


def main() -> None:
    """Run a hook or `recall` directly, or else hand the arguments to the command line."""
    arguments = sys.argv[1:]
    words = arguments[2:] if arguments[:1] == ["--home"] else arguments
    needs_click = any(flag in arguments for flag in ("-h", "--help", "--json"))
    if words[:1] in (["hook"], ["statusline"]) and not needs_click:
        # A hook ends too soon for garbage collection to be worth its time.
        gc.disable()
        from brainconnect.features.hooks import events

        events.main(arguments)  # This ends the process.
    with startup.skip_teardown():
        if words[:1] == ["recall"]:
            from brainconnect.cli.asking import recall_through_server

            # `--home` means the same before the command's name as after it.
            recall_through_server([*arguments[: -len(words)], *words[1:]])
        with startup.freeze_imports():
            from brainconnect.cli.main import brainconnect, run_program

        run_program(brainconnect, "brainconnect")
