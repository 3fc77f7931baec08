"""Escapes stored text, so that Markdown shows it and neither Obsidian nor a plugin acts on it.

Only what could be read as markup is escaped, so that ordinary prose can still be found by grep.
"""

import re
from functools import lru_cache

from brainconnect.core.model.display import escape_for_reading, truncate
from brainconnect.core.safety.screen import mask_secrets

# A code span, or one character that could be read as markup within a line.
_MARKUP = re.compile(
    r"""
    # Most characters are none of these, and are passed over quickly.
    (?=[`<&\[\]\\*_~=%:$\#^]) (?:
    # Backticks are taken in pairs, or one span's end and the next one's start would make a third.
    (?P<code> (?<!`) ` [^`]+ ` (?!`) )
    # A template plugin looks for <% in the raw file, whatever backslash stands before it.
    | (?P<entity> <(?![ ]) | &(?=\#?\w+;) )
    | [`\[\]]
    | \\ (?![^\W_])
    | (?<![ ]) \* | \* (?![ ])
    | (?<![^\W_]) _ | _ (?![^\W_])
    | (?<=~)~ | ~(?=~) | (?<==)= | (?<=%)% | (?<=:):(?![^\W_])
    # A price cannot close a formula, and every other dollar sign is escaped.
    | (?<=\S) \$ | \$ (?!\d)
    | (?<![^\W_]) (?<!/) \# (?!\d+(?![\w/-]))
    | (?<!\S) \^
    )
    """,
    re.VERBOSE,
)
# A whole fenced block. Group 2 is its code.
_FENCED = re.compile(r"(?ms)^(`{3,}|~{3,})[\w +#.-]*\n((?:(?!```|~~~).)+?)\n\1[ \t]*$")
# Code that a plugin would act on, or that holds a link or a tag if a reader takes it for prose.
_ACTIVE_CODE = re.compile(
    r"""
    \A \s* (?: \$?= | button- | [A-Z]+\[ )
    | \[\[ | \][(:] | %% | ``` | ~~~ | ::\s
    | < (?![\w-]+>) [\w/!?%]
    """,
    re.VERBOSE,
)
# Many plugins take a span that starts with their name and a colon.
_ACTIVE_SPAN = re.compile(r"[^\w./<$~\"'{-]|[\w+-]+:(?![\d/:])")
# A bare URL runs up to the next space, and would take an opening backtick with it.
_URL = re.compile(r"(?i)://|www\.")
_LONGEST_URL = 300
# The start of a line that would begin a list, a quote, a table or the like.
_BLOCK_START = re.compile(r"^(\s*(?:\d+(?=[.)](?:\s|$)))?)((?<=\d)[.)]|(?<!\d)[-+*>=:|~%])")
_ENTITIES = {"<": "&lt;", "&": "&amp;"}
_NOT_IN_A_LABEL = re.compile(r"[\[\]|<>`*$\\^\s]+|(?<!\w)#|([=%~_:])\1+|&(?=#?\w+;)")
_LONGEST_LABEL = 80


def escape_blocks(text: str, margin: str) -> str:
    """Escape text as `escape_paragraph` does, but keep harmless fenced code as code.

    A block loses its language, since that is what makes a plugin run it.
    """
    if "```" not in text and "~~~" not in text:
        return escape_paragraph(text, margin)
    text = escape_for_reading(text)
    parts = []
    position = 0
    for match in _FENCED.finditer(text):
        code = match[2]
        if not _ACTIVE_CODE.search(code):
            parts.append(escape_paragraph(text[position : match.start()], margin))
            parts.append(f"```\n{code}\n```".replace("\n", f"\n{margin}"))
            position = match.end()
    parts.append(escape_paragraph(text[position:], margin))
    return f"\n{margin}".join(part for part in parts if part)


def escape_paragraph(text: str, margin: str) -> str:
    """Return text of any length as one paragraph, with `margin` before each line but the first."""
    lines = [line.rstrip() for line in escape_for_reading(text).strip().split("\n")]
    escaped = (_BLOCK_START.sub(r"\1\\\2", _escape_line(line)) for line in lines if line)
    return f"  \n{margin}".join(escaped)


def escape_phrase(text: str, max_length: int = 200) -> str:
    """Return a name or a title for the middle of a line.

    It loses any "·", which separates the parts of such a line, so that it cannot pass for two.
    """
    words = escape_for_reading(text).replace("·", "-").split()
    return _escape_line(truncate(" ".join(words), max_length))


@lru_cache(maxsize=1_024)
def escape_actor(name: str) -> str:
    """Return an actor's name for the middle of a line. It is cached, since a few names recur."""
    return escape_phrase(mask_secrets(name))


def format_link(path: str, label: str) -> str:
    """Return a wikilink from the vault's root. Nothing can be escaped in one, so markup is cut."""
    plain = " ".join(_NOT_IN_A_LABEL.sub(" ", escape_for_reading(label)).split())
    return f"[[{path}|{truncate(plain, _LONGEST_LABEL) or path}]]"


def _escape_line(line: str) -> str:
    return _MARKUP.sub(_escape_match, line)


def _escape_match(match: re.Match[str]) -> str:
    """Escape one character of markup, or a code span if something might act on it."""
    if not match["code"]:
        return _ENTITIES.get(match[0], f"\\{match[0]}")
    code = match[0][1:-1]
    start = match.start()
    word_before = match.string[max(start - _LONGEST_URL, 0) : start].rpartition(" ")[2]
    if _ACTIVE_SPAN.match(code) or _ACTIVE_CODE.search(code) or _URL.search(word_before):
        # The opening backtick goes along, since what may follow it depends on it.
        return _escape_line(f"`{code}") + "\\`"
    return match[0]
