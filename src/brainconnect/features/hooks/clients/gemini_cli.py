"""Gemini CLI."""

from pathlib import Path

from brainconnect.features.hooks.clients.description import (
    ASK_THEM,
    REVIEWER_TOOLS,
    SUCCEED,
    Client,
    ConfigScope,
    HookFormat,
    Instructions,
    Layout,
    Payload,
    Tools,
    locate_folder,
)

_FILES = ("GEMINI.md",)
_EVENTS = {
    "SessionStart": "session-start",
    "BeforeAgent": "user-prompt-submit",
    "BeforeTool": "pre-tool-use",
    # It takes context only after a tool has run.
    "AfterTool": "post-tool-use",
    "AfterAgent": "stop",
    "SessionEnd": "session-end",
}
_TOOLS = Tools(
    shell=("run_shell_command",),
    editing=("write_file", "replace"),
    reviewing=tuple(f"mcp_brainconnect_{tool}" for tool in REVIEWER_TOOLS),
)


def _find_folder() -> Path:
    return locate_folder("GEMINI_CLI_HOME", "~") / ".gemini"


def _lay_out(scope: ConfigScope, project: Path) -> Layout:
    settings = (_find_folder() if scope == "user" else project / ".gemini") / "settings.json"
    return Layout(
        servers=settings,
        hooks=settings,
        has_comments=True,
        # It drops every prompt once a hook's program is missing. It runs only Bash or PowerShell.
        command_ending=SUCCEED,
        next_step="Start Gemini CLI, and trust the folder: elsewhere it starts no server.",
    )


def _read_payload(payload: Payload) -> Payload:
    """Take out of a prompt the brief that `-p` puts before it. The person did not type that."""
    prompt = payload.get("prompt")
    if isinstance(prompt, str) and prompt.startswith("<hook_context>"):
        return payload | {"prompt": prompt.partition("</hook_context>")[2].lstrip()}
    return payload


def _make_context_reply(event: str, text: str) -> Payload:
    event_name = next((theirs for theirs, ours in _EVENTS.items() if ours == event), event)
    return {"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": text}}


CLIENT = Client(
    name="gemini-cli",
    title="Gemini CLI",
    program="gemini",
    find_folder=_find_folder,
    lay_out=_lay_out,
    hooks=HookFormat(
        events=_EVENTS,
        matchers={
            "pre-tool-use": (*_TOOLS.shell, *_TOOLS.reviewing),
            "post-tool-use": _TOOLS.editing,
        },
        units_per_second=1000,
        read_payload=_read_payload,
        resumes_with_context=False,
        context_reply=_make_context_reply,
        guard_reply=lambda reason: {"decision": "deny", "reason": reason + ASK_THEM},
    ),
    tools=_TOOLS,
    instructions=Instructions(
        at_start=_FILES, nested=_FILES, personal=_FILES, follows_includes=True
    ),
    find_logs=lambda: _find_folder().glob("tmp/*/chats/session-*.json*"),
)
