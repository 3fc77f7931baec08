"""Stored text as Markdown that shows it and does nothing else.

Only what could be read as markup is escaped, so that ordinary prose can still be found by grep.
"""

import re

from brainconnect.domain.text import visible

_MARKUP = re.compile(
    r"""
    # Most characters are none of these, and are passed over quickly.
    (?=[`<&\[\]\\*_~=%:$\#^]) (?:
    # Code stays code if it is too plain to be a plugin's query or command.
    (?P<code> (?<!`) ` (?!button-) (?:[\w./]|--?\w) (?:[\w ./@,+*()'"-]|=(?!=))* ` (?!`) )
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
_BLOCK_START = re.compile(r"^(\s*(?:\d+(?=[.)](?:\s|$)))?)((?<=\d)[.)]|(?<!\d)[-+*>=:|~%])")
_ENTITIES = {"<": "&lt;", "&": "&amp;"}
# Persian, Indic scripts and emoji are spelled with these.
_JOINER = re.compile("(?<=[^\0-\x7f])([\u200c\u200d])(?=[^\0-\x7f])")
_NOT_IN_A_LABEL = re.compile(r"[\[\]|<>`*$\\^\s]+|(?<!\w)#|([=%~_:])\1+|&(?=#?\w+;)")
_LONGEST_LABEL = 80


def paragraph(text: str, margin: str) -> str:
    """Text of any length as one paragraph, with `margin` before each line but the first."""
    lines = [line.rstrip() for line in _seen(text).strip().split("\n")]
    escaped = (_BLOCK_START.sub(r"\1\\\2", _escaped(line)) for line in lines if line)
    return f"  \n{margin}".join(escaped)


def phrase(text: str, most: int = 200) -> str:
    """A name or a title, for the middle of a line. It cannot pass for two of that line's parts."""
    return _escaped(_shortened(" ".join(_seen(text).replace("·", "-").split()), most))


def link(path: str, label: str) -> str:
    """A wikilink from the vault's root. Nothing can be escaped in one, so markup is left out."""
    plain = " ".join(_NOT_IN_A_LABEL.sub(" ", _seen(label)).split())
    return f"[[{path}|{_shortened(plain, _LONGEST_LABEL) or path}]]"


def _seen(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text
    return "".join(
        piece if number % 2 else visible(piece) for number, piece in enumerate(_JOINER.split(text))
    )


def _escaped(line: str) -> str:
    return _MARKUP.sub(
        lambda found: found["code"] or _ENTITIES.get(found[0], f"\\{found[0]}"), line
    )


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
