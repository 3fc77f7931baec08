"""Finds the stretch of time that a question names: "in May 2023", "last March", "yesterday"."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_MONTH = rf"(?P<month>{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in _MONTHS)}|sept)\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
# The first month of each, and in the northern hemisphere.
_QUARTERS = {"q1": 1, "q2": 4, "q3": 7, "q4": 10, "spring": 3, "summer": 6, "autumn": 9, "fall": 9}
_COUNTS = {"a": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}


class Period(NamedTuple):
    """Half-open, in whole days."""

    start: date
    end: date


def find_period(question: str, today: date) -> Period | None:
    for pattern, read in _FORMS:
        if match := re.search(rf"(?ai)\b{pattern}", question):
            with suppress(ValueError, OverflowError):
                return read({k: v.lower() for k, v in match.groupdict().items() if v}, today)
    return None


def strip_dates(question: str) -> str:
    for pattern, _ in _FORMS:
        question = re.sub(rf"(?ai)\b{pattern}", "", question)
    return question


def _months(year: int, month: int, count: int) -> Period:
    first, after = year * 12 + month - 1, year * 12 + month - 1 + count
    return Period(date(first // 12, first % 12 + 1, 1), date(after // 12, after % 12 + 1, 1))


def _days(start: date, count: int) -> Period:
    return Period(start, start + timedelta(days=count))


def _calendar(parts: dict[str, str], today: date) -> Period:
    if "quarter" in parts:
        month, length = _QUARTERS[parts["quarter"]], 3
    elif "month" not in parts:
        month, length = 1, 12
    elif parts["month"].isdigit():
        month, length = int(parts["month"]), 1
    else:
        month, length = [name[:3] for name in _MONTHS].index(parts["month"][:3]) + 1, 1
    # With no year it is the latest one: that has ended, after "last", and else that has begun.
    latest = (
        month + length - 1 < today.month if parts.get("lead") == "last" else month <= today.month
    )
    year = int(parts["year"]) if "year" in parts else today.year - (not latest)
    if "day" in parts:
        return _days(date(year, month, int(parts["day"])), 1)
    return _months(year, month, length)


def _relative(parts: dict[str, str], today: date) -> Period:
    count = parts.get("count", "a")
    back = 0 if count == "this" else int(count) if count.isdigit() else _COUNTS.get(count, 1)
    match parts.get("unit", "day"):
        case "day":
            return _days(today - timedelta(days=back), 1)
        case "week":
            return _days(today - timedelta(weeks=back, days=today.weekday()), 7)
        case "month":
            return _months(today.year, today.month - back, 1)
    return _months(today.year - back, 1, 12)


_UNIT = r"(?P<unit>day|week|month|year)"
_QUARTER = rf"(?P<quarter>{'|'.join(_QUARTERS)})\b"
# Most exact first. A bare month or year needs a word before it: "may" and "2048" need not be one.
_FORMS: tuple[tuple[str, Callable[[dict[str, str], date], Period]], ...] = (
    (r"(?P<year>(?:19|20)\d\d)-(?P<month>\d\d)(?:-(?P<day>\d\d))?\b", _calendar),
    (rf"{_DAY} (?:of )?{_MONTH},? ?{_YEAR}", _calendar),
    (rf"{_MONTH} {_DAY},? ?{_YEAR}", _calendar),
    (rf"(?:{_MONTH}|{_QUARTER}),? (?:of )?{_YEAR}", _calendar),
    (rf"on (?:the )?{_DAY} (?:of )?{_MONTH}", _calendar),
    (rf"on {_MONTH} {_DAY}", _calendar),
    (rf"(?P<lead>in|during|last|this|early|late) (?:{_MONTH}|{_QUARTER})", _calendar),
    (rf"(?:in|during|early|late) {_YEAR}", _calendar),
    (rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) {_UNIT}s? ago\b", _relative),
    (r"(?<!the )(?P<count>last|this) (?P<unit>week|month|year)\b", _relative),
    (r"yesterday\b", _relative),
)
