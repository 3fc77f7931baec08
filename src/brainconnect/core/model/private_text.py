"""Takes out what a person marked as `<private>`, before a conversation is stored."""

import re

# Stands where private text was, so that the words around it do not read as a whole sentence.
PRIVATE_MARK = "[private]"

_TAG = re.compile(r"(?i)<\s{0,9}(?P<closes>/\s{0,9})?private(?:\s[^<>]{0,200})?>")


def strip_private(text: str) -> str:
    """Return a text with `PRIVATE_MARK` in place of each private span.

    Tags may be nested and in any case. A span that is never closed runs to the end.
    """
    return split_private(text)[0]


def split_private(text: str) -> tuple[str, list[str]]:
    """Return what `strip_private` does, and the spans that it took out."""
    kept = []
    spans = []
    depth = 0
    position = 0
    for tag in _TAG.finditer(text):
        if not tag["closes"]:
            if depth == 0:
                kept += [text[position : tag.start()], PRIVATE_MARK]
                position = tag.end()
            depth += 1
        elif depth:
            depth -= 1
            if depth == 0:
                spans.append(text[position : tag.start()])
                position = tag.end()
    (spans if depth else kept).append(text[position:])
    return "".join(kept), spans
