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
# The first month of each quarter, and of each season in the northern hemisphere.
_QUARTERS = {"q1": 1, "q2": 4, "q3": 7, "q4": 10, "spring": 3, "summer": 6, "autumn": 9, "fall": 9}
_COUNTS = {"a": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_UNIT = r"(?P<unit>day|week|month|year)"
_QUARTER = rf"(?P<quarter>{'|'.join(_QUARTERS)})\b"


class Period(NamedTuple):
    """Whole days, from `start` up to but not including `end`."""

    start: date
    end: date


def find_period(question: str, today: date) -> Period | None:
    """Return the period that a question names, or None if it names none."""
    for pattern, read_period in _FORMS:
        if match := re.search(rf"(?ai)\b{pattern}", question):
            parts = {name: value.lower() for name, value in match.groupdict().items() if value}
            with suppress(ValueError, OverflowError):
                return read_period(parts, today)
    return None


def strip_dates(question: str) -> str:
    """Return a question without the phrases that name a period."""
    for pattern, _ in _FORMS:
        question = re.sub(rf"(?ai)\b{pattern}", "", question)
    return question


def _month_period(year: int, month: int, count: int) -> Period:
    return Period(_first_of_month(year, month), _first_of_month(year, month + count))


def _first_of_month(year: int, month: int) -> date:
    """Return a month's first day. A month outside 1 to 12 counts into another year."""
    extra_years, month_index = divmod(month - 1, 12)
    return date(year + extra_years, month_index + 1, 1)


def _day_period(start: date, count: int) -> Period:
    return Period(start, start + timedelta(days=count))


def _read_calendar_date(parts: dict[str, str], today: date) -> Period:
    if "quarter" in parts:
        month, length = _QUARTERS[parts["quarter"]], 3
    elif "month" not in parts:
        month, length = 1, 12
    elif parts["month"].isdigit():
        month, length = int(parts["month"]), 1
    else:
        month, length = [name[:3] for name in _MONTHS].index(parts["month"][:3]) + 1, 1
    if "year" in parts:
        year = int(parts["year"])
    elif parts.get("lead") == "last":
        # "Last March" is the latest one that has ended.
        has_ended = month + length - 1 < today.month
        year = today.year if has_ended else today.year - 1
    else:
        # "In March" is the latest one that has begun.
        year = today.year if month <= today.month else today.year - 1
    if "day" in parts:
        return _day_period(date(year, month, int(parts["day"])), 1)
    return _month_period(year, month, length)


def _read_relative_date(parts: dict[str, str], today: date) -> Period:
    count = parts.get("count", "a")
    if count == "this":
        back = 0
    elif count.isdigit():
        back = int(count)
    else:
        back = _COUNTS.get(count, 1)
    match parts.get("unit", "day"):
        case "day":
            return _day_period(today - timedelta(days=back), 1)
        case "week":
            return _day_period(today - timedelta(weeks=back, days=today.weekday()), 7)
        case "month":
            return _month_period(today.year, today.month - back, 1)
    return _month_period(today.year - back, 1, 12)


# Each pattern with the function that reads it, the most exact first. A bare month or year needs a
# word before it, since "may" and "2048" need not be dates.
_FORMS: tuple[tuple[str, Callable[[dict[str, str], date], Period]], ...] = (
    (r"(?P<year>(?:19|20)\d\d)-(?P<month>\d\d)(?:-(?P<day>\d\d))?\b", _read_calendar_date),
    (rf"{_DAY} (?:of )?{_MONTH},? ?{_YEAR}", _read_calendar_date),
    (rf"{_MONTH} {_DAY},? ?{_YEAR}", _read_calendar_date),
    (rf"(?:{_MONTH}|{_QUARTER}),? (?:of )?{_YEAR}", _read_calendar_date),
    (rf"on (?:the )?{_DAY} (?:of )?{_MONTH}", _read_calendar_date),
    (rf"on {_MONTH} {_DAY}", _read_calendar_date),
    (rf"(?P<lead>in|during|last|this|early|late) (?:{_MONTH}|{_QUARTER})", _read_calendar_date),
    (rf"(?:in|during|early|late) {_YEAR}", _read_calendar_date),
    (rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) {_UNIT}s? ago\b", _read_relative_date),
    (r"(?<!the )(?P<count>last|this) (?P<unit>week|month|year)\b", _read_relative_date),
    (r"yesterday\b", _read_relative_date),
)
