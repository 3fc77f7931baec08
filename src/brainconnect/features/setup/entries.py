"""Puts our server and hooks among a client's others, and takes only ours out again."""

import re
from typing import Any

from brainconnect.features.setup.client_file import ClientFile, Table
from brainconnect.features.setup.clients import ClientLayout
from brainconnect.features.setup.launch import LEDGER_VARIABLES, PROGRAM_NAME, Launch

# One word of a shell command, with any quotes, and with no operator or substitution outside them.
_WORD = r"""(?>(?:[^\s;&|<>'"`$()]|'[^']*'|"[^"]*")+)"""
# A word that ends with our program's name.
_SCRIPT = (
    rf"(?:{_WORD}(?:(?<={PROGRAM_NAME})|(?<={PROGRAM_NAME}')"
    rf"|(?<={PROGRAM_NAME}\.exe)|(?<={PROGRAM_NAME}\.exe')))"
)
_PYTHON_MODULE = rf"{_WORD}(?: -P)? -m {PROGRAM_NAME}"
# One plain run of ours. A line in which the person has combined it with more is theirs.
_OUR_COMMAND = re.compile(
    rf"(?i)(?:\w+={_WORD} )*(?:{_SCRIPT}|{_PYTHON_MODULE}) (?:hook|statusline)(?: {_WORD})*"
    r"(?:; exit 0| \|\| exit [01])?"
)
# Flags that a person may have added to our server's arguments.
_MODE_FLAGS = ("--read-only", "--review")
_HOOK_TIMEOUT_SECONDS = 10
# The tools after which our hook runs: in Cursor, whose handlers are in no group, and elsewhere.
_CURSOR_TOOLS = "Write|Shell"
_SHELL_TOOLS = "Bash|PowerShell"


def make_server_entry(layout: ClientLayout, launch: Launch) -> Table:
    """Return our MCP server's entry in a client's shape. It names any secret, and holds none."""
    entry = {
        **layout.server_fields,
        "command": launch.program[0],
        "args": [*launch.server_arguments(), *layout.server_arguments],
    }
    environment = dict(launch.environment)
    if launch.secrets and not launch.secret_file:
        if layout.variable_format:
            environment |= {name: layout.variable_format % name for name in launch.secrets}
        else:
            entry["env_vars"] = list(launch.secrets)
    if environment:
        entry["env"] = environment
    return entry


def is_our_server(entry: Any) -> bool:
    """Return whether a server's entry runs our `mcp serve`."""
    if not (isinstance(entry, dict) and isinstance(entry.get("args"), list)):
        return False
    command = " ".join(map(str, [entry.get("command"), *entry["args"]])).lower()
    return PROGRAM_NAME in command and " mcp serve" in command


def put_server(file: ClientFile, layout: ClientLayout, entry: Table) -> None:
    """Add or update our server's entry.

    What the person added to an earlier one stays: other fields, other variables and a mode flag.
    """
    servers = file.ensure_table(*layout.servers_keys)
    earlier = servers.get(PROGRAM_NAME)
    if earlier is None:
        servers[PROGRAM_NAME] = entry
        return
    if not is_our_server(earlier):
        raise file.make_error(
            f"another server is named {PROGRAM_NAME}, and has to be renamed or removed"
        )
    earlier_env = file.ensure_table(*layout.servers_keys, PROGRAM_NAME, "env")
    their_env = {name: value for name, value in earlier_env.items() if name not in LEDGER_VARIABLES}
    their_names = [name for name in earlier.get("env_vars", ()) if name not in LEDGER_VARIABLES]
    merged = earlier | entry
    merged["args"] = entry["args"] + [word for word in earlier["args"] if word in _MODE_FLAGS]
    merged["env"] = their_env | entry.get("env", {})
    merged["env_vars"] = their_names + entry.get("env_vars", [])
    for key in ("env", "env_vars"):
        if not merged[key]:
            del merged[key]
    servers[PROGRAM_NAME] = merged


