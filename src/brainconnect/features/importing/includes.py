"""Finds the files that an instruction file pulls in with `@path`.

Hooks use this, so it needs no Markdown parser and imports almost nothing.
"""

import posixpath
import re

# How many `@path` steps Claude Code and Gemini CLI follow from an instruction file.
MOST_INCLUDE_STEPS = 5

_FENCE = re.compile(r"[ \t>]*(?:[-*+] +|\d+[.)] +)?(?P<marks>`{3,}|~{3,})(?P<info>.*)")
_CODE_SPAN_OR_COMMENT = re.compile(r"(?s)<!--.*?(?:-->|\Z)|``[^\n]{1,500}?``|`[^`\n]*`")
# Not the middle of an address or a URL. A space in the path has a backslash before it.
_INCLUDE = re.compile(r"(?<![^\s(\[*_\ufeff])@(?P<path>[\w.~/](?:\\ |[^\s\\#\]])*)")
_CLOSING_PUNCTUATION = ".,;:!?)*_'\""


def find_includes(text: str) -> list[str]:
    """Return the distinct paths that follow an `@`, as written, outside code and comments.

    `@alice` and `@types/node` look the same as paths, so the caller checks that each is a file.
    """
    if "@" not in text:
        return []
    prose = _CODE_SPAN_OR_COMMENT.sub(" ", remove_fenced_code(text))
    paths = (
        match["path"].replace("\\ ", " ").rstrip(_CLOSING_PUNCTUATION)
        for match in _INCLUDE.finditer(prose)
    )
    return list(dict.fromkeys(filter(None, paths)))


def resolve_include(including: str, include: str) -> str | None:
    """Return an include's path from the repository's root, or None if it leads outside.

    `including` is the path, from that root, of the file that has the `@path`.
    """
    if include.startswith(("/", "~")):
        return None
    path = posixpath.normpath(posixpath.join(posixpath.dirname(including), include))
    return None if path.partition("/")[0] in (".", "..") else path


def remove_fenced_code(text: str) -> str:
    """Return the lines of Markdown that are outside its code fences."""
    prose = []
    opening = ""
    for line in text.removeprefix("\ufeff").splitlines():
        fence = _FENCE.fullmatch(line)
        if opening:
            if fence and fence["marks"].startswith(opening) and not fence["info"].strip():
                opening = ""
        elif fence and "`" not in fence["info"]:
            opening = fence["marks"]
        else:
            prose.append(line)
    return "\n".join(prose)
