"""Cursor."""

from pathlib import Path

from brainconnect.features.hooks.clients.description import (
    Client,
    ConfigScope,
    HookFormat,
    Instructions,
    Layout,
    Payload,
    ServerFormat,
    Tools,
)

_TOOLS = Tools(shell=("Shell",))


def _find_folder() -> Path:
    return Path.home() / ".cursor"


def _lay_out(scope: ConfigScope, project: Path) -> Layout:
    folder = _find_folder() if scope == "user" else project / ".cursor"
    return Layout(
        servers=folder / "mcp.json",
        hooks=folder / "hooks.json",
        has_comments=True,
        next_step="Restart Cursor.",
    )


def _read_payload(payload: Payload) -> Payload:
    """Take a missing `cwd` from the first open folder, which on Windows comes as `/c:/…`."""
    [first_root, *_] = payload.get("workspace_roots") or [""]
    folder = payload.get("cwd") or first_root
    has_drive = folder[:1] == "/" and folder[1:2].isalpha() and folder[2:3] == ":"
    return payload | {"cwd": folder[1:] if has_drive else folder}


def _is_caller(payload: Payload) -> bool:
    return "cursor_version" in payload or payload.get("hook_event_name") == "beforeShellExecution"


CLIENT = Client(
    name="cursor",
    title="Cursor",
    find_folder=_find_folder,
    lay_out=_lay_out,
    server=ServerFormat(
        fields={"type": "stdio"},
        # It need not start a server in the open folder, from which the default scope comes.
        arguments=("--workspace", "${workspaceFolder}"),
        variable_format="${env:%s}",
    ),
    hooks=HookFormat(
        events={
            "sessionStart": "session-start",
            "beforeShellExecution": "pre-tool-use",
            # It takes context only after a tool has run, and none from `postToolUseFailure`.
            "postToolUse": "post-tool-use",
            "preCompact": "pre-compact",
        },
        matchers={"post-tool-use": ("Write", *_TOOLS.shell)},
        has_groups=False,
        file_fields={"version": 1},
        read_payload=_read_payload,
        context_reply=lambda _event, text: {"additional_context": text},
        guard_reply=lambda why: {"permission": "ask", "user_message": why, "agent_message": why},
    ),
    tools=_TOOLS,
    instructions=Instructions(
        at_start=("AGENTS.md", "CLAUDE.md", ".cursorrules", ".cursor/rules/**/*.mdc"),
        nested=("AGENTS.md",),
    ),
    is_caller=_is_caller,
)
