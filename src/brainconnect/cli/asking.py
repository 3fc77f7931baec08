"""Has a running `mcp serve` answer the `recall` command. It imports as little as it can."""

import sys

from brainconnect.core.system import channel, invocation


def recall_through_server(arguments: list[str]) -> None:
    """Print a server's answer and exit, or return if none answers.

    `arguments` are the command's own. The server parses them, and declines if they name another
    home than its own.
    """
    if sys.stdout is None or sys.stderr is None:
        return
    streams = {"stdout": sys.stdout, "stderr": sys.stderr}
    terminals = [name for name, stream in streams.items() if stream.isatty()]
    request: channel.Message = {"work": "recall", "arguments": arguments, "terminals": terminals}
    if terminals:
        request["columns"] = invocation.get_columns()
    reply = channel.ask(invocation.locate_home(_find_home(arguments)), request)
    if reply is None:
        return
    try:
        for name, text in reply["written"]:
            # Unbuffered, so that the streams stay in order, and a closed pipe fails only once.
            with open(streams[name].fileno(), "wb", closefd=False) as stream:
                stream.write(text.encode(errors="backslashreplace"))
    except BrokenPipeError:
        sys.exit(1)
    except OSError as error:
        sys.exit(f"error: The answer could not be written ({error.strerror}).")
    sys.exit(0)


def _find_home(arguments: list[str]) -> str | None:
    home = None
    for argument, following in zip(arguments, [*arguments[1:], None], strict=False):
        if argument == "--home":
            home = following
        elif argument.startswith("--home="):
            home = argument.removeprefix("--home=")
    return home
