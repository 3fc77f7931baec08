"""Claude Desktop, which has no hooks."""

from pathlib import Path

from brainconnect.features.hooks.clients.description import (
    Client,
    ConfigScope,
    Layout,
    locate_application_data,
    locate_folder,
)


def _find_folder() -> Path:
    # The Microsoft Store's build keeps a copy of its own, and reads only that.
    store_folders = locate_folder("LOCALAPPDATA", "~").glob("Packages/Claude_*/LocalCache/Roaming")
    return next(store_folders, locate_application_data()) / "Claude"


def _lay_out(_scope: ConfigScope, _project: Path) -> Layout:
    return Layout(
        servers=_find_folder() / "claude_desktop_config.json",
        next_step="Quit Claude Desktop and open it again.",
    )


CLIENT = Client(
    name="claude-desktop",
    title="Claude Desktop",
    find_folder=_find_folder,
    scopes=("user",),
    lay_out=_lay_out,
)
