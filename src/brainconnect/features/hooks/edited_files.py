"""Finds the files that a tool call edits, in the shape that each client reports them."""

import re
from pathlib import Path
from typing import Any

# Claude Code's, which Cursor and Copilot CLI use too.
CLAUDE_EDITING_TOOLS = ("Edit", "MultiEdit", "NotebookEdit", "Write")
_EDITING_TOOLS = (
    *CLAUDE_EDITING_TOOLS,
    # Codex and VS Code.
    "apply_patch",
    # VS Code.
    "create_file",
    "edit_notebook_file",
    "editFiles",
    "insert_edit_into_file",
    "multi_replace_string_in_file",
    "replace_string_in_file",
)
_PATH_FIELDS = ("file_path", "filePath", "notebook_path", "path")
_PATCH_FIELDS = ("command", "input", "patch")
_LIST_FIELDS = ("files", "replacements")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add File|Update File|Move to): (.+)", re.MULTILINE)
# A model may run `apply_patch` in the shell, where Codex accepts one `cd` before it.
_SHELL_PATCH = re.compile(r"\s*(?:cd +(?P<folder>[^\n&]{1,1000})&& *)?apply_?patch\b")


def is_editing_tool(payload: dict[str, Any]) -> bool:
    """Return whether a hook is called for a tool that edits files, and so runs no command."""
    return payload.get("tool_name") in _EDITING_TOOLS


def find_edited_files(payload: dict[str, Any]) -> list[Path]:
    """Return the absolute paths that a hook's tool call writes. Most calls write none."""
    tool_input = payload.get("tool_input")
    fields = tool_input if isinstance(tool_input, dict) else {"patch": tool_input}
    folder = Path(payload["cwd"])
    if not is_editing_tool(payload):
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