def remove_server(file: ClientFile, layout: ClientLayout) -> None:
    """Take out our server's entry. Another server that has its name stays."""
    if is_our_server(file.get(*layout.servers_keys, PROGRAM_NAME)):
        file.remove(*layout.servers_keys, PROGRAM_NAME)


def is_our_command(handler: Any) -> bool:
    """Return whether a hook's handler, or a statusline, runs our program and nothing else."""
    command = handler.get("command") if isinstance(handler, dict) else None
    return isinstance(command, str) and bool(_OUR_COMMAND.fullmatch(command))


def find_our_hooks(file: ClientFile) -> dict[str, str]:
    """Return our command for each event that has one."""
    hooks = file.get("hooks")
    if not isinstance(hooks, dict):
        return {}
    return {
        event: handler["command"]
        for event, handlers in hooks.items()
        for handler in _find_our_handlers(handlers)
    }


def put_hooks(file: ClientFile, layout: ClientLayout, launch: Launch, client: str) -> None:
    """Add our handler for each event, or update the command of one that is there."""
    for name, value in layout.hooks_fields.items():
        file.data.setdefault(name, value)
    for event, our_event in layout.events.items():
        handlers = file.ensure_table("hooks").setdefault(event, [])
        if not isinstance(handlers, list):
            raise file.make_error(f"`{event}` must be a list")
        command = launch.shell_command("hook", our_event, "--client", client) + layout.hook_ending
        if earlier := _find_our_handlers(handlers):
            for handler in earlier:
                handler["command"] = command
                if our_event == "post-tool-use" and handler.get("matcher") == "Write":
                    handler["matcher"] = _CURSOR_TOOLS
            if our_event == "pre-tool-use" and layout.watched_tools:
                _widen_matchers(handlers, layout.watched_tools)
        else:
            handlers.append(_make_handler(layout, our_event, command))


def remove_hooks(file: ClientFile, layout: ClientLayout) -> None:
    """Take out our handlers, and whatever was there only to hold them."""
    events = find_our_hooks(file)
    for event in events:
        _remove_our_handlers(file.get("hooks", event))
        if not file.get("hooks", event):
            file.remove("hooks", event)
    if events and file.data == layout.hooks_fields:
        file.data.clear()


def _make_handler(layout: ClientLayout, our_event: str, command: str) -> Table:
    """Return a handler that runs a command, inside a group if the client has groups."""
    handler = {"type": "command", "command": command, "timeout": _HOOK_TIMEOUT_SECONDS}
    if not layout.watched_tools:
        return handler | {"matcher": _CURSOR_TOOLS} if our_event == "post-tool-use" else handler
    if our_event.startswith("post-tool-use"):
        return {"matcher": _SHELL_TOOLS, "hooks": [handler]}
    if our_event == "pre-tool-use":
        return {"matcher": layout.watched_tools, "hooks": [handler]}
    return {"hooks": [handler]}


def _widen_matchers(groups: list[Any], watched_tools: str) -> None:
    """Add the tools that an earlier version did not watch, in each group that is only ours."""
    for group in groups:
        ours = _find_our_handlers([group])
        if not ours or ours != group.get("hooks"):
            continue
        if set(str(group.get("matcher")).split("|")) < set(watched_tools.split("|")):
            group["matcher"] = watched_tools


def _find_our_handlers(handlers: Any) -> list[Table]:
    """Return ours among a list of handlers, or of groups of them."""
    if not isinstance(handlers, list):
        return []
    ours = []
    for item in handlers:
        if is_our_command(item):
            ours.append(item)
        elif isinstance(item, dict):
            ours += _find_our_handlers(item.get("hooks"))
    return ours


def _remove_our_handlers(handlers: list[Any]) -> None:
    for item in list(handlers):
        if is_our_command(item):
            handlers.remove(item)
        elif _find_our_handlers([item]):
            _remove_our_handlers(item["hooks"])
            if not item["hooks"]:
                handlers.remove(item)
