"""Where each client keeps its configuration, and in what shape."""

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.hooks.events import EDITING_TOOLS

Reach = Literal["user", "project", "local"]
REACHES: tuple[Reach, ...] = ("user", "project", "local")

# The client's name for an event, and ours.
_EVENTS = {
    "SessionStart": "session-start",
    "UserPromptSubmit": "user-prompt-submit",
    "PreToolUse": "pre-tool-use",
    "Stop": "stop",
}


@dataclass(frozen=True)
class ClientLayout:
    servers: Path
    servers_keys: tuple[str, ...] = ("mcpServers",)
    server_fields: Mapping[str, Any] = field(default_factory=dict)
    server_arguments: tuple[str, ...] = ()
    # How an entry refers to a variable. With none, it lists the names to pass on.
    reference: str | None = "${%s}"
    has_comments: bool = False
    hooks: Path | None = None
    events: Mapping[str, str] = field(default_factory=dict)
    # The tools that our hook runs before, for a client whose handlers are in groups with a matcher.
    watched_tools: str | None = None
    hooks_fields: Mapping[str, Any] = field(default_factory=dict)
    # Follows each hook's command. The program may be missing, or another may have its name, and
    # Copilot takes any status but 0 for a denial. Ours deny in their output, and exit with 0.
    # Windows PowerShell has no `||`.
    hook_ending: str = "; exit 0"
    # Claude Code's settings that apply here, widest first. They have its statusline and plugins.
    settings: tuple[Path, ...] = ()
    next_step: str = ""


def _claude_code(reach: Reach, project: Path) -> ClientLayout:
    moved = _folder("CLAUDE_CONFIG_DIR")
    state = (moved or Path.home()) / ".claude.json"
    settings = (
        (moved or Path.home() / ".claude") / "settings.json",
        project / ".claude" / "settings.json",
        project / ".claude" / "settings.local.json",
    )[: REACHES.index(reach) + 1]
    within = ("projects", _main_checkout(project).as_posix()) if reach == "local" else ()
    return ClientLayout(
        servers=project / ".mcp.json" if reach == "project" else state,
        servers_keys=(*within, "mcpServers"),
        server_fields={"type": "stdio"},
        hooks=settings[-1],
        events=_EVENTS | {"SessionEnd": "session-end"},
        watched_tools="|".join(("Bash", "PowerShell", *EDITING_TOOLS)),
        settings=settings,
        next_step="Start a new Claude Code session"
        + (", and approve the project's server." if reach == "project" else "."),
    )


def _claude_desktop(_reach: Reach, _project: Path) -> ClientLayout:
    # The Microsoft Store's build keeps a copy of its own, and reads only that.
    packaged = (_folder("LOCALAPPDATA") or Path.home()).glob("Packages/Claude_*/LocalCache/Roaming")
    return ClientLayout(
        servers=next(packaged, _application_data()) / "Claude" / "claude_desktop_config.json",
        next_step="Quit Claude Desktop and open it again.",
    )


def _codex(reach: Reach, project: Path) -> ClientLayout:
    own = _folder("CODEX_HOME") or Path.home() / ".codex"
    folder = own if reach == "user" else project / ".codex"
    return ClientLayout(
        servers=folder / "config.toml",
        servers_keys=("mcp_servers",),
        reference=None,
        hooks=folder / "hooks.json",
        events=_EVENTS,
        watched_tools="Bash",
        # On Windows it may use cmd.exe, which has no `;`.
        hook_ending=" || exit 0" if reach == "project" else "",
        next_step="Start Codex" + ", trust the project" * (reach != "user") + " and trust the "
        "hooks under /hooks: it runs none until you do.",
    )


def _cursor(reach: Reach, project: Path) -> ClientLayout:
    folder = (Path.home() if reach == "user" else project) / ".cursor"
    return ClientLayout(
        servers=folder / "mcp.json",
        server_fields={"type": "stdio"},
        # It need not start a server in the open folder, from which the default scope comes.
        server_arguments=("--workspace", "${workspaceFolder}"),
        reference="${env:%s}",
        has_comments=True,
        hooks=folder / "hooks.json",
        events={"sessionStart": "session-start", "beforeShellExecution": "pre-tool-use"},
        hooks_fields={"version": 1},
        next_step="Restart Cursor.",
    )


def _vscode(reach: Reach, project: Path) -> ClientLayout:
    is_own = reach == "user"
    folder = _application_data() / "Code" / "User" if is_own else project / ".vscode"
    hooks = Path.home() / ".copilot" if is_own else project / ".github"
    return ClientLayout(
        servers=folder / "mcp.json",
        servers_keys=("servers",),
        server_fields={"type": "stdio"},
        reference="${env:%s}",
        has_comments=True,
        hooks=hooks / "hooks" / "brainconnect.json",
        events={name: _EVENTS[name] for name in ("SessionStart", "PreToolUse")},
        next_step="In VS Code, run `MCP: List Servers` and start brainconnect.",
    )


CLIENTS: dict[str, tuple[Callable[[Reach, Path], ClientLayout], tuple[Reach, ...]]] = {
    "claude-code": (_claude_code, REACHES),
    "claude-desktop": (_claude_desktop, ("user",)),
    "codex": (_codex, ("user", "project")),
    "cursor": (_cursor, ("user", "project")),
    "vscode": (_vscode, ("user", "project")),
}


def find_layout(client: str, reach: Reach, project: Path) -> ClientLayout:
    make, reaches = CLIENTS[client]
    if reach not in reaches:
        raise InvalidRequest(f"{client} has no {reach} scope; use --scope {' or '.join(reaches)}.")
    return make(reach, project)


def _main_checkout(project: Path) -> Path:
    """Claude Code files a linked worktree's servers under the checkout that it belongs to."""
    if not (link := project / ".git").is_file():
        return project
    own = project / os.fsdecode(link.read_bytes()).removeprefix("gitdir:").strip()
    is_worktree = own.parent.name == "worktrees" and own.parent.parent.name == ".git"
    return own.parents[2].resolve() if is_worktree else project


def _folder(variable: str) -> Path | None:
    named = os.environ.get(variable)
    return Path(named).expanduser().absolute() if named else None


def _application_data() -> Path:
    places = {
        "darwin": Path.home() / "Library" / "Application Support",
        "win32": _folder("APPDATA") or Path.home() / "AppData" / "Roaming",
    }
    return places.get(sys.platform) or _folder("XDG_CONFIG_HOME") or Path.home() / ".config"
