"""Changes values in JSON with comments, and leaves every other character as it was."""

import json
import re
from dataclasses import dataclass
from typing import Any

_STRING = r'"(?>(?:[^"\\\n]|\\.)*)"'
_COMMENT = r"//[^\r\n]*+|/\*(?s:.*?)\*/"
# A gap is any white space and comments between two tokens.
_GAP = re.compile(rf"(?>(?:[ \t\r\n]++|{_COMMENT})*)")
# In these two, group 1 is what to blank. Strings are matched too, so that they are passed over.
_COMMENTS = re.compile(rf"{_STRING}|({_COMMENT})")
_TRAILING_COMMAS = re.compile(rf"{_STRING}|[\[{{,]\s*+,|(,)(?=\s*+[\]}}])")
_FIRST_INDENT = re.compile(r'^([ \t]+)"', re.MULTILINE)
_DECODER = json.JSONDecoder()

# The new value of each member that stays, by its index; and the keys and values to add.
_Plan = tuple[dict[int, Any], list[tuple[str | None, Any]]]


class DuplicateKey(ValueError):
    """A key that has to change is there twice."""


@dataclass
class _Member:
    """A member of an object or an item of an array, with the gaps around it."""

    gap_before: str
    # In an object: the key as it is written, up to the value.
    label: str
    key: str | None
    # Where the value is in the text.
    start: int
    end: int
    value: Any
    # Between the value and its comma.
    gap_after: str


def loads(text: str) -> Any:
    """Parse JSON that may have comments and trailing commas. A file with no value is `{}`."""
    standard = _to_standard_json(text)
    return json.loads(standard) if standard.strip() else {}


def rewrite(text: str, wanted: dict[str, Any]) -> str:
    """Return `text`, changed as little as possible so that it holds `wanted`."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if not _to_standard_json(text).strip():
        text = f"{text.rstrip()}{newline}{{}}{newline}".lstrip()
    return _Editor(text, newline).rewrite(wanted)


class _Editor:
    """Builds a new text from the pieces of an old one.

    It parses a copy in standard JSON, in which everything has the same position as in the text.
    """

    def __init__(self, text: str, newline: str) -> None:
        self._text = text
        self._standard = _to_standard_json(text)
        self._newline = newline
        first_indent = _FIRST_INDENT.search(self._standard)
        self._indent = first_indent[1] if first_indent else "  "

    def rewrite(self, wanted: Any) -> str:
        """Return the whole new text."""
        start = self._skip_gap(0)
        value, end = _DECODER.raw_decode(self._standard, start)
        return (
            self._text[:start] + self._rewrite_value(start, end, value, wanted) + self._text[end:]
        )

    def _rewrite_value(self, start: int, end: int, value: Any, wanted: Any) -> str:
        """Return the new text of the value that lies from `start` to `end`."""
        if value == wanted:
            return self._text[start:end]
        line = self._text[self._text.rfind("\n", 0, start) + 1 : start]
        margin = line[: len(line) - len(line.lstrip())]
        if type(value) is not type(wanted) or not isinstance(value, dict | list):
            return self._format_value(wanted, margin)
        return (
            self._text[start] + self._rewrite_members(start, wanted, margin) + self._text[end - 1]
        )

    def _rewrite_members(self, start: int, wanted: Any, margin: str) -> str:
        """Return the new text between the brackets of the object or array that opens at `start`."""
        members, last_gap, has_trailing_comma = self._parse_members(start)
        plan = _plan_object if isinstance(wanted, dict) else _plan_array
        kept, added = plan(members, wanted)
        parts = []
        # The comments around removed members, which move to the next gap.
        comments = ""
        for index, member in enumerate(members):
            if index not in kept:
                comments = self._join_gaps(comments, member.gap_before + member.gap_after).rstrip()
                continue
            gap = self._join_gaps(comments, member.gap_before)
            value = self._rewrite_value(member.start, member.end, member.value, kept[index])
            parts.append(gap + member.label + value + member.gap_after)
            comments = ""
        last_gap = self._join_gaps(comments, last_gap)
        inner_margin = margin + self._indent
        for key, new_value in added:
            gap = last_gap.rstrip() + self._newline + inner_margin
            label = "" if key is None else f"{json.dumps(key, ensure_ascii=False)}: "
            parts.append(gap + label + self._format_value(new_value, inner_margin))
            last_gap = self._newline + margin
        if not parts and not last_gap.strip():
            return ""
        trailing_comma = "," if has_trailing_comma and parts else ""
        return ",".join(parts) + trailing_comma + last_gap

    def _parse_members(self, start: int) -> tuple[list[_Member], str, bool]:
        """Return the members, the gap before the closing bracket, and whether a comma trails."""
        text = self._text
        members: list[_Member] = []
        position = start + 1
        while True:
            member_start = self._skip_gap(position)
            gap_before = text[position:member_start]
            if text[member_start] in "]}":
                return members, gap_before, bool(members)
            key = None
            value_start = member_start
            if text[start] == "{":
                key, key_end = _DECODER.raw_decode(self._standard, member_start)
                colon = self._skip_gap(key_end)
                value_start = self._skip_gap(colon + 1)
            value, value_end = _DECODER.raw_decode(self._standard, value_start)
            label = text[member_start:value_start]
            next_token = self._skip_gap(value_end)
            gap_after = text[value_end:next_token]
            if text[next_token] != ",":
                members.append(_Member(gap_before, label, key, value_start, value_end, value, ""))
                return members, gap_after, False
            members.append(
                _Member(gap_before, label, key, value_start, value_end, value, gap_after)
            )
            position = next_token + 1

    def _join_gaps(self, comments: str, gap: str) -> str:
        # A line comment must not swallow what follows it.
        if comments and not gap.lstrip(" \t").startswith(("\r", "\n")):
            return comments + self._newline + gap
        return comments + gap

    def _format_value(self, value: Any, margin: str) -> str:
        """Return a new value's text, in the file's own indentation and line ends."""
        text = json.dumps(value, ensure_ascii=False, indent=self._indent)
        return text.replace("\n", self._newline + margin)

    def _skip_gap(self, position: int) -> int:
        gap = _GAP.match(self._text, position)
        return gap.end() if gap else position


def _to_standard_json(text: str) -> str:
    """Return the text with spaces for its comments and trailing commas, so that nothing moves."""

    def blank(match: re.Match[str]) -> str:
        return re.sub(r"[^\r\n]", " ", match[0]) if match[1] else match[0]

    return _TRAILING_COMMAS.sub(blank, _COMMENTS.sub(blank, text))


def _plan_object(members: list[_Member], wanted: Any) -> _Plan:
    """Match an object's members by key. Of several with one key, only the last counts."""
    last_by_key = {member.key: member for member in members}
    kept = {}
    for index, member in enumerate(members):
        last = last_by_key[member.key]
        if member is not last and last.value != wanted.get(member.key):
            raise DuplicateKey(member.key)
        if member.key in wanted:
            kept[index] = wanted[member.key] if member is last else member.value
    return kept, [(key, value) for key, value in wanted.items() if key not in last_by_key]


def _plan_array(members: list[_Member], wanted: Any) -> _Plan:
    """Match an array's items in order. One is dropped if the next wanted value is further on."""
    kept = {}
    remaining = list(wanted)
    for index, member in enumerate(members):
        later_values = [later.value for later in members[index + 1 :]]
        if remaining and (member.value == remaining[0] or remaining[0] not in later_values):
            kept[index] = remaining.pop(0)
    return kept, [(None, value) for value in remaining]
