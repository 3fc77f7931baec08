"""Suggests where to split a note that holds several facts: at its bullets and its sentences.

A part must make sense alone. So a list's lead-in goes before each item, and a sentence that
leans on the one before it stays with that one, as does a block of code.
"""

import re
from collections.abc import Iterator

from brainconnect.core.model.prose import SENTENCE_END

_FENCE = re.compile(r"\s*(?:```|~~~)")
_BULLET = re.compile(r" ?(?:[-*•+]|\d{1,2}[.)]) +")
_HEADING = re.compile(r"#{1,6} +")
_ENDS_A_SENTENCE = re.compile(r"[.!?:。！？][\"”')]*$")
_FULL_WIDTH_END = re.compile(r"(?<=[。！？])(?=.)")
_LEANS_BACK = re.compile(
    r"(?:it|its|they|their|this|that|these|those|both|otherwise|instead|but|so|then|because|why"
    r"|reason|rationale|however|therefore)\b",
    re.IGNORECASE,
)
# A shorter line that does not end a sentence was ended on purpose, and not wrapped.
_WRAPPED_LINE_CHARACTERS = 55


def suggest_parts(text: str) -> list[str]:
    """Return the facts in a note, each in its own words. One fact gives one part."""
    parts: list[str] = []
    title = lead_in = ""
    blocks = list(_read_blocks(text))
    for (kind, body), (next_kind, _) in zip(blocks, [*blocks[1:], ("", "")], strict=True):
        if kind == "heading" and next_kind not in ("", "heading"):
            title, lead_in = f"{body.rstrip(':')}: ", ""
        elif kind == "code" and parts:
            parts[-1] += f"\n{body}"
        elif kind == "prose":
            sentences = _split_sentences(body)
            introduces_list = next_kind == "bullet" and body.endswith(":")
            lead_in = f"{sentences.pop()} " if introduces_list else ""
            for sentence in sentences:
                if parts and _LEANS_BACK.match(sentence):
                    parts[-1] += f" {sentence}"
                else:
                    parts.append(title + sentence)
        else:
            parts.append(title + lead_in + body)
    return list(dict.fromkeys(parts))


def _read_blocks(text: str) -> Iterator[tuple[str, str]]:
    """Yield each heading, bullet, run of prose and block of code, with its kind."""
    kind = ""
    lines: list[str] = []
    is_fenced = False
    for line in text.split("\n"):
        is_code = is_fenced or bool(_FENCE.match(line)) or line.startswith("|")
        is_fenced ^= bool(_FENCE.match(line))
        marker = _BULLET.match(line) or _HEADING.match(line)
        if is_code and kind == "code":
            lines.append(line)
        elif not is_code and not marker and lines and kind != "code" and _goes_on(lines[-1], line):
            lines[-1] += f"\n{line}" if line[0].isspace() else f" {line}"
        else:
            if lines:
                yield kind, "\n".join(lines)
            if is_code:
                kind, lines = "code", [line]
            elif marker:
                kind, lines = "heading" if line[0] == "#" else "bullet", [line[marker.end() :]]
            else:
                kind, lines = "prose", [line.strip()] if line.strip() else []
    if lines:
        yield kind, "\n".join(lines)


def _goes_on(previous: str, line: str) -> bool:
    """Return whether a line is indented under the one before, or is the rest of its sentence."""
    if not line.strip():
        return False
    was_wrapped = len(previous) >= _WRAPPED_LINE_CHARACTERS and not _ENDS_A_SENTENCE.search(
        previous
    )
    return line[0].isspace() or was_wrapped


def _split_sentences(prose: str) -> list[str]:
    """Split prose between its sentences, but not inside quotation marks, brackets or backticks."""
    sentences: list[str] = []
    for piece in SENTENCE_END.split(prose):
        if sentences and _is_open(sentences[-1]):
            sentences[-1] += f" {piece}"
        else:
            sentences += _FULL_WIDTH_END.split(piece)
    return sentences


def _is_open(text: str) -> bool:
    has_odd_mark = text.count("`") % 2 or text.count('"') % 2
    return bool(has_odd_mark) or text.count("(") > text.count(")")
