"""Puts our server and hooks among a client's others, and takes only ours out again."""

import re
from typing import Any

from brainconnect.features.hooks.clients.description import (
    SUCCEED,
    Client,
    HookFormat,
    Layout,
    ServerFormat,
)
from brainconnect.features.setup.client_file import ClientFile, Table
from brainconnect.features.setup.command_line import join_command
from brainconnect.features.setup.launch import (
    HOOK_PROGRAM_NAME,
    LEDGER_VARIABLES,
    PROGRAM_NAME,
    Launch,
)

# One word of a shell command, with any quotes, and with no operator or substitution outside them.
_WORD = r"""(?>(?:[^\s;&|<>'"`$()]|'[^']*'|"[^"]*")+)"""
# A word that ends with our program's name.
_SCRIPT = (
    rf"(?:{_WORD}(?:(?<={PROGRAM_NAME})|(?<={PROGRAM_NAME}')"
    rf"|(?<={PROGRAM_NAME}\.exe)|(?<={PROGRAM_NAME}\.exe')|(?<={HOOK_PROGRAM_NAME})))"
)
_PYTHON_MODULE = rf"{_WORD}(?: -P)? -m {PROGRAM_NAME}"
# One plain run of ours. A line in which the person has combined it with more is theirs.
_OUR_COMMAND = re.compile(
    rf"(?i)(?:env )?(?:\w+={_WORD} )*(?:{_SCRIPT}|{_PYTHON_MODULE}) "
    rf"(?:hook|statusline)(?: {_WORD})*"
    r"(?:; exit 0| \|\| exit [01])?"
)
# Flags that a person may have added to our server's arguments.
_MODE_FLAGS = ("--read-only", "--review")
_HOOK_TIMEOUT_SECONDS = 10
# Copilot CLI takes these in place of `command`. Each is for one shell, so it may use its syntax.
_COPILOT_FIELDS = ("bash", "powershell")


def make_server_entry(shape: ServerFormat, launch: Launch) -> Table:
    """Return our MCP server's entry in the usual shape. It names any secret, and holds none."""
    entry = {
        **shape.fields,
        "command": launch.program[0],
        "args": [*launch.server_arguments(), *shape.arguments],
    }
    environment = dict(launch.environment)
    if launch.secrets and not launch.secret_file:
        if shape.variable_format:
            environment |= {name: shape.variable_format % name for name in launch.secrets}
        else:
            entry["env_vars"] = list(launch.secrets)
    if environment:
        entry["env"] = environment
    return entry


def read_server(file: ClientFile, layout: Layout, shape: ServerFormat) -> Table | None:
    """Return our server's entry in the usual shape, with `command`, `args` and `env`, or None."""
    written = file.get(*layout.servers_keys, PROGRAM_NAME)
    if not isinstance(written, dict):
        return None
    entry = {"env" if key == shape.environment_key else key: one for key, one in written.items()}
    if shape.has_command_list and isinstance(entry.get("command"), list):
        entry["command"], *entry["args"] = entry["command"] or [""]
    if not isinstance(entry.get("args"), list):
        return None
    if not isinstance(entry.get("env") or {}, dict):
        raise file.make_error(f"`{shape.environment_key}` must hold named values")
    command = " ".join(map(str, [entry.get("command"), *entry["args"]])).lower()
    return entry if PROGRAM_NAME in command and " mcp serve" in command else None


def put_server(file: ClientFile, layout: Layout, shape: ServerFormat, launch: Launch) -> None:
    """Add or update our server's entry.

    What the person added to an earlier one stays: other fields, other variables and a mode flag.
    """
    entry = make_server_entry(shape, launch)
    servers = file.ensure_table(*layout.servers_keys)
    if earlier := read_server(file, layout, shape):
        entry = _merge_servers(earlier, entry)
    elif servers.get(PROGRAM_NAME) is not None:
        raise file.make_error(
            f"another server is named {PROGRAM_NAME}, and has to be renamed or removed"
        )
    if shape.has_command_list:
        entry["command"] = [entry["command"], *entry.pop("args")]
    servers[PROGRAM_NAME] = {
        shape.environment_key if key == "env" else key: value for key, value in entry.items()
    }


def _merge_servers(earlier: Table, entry: Table) -> Table:
    earlier_env = earlier.get("env") or {}
    their_env = {name: value for name, value in earlier_env.items() if name not in LEDGER_VARIABLES}
    their_names = [name for name in earlier.get("env_vars", ()) if name not in LEDGER_VARIABLES]
    merged = entry | earlier | {"command": entry["command"]}
    merged["args"] = entry["args"] + [word for word in earlier["args"] if word in _MODE_FLAGS]
    merged["env"] = their_env | entry.get("env", {})
    merged["env_vars"] = their_names + entry.get("env_vars", [])
    for key in ("env", "env_vars"):
        if not merged[key]:
            del merged[key]
    return merged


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


def list_plugins(settings: ClientFile) -> list[str]:
    """Return the names under which Claude Code's settings switch our plugin on or off."""
    plugins = settings.get("enabledPlugins")
    names = plugins if isinstance(plugins, dict) else ()
    return [name for name in names if name.startswith(f"{PROGRAM_NAME}@")]


def put_hooks(file: ClientFile, layout: Layout, client: Client, launch: Launch) -> None:
    """Add our handler for each event, or update the command of one that is there."""
    shape = client.hooks
    for name, value in shape.file_fields.items():
        file.data.setdefault(name, value)
    for event, our_event in shape.events.items():
        handlers = file.ensure_table("hooks").setdefault(event, [])
        if not isinstance(handlers, list):
            raise file.make_error(f"`{event}` must be a list")
        line = join_command(launch.hook_words("hook", our_event, "--client", client.name))
        commands = {"command": line + layout.command_ending}
        if layout.is_read_by_copilot and our_event == "pre-tool-use":
            commands |= dict.fromkeys(_COPILOT_FIELDS, line + SUCCEED)
        if earlier := _find_our_handlers(handlers):
            for handler in earlier:
                handler.update(commands)
            _widen_matchers(handlers, shape.matchers.get(our_event, ()))
        else:
            handlers.append(_make_handler(shape, our_event, commands))


def remove_hooks(file: ClientFile, shape: HookFormat) -> None:
    """Take out our handlers, and whatever was there only to hold them."""
    events = find_our_hooks(file)
    for event in events:
        _remove_our_handlers(file.get("hooks", event))
        if not file.get("hooks", event):
            file.remove("hooks", event)
    if events and file.data == shape.file_fields:
        file.data.clear()


def _make_handler(shape: HookFormat, our_event: str, commands: Table) -> Table:
    """Return a handler that runs a command, inside a group if the client has groups."""
    seconds = shape.short_timeouts.get(our_event, _HOOK_TIMEOUT_SECONDS)
    handler = {"type": "command", **commands, "timeout": seconds * shape.units_per_second}
    tools = shape.matchers.get(our_event)
    matcher = {"matcher": "|".join(tools)} if tools else {}
    return {**matcher, "hooks": [handler]} if shape.has_groups else handler | matcher


def _widen_matchers(items: list[Any], tools: tuple[str, ...]) -> None:
    """Add the tools that an earlier version did not watch, to each matcher that is only ours."""
    for item in items:
        ours = _find_our_handlers([item])
        is_only_ours = bool(ours) and ours == item.get("hooks", [item])
        if is_only_ours and set(str(item.get("matcher")).split("|")) < set(tools):
            item["matcher"] = "|".join(tools)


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
