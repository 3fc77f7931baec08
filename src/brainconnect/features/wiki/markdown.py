"""Stored text as Markdown that shows it and does nothing else.

Only what could be read as markup is escaped, so that ordinary prose can still be found by grep.
"""

import re

from brainconnect.core.model.display import escape_for_reading, truncate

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
_FENCED = re.compile(r"(?ms)^(`{3,}|~{3,})[\w +#.-]*\n((?:(?!```|~~~).)+?)\n\1[ \t]*$")
# Code in which a plugin would find work, or a reader that took it for prose a link or a tag.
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
_BLOCK_START = re.compile(r"^(\s*(?:\d+(?=[.)](?:\s|$)))?)((?<=\d)[.)]|(?<!\d)[-+*>=:|~%])")
_ENTITIES = {"<": "&lt;", "&": "&amp;"}
_NOT_IN_A_LABEL = re.compile(r"[\[\]|<>`*$\\^\s]+|(?<!\w)#|([=%~_:])\1+|&(?=#?\w+;)")
_LONGEST_LABEL = 80


def blocks(text: str, margin: str) -> str:
    """Like `paragraph`, but fenced code stays so. It loses its language, which plugins run on."""
    if "```" not in text and "~~~" not in text:
        return escape_paragraph(text, margin)
    text, parts, done = escape_for_reading(text), [], 0
    for found in _FENCED.finditer(text):
        if not _ACTIVE_CODE.search(found[2]):
            parts.append(escape_paragraph(text[done : found.start()], margin))
            parts.append(f"```\n{found[2]}\n```".replace("\n", f"\n{margin}"))
            done = found.end()
    return f"\n{margin}".join(filter(None, [*parts, escape_paragraph(text[done:], margin)]))


def escape_paragraph(text: str, margin: str) -> str:
    """Text of any length as one paragraph, with `margin` before each line but the first."""
    lines = [line.rstrip() for line in escape_for_reading(text).strip().split("\n")]
    escaped = (_BLOCK_START.sub(r"\1\\\2", _escaped(line)) for line in lines if line)
    return f"  \n{margin}".join(escaped)


def phrase(text: str, most: int = 200) -> str:
    """A name or a title, for the middle of a line. It cannot pass for two of that line's parts."""
    return _escaped(truncate(" ".join(escape_for_reading(text).replace("·", "-").split()), most))


def link(path: str, label: str) -> str:
    """A wikilink from the vault's root. Nothing can be escaped in one, so markup is left out."""
    plain = " ".join(_NOT_IN_A_LABEL.sub(" ", escape_for_reading(label)).split())
    return f"[[{path}|{truncate(plain, _LONGEST_LABEL) or path}]]"


def _escaped(line: str) -> str:
    return _MARKUP.sub(_harmless, line)


def _harmless(found: re.Match[str]) -> str:
    if not found["code"]:
        return _ENTITIES.get(found[0], f"\\{found[0]}")
    code, start = found[0][1:-1], found.start()
    word_before = found.string[max(start - _LONGEST_URL, 0) : start].rpartition(" ")[2]
    if _ACTIVE_SPAN.match(code) or _ACTIVE_CODE.search(code) or _URL.search(word_before):
        return f"\\`{_escaped(code)}\\`"
    return found[0]
