"""Lays entries out as text for a model, within a budget. No entry can pass for our own words."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from brainconnect.core.model.anchors import longest_stale_reason
from brainconnect.core.model.display import escape_invisible, take_start_bytes
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.limits import BYTES_PER_TOKEN
from brainconnect.features.hooks.records import CLOSING_TAG, OPENING_TAG, Reminder

# Claude Code shows a model no more than 10,000 characters of a hook's output.
_MOST_BYTES = 9_500
_ENTRY_BYTES = 700
_SHORTEST_EXCERPT = 120
_LINE_START = re.compile(r"^- [a-z]+_(\d+): ", re.MULTILINE)
_TAG = re.compile(r"<(?=\s*/?\s*(?:brainconnect|system))", re.IGNORECASE)

AnchorsOf = Callable[[int], Sequence[str]]


class Sheet:
    def __init__(
        self, tokens: int, preface: str, anchors_of: AnchorsOf, headings: Iterable[str] = ("",)
    ) -> None:
        self._anchors_of = anchors_of
        self._anchored: list[int] = []
        self._preface = preface
        self._lines: dict[str, list[str]] = {heading: [] for heading in headings}
        self._ids: list[int] = []
        frame = _size(f"{OPENING_TAG}\n{preface}\n{CLOSING_TAG}")
        self.room = min(tokens * BYTES_PER_TOKEN, _MOST_BYTES) - frame

    def add(self, heading: str, entry: Entry, body: str, most: int = _ENTRY_BYTES) -> bool:
        """Returns whether there was room. Only what is too long in itself, or first, is cut."""
        lines = self._lines[heading]
        opening = _size(f"\n{heading}\n") if heading and not lines else 0
        start, cut = f"- {entry.ref}: ", "… (cut short)"
        room = self.room - opening - _size(f"{start}\n")
        if anchors := self._anchors_of(entry.id):
            room -= _size(_stale_mark(longest_stale_reason(anchors)))
        fits = min(most, room) if not self._ids else most
        flat = " | ".join(filter(None, (" ".join(line.split()) for line in body.split("\n"))))
        text = _TAG.sub("&lt;", escape_invisible(flat))
        if _size(text) > fits:
            text = take_start_bytes(text, fits - _size(cut)) + cut
            if fits < _SHORTEST_EXCERPT:
                return False
        if _size(text) > room:
            return False
        lines.append(start + text)
        self._ids.append(entry.id)
        self._anchored += [entry.id] if anchors else []
        self.room = room - _size(text)
        return True

    def done(self, ending: str = "") -> Reminder:
        """Take the ending's size from `room` beforehand."""
        if not self._ids:
            return Reminder(text="", ids=())
        parts = [OPENING_TAG, self._preface]
        for heading, lines in self._lines.items():
            parts += ["", heading, *lines] if heading and lines else lines
        parts += [ending, CLOSING_TAG] if ending else [CLOSING_TAG]
        return Reminder(text="\n".join(parts), ids=tuple(self._ids), anchored=tuple(self._anchored))


def with_stale_marks(reminder: Reminder, reasons: Mapping[int, str]) -> Reminder:
    """Each entry is one line, and `add` has left room for its mark."""

    def mark(start: re.Match[str]) -> str:
        reason = reasons.get(int(start[1]))
        return start[0] + (_stale_mark(reason) if reason else "")

    return replace(reminder, text=_LINE_START.sub(mark, reminder.text)) if reasons else reminder


def _stale_mark(reason: str) -> str:
    return f"[STALE: {escape_invisible(reason).replace('<', '(')}] "


def _size(text: str) -> int:
    return len(text.encode())
