"""Finds the files that a tool call edits, in the shape that each client reports them."""

import re
from pathlib import Path
from typing import Any

from brainconnect.features.hooks.clients.description import Client

_PATH_FIELDS = ("file_path", "filePath", "notebook_path", "path")
_PATCH_FIELDS = ("command", "input", "patch", "patchText")
_LIST_FIELDS = ("files", "replacements")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add File|Update File|Move to): (.+)", re.MULTILINE)
# A model may run `apply_patch` in the shell, where Codex accepts one `cd` before it.
_SHELL_PATCH = re.compile(r"\s*(?:cd +(?P<folder>[^\n&]{1,1000})&& *)?apply_?patch\b")


def find_edited_files(payload: dict[str, Any], client: Client) -> list[Path]:
    """Return the absolute paths that a hook's tool call writes. Most calls write none."""
    tool_input = payload.get("tool_input")
    fields = tool_input if isinstance(tool_input, dict) else {"patch": tool_input}
    folder = Path(payload["cwd"])
    if not client.tools.is_editing(payload.get("tool_name")):
        shell_patch = _SHELL_PATCH.match(str(fields.get("command")))
        if not shell_patch:
            return []
        folder /= (shell_patch["folder"] or "").strip(" \"'")
    return list(dict.fromkeys((folder / name).absolute() for name in _list_names(fields)))


def _list_names(fields: dict[str, Any]) -> list[str]:
    names = [fields.get(field) for field in _PATH_FIELDS]
    for field in _PATCH_FIELDS:
        names += map(str.strip, _PATCHED_FILE.findall(str(fields.get(field))))
    for field in _LIST_FIELDS:
        items = fields.get(field)
        for item in items if isinstance(items, list) else ():
            names.append(item.get("filePath") if isinstance(item, dict) else item)
    return [name for name in names if name and isinstance(name, str)]
