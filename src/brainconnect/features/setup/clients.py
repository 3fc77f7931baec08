"""Finds the clients on this machine, and their files."""

import shutil
from pathlib import Path

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.hooks.clients import load_client, load_clients
from brainconnect.features.hooks.clients.description import Client, ConfigScope, Layout
from brainconnect.features.setup.client_file import ClientFile
from brainconnect.features.setup.plugin_file import PluginFile


def find_layout(client: str, scope: ConfigScope, project: Path) -> Layout:
    """Return a client's layout on this machine, or refuse a scope that the client lacks."""
    description = load_client(client)
    if description.lay_out is None:
        raise InvalidRequest(f"{client} is no client that we know; see `brainconnect setup -h`.")
    if scope not in description.scopes:
        scopes = " or ".join(description.scopes)
        raise InvalidRequest(f"{client} has no {scope} scope; use --scope {scopes}.")
    return description.lay_out(scope, project)


def open_file(path: Path, layout: Layout) -> ClientFile:
    """Read one of a layout's files."""
    if path.suffix == ".js":
        return PluginFile(path)
    return ClientFile(path, has_comments=layout.has_comments)


def find_installed_clients() -> list[Client]:
    """Return the clients whose program is on the PATH, or which have been used here."""
    return [client for client in load_clients() if _is_installed(client)]


def _is_installed(client: Client) -> bool:
    if client.program:
        # Its folder may be another program's doing, as VS Code's hooks are in Copilot CLI's.
        return bool(shutil.which(client.program)) or any(client.find_logs())
    return client.find_folder().is_dir()
