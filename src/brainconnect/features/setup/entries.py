"""Puts our entries among a client's others, and takes only ours out again."""

import re
from typing import Any

from brainconnect.features.setup.client_file import ClientFile, Table
from brainconnect.features.setup.clients import ClientLayout
from brainconnect.features.setup.launch import LEDGER_VARIABLES, NAME, Launch

_WORD = r"""(?>(?:[^\s;&|<>'"`$()]|'[^']*'|"[^"]*")+)"""
_PROGRAM = rf"(?:{_WORD}(?:(?<={NAME})|(?<={NAME}')|(?<={NAME}\.exe)|(?<={NAME}\.exe')))"
_MODULE = rf"{_WORD}(?: -P)? -m {NAME}"
# One plain run of ours. A line in which the person has combined it with more is theirs.
_OUR_COMMAND = re.compile(
    rf"(?i)(?:\w+={_WORD} )*(?:{_PROGRAM}|{_MODULE}) (?:hook|statusline)(?: {_WORD})*"
    r"(?:; exit 0| \|\| exit [01])?"
)
_MODES = ("--read-only", "--review")
_HOOK_SECONDS = 10


def server_entry(layout: ClientLayout, launch: Launch) -> Table:
    entry = {
        **layout.server_fields,
        "command": launch.program[0],
        "args": [*launch.server_arguments(), *layout.server_arguments],
    }
    environment = dict(launch.environment)
    if inherited := [] if launch.secret_file else list(launch.secrets):
        if layout.reference:
            environment |= {name: layout.reference % name for name in inherited}
        else:
            entry["env_vars"] = inherited
    return entry | ({"env": environment} if environment else {})


def is_our_server(entry: Any) -> bool:
    if not (isinstance(entry, dict) and isinstance(arguments := entry.get("args"), list)):
        return False
    words = " ".join(map(str, [entry.get("command"), *arguments])).lower()
    return NAME in words and " mcp serve" in words


def put_server(file: ClientFile, layout: ClientLayout, entry: Table) -> None:
    """What the person added to an earlier entry of ours stays: other fields, variables, a mode."""
    servers = file.table(*layout.servers_keys)
    if (earlier := servers.get(NAME)) is None:
        servers[NAME] = entry
        return
    if not is_our_server(earlier):
        raise file.mistake(f"another server is named {NAME}, and has to be renamed or removed")
    theirs = file.table(*layout.servers_keys, NAME, "env").items()
    passed_on = [name for name in earlier.get("env_vars", ()) if name not in LEDGER_VARIABLES]
    merged = earlier | entry
    merged["args"] = entry["args"] + [word for word in earlier["args"] if word in _MODES]
    merged["env"] = {k: v for k, v in theirs if k not in LEDGER_VARIABLES} | entry.get("env", {})
    merged["env_vars"] = passed_on + entry.get("env_vars", [])
    servers[NAME] = {k: v for k, v in merged.items() if v or k not in ("env", "env_vars")}


def remove_server(file: ClientFile, layout: ClientLayout) -> None:
    if is_our_server(file.get(*layout.servers_keys, NAME)):
        file.remove(*layout.servers_keys, NAME)


def is_our_command(handler: Any) -> bool:
    command = handler.get("command") if isinstance(handler, dict) else None
    return isinstance(command, str) and bool(_OUR_COMMAND.fullmatch(command))


def our_hooks(file: ClientFile) -> dict[str, str]:
    """Our command for each event that has one."""
    events = hooks.items() if isinstance(hooks := file.get("hooks"), dict) else ()
    return {event: one["command"] for event, listed in events for one in _our_handlers(listed)}


def put_hooks(file: ClientFile, layout: ClientLayout, launch: Launch, client: str) -> None:
    for name, value in layout.hooks_fields.items():
        file.data.setdefault(name, value)
    for event, ours in layout.events.items():
        if not isinstance(listed := file.table("hooks").setdefault(event, []), list):
            raise file.mistake(f"`{event}` must be a list")
        command = launch.shell_command("hook", ours, "--client", client) + layout.hook_ending
        if earlier := _our_handlers(listed):
            for one in earlier:
                one["command"] = command
            continue
        handler = {"type": "command", "command": command, "timeout": _HOOK_SECONDS}
        matcher = {"matcher": layout.watched_tools} if ours == "pre-tool-use" else {}
        listed.append(matcher | {"hooks": [handler]} if layout.watched_tools else handler)


def remove_hooks(file: ClientFile, layout: ClientLayout) -> None:
    for event in (events := our_hooks(file)):
        _strip(file.get("hooks", event))
        if not file.get("hooks", event):
            file.remove("hooks", event)
    if events and file.data == layout.hooks_fields:
        file.data.clear()


def _our_handlers(listed: Any) -> list[Table]:
    """Those in a list of handlers, or of groups of them."""
    found = []
    for one in listed if isinstance(listed, list) else ():
        if is_our_command(one):
            found.append(one)
        elif isinstance(one, dict):
            found += _our_handlers(one.get("hooks"))
    return found


def _strip(listed: list[Any]) -> None:
    for one in list(listed):
        if is_our_command(one):
            listed.remove(one)
        elif _our_handlers([one]):
            _strip(one["hooks"])
            if not one["hooks"]:
                listed.remove(one)
