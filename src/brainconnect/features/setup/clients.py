"""Where each client keeps its configuration, and in what shape."""

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.hooks.edited_files import CLAUDE_EDITING_TOOLS

# Whom the configuration is for: you everywhere, everyone in a project, or you in one project.
ConfigScope = Literal["user", "project", "local"]
CONFIG_SCOPES: tuple[ConfigScope, ...] = ("user", "project", "local")

# The client's name for an event, and ours.
_EVENTS = {
    "SessionStart": "session-start",
    "UserPromptSubmit": "user-prompt-submit",
    "PreToolUse": "pre-tool-use",
    "Stop": "stop",
}


@dataclass(frozen=True)
class ClientLayout:
    """One client's files in one scope, and how our entries are written in them."""

    # The file that lists MCP servers, and the keys under which it does.
    servers: Path
    servers_keys: tuple[str, ...] = ("mcpServers",)
    # What this client needs in a server's entry, and in its arguments, besides the usual.
    server_fields: Mapping[str, Any] = field(default_factory=dict)
    server_arguments: tuple[str, ...] = ()
    # How an entry refers to a variable. With none, it lists the names to pass on.
    variable_format: str | None = "${%s}"
    # Whether the client reads JSON with comments.
    has_comments: bool = False
    # The file that lists hooks, and our name for each of the client's events that we handle.
    hooks: Path | None = None
    events: Mapping[str, str] = field(default_factory=dict)
    # The tools that our hook runs before, for a client whose handlers are in groups with a matcher.
    watched_tools: str | None = None
    # What the hooks' file needs at its top level.
    hooks_fields: Mapping[str, Any] = field(default_factory=dict)
    # Follows each hook's command, so that it blocks nothing for a colleague who lacks the program,
    # or has another of that name. Copilot takes any status but 0 for a denial; ours deny in their
    # output, and exit with 0. Windows PowerShell has no `||`.
    hook_ending: str = "; exit 0"
    # Claude Code's settings that apply here, widest first. They have its statusline and plugins.
    settings: tuple[Path, ...] = ()
    next_step: str = ""


def _lay_out_claude_code(scope: ConfigScope, project: Path) -> ClientLayout:
    config_folder = _read_folder_variable("CLAUDE_CONFIG_DIR")
    servers = (config_folder or Path.home()) / ".claude.json"
    servers_keys: tuple[str, ...] = ("mcpServers",)
    settings = [(config_folder or Path.home() / ".claude") / "settings.json"]
    next_step = "Start a new Claude Code session."
    if scope == "project":
        servers = project / ".mcp.json"
        settings.append(project / ".claude" / "settings.json")
        next_step = "Start a new Claude Code session, and approve the project's server."
    elif scope == "local":
        servers_keys = ("projects", _find_main_checkout(project).as_posix(), "mcpServers")
        settings.append(project / ".claude" / "settings.json")
        settings.append(project / ".claude" / "settings.local.json")
    return ClientLayout(
        servers=servers,
        servers_keys=servers_keys,
        server_fields={"type": "stdio"},
        hooks=settings[-1],
        events=_EVENTS
        | {"PostToolUseFailure": "post-tool-use-failure", "SessionEnd": "session-end"},
        watched_tools="|".join(("Bash", "PowerShell", *CLAUDE_EDITING_TOOLS)),
        settings=tuple(settings),
        next_step=next_step,
    )


def _lay_out_claude_desktop(_scope: ConfigScope, _project: Path) -> ClientLayout:
    # The Microsoft Store's build keeps a copy of its own, and reads only that.
    local_data = _read_folder_variable("LOCALAPPDATA") or Path.home()
    store_folders = local_data.glob("Packages/Claude_*/LocalCache/Roaming")
    folder = next(store_folders, _find_application_data())
    return ClientLayout(
        servers=folder / "Claude" / "claude_desktop_config.json",
        next_step="Quit Claude Desktop and open it again.",
    )


