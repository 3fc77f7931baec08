"""Takes the little that is kept from a tool's result: edited files and errors."""

import os
import posixpath
import re
from functools import lru_cache
from pathlib import Path

from brainconnect.features.history.error_lines import find_error_lines
from brainconnect.features.history.turn_format import EDITED, FAILED
from brainconnect.features.transcripts.json_lines import (
    LongText,
    read_chunks,
)

_WORKTREE = re.compile(r"^\.claude/worktrees/[^/]+/")
_MAX_PATH_CHARACTERS = 300


def join_text(content: object) -> str:
    """Return a string, a list of them or of blocks as one text. A huge one gives its start."""
    if isinstance(content, str | LongText):
        return next(read_chunks(content), "")
    if not isinstance(content, list):
        return ""
    values = (part.get("text") if isinstance(part, dict) else part for part in content)
    return "\n".join(join_text(value) for value in values if isinstance(value, str | LongText))


def describe_failure(output: str, *, is_known: bool) -> list[str]:
    """Return a turn's text for the error in an output, if it has one that tells it from others."""
    lines = find_error_lines(output, is_failure=is_known)
    return [FAILED + "\n".join(lines)] if lines else []


def describe_edits(paths: list[str], folder: str) -> list[str]:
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
