"""`mcp` and `completion`: what connects other programs to this one."""

import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path

import click

from brainconnect.core import config
from brainconnect.core.model.actor import Role, Toolset
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.system import startup
from brainconnect.core.terminal.command import command, get_chosen_home
from brainconnect.core.terminal.options import F, toolset_option
from brainconnect.core.terminal.output import print_result, say, warn
from brainconnect.features.setup import launch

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
    toolset = toolset_option("brainconnect", "Offer another product's tools in place of ours.")
    return read_only(review(toolset(function)))


def _mode_flags(read_only: bool, review: bool, toolset: Toolset) -> list[str]:
    if review and toolset in ("know", "brane"):
        raise click.UsageError(f"The {toolset} tools only propose; leave out --review.")
    if read_only and review:
        raise click.UsageError("--read-only and --review cannot be combined; choose one.")
    named = ["--toolset", toolset] * (toolset != "brainconnect")
    return ["--read-only"] * read_only + ["--review"] * review + named


def _path_option(name: str, metavar: str, help: str) -> Callable[[F], F]:
    return click.option(name, type=click.Path(path_type=Path), metavar=metavar, help=help)


def _take_plugin_options() -> None:
    """As in the hooks: a plugin's token is for its own URL, and with none the environment holds."""
    if os.environ.get("CLAUDE_PLUGIN_OPTION_URL"):
        for name in ("URL", "TOKEN"):
            os.environ[f"BRAINCONNECT_{name}"] = os.environ.get(f"CLAUDE_PLUGIN_OPTION_{name}", "")


def _secret_in(file: Path) -> str:
    try:
        secret = file.read_text(encoding="utf-8-sig").strip()
    except (OSError, UnicodeDecodeError):
        secret = ""
    if not secret:
        raise InvalidRequest(f"{file} is empty or cannot be read; run `brainconnect setup` again.")
    return secret


@command("serve", "brainconnect mcp serve --read-only\nbrainconnect mcp serve --toolset brane")
@_modes
@_path_option("--token-file", "FILE", "Read BRAINCONNECT_TOKEN from this file.")
@_path_option("--db-file", "FILE", "Read BRAINCONNECT_DB from this file.")
@_path_option("--workspace", "DIR", "Take the default scope from this folder, if it exists.")
def serve_command(
    read_only: bool,
    review: bool,
    toolset: Toolset,
    token_file: Path | None,
    db_file: Path | None,
    workspace: Path | None,
    as_json: bool,
) -> None:
    """Serve the tools on standard input and output.

    An MCP client runs this.
    """
    _mode_flags(read_only, review, toolset)
    _take_plugin_options()
    for name, file in ((launch.TOKEN, token_file), (launch.DATABASE, db_file)):
        if file:
            os.environ[name] = _secret_in(file)
    settings = config.load(get_chosen_home(), None)
    # With no folder open, a client passes its variable as it stands.
    if workspace and workspace.expanduser().is_dir():
        os.chdir(workspace.expanduser())
    role: Role = (
        "reviewer" if review else "readonly" if read_only or settings.mcp_read_only else "agent"
    )
    with startup.freeze_imports():
        from brainconnect.compat.registry import load_toolset
        from brainconnect.mcp.server import serve_stdio

    serve_stdio(settings, role, toolset, load_toolset)


@command("info", "brainconnect mcp info --json > .mcp.json")
@_modes
def info_command(read_only: bool, review: bool, toolset: Toolset, as_json: bool) -> None:
    """Print the entry to paste into an MCP client's configuration."""
    started = launch.make_portable_launch(
        get_chosen_home(), config.load_remote(None, None, None, False)
    )
    server: dict[str, object] = {
        "command": started.program[0],
        "args": [*started.server_arguments(), *_mode_flags(read_only, review, toolset)],
        "cwd": str(Path.cwd()),
    }
    # The entry is often committed, so a secret is left for the client to fill in.
    if environment := started.environment | {name: f"${{{name}}}" for name in started.secrets}:
        server["env"] = environment
    print_result(
        {"mcpServers": {"brainconnect": server}},
        as_json,
        lambda entry: say(json.dumps(entry, indent=2)),
    )
    if not as_json:
        whole = shutil.which("brainconnect")
        hints = [
            "Remove `cwd` from a configuration that several projects share: it sets the scope."
        ]
        if started.secrets:
            hints.append("If the client does not expand ${…}, put the value in its place.")
        warn(hints + [f"If the client cannot find the command, use {whole}."] * bool(whole), "note")


mcp.add_command(serve_command)
mcp.add_command(info_command)


@command("completion", 'eval "$(brainconnect completion bash)"')
@click.argument("shell", type=click.Choice(_SHELLS))
def completion_command(shell: str, as_json: bool) -> None:
    """Print the script that gives a shell tab completion."""
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer is not None
    root = click.get_current_context().find_root().command
    script = completer(root, {}, "brainconnect", "_BRAINCONNECT_COMPLETE").source()
    print_result({"shell": shell, "script": script}, as_json, lambda _: click.echo(script))
