"""What `doctor` says of each connected client.

It only reads. A repository's files may name any command, so none is started.
"""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from brainconnect.core.model.errors import BrainError
from brainconnect.core.model.reports import Check
from brainconnect.core.operations import workspace
from brainconnect.features.hooks.clients import load_clients
from brainconnect.features.hooks.clients.description import Client, ConfigScope, Layout
from brainconnect.features.hooks.events import FILE_OPTIONS
from brainconnect.features.setup import entries
from brainconnect.features.setup.client_file import ClientFile, Table
from brainconnect.features.setup.clients import find_installed_clients, find_layout, open_file
from brainconnect.features.setup.launch import PROGRAM_NAME
from brainconnect.features.setup.plugin_file import PluginFile

# A quoted program, a variable before it, or an operator after it.
_SHELL_SYNTAX = re.compile(r"^'|^\w+=|(?:;| \|\|) exit [01]$")


def check_clients() -> list[Check]:
    """Return a check for each connection that applies here, and one for clients that have none."""
    project = workspace.repository_root(Path()) or Path.cwd()
    checks = []
    unconnected = [client.name for client in find_installed_clients()]
    for client in load_clients():
        for scope in client.scopes:
            if scope != "user" and project == Path.home().resolve():
                continue
            if check := _check_connection(client, scope, project):
                checks.append(check)
                unconnected = [name for name in unconnected if name != client.name]
    if unconnected:
        advice = f"`{PROGRAM_NAME} setup {' '.join(unconnected)}` connects"
        checks.append(
            Check("client", "ok", f"Some are installed and not connected; {advice} them.")
        )
    return checks


def _check_connection(client: Client, scope: ConfigScope, project: Path) -> Check | None:
    """Return the check of a client in one scope, or None if it has nothing of ours there."""
    layout = find_layout(client.name, scope, project)
    title = client.title if scope == "user" else f"{client.title} ({scope} scope)"
    try:
        if not any(map(_mentions_us, filter(None, (layout.servers, layout.hooks)))):
            return None
        server = entries.read_server(open_file(layout.servers, layout), layout, client.server)
        hooks = open_file(layout.hooks, layout) if layout.hooks else None
    except BrainError as error:
        cause = str(error).removesuffix(" Nothing was changed.")
        return Check("client", "warning", f"{title}: {cause}")
    if not (server or (hooks and _has_our_hooks(hooks))):
        return _check_plugin(title, hooks) if hooks else None

    again = f"{PROGRAM_NAME} setup {client.name}" + ("" if scope == "user" else f" --scope {scope}")
    if server and (missing := next(_find_missing_files(server), None)):
        return Check("client", "failed", f"{title} cannot find {missing}; run `{again}`.")
    if not server:
        return Check("client", "warning", f"{title} has our hooks but no server; run `{again}`.")
    if hooks and not _are_current(hooks, layout, client):
        return Check("client", "warning", f"{title} has old or missing hooks; run `{again}`.")
    if server.get("enabled") is False or server.get("disabled"):
        return Check("client", "warning", f"{title} has our server off; see {layout.servers}.")
    if hooks and (hooks.get("disableAllHooks") or hooks.get("hooksConfig", "enabled") is False):
        return Check("client", "warning", f"{title} has all hooks off; see {hooks.path}.")
    variables = server.get("env") or {}
    ledger = variables.get("BRAINCONNECT_URL") or variables.get("BRAINCONNECT_HOME")
    return Check("client", "ok", f"{title} is connected{f' to {ledger}' if ledger else ''}.")


def _check_plugin(title: str, settings: ClientFile) -> Check | None:
    """Return the check of our Claude Code plugin, if these settings enable it."""
    if not any(settings.get("enabledPlugins", name) for name in entries.list_plugins(settings)):
        return None
    if shutil.which(PROGRAM_NAME):
        return Check("client", "ok", f"{title} is connected through the plugin.")
    return Check("client", "warning", f"{title} has the plugin; put `{PROGRAM_NAME}` on the PATH.")


def _mentions_us(path: Path) -> bool:
    """Return whether a file has our name in it. A fault in any other is no concern of ours."""
    try:
        return PROGRAM_NAME.encode() in path.read_bytes()
    except OSError:
        return False


def _has_our_hooks(file: ClientFile) -> bool:
    return bool(file.command if isinstance(file, PluginFile) else entries.find_our_hooks(file))


def _find_missing_files(server: Table) -> Iterator[str]:
    """Yield the program, and the file with its secret, if the server's entry names one in vain."""
    if not shutil.which(str(server.get("command"))):
        yield str(server.get("command"))
    for option, value in zip(server["args"], server["args"][1:], strict=False):
        if str(option) in FILE_OPTIONS and not Path(str(value)).is_file():
            yield str(value)


def _are_current(file: ClientFile, layout: Layout, client: Client) -> bool:
    """Return whether a file has each hook, in the form that `setup` now writes."""
    if isinstance(file, PluginFile):
        return file.is_current
    commands = entries.find_our_hooks(file)
    return commands.keys() >= client.hooks.events.keys() and not any(
        _SHELL_SYNTAX.search(command.removesuffix(layout.command_ending))
        for command in commands.values()
    )
