"""Shortens a text without cutting a word in two."""

import re

from brainconnect.core.model.text import is_invisible

# A longer run without a space is a key, a URL or a script that has none, and is cut where it must.
_LONGEST_WORD = 60
_LAST_SPACE = re.compile(r"\s\S*\Z")
_MAYBE_INVISIBLE = re.compile(r"[^\t\n -~]")
_JOINER = re.compile("(?<=[^\0-\x7f])([\u200c\u200d])(?=[^\0-\x7f])")
_WHITE_SPACE = re.compile(r"\s{3,}")
_REPEATS = re.compile(r"(.{1,80}?)\1{4,}", re.DOTALL)
_MOST_BLANK_LINES = 2
_WIDEST_GAP = 60
_MOST_REPEATED_LINES = 7
_LONGEST_REPEATS = 500
# A screenful, past which a card says how long its text is.
_SCREEN_LINES = 15
_SCREEN_CHARACTERS = 1_200


def take_start(text: str, most: int) -> str:
    """Return the whole words that fit in the first `most` characters."""
    if len(text) <= most:
        return text
    space = _LAST_SPACE.search(text, max(0, most - _LONGEST_WORD), most + 1)
    return (space and text[: space.start()].rstrip()) or text[: max(0, most)]


def take_end(text: str, most: int) -> str:
    """Return the whole words that fit in the last `most` characters."""
    return take_start(text[::-1], most)[::-1]


def take_start_bytes(text: str, size: int) -> str:
    """Return the whole words that fit in the first `size` bytes of UTF-8."""
    return take_start(text, len(text.encode()[: max(0, size)].decode(errors="ignore")))


def truncate(text: str, most: int) -> str:
    """Whole words of at most `most` characters, the ellipsis among them."""
    return text if len(text) <= most else take_start(text, most - 1) + "…"


def truncate_after(text: str, most: int) -> str:
    """The whole words among the first `most` characters, and then the ellipsis."""
    return text if len(text) <= most else take_start(text, most) + "…"


def escape_invisible(text: str) -> str:
    """Spell out characters that draw nothing or steer a terminal, as `<U+200B>`."""
    return _MAYBE_INVISIBLE.sub(
        lambda match: f"<U+{ord(match[0]):04X}>" if is_invisible(match[0]) else match[0], text
    )


def to_one_line(text: str, width: int = 100) -> str:
    flat = " ".join(escape_invisible(text).split())
    return truncate(flat, width)


def escape_for_reading(text: str) -> str:
    """Like `visible`, for a file that people read: a joiner within a word stays."""
    if text.isascii() and text.isprintable():
        return text
    return "".join(
        piece if number % 2 else escape_invisible(piece)
        for number, piece in enumerate(_JOINER.split(text))
    )


def collapse_padding(text: str) -> str:
    """Replace many blank lines, spaces or repeats of one piece with a note of how many they are."""
    return _REPEATS.sub(_collapse_repeats, _WHITE_SPACE.sub(_collapse_white_space, text))


def is_long(text: str) -> bool:
    return len(text) > _SCREEN_CHARACTERS or text.count("\n") >= _SCREEN_LINES


def _collapse_white_space(run: re.Match[str]) -> str:
    gaps = run[0].split("\n")
    if len(gaps) - 2 > _MOST_BLANK_LINES:
        gaps = ["", f"[… {len(gaps) - 2:,} blank lines …]", gaps[-1]]
    return "\n".join(map(_collapse_gap, gaps))


def _collapse_gap(gap: str) -> str:
    return f" [… {len(gap):,} spaces …] " if len(gap.expandtabs()) > _WIDEST_GAP else gap


def _collapse_repeats(run: re.Match[str]) -> str:
    repeats, piece = run[0], run[1]
    if repeats.count("\n") <= _MOST_REPEATED_LINES and len(repeats) <= _LONGEST_REPEATS:
        return repeats
    note = f"[… repeated {len(repeats) // len(piece):,} times …]"
    return f"{piece}{note}\n" if piece.endswith("\n") else f"{piece} {note}"
