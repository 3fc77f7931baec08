"""Takes out what a person marked as `<private>`, before a conversation is stored."""

import re

# Stands where private text was, so that the words around it do not read as a whole sentence.
PRIVATE_MARK = "[private]"

_TAG = re.compile(r"(?i)<\s{0,9}(?P<closes>/\s{0,9})?private(?:\s[^<>]{0,200})?>")


def strip_private(text: str) -> str:
    """Return a text with `PRIVATE_MARK` in place of each private span.

    Tags may be nested and in any case. A span that is never closed runs to the end.
    """
    kept = []
    depth = 0
    position = 0
    for tag in _TAG.finditer(text):
        if not tag["closes"]:
            if depth == 0:
                kept += [text[position : tag.start()], PRIVATE_MARK]
            depth += 1
        elif depth:
            depth -= 1
            position = tag.end()
    if depth == 0:
        kept.append(text[position:])
    return "".join(kept)
