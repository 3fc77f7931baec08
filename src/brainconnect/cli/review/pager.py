"""Fits a card on the screen, and shows what is left of it a screen at a time."""

import re
import shutil
import unicodedata
from collections.abc import Callable, Iterable, Iterator

import click

from brainconnect.core.terminal.output import pluralize, print_lines

# What the progress line above a card, and the keys below it, take of the screen.
_MARGIN_ROWS = 7
_LEAST_ROWS = 17
_STYLE_OR_CHARACTER = re.compile(r"\x1b\[[\d;]*m|.")
_RESET = "\x1b[0m"


class Pager:
    """A card: a text to decide on, and blocks of details under it.

    If they do not all fit, each gets a fair share of the first screen, so that a long text cannot
    push a conflict out of sight, nor a long diff the text.
    """

    def __init__(self, text: Iterable[str], *details: Iterable[str]) -> None:
        size = shutil.get_terminal_size()
        self._height = max(_LEAST_ROWS, size.lines - _MARGIN_ROWS)
        blocks = [
            [row for line in block for row in _split_into_rows(line, size.columns)]
            for block in (text, *details)
        ]
        self._first_screen: list[str] = []
        self._unread: list[str] = []
        self._unread_text_rows = 0
        self._is_reading = False
        for block, room in zip(blocks, _share_rows(blocks, self._height), strict=True):
            self._place(block, room, is_text=block is blocks[0], is_alone=not details)

    @property
    def has_unread_text(self) -> bool:
        """Whether some of the text to decide on has not been on the screen yet."""
        return self._unread_text_rows > 0

    @property
    def label(self) -> str:
        """What the prompt says of the key that shows more, if there is more."""
        return f"[m]ore ({pluralize(len(self._unread), 'line')})" if self._unread else ""

    def list_actions(self) -> dict[str, Callable[[], None]]:
        """Return the keys that show more, if there is more."""
        return {"m": self.read_on, " ": self.read_on} if self._unread else {}

    def run(self, ask: Callable[[], bool]) -> bool:
        """Show the card, and `ask` for a key after each screen. Return False if it ever does."""
        print_lines(self._first_screen)
        while ask():
            if not self._is_reading:
                return True
            self._is_reading = False
        return False

    def read_on(self) -> None:
        """Show the next screen."""
        print_lines(self._unread[: self._height])
        click.echo(_RESET, nl=False)
        del self._unread[: self._height]
        self._unread_text_rows -= self._height
        self._is_reading = True

    def _place(self, block: list[str], room: int, *, is_text: bool, is_alone: bool) -> None:
        """Put a block's start on the first screen, and the rest among what is unread."""
        if len(block) <= room:
            self._first_screen += block
            return
        shown, rest = block[: room - 1], block[room - 1 :]
        cut = f"  … {pluralize(len(rest), 'more line')}"
        self._first_screen += [*shown, _RESET + click.style(cut, fg="yellow")]
        if not is_alone:
            # Its last row is given again, to show which block goes on.
            self._unread += [click.style("  …", fg="yellow"), *shown[-1:]]
        self._unread += rest
        if is_text:
            self._unread_text_rows = len(self._unread)


def _share_rows(blocks: list[list[str]], height: int) -> list[int]:
    """Deal out a screen's rows in turn to the blocks that want more. The text gets four turns."""
    shares = [0] * len(blocks)
    turns = [*range(len(blocks)), 0, 0, 0]
    left = min(height, sum(map(len, blocks)))
    while left:
        for index in turns:
            if left and shares[index] < len(blocks[index]):
                shares[index] += 1
                left -= 1
    return shares


def _split_into_rows(line: str, columns: int) -> Iterator[str]:
    """Break a line that is wider than the terminal, such as code, a long URL or Chinese text."""
    row, width = "", 0
    for piece in _STYLE_OR_CHARACTER.findall(line):
        piece_width = _measure(piece)
        if width + piece_width > columns:
            yield row
            # Indented, so that a text cannot pass for a line of ours.
            row, width = "    ", 4
        row += piece
        width += piece_width
    yield row


def _measure(piece: str) -> int:
    """Return how many columns a character or a colour code takes."""
    if len(piece) > 1 or unicodedata.combining(piece):
        return 0
    return 2 if unicodedata.east_asian_width(piece) in "WF" else 1
