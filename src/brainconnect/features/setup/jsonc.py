"""Changes values in JSON with comments, and leaves every other character as it was."""

import json
import re
from dataclasses import dataclass
from typing import Any

_STRING = r'"(?>(?:[^"\\\n]|\\.)*)"'
_COMMENT = r"//[^\r\n]*+|/\*(?s:.*?)\*/"
_GAP = re.compile(rf"(?>(?:[ \t\r\n]++|{_COMMENT})*)")
_COMMENTS = re.compile(rf"{_STRING}|({_COMMENT})")
_LAST_COMMAS = re.compile(rf"{_STRING}|[\[{{,]\s*+,|(,)(?=\s*+[\]}}])")
_INDENT = re.compile(r'^([ \t]+)"', re.MULTILINE)
_DECODER = json.JSONDecoder()


class Ambiguous(ValueError):
    """A key that has to change is there twice."""


def loads(text: str) -> Any:
    """Like `json.loads`, with comments and trailing commas. A file with no value is `{}`."""
    plain = _plain(text)
    return json.loads(plain) if plain.strip() else {}


def rewrite(text: str, wanted: dict[str, Any]) -> str:
    """`text`, changed as little as possible so that it holds `wanted`."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if not _plain(text).strip():
        text = f"{text.rstrip()}{newline}{{}}{newline}".lstrip()
    return _Editor(text, newline).document(wanted)


def _plain(text: str) -> str:
    """Standard JSON in which every value keeps its position."""

    def blank(found: re.Match[str]) -> str:
        return re.sub(r"[^\r\n]", " ", found[0]) if found[1] else found[0]

    return _LAST_COMMAS.sub(blank, _COMMENTS.sub(blank, text))


@dataclass
class _Member:
    """One of an object's or an array's, with the space and comments around it."""

    before: str
    # For an object's: the key as written, up to the value.
    label: str
    key: str | None
    start: int
    end: int
    value: Any
    after: str


class _Editor:
    def __init__(self, text: str, newline: str) -> None:
        self._text, self._plain, self._newline = text, _plain(text), newline
        indented = _INDENT.search(self._plain)
        self._step = indented[1] if indented else "  "

    def document(self, wanted: Any) -> str:
        start = self._skip(0)
        value, end = _DECODER.raw_decode(self._plain, start)
        return self._text[:start] + self._value(start, end, value, wanted) + self._text[end:]

    def _value(self, start: int, end: int, value: Any, wanted: Any) -> str:
        if value == wanted:
            return self._text[start:end]
        line = self._text[self._text.rfind("\n", 0, start) + 1 : start]
        margin = line[: len(line) - len(line.lstrip())]
        if type(value) is not type(wanted) or not isinstance(value, dict | list):
            return self._fresh(wanted, margin)
        inside = self._inside(start, wanted, margin)
        return self._text[start] + inside + self._text[end - 1]

    def _inside(self, start: int, wanted: Any, margin: str) -> str:
        members, closing, has_last_comma = self._members(start)
        kept, added = _matched(members, wanted)
        parts, comments = [], ""
        for number, member in enumerate(members):
            if number not in kept:
                comments = self._joined(comments, member.before + member.after).rstrip()
                continue
            value = self._value(member.start, member.end, member.value, kept[number])
            parts.append(
                self._joined(comments, member.before) + member.label + value + member.after
            )
            comments = ""
        closing = self._joined(comments, closing)
        inner = margin + self._step
        for key, value in added:
            label = "" if key is None else f"{json.dumps(key, ensure_ascii=False)}: "
            parts.append(
                closing.rstrip() + self._newline + inner + label + self._fresh(value, inner)
            )
            closing = self._newline + margin
        if not parts and not closing.strip():
            return ""
        return ",".join(parts) + "," * (has_last_comma and bool(parts)) + closing

    def _members(self, start: int) -> tuple[list[_Member], str, bool]:
        """Also what stands before the closing bracket, and whether a comma does."""
        text, members, at = self._text, list[_Member](), start + 1
        while text[first := self._skip(at)] not in "]}":
            key, begins = None, first
            if text[start] == "{":
                key, after_key = _DECODER.raw_decode(self._plain, first)
                begins = self._skip(self._skip(after_key) + 1)
            value, end = _DECODER.raw_decode(self._plain, begins)
            has_comma = text[stop := self._skip(end)] == ","
            after = text[end:stop] if has_comma else ""
            members.append(
                _Member(text[at:first], text[first:begins], key, begins, end, value, after)
            )
            if not has_comma:
                return members, text[end:stop], False
            at = stop + 1
        return members, text[at:first], bool(members)

    def _joined(self, comments: str, gap: str) -> str:
        # A line comment must not swallow what follows it.
        needs_break = comments and not gap.lstrip(" \t").startswith(("\r", "\n"))
        return comments + self._newline * bool(needs_break) + gap

    def _fresh(self, value: Any, margin: str) -> str:
        written = json.dumps(value, ensure_ascii=False, indent=self._step)
        return written.replace("\n", self._newline + margin)

    def _skip(self, at: int) -> int:
        gap = _GAP.match(self._text, at)
        return gap.end() if gap else at


def _matched(
    members: list[_Member], wanted: Any
) -> tuple[dict[int, Any], list[tuple[str | None, Any]]]:
    """The wanted value of each member that stays, by its number; and the members to add."""
    if isinstance(wanted, dict):
        last = {member.key: member for member in members}
        for one in members:
            if last[one.key] is not one and last[one.key].value != wanted.get(one.key):
                raise Ambiguous(one.key)
        kept = {
            number: wanted[one.key] if last[one.key] is one else one.value
            for number, one in enumerate(members)
            if one.key in wanted
        }
        return kept, [(key, value) for key, value in wanted.items() if key not in last]
    kept, left = {}, list(wanted)
    for number, member in enumerate(members):
        later = [one.value for one in members[number + 1 :]]
        if left and (member.value == left[0] or left[0] not in later):
            kept[number] = left.pop(0)
    return kept, [(None, value) for value in left]
