"""The `mcp` commands: serving tools over standard input, and configuring a client for that."""

import json
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import click

from brainconnect.compat import PROPOSE_ONLY_TOOLSETS
from brainconnect.core import config
from brainconnect.core.config.settings import Settings
from brainconnect.core.model.actor import Role, Toolset
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.operations.session import Session, set_interface
from brainconnect.core.system import startup
from brainconnect.core.terminal.command import command, get_chosen_home
from brainconnect.core.terminal.options import F, toolset_option
from brainconnect.core.terminal.output import print_result, say, warn
from brainconnect.features.hooks.events import read_secret
from brainconnect.features.setup import launch
from brainconnect.mcp.openings import Opening
from brainconnect.mcp.pipes import ClientPipes

_FLAG_OF_ROLE = {"readonly": "--read-only", "contributor": "--write-only", "reviewer": "--review"}


@click.group(epilog="Example: brainconnect mcp info")
def mcp_group() -> None:
    """Connect an agent over the Model Context Protocol."""


def _mode_options(function: Callable[..., None]) -> Callable[..., None]:
    """Add the options that choose which tools are offered."""
    read_only = click.option("--read-only", is_flag=True, help="Offer no tool that writes.")
    write_only = click.option("--write-only", is_flag=True, help="Offer only brain_capture.")
    review = click.option(
        "--review",
        is_flag=True,
        help="Also offer promote and reject: the client is then a reviewer.",
    )
    toolset = toolset_option("brainconnect", "All our tools (full), or another product's.")
    return read_only(write_only(review(toolset(function))))


def _path_option(name: str, metavar: str, help: str) -> Callable[[F], F]:
    return click.option(name, type=click.Path(path_type=Path), metavar=metavar, help=help)


@command("serve", "brainconnect mcp serve --read-only\nbrainconnect mcp serve --toolset brane")
@_mode_options
@_path_option("--token-file", "FILE", "Read BRAINCONNECT_TOKEN from this file.")
@_path_option("--db-file", "FILE", "Read BRAINCONNECT_DB from this file.")
@_path_option("--workspace", "DIR", "Take the default scope from this folder, if it exists.")
def serve_command(
    read_only: bool,
    write_only: bool,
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
    role = _choose_role(read_only, write_only, review, toolset)
    _apply_plugin_options()
    for name, file in ((launch.TOKEN, token_file), (launch.DATABASE, db_file)):
        if file:
            os.environ[name] = read_secret(str(file))
    settings = config.load(get_chosen_home(), None)
    # With no folder open, a client passes its `${workspaceFolder}` variable unexpanded.
    if workspace and workspace.expanduser().is_dir():
        os.chdir(workspace.expanduser())
    if role == "contributor" and settings.mcp_read_only:
        raise InvalidRequest("[mcp] read_only leaves --write-only no tool; remove one of the two.")
    if role == "agent" and settings.mcp_read_only:
        role = "readonly"
    _serve(settings, role, toolset)


@command("info", "brainconnect mcp info --json > .mcp.json")
@_mode_options
def info_command(
    read_only: bool, write_only: bool, review: bool, toolset: Toolset, as_json: bool
) -> None:
    """Print the entry to paste into an MCP client's configuration."""
    remote = config.load_remote(None, None, None, allow_http=False)
    server_launch = launch.make_portable_launch(get_chosen_home(), remote)
    flags = _format_mode_flags(_choose_role(read_only, write_only, review, toolset), toolset)
    server: dict[str, object] = {
        "command": server_launch.program[0],
        "args": [*server_launch.server_arguments(), *flags],
        "cwd": str(Path.cwd()),
    }
    # The entry is often committed, so a secret is left for the client to fill in.
    placeholders = {name: f"${{{name}}}" for name in server_launch.secrets}
    if environment := server_launch.environment | placeholders:
        server["env"] = environment
    entry = {"mcpServers": {"brainconnect": server}}
    print_result(entry, as_json, lambda _: say(json.dumps(entry, indent=2)))
    if as_json:
        return
    hints = ["Remove `cwd` from a configuration that several projects share: it sets the scope."]
    if placeholders:
        hints.append("If the client does not expand ${…}, put the value in its place.")
    if full_path := shutil.which("brainconnect"):
        hints.append(f"If the client cannot find the command, use {full_path}.")
    warn(hints, "note")


mcp_group.add_command(serve_command)
mcp_group.add_command(info_command)


def _serve(settings: Settings, role: Role, toolset: Toolset) -> NoReturn:
    """Serve until the client disconnects, and then end the process."""
    # A ledger that cannot be opened must fail the start, which is where clients show the reason.
    Session(settings.home, role=role).close()
    pipes = ClientPipes(Opening(toolset, role))
    # Slow to load: the MCP SDK.
    with startup.freeze_imports():
        from brainconnect.brain import Brain
        from brainconnect.cli.answering import answering_others
        from brainconnect.compat.registry import load_toolset
        from brainconnect.mcp.capture_only import load_capture_only
        from brainconnect.mcp.server import serve_stdio

    load = load_capture_only if role == "contributor" else load_toolset
    with set_interface("mcp", Brain(settings.home, role=role)) as brain, answering_others(brain):
        serve_stdio(brain, toolset, load, pipes)
    sys.stderr.flush()
    # The client is gone. Do not wait for a model that is still loading, or unwind around it.
    os._exit(0)


def _choose_role(read_only: bool, write_only: bool, review: bool, toolset: Toolset) -> Role:
    """Return the role that the flags ask for, or refuse flags that do not go together."""
    if review and toolset in PROPOSE_ONLY_TOOLSETS:
        raise click.UsageError(f"The {toolset} tools only propose; leave out --review.")
    if write_only and toolset != "brainconnect":
        raise click.UsageError("--write-only offers only brain_capture; leave out --toolset.")
    asked: dict[Role, bool] = {"readonly": read_only, "contributor": write_only, "reviewer": review}
    roles = [role for role, is_asked in asked.items() if is_asked]
    if len(roles) > 1:
        flags = " and ".join(_FLAG_OF_ROLE[role] for role in roles)
        raise click.UsageError(f"{flags} cannot be combined; choose one.")
    return roles[0] if roles else "agent"


def _format_mode_flags(role: Role, toolset: Toolset) -> list[str]:
    """Return the flags that make `mcp serve` run in this mode."""
    flags = [_FLAG_OF_ROLE[role]] if role in _FLAG_OF_ROLE else []
    if toolset != "brainconnect":
        flags += ["--toolset", toolset]
    return flags


def _apply_plugin_options() -> None:
    """Use the server and the token that the Claude Code plugin is configured with.

    As in the hooks, the two go together: a token is only for its own URL. If the plugin has no URL,
    the environment is left as it is.
    """
    if os.environ.get("CLAUDE_PLUGIN_OPTION_URL"):
        for name in ("URL", "TOKEN"):
            os.environ[f"BRAINCONNECT_{name}"] = os.environ.get(f"CLAUDE_PLUGIN_OPTION_{name}", "")
