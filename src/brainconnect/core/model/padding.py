"""Shortens the padding that would push part of a text out of a reviewer's sight.

The page does the same in `server/static/common/padding.js`.
"""

import re

_WHITE_SPACE = re.compile(r"\s{3,}")
_REPEATS = re.compile(r"(.{1,80}?)\1{4,}", re.DOTALL)
_MOST_BLANK_LINES = 2
_WIDEST_GAP = 60
_MOST_REPEATED_LINES = 7
_LONGEST_REPEATS = 500
# A screenful, past which a card says how long its text is.
_SCREEN_LINES = 15
_SCREEN_CHARACTERS = 1_200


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
