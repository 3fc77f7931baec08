"""Lays entries out as text for a model, within a budget.

Each entry becomes one line, with its tags escaped, so that no entry can pass for a heading of ours
or for a message from the client.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from operator import itemgetter

from brainconnect.core.ledger.passage_places import place_citation
from brainconnect.core.ledger.visibility import VisibleEntry
from brainconnect.core.model.anchors import describe_staleness, longest_stale_reason
from brainconnect.core.model.display import escape_invisible
from brainconnect.core.model.limits import BYTES_PER_TOKEN
from brainconnect.core.model.rivals import drop_given_quotes, names_a_rival
from brainconnect.core.search.excerpts import pick_excerpt
from brainconnect.features.hooks.records import CLOSING_TAG, OPENING_TAG, FileLine, Reminder

# Claude Code shows a model no more than 10,000 characters of a hook's output.
MAX_REMINDER_BYTES = 9_500
_MAX_ENTRY_BYTES = 700
_MIN_EXCERPT_BYTES = 120
# For the line that says where to read the new text of stale passages.
_POINTER_BYTES = 120
_ENTRY_LINE_START = re.compile(r"^- [a-z]+_(\d+): ", re.MULTILINE)
_RESERVED_TAG = re.compile(r"<(?=\s*/?\s*(?:brainconnect|system))", re.IGNORECASE)


class ReminderBuilder:
    """Collects entries under headings, for as long as they fit in a budget of tokens.

    `anchor_names` returns the names of an entry's anchors, given its id. The headings appear in
    the order that is given here, and the empty one is for entries that need none.
    """

    def __init__(
        self,
        tokens: int,
        preface: str,
        anchor_names: Callable[[int], Sequence[str]],
        headings: Iterable[str] = ("",),
    ) -> None:
        self._preface = preface
        self._anchor_names = anchor_names
        self._lines: dict[str, list[tuple[int, str]]] = {heading: [] for heading in headings}
        self._ids: list[int] = []
        # The references of those that were not cut.
        self._whole_refs: set[str] = set()
        self._anchored_ids: list[int] = []
        self._places: dict[int, FileLine] = {}
        frame_bytes = _count_bytes(f"{OPENING_TAG}\n{preface}\n{CLOSING_TAG}")
        self.free_bytes = min(tokens * BYTES_PER_TOKEN, MAX_REMINDER_BYTES) - frame_bytes

    def reserve_ending(self, ending: str) -> None:
        """Keep space for an ending that may be passed to `build`."""
        if ending:
            self.free_bytes -= _count_bytes(f"{ending}\n")

    def add(
        self,
        visible: VisibleEntry,
        heading: str = "",
        *,
        is_dated: bool = True,
        max_bytes: int = _MAX_ENTRY_BYTES,
        keep_free: int = 0,
        query: str = "",
        position: int = 0,
    ) -> bool:
        """Add an entry once, with its doubts and its date, and return whether there was room.

        A text over `max_bytes` is cut to the part that answers `query`, or else to its start. Only
        the first entry is also cut to fit the budget.
        There is no room for one that would leave less than `keep_free` bytes for the others.
        A heading's entries are shown by `position`, and then in the order of adding.
        """
        entry = visible.entry
        if entry.id in self._ids:
            return True
        lines = self._lines[heading]
        doubts = drop_given_quotes(visible.doubts, self._whole_refs)
        warnings = (doubt for doubt in doubts if not names_a_rival(doubt))
        prefix = f"- {entry.ref}: {''.join(map(_format_doubt, warnings))}"
        suffix = f" ({entry.date})" if is_dated else ""
        # These follow the text, since they may quote another entry's.
        suffix += "".join(f" [{to_safe_line(doubt)}]" for doubt in doubts if names_a_rival(doubt))
        room = self.free_bytes - _count_bytes(f"{prefix}{suffix}\n")
        if heading and not lines:
            room -= _count_bytes(f"\n{heading}\n")
        anchor_names = self._anchor_names(entry.id)
        if anchor_names:
            # `add_stale_marks` may add a mark later, on the caller's machine.
            room -= _count_bytes(_format_stale_mark(longest_stale_reason(anchor_names)))
        place = _find_place(visible, anchor_names)
        if place and not self._places:
            room -= _POINTER_BYTES
        if not self._ids:
            max_bytes = min(max_bytes, room)

        text = to_safe_line(entry.text)
        is_cut = _count_bytes(text) > max_bytes
        if is_cut:
            if max_bytes < _MIN_EXCERPT_BYTES:
                return False
            mark = _format_cut_mark(visible)
            size = max_bytes - _count_bytes(mark)
            text = to_safe_line(pick_excerpt(entry.text, query, size, _measure_line)) + mark
        if _count_bytes(text) > room - keep_free:
            return False

        lines.append((position, prefix + text + suffix))
        if place:
            self._places[entry.id] = place
        self._ids.append(entry.id)
        if not is_cut:
            self._whole_refs.add(entry.ref)
        if anchor_names:
            self._anchored_ids.append(entry.id)
        self.free_bytes = room - _count_bytes(text)
        return True

    def build(self, *endings: str, without_entries: bool = False) -> Reminder:
        """Return the reminder. With no entries, it has no text unless `without_entries`."""
        if not self._ids and not without_entries:
            return Reminder(text="", ids=())
        parts = [OPENING_TAG, self._preface]
        for heading, lines in self._lines.items():
            if heading and lines:
                parts += ["", heading]
            parts += [line for _, line in sorted(lines, key=itemgetter(0))]
        parts += filter(None, endings)
        parts.append(CLOSING_TAG)
        return Reminder(
            text="\n".join(parts),
            ids=tuple(self._ids),
            anchored=tuple(self._anchored_ids),
            places=self._places,
        )


def add_stale_marks(reminder: Reminder, reasons: Mapping[int, str]) -> Reminder:
    """Mark the line of each entry that has a reason to be stale. `add` has left room for that."""
    if not reasons:
        return reminder

    def add_mark(line_start: re.Match[str]) -> str:
        if reason := reasons.get(int(line_start[1])):
            return line_start[0] + _format_stale_mark(reason)
        return line_start[0]

    text = _ENTRY_LINE_START.sub(add_mark, reminder.text)
    changed = [
        (place.file, place.line)
        for entry_id, place in reminder.places.items()
        if reasons.get(entry_id) == describe_staleness([(place.file, "changed")])
    ]
    if pointer := _format_pointer(sorted(set(changed))):
        text = text.removesuffix(CLOSING_TAG) + pointer + CLOSING_TAG
    return replace(reminder, text=text)


def _find_place(visible: VisibleEntry, anchor_names: Sequence[str]) -> FileLine | None:
    """Return the file and the line of an entry that is a passage of a file that it follows."""
    for citation in reversed(visible.citations):
        place = place_citation(citation)
        for name in anchor_names:
            if place.line and f"/{place.file}".endswith(f"/{name}"):
                return FileLine(file=name, line=place.line)
    return None


def _format_pointer(places: list[tuple[str, int]]) -> str:
    """Return a line that says where to read the new text, with as many places as fit in it."""
    for count in range(len(places), 0, -1):
        listed = to_safe_line(", ".join(f"{file}:{line}" for file, line in places[:count]))
        more = " and so on" if count < len(places) else ""
        pointer = f"For the new text of what is STALE, read at or near {listed}{more}.\n"
        if _count_bytes(pointer) <= _POINTER_BYTES:
            return pointer
    return ""


def to_safe_line(text: str) -> str:
    """Join a text's lines with bars, and escape hidden characters and reserved tags."""
    lines = (" ".join(line.split()) for line in text.split("\n"))
    joined = " | ".join(line for line in lines if line)
    return _RESERVED_TAG.sub("&lt;", escape_invisible(joined))


def _measure_line(text: str) -> int:
    """Return the bytes that a text takes in a line, with the space that may follow it."""
    return _count_bytes(to_safe_line(text)) + 1


def _format_cut_mark(visible: VisibleEntry) -> str:
    # A plain recall gives only trusted entries.
    return " (cut short; recall its id for all)" if visible.trusted else " (cut short)"


def _format_doubt(doubt: str) -> str:
    return f"[DOUBTED: {to_safe_line(doubt)}] "


def _format_stale_mark(reason: str) -> str:
    return f"[STALE: {escape_invisible(reason).replace('<', '(')}] "


def _count_bytes(text: str) -> int:
    return len(text.encode())
