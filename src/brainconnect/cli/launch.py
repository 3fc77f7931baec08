"""Where `brainconnect` starts. Hooks skip the parser, for speed and their exit status."""

import gc
import sys

from brainconnect.core.system import startup


def main() -> None:
    arguments = sys.argv[1:]
    words = arguments[2:] if arguments[:1] == ["--home"] else arguments
    is_for_people = {"-h", "--help", "--json"} & set(arguments)
    if words[:1] in (["hook"], ["statusline"]) and not is_for_people:
        # A hook is over before collecting could pay.
        gc.disable()
        from brainconnect.features.hooks import events

        events.main(arguments)
    with startup.freeze_imports():
        from brainconnect.cli.main import brainconnect, run

    run(brainconnect, "brainconnect")
