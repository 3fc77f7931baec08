"""Takes the little that is kept from a tool's result: a person's words, edited files and errors."""

import json
import os
import posixpath
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from brainconnect.features.history.error_lines import find_error_lines
from brainconnect.features.history.turn_format import EDITED, FAILED
from brainconnect.features.transcripts.json_lines import (
    LongText,
    get_object,
    get_string,
    list_objects,
    read_chunks,
)

_REFUSAL = re.compile(
    r"(?s)The user doesn't want to proceed with this tool use\..{0,300}?the user said:\s(.*)"
)
# What Claude Code itself writes after the person's words, or in their place.
_REFUSAL_NOTE = re.compile(
    r"(?s)(?:\n\nNote: The user's next message|^The user wants to clarify these questions).*"
)
_CLAUDE_EXIT = re.compile(r"Exit code \d+\n")
# The heading of a command's output in Codex, which may have another inside it.
_CODEX_HEADING = re.compile(
    r"(?:(?:Chunk ID|Wall time|Original token count|Total output lines): .*\n|Output:\n"
    r"|(?:Process exited with code|Exit code:) (?P<status>-?\d+)\n){1,12}"
)
_PATCH_APPLIED = "Success. Updated the following files:\n"
_WORKTREE = re.compile(r"^\.claude/worktrees/[^/]+/")
_MAX_PATH_CHARACTERS = 300


def read_typed_words(record: dict[str, Any]) -> str:
    """Return what the person answered to Claude Code's questions, or typed in refusing a tool.

    A question is the assistant's, so it is quoted, and is not taken for the person's own words.
    """
    result = get_object(record, "toolUseResult")
    if "questions" in result:
        paragraphs = []
        for question, answer in get_object(result, "answers").items():
            notes = get_object(get_object(result, "annotations"), question).get("notes")
            paragraphs += [f"> {' '.join(question.split())}", _join_text(answer), _join_text(notes)]
        return "\n\n".join(filter(None, paragraphs))
    refusals = filter(None, map(_REFUSAL.match, _list_claude_errors(record)))
    return "\n\n".join(_REFUSAL_NOTE.sub("", refusal[1]) for refusal in refusals).strip()


def read_claude_activity(record: dict[str, Any], folder: str) -> list[str]:
    """Return a turn's text for the file that a result edited, or for the error that it has."""
    result = get_object(record, "toolUseResult")
    if "structuredPatch" in result or "new_source" in result:
        path = get_string(result, "filePath") or get_string(result, "notebook_path")
        return _describe_edits([path], folder)
    # Older versions give a command's output without its exit code.
    return [
        failure
        for output in _list_claude_errors(record)
        if not output.startswith(("<tool_use_error>", "The user "))
        for failure in _describe_failure(output, is_known=bool(_CLAUDE_EXIT.match(output)))
    ]


def read_codex_activity(payload: dict[str, Any], folder: str) -> list[str]:
    """Return a turn's text for each file that a call patched, or for the error that it met.

    Codex logs a call's output, and newer versions an item too. A call made from a script has only
    the item.
    """
    item = get_object(payload, "item")
    if item.get("type") == "FileChange" and item.get("status") == "completed":
        return _describe_edits(list(get_object(item, "changes")), folder)
    if item.get("type") == "CommandExecution" and item.get("exit_code"):
        return _describe_failure(_join_text(item.get("aggregated_output")), is_known=True)
    if not get_string(payload, "type").endswith("_call_output"):
        return []
    status, output = _split_codex_output(_join_text(payload.get("output")))
    if status:
        return _describe_failure(output, is_known=True)
    if output.startswith(_PATCH_APPLIED):
        return _describe_edits(re.findall(r"(?m)^[AMD] (.+)", output), folder)
    return []


def _split_codex_output(logged: str) -> tuple[object, str]:
    """Return a call's exit status, if it has one, and its output. Older versions log JSON."""
    if heading := _CODEX_HEADING.match(logged):
        return int(heading["status"] or 0), logged[heading.end() :]
    with suppress(ValueError, RecursionError):
        if logged.startswith('{"output"'):
            fields = json.loads(logged)
            return get_object(fields, "metadata").get("exit_code"), get_string(fields, "output")
    return None, logged


def _list_claude_errors(record: dict[str, Any]) -> list[str]:
    blocks = list_objects(get_object(record, "message").get("content"))
    return [_join_text(block.get("content")) for block in blocks if block.get("is_error")]


def _join_text(content: object) -> str:
    """Return a string, a list of them or of blocks as one text. A huge one gives its start."""
    if isinstance(content, str | LongText):
        return next(read_chunks(content), "")
    if not isinstance(content, list):
        return ""
    values = (part.get("text") if isinstance(part, dict) else part for part in content)
    return "\n".join(_join_text(value) for value in values if isinstance(value, str | LongText))


def _describe_failure(output: str, *, is_known: bool) -> list[str]:
    lines = find_error_lines(output, is_failure=is_known)
    return [FAILED + "\n".join(lines)] if lines else []


def _describe_edits(paths: list[str], folder: str) -> list[str]:
    """Name each file from its repository's root. One outside it is none of the project's."""
    root = _normalize(_find_root(folder)).rstrip("/") + "/"
    texts = []
    for path in paths:
        is_absolute = re.match(r"[/\\]|[A-Za-z]:", path)
        full_path = _normalize(path if is_absolute else f"{folder}/{path}")
        if path and full_path.startswith(root) and len(path) <= _MAX_PATH_CHARACTERS:
            texts.append(EDITED + _WORKTREE.sub("", full_path.removeprefix(root)))
    return texts


@lru_cache(maxsize=64)
def _find_root(folder: str) -> str:
    """Return the checkout around a log's folder, or that folder if this machine has none."""
    places = (Path(folder), *Path(folder).parents) if Path(folder).is_absolute() else ()
    return next((str(place) for place in places if os.path.lexists(place / ".git")), folder)


def _normalize(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))
