"""The parts of a client's description. Most defaults are Claude Code's ways, which others copy."""

import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from brainconnect.core.system.invocation import absolute_path, get_environment

# The JSON object that a client sends to a hook, or that the hook prints.
Payload = dict[str, Any]
# Whom the configuration is for: you everywhere, everyone in a project, or you in one project.
ConfigScope = Literal["user", "project", "local"]
CONFIG_SCOPES: tuple[ConfigScope, ...] = ("user", "project", "local")

# The client's name for an event, and ours.
USUAL_EVENTS = {
    "SessionStart": "session-start",
    "UserPromptSubmit": "user-prompt-submit",
    "PreToolUse": "pre-tool-use",
    "Stop": "stop",
    "SessionEnd": "session-end",
}
# Our MCP tools that decide, which `mcp serve --review` offers.
REVIEWER_TOOLS = ("brain_promote", "brain_reject")
# Ends a command with success, in both a POSIX shell and PowerShell.
SUCCEED = "; exit 0"
# Follows the guard's reason, in a client that cannot ask.
ASK_THEM = " Ask them to run it."


def make_context_reply(event: str, text: str) -> Payload:
    """Return the usual reply that adds a text to the agent's context."""
    event_name = event.title().replace("-", "")
    return {"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": text}}


def make_guard_reply(reason: str, decision: str = "ask") -> Payload:
    """Return the usual reply that stops a tool call."""
    verdict = {"permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **verdict}}


class Layout(NamedTuple):
    """A client's files in one scope."""

    # The file that lists MCP servers, and the keys under which it does.
    servers: Path
    servers_keys: tuple[str, ...] = ("mcpServers",)
    # The file that lists hooks, which may be the same one, or our JavaScript plugin.
    hooks: Path | None = None
    # Claude Code's settings that apply here, widest first. They have its statusline and plugins.
    settings: tuple[Path, ...] = ()
    # Whether the client reads JSON with comments.
    has_comments: bool = False
    # Follows each command, where a program that cannot answer would otherwise block the client.
    command_ending: str = ""
    # Whether Copilot CLI reads the hooks. It refuses a tool call whose hook cannot start.
    is_read_by_copilot: bool = False
    next_step: str = ""


class ServerFormat(NamedTuple):
    """How an MCP server's entry is written."""

    # What the entry needs, and its arguments, besides the usual.
    fields: Mapping[str, Any] = {}
    arguments: tuple[str, ...] = ()
    # Whether `command` lists the arguments too, in place of `args`.
    has_command_list: bool = False
    environment_key: str = "env"
    # How an entry refers to a variable. With none, it lists the names to pass on.
    variable_format: str | None = "${%s}"


class HookFormat(NamedTuple):
    """How hooks are written in the client's file, and what they receive and print."""

    # Our name for each of the client's events that we handle.
    events: Mapping[str, str] = {}
    # For each of our events that concerns only some tools, their names.
    matchers: Mapping[str, tuple[str, ...]] = {}
    # Whether handlers are in groups, which then have the matcher.
    has_groups: bool = True
    # How many of the timeout's units make a second.
    units_per_second: int = 1
    # The events that it allows less than the usual time, with their seconds.
    short_timeouts: Mapping[str, int] = {}
    # What the file needs at its top level.
    file_fields: Mapping[str, Any] = {}
    # The clients that read this client's hooks too.
    also_run_by: tuple[str, ...] = ()
    # Gives a payload the fields that Claude Code's has.
    read_payload: Callable[[Payload], Payload] = dict
    context_reply: Callable[[str, str], Payload] = make_context_reply
    guard_reply: Callable[[str], Payload] = make_guard_reply
    # Whether a resumed conversation still has what hooks gave it.
    resumes_with_context: bool = True
    # Whether the person is sure to see a reply's `systemMessage`.
    shows_notices: bool = False


class Tools(NamedTuple):
    """The client's names for tools, as a hook receives them."""

    shell: tuple[str, ...] = ("Bash", "PowerShell")
    editing: tuple[str, ...] = ("Edit", "MultiEdit", "NotebookEdit", "Write")
    # Those of `REVIEWER_TOOLS`, if the guard watches them.
    reviewing: tuple[str, ...] = ()

    def is_editing(self, name: object) -> bool:
        """Return whether a tool edits files. The usual names count too, as clients adopt them."""
        return name in self.editing or name in Tools().editing


class Instructions(NamedTuple):
    """The instruction files that a client loads by itself. Each is a glob from some folder."""

    # In each folder from the repository's root down to the one where the conversation started.
    at_start: tuple[str, ...] = ()
    # In each folder above a file that the agent edits.
    nested: tuple[str, ...] = ()
    # In the client's own folder.
    personal: tuple[str, ...] = ()
    follows_includes: bool = False
    # The variable that names where the conversation started, if its folder follows a `cd`.
    start_variable: str = ""
    # Corrects the files found, given the folders from the conversation's up to the root.
    adjust: Callable[[list[Path], list[Path]], list[Path]] = lambda files, _folders: files


class Client(NamedTuple):
    """A program that runs an agent, and that `setup` can connect."""

    name: str
    title: str
    # It counts as installed if this is on the PATH or it has logs; with none, by its folder.
    program: str = ""
    # Its own folder, for this person on this machine.
    find_folder: Callable[[], Path] = Path
    scopes: tuple[ConfigScope, ...] = ("user", "project")
    lay_out: Callable[[ConfigScope, Path], Layout] | None = None
    server: ServerFormat = ServerFormat()
    hooks: HookFormat = HookFormat()
    tools: Tools = Tools()
    instructions: Instructions = Instructions()
    # Its conversation logs on this machine, in no order.
    find_logs: Callable[[], Iterable[Path]] = tuple
    # Whether it is this client that runs a hook which names another.
    is_caller: Callable[[Payload], bool] = lambda _payload: False
    # Whether it loads the skills that `skill install` writes.
    loads_skills: bool = False


def locate_folder(variable: str, default: str) -> Path:
    """Return the folder that an environment variable names, or else the default."""
    return absolute_path(get_environment().get(variable) or default)


def locate_application_data() -> Path:
    """Return the folder where desktop applications keep their settings on this system."""
    if sys.platform == "darwin":
        return absolute_path("~/Library/Application Support")
    if sys.platform == "win32":
        return locate_folder("APPDATA", "~/AppData/Roaming")
    return locate_folder("XDG_CONFIG_HOME", "~/.config")
