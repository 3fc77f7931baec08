"""Codex."""

from pathlib import Path

from brainconnect.features.hooks.clients.description import (
    ASK_THEM,
    USUAL_EVENTS,
    Client,
    ConfigScope,
    HookFormat,
    Instructions,
    Layout,
    ServerFormat,
    Tools,
    locate_folder,
    make_guard_reply,
)

_OVERRIDE = "AGENTS.override.md"
_FILES = (_OVERRIDE, "AGENTS.md")
_TOOLS = Tools(editing=("apply_patch",))


def _find_folder() -> Path:
    return locate_folder("CODEX_HOME", "~/.codex")


def _lay_out(scope: ConfigScope, project: Path) -> Layout:
    folder = _find_folder() if scope == "user" else project / ".codex"
    first_steps = "Start Codex" if scope == "user" else "Start Codex, trust the project"
    return Layout(
        servers=folder / "config.toml",
        servers_keys=("mcp_servers",),
        hooks=folder / "hooks.json",
        next_step=f"{first_steps} and trust the hooks under /hooks: it runs none until you do.",
    )


def _drop_overridden(files: list[Path], _folders: list[Path]) -> list[Path]:
    return [
        file
        for file in files
        if not (file.name == "AGENTS.md" and file.with_name(_OVERRIDE).is_file())
    ]


def _find_logs() -> list[Path]:
    folders = (_find_folder() / name for name in ("sessions", "archived_sessions"))
    # Compressed logs cannot be read. They are listed so that the person is told to unpack them.
    names = ("*.jsonl", "*.jsonl.zst")
    return [log for folder in folders for name in names for log in folder.rglob(name)]


CLIENT = Client(
    name="codex",
    title="Codex",
    program="codex",
    find_folder=_find_folder,
    lay_out=_lay_out,
    server=ServerFormat(variable_format=None),
    hooks=HookFormat(
        # It has no event for a failure alone.
        events=USUAL_EVENTS | {"PostToolUse": "post-tool-use"},
        matchers={"pre-tool-use": ("Bash", *_TOOLS.editing), "post-tool-use": _TOOLS.shell},
        short_timeouts={"session-end": 3},
        # It cannot ask: it would report an error and run the command.
        guard_reply=lambda reason: make_guard_reply(reason + ASK_THEM, "deny"),
    ),
    tools=_TOOLS,
    instructions=Instructions(at_start=_FILES, personal=_FILES, adjust=_drop_overridden),
    find_logs=_find_logs,
    is_caller=lambda payload: "turn_id" in payload,
)
