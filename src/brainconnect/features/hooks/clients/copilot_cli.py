"""GitHub's Copilot CLI. Under Claude Code's names for events, it sends that client's fields."""

from pathlib import Path

from brainconnect.core.system.invocation import get_environment
from brainconnect.features.hooks.clients.description import (
    REVIEWER_TOOLS,
    USUAL_EVENTS,
    Client,
    ConfigScope,
    HookFormat,
    Instructions,
    Layout,
    Payload,
    ServerFormat,
    Tools,
    locate_folder,
    make_context_reply,
)

GITHUB_FILES = (".github/copilot-instructions.md", ".github/instructions/**/*.instructions.md")
_FILES = (*GITHUB_FILES, "AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md")
_TOOLS = Tools(reviewing=tuple(f"brainconnect-{tool}" for tool in REVIEWER_TOOLS))


def _find_folder() -> Path:
    return locate_folder("COPILOT_HOME", "~/.copilot")


def _lay_out(scope: ConfigScope, project: Path) -> Layout:
    is_personal = scope == "user"
    folder = _find_folder() if is_personal else project / ".github"
    return Layout(
        servers=folder / ("mcp-config.json" if is_personal else "mcp.json"),
        # VS Code's file is beside it, so that either client can be disconnected alone.
        hooks=folder / "hooks" / "brainconnect-copilot-cli.json",
        has_comments=True,
        is_read_by_copilot=True,
        next_step="Start Copilot CLI."
        if is_personal
        else "Start Copilot CLI, and trust the folder.",
    )


def _make_context_reply(event: str, text: str) -> Payload:
    """Give the text in both places. It reads one of them, and which one depends on the event."""
    return make_context_reply(event, text) | {"additionalContext": text}


CLIENT = Client(
    name="copilot-cli",
    title="Copilot CLI",
    program="copilot",
    find_folder=_find_folder,
    lay_out=_lay_out,
    server=ServerFormat(fields={"type": "stdio", "tools": ["*"]}),
    hooks=HookFormat(
        events=USUAL_EVENTS | {"PreCompact": "pre-compact"},
        matchers={"pre-tool-use": ("Bash", "Edit", "Write", *_TOOLS.reviewing)},
        has_groups=False,
        file_fields={"version": 1},
        also_run_by=("vscode",),
        resumes_with_context=False,
        context_reply=_make_context_reply,
    ),
    tools=_TOOLS,
    instructions=Instructions(at_start=_FILES, nested=_FILES, follows_includes=True),
    find_logs=lambda: _find_folder().glob("session-state/*/events.jsonl"),
    # It sets this for hooks, and not for the programs that its agent starts.
    is_caller=lambda _payload: "COPILOT_PROJECT_DIR" in get_environment(),
)
