"""`mcp` and `completion`: what connects other programs to this one."""

import json
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import click

from brainconnect.api import config
from brainconnect.cli.command import chosen_home, command
from brainconnect.cli.output import emit, say, warn
from brainconnect.domain.actor import Role

_SHELLS = ("bash", "zsh", "fish", "powershell")


@click.group(epilog="Example: brainconnect mcp info")
def mcp() -> None:
    """Connect an agent over the Model Context Protocol."""


def _modes(function: Callable[..., None]) -> Callable[..., None]:
    read_only = click.option("--read-only", is_flag=True, help="Offer no tool that writes.")
    review = click.option(
        "--review",
        is_flag=True,
        help="Also offer promote and reject: the client is then a reviewer.",
    )
    return read_only(review(function))


def _mode_flags(read_only: bool, review: bool) -> list[str]:
    if read_only and review:
        raise click.UsageError("--read-only and --review cannot be combined; choose one.")
    return ["--read-only"] * read_only + ["--review"] * review


@command("serve", "brainconnect mcp serve --read-only")
@_modes
def serve(read_only: bool, review: bool, as_json: bool) -> None:
    """Serve the brain_* tools on standard input and output. An MCP client runs this."""
    _mode_flags(read_only, review)
    settings = config.load(chosen_home(), None)
    role: Role = (
        "reviewer" if review else "readonly" if read_only or settings.mcp_read_only else "agent"
    )
    from brainconnect.mcp.server import serve_stdio

    serve_stdio(settings, role)


@command("info", "brainconnect mcp info --json > .mcp.json")
@_modes
def info(read_only: bool, review: bool, as_json: bool) -> None:
    """Print the entry to paste into an MCP client's configuration."""
    arguments = ["mcp", "serve", *_mode_flags(read_only, review)]
    server: dict[str, object] = {
        "command": "brainconnect",
        "args": arguments,
        "cwd": str(Path.cwd()),
    }
    # A client starts the server with its own environment, which would mean another ledger.
    settings = config.load(chosen_home(), None)
    environment = {}
    if chosen_home() or os.environ.get("BRAINCONNECT_HOME"):
        environment["BRAINCONNECT_HOME"] = str(settings.home)
    # The entry is often committed, so a secret is left for the client to fill in.
    if remote := config.remote(None, None, None, False):
        environment["BRAINCONNECT_URL"] = remote.url
        if remote.token:
            environment["BRAINCONNECT_TOKEN"] = "${BRAINCONNECT_TOKEN}"
        if remote.allow_http:
            environment["BRAINCONNECT_ALLOW_HTTP"] = "1"
    elif os.environ.get("BRAINCONNECT_DB") or os.environ.get("WIKIBRAIN_DB"):
        is_file = isinstance(settings.database, Path)
        environment["BRAINCONNECT_DB"] = str(settings.database) if is_file else "${BRAINCONNECT_DB}"
    if environment:
        server["env"] = environment
    if not shutil.which("brainconnect"):
        server |= {"command": sys.executable, "args": ["-m", "brainconnect", *arguments]}
    emit(
        {"mcpServers": {"brainconnect": server}},
        as_json,
        lambda entry: say(json.dumps(entry, indent=2)),
    )
    if not as_json:
        whole = shutil.which("brainconnect")
        hints = [
            "Remove `cwd` from a configuration that several projects share: it sets the scope."
        ]
        if any(value.startswith("${") for value in environment.values()):
            hints.append("If the client does not expand ${…}, put the value in its place.")
        warn(hints + [f"If the client cannot find the command, use {whole}."] * bool(whole), "note")


mcp.add_command(serve)
mcp.add_command(info)


@command("completion", 'eval "$(brainconnect completion bash)"')
@click.argument("shell", type=click.Choice(_SHELLS))
def completion(shell: str, as_json: bool) -> None:
    """Print the script that gives a shell tab completion."""
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer is not None
    root = click.get_current_context().find_root().command
    script = completer(root, {}, "brainconnect", "_BRAINCONNECT_COMPLETE").source()
    emit({"shell": shell, "script": script}, as_json, lambda _: click.echo(script))