def _lay_out_codex(scope: ConfigScope, project: Path) -> ClientLayout:
    if scope == "user":
        folder = _read_folder_variable("CODEX_HOME") or Path.home() / ".codex"
        first_steps = "Start Codex"
    else:
        folder = project / ".codex"
        first_steps = "Start Codex, trust the project"
    return ClientLayout(
        servers=folder / "config.toml",
        servers_keys=("mcp_servers",),
        variable_format=None,
        hooks=folder / "hooks.json",
        # It has no event for a failure alone.
        events=_EVENTS | {"PostToolUse": "post-tool-use"},
        watched_tools="Bash|apply_patch",
        # On Windows it may use cmd.exe, which has no `;`.
        hook_ending=" || exit 0" if scope == "project" else "",
        next_step=f"{first_steps} and trust the hooks under /hooks: it runs none until you do.",
    )


def _lay_out_cursor(scope: ConfigScope, project: Path) -> ClientLayout:
    folder = (Path.home() if scope == "user" else project) / ".cursor"
    return ClientLayout(
        servers=folder / "mcp.json",
        server_fields={"type": "stdio"},
        # It need not start a server in the open folder, from which the default scope comes.
        server_arguments=("--workspace", "${workspaceFolder}"),
        variable_format="${env:%s}",
        has_comments=True,
        hooks=folder / "hooks.json",
        events={
            "sessionStart": "session-start",
            "beforeShellExecution": "pre-tool-use",
            # It takes context only after a tool has run, and none from `postToolUseFailure`.
            "postToolUse": "post-tool-use",
            "preCompact": "pre-compact",
        },
        hooks_fields={"version": 1},
        next_step="Restart Cursor.",
    )


def _lay_out_vscode(scope: ConfigScope, project: Path) -> ClientLayout:
    if scope == "user":
        folder = _find_application_data() / "Code" / "User"
        copilot_folder = Path.home() / ".copilot"
    else:
        folder = project / ".vscode"
        copilot_folder = project / ".github"
    return ClientLayout(
        servers=folder / "mcp.json",
        servers_keys=("servers",),
        server_fields={"type": "stdio"},
        variable_format="${env:%s}",
        has_comments=True,
        hooks=copilot_folder / "hooks" / "brainconnect.json",
        events={
            "SessionStart": "session-start",
            "PreToolUse": "pre-tool-use",
            "PreCompact": "pre-compact",
        },
        next_step="In VS Code, run `MCP: List Servers` and start brainconnect.",
    )


# For each client: the function that gives its layout, and the scopes that it has.
CLIENTS: dict[str, tuple[Callable[[ConfigScope, Path], ClientLayout], tuple[ConfigScope, ...]]] = {
    "claude-code": (_lay_out_claude_code, CONFIG_SCOPES),
    "claude-desktop": (_lay_out_claude_desktop, ("user",)),
    "codex": (_lay_out_codex, ("user", "project")),
    "cursor": (_lay_out_cursor, ("user", "project")),
    "vscode": (_lay_out_vscode, ("user", "project")),
}


def find_layout(client: str, scope: ConfigScope, project: Path) -> ClientLayout:
    """Return a client's layout on this machine, or refuse a scope that the client lacks."""
    lay_out, scopes = CLIENTS[client]
    if scope not in scopes:
        raise InvalidRequest(f"{client} has no {scope} scope; use --scope {' or '.join(scopes)}.")
    return lay_out(scope, project)


def _find_main_checkout(project: Path) -> Path:
    """Return a linked worktree's main checkout, under which Claude Code files its servers."""
    git_file = project / ".git"
    if not git_file.is_file():
        return project
    # In a worktree it reads "gitdir: CHECKOUT/.git/worktrees/NAME".
    git_folder = project / os.fsdecode(git_file.read_bytes()).removeprefix("gitdir:").strip()
    is_worktree = git_folder.parent.name == "worktrees" and git_folder.parent.parent.name == ".git"
    return git_folder.parents[2].resolve() if is_worktree else project


def _read_folder_variable(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(value).expanduser().absolute() if value else None


def _find_application_data() -> Path:
    """Return the folder where desktop applications keep their settings on this system."""
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support"
    if sys.platform == "win32":
        return _read_folder_variable("APPDATA") or Path.home() / "AppData" / "Roaming"
    return _read_folder_variable("XDG_CONFIG_HOME") or Path.home() / ".config"
