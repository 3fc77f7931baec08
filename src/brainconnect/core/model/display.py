"""Prepares text for showing to a person: truncated, with nothing hidden in it.

Invisible characters and long padding could both keep part of a proposal from its reviewer.
"""

import re

from brainconnect.core.model.text import is_invisible

# A longer run without a space is a key, a URL or a script without spaces, and may be cut anywhere.
_LONGEST_WORD = 60
_LAST_SPACE = re.compile(r"\s\S*\Z")

_MAYBE_INVISIBLE = re.compile(r"[^\t\n -~]")
# A zero-width joiner or non-joiner between two characters that are not ASCII.
_JOINER = re.compile("(?<=[^\0-\x7f])([\u200c\u200d])(?=[^\0-\x7f])")

# Padding is collapsed when it goes past the four limits that follow these patterns.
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
    whole_words = text[: space.start()].rstrip() if space else ""
    return whole_words or text[: max(0, most)]


def take_end(text: str, most: int) -> str:
    """Return the whole words that fit in the last `most` characters."""
    return take_start(text[::-1], most)[::-1]


def take_start_bytes(text: str, size: int) -> str:
    """Return the whole words that fit in the first `size` bytes of UTF-8."""
    fitting = text.encode()[: max(0, size)].decode(errors="ignore")
    return take_start(text, len(fitting))


def truncate(text: str, most: int) -> str:
    """Cut a text between words and add "…", to at most `most` characters in all."""
    return text if len(text) <= most else take_start(text, most - 1) + "…"


def truncate_after(text: str, most: int) -> str:
    """Like `truncate`, but the "…" does not count towards `most`."""
    return text if len(text) <= most else take_start(text, most) + "…"


def escape_invisible(text: str) -> str:
    """Spell out characters that draw nothing or steer a terminal, as `<U+200B>`."""
    return _MAYBE_INVISIBLE.sub(
        lambda match: f"<U+{ord(match[0]):04X}>" if is_invisible(match[0]) else match[0], text
    )


def to_one_line(text: str, width: int = 100) -> str:
    """Return a text as one line of at most `width` characters, with invisible ones escaped."""
    flat = " ".join(escape_invisible(text).split())
    return truncate(flat, width)


def escape_for_reading(text: str) -> str:
    """Like `escape_invisible`, but keep zero-width joiners within words.

    They are part of Persian, Indic and emoji spelling, so a file that people read needs them.
    """
    if text.isascii() and text.isprintable():
        return text
    # Splitting leaves the joiners at the odd positions.
    pieces = _JOINER.split(text)
    pieces[::2] = [escape_invisible(piece) for piece in pieces[::2]]
    return "".join(pieces)


def collapse_padding(text: str) -> str:
    """Replace many blank lines, spaces or repeats of one piece with a note of their number.

    The review page does the same in `server/static/common/padding.js`.
    """
    return _REPEATS.sub(_collapse_repeats, _WHITE_SPACE.sub(_collapse_white_space, text))


def is_long(text: str) -> bool:
    """Return whether a text takes more than about one screen."""
    return len(text) > _SCREEN_CHARACTERS or text.count("\n") >= _SCREEN_LINES


def _collapse_white_space(run: re.Match[str]) -> str:
    lines = run[0].split("\n")
    if len(lines) - 2 > _MOST_BLANK_LINES:
        lines = ["", f"[… {len(lines) - 2:,} blank lines …]", lines[-1]]
    return "\n".join(map(_collapse_gap, lines))


def _collapse_gap(gap: str) -> str:
    return f" [… {len(gap):,} spaces …] " if len(gap.expandtabs()) > _WIDEST_GAP else gap


def _collapse_repeats(run: re.Match[str]) -> str:
    repeats, piece = run[0], run[1]
    if repeats.count("\n") <= _MOST_REPEATED_LINES and len(repeats) <= _LONGEST_REPEATS:
        return repeats
    note = f"[… repeated {len(repeats) // len(piece):,} times …]"
    return f"{piece}{note}\n" if piece.endswith("\n") else f"{piece} {note}"
