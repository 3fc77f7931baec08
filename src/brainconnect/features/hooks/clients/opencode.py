"""OpenCode. Its hooks are JavaScript, so our plugin calls the hook command for it."""

from pathlib import Path

from brainconnect.core.system.invocation import get_environment
from brainconnect.features.hooks.clients.description import (
    ASK_THEM,
    REVIEWER_TOOLS,
    Client,
    ConfigScope,
    HookFormat,
    Instructions,
    Layout,
    Payload,
    ServerFormat,
    Tools,
    locate_folder,
)


def _find_folder() -> Path:
    return locate_folder("XDG_CONFIG_HOME", "~/.config") / "opencode"


def _locate_database() -> Path:
    folder = locate_folder("XDG_DATA_HOME", "~/.local/share") / "opencode"
    return folder / (get_environment().get("OPENCODE_DB") or "opencode.db")


def _lay_out(scope: ConfigScope, project: Path) -> Layout:
    folder = _find_folder() if scope == "user" else project
    plain, commented = folder / "opencode.json", folder / "opencode.jsonc"
    plugins = folder / ("plugins" if scope == "user" else ".opencode/plugins")
    return Layout(
        # It reads both. The plain one comes first, so ours is found again if the other appears.
        servers=commented if commented.exists() and not plain.exists() else plain,
        servers_keys=("mcp",),
        hooks=plugins / "brainconnect.js",
        has_comments=True,
        next_step="Start OpenCode.",
    )


def _read_payload(payload: Payload) -> Payload:
    """Add the conversation's log, which is named as `DATABASE/SESSION_ID`."""
    return payload | {"transcript_path": str(_locate_database() / payload.get("session_id", ""))}


def _drop_claude_md(files: list[Path], _folders: list[Path]) -> list[Path]:
    """Leave out CLAUDE.md unless it is loaded, which it is only where there is no AGENTS.md."""
    switches = ("OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_PROMPT")
    has_own = any(file.name == "AGENTS.md" and file.parent != _find_folder() for file in files)
    if has_own or any(map(get_environment().get, switches)):
        return [file for file in files if file.name != "CLAUDE.md"]
    return files


CLIENT = Client(
    name="opencode",
    title="OpenCode",
    program="opencode",
    find_folder=_find_folder,
    lay_out=_lay_out,
    server=ServerFormat(
        fields={"type": "local"},
        has_command_list=True,
        environment_key="environment",
        variable_format="{env:%s}",
    ),
    hooks=HookFormat(
        events={
            "experimental.chat.system.transform": "session-start",
            "chat.message": "user-prompt-submit",
            "tool.execute.before": "pre-tool-use",
            "tool.execute.after": "post-tool-use",
            "session.idle": "stop",
        },
        read_payload=_read_payload,
        context_reply=lambda _event, text: {"context": text},
        # A plugin cannot ask.
        guard_reply=lambda reason: {"refusal": reason + ASK_THEM},
    ),
    tools=Tools(
        shell=("bash",),
        editing=("edit", "write", "apply_patch"),
        reviewing=tuple(f"brainconnect_{tool}" for tool in REVIEWER_TOOLS),
    ),
    instructions=Instructions(
        at_start=("AGENTS.md", "CLAUDE.md"), personal=("AGENTS.md",), adjust=_drop_claude_md
    ),
    find_logs=lambda: filter(Path.is_file, [_locate_database()]),
)
