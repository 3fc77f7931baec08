"""Copilot's agent in VS Code."""

from pathlib import Path

from brainconnect.core.system.invocation import get_environment
from brainconnect.features.hooks.clients import claude_code, copilot_cli
from brainconnect.features.hooks.clients.description import (
    Client,
    ConfigScope,
    HookFormat,
    Instructions,
    Layout,
    Payload,
    ServerFormat,
    Tools,
    locate_application_data,
)


def _find_folder() -> Path:
    return locate_application_data() / "Code" / "User"


def _lay_out(scope: ConfigScope, project: Path) -> Layout:
    is_personal = scope == "user"
    # Unlike Copilot CLI, it does not follow COPILOT_HOME.
    copilot_folder = Path.home() / ".copilot" if is_personal else project / ".github"
    return Layout(
        servers=(_find_folder() if is_personal else project / ".vscode") / "mcp.json",
        servers_keys=("servers",),
        hooks=copilot_folder / "hooks" / "brainconnect.json",
        has_comments=True,
        is_read_by_copilot=True,
        next_step="In VS Code, run `MCP: List Servers` and start brainconnect.",
    )


def _is_caller(_payload: Payload) -> bool:
    """Claude Code and Copilot CLI may run inside VS Code too, but they name the project."""
    return "VSCODE_PID" in get_environment() and "CLAUDE_PROJECT_DIR" not in get_environment()


CLIENT = Client(
    name="vscode",
    title="VS Code",
    find_folder=_find_folder,
    lay_out=_lay_out,
    server=ServerFormat(fields={"type": "stdio"}, variable_format="${env:%s}"),
    hooks=HookFormat(
        events={
            "SessionStart": "session-start",
            "PreToolUse": "pre-tool-use",
            "PreCompact": "pre-compact",
        },
        has_groups=False,
        also_run_by=("copilot-cli",),
    ),
    tools=Tools(
        editing=(
            "apply_patch",
            "create_file",
            "edit_notebook_file",
            "editFiles",
            "insert_edit_into_file",
            "multi_replace_string_in_file",
            "replace_string_in_file",
        )
    ),
    instructions=Instructions(
        at_start=(*copilot_cli.GITHUB_FILES, "AGENTS.md", *claude_code.INSTRUCTION_FILES)
    ),
    is_caller=_is_caller,
)
