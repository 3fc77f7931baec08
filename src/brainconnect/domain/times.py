"""Times are UTC text, `YYYY-MM-DDTHH:MM:SSZ`, which sorts and compares as it reads."""

import re
import warnings
from datetime import UTC, date, datetime, timedelta
from typing import Literal

from brainconnect.domain.errors import InvalidRequest
from brainconnect.domain.text import label, quoted

DateOrder = Literal["dmy", "mdy"]
When = str | date | datetime

_YEAR_FIRST = re.compile(r"\d{4}\D")
_UNIX_TIME = re.compile(r"(\d{10})(?:\d{3}|\.\d+)?")
# dateutil reads "GMT+2" as POSIX does, two hours behind; people mean two hours ahead.
_ZONE_BEFORE_OFFSET = re.compile(r"(?:GMT|UTC)(?=[+-]\d)")
_SPAN = re.compile(r"(?i)(\d{1,5}) ?(s|sec|second|m|min|minute|h|hour|d|day|w|week|y|year)s?")
_SPAN_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800, "y": 31_536_000}


class AmbiguousDate(InvalidRequest):
    """The date reads differently with the day first and with the month first."""


def now() -> str:
    return stamp(datetime.now(UTC))


def days_ago(days: int) -> str:
    return stamp(datetime.now(UTC) - timedelta(days=days))


def microsecond(moment: str) -> int:
    return int(datetime.fromisoformat(moment).timestamp()) * 1_000_000


def at_microsecond(count: int) -> str:
    return stamp(datetime.fromtimestamp(count // 1_000_000, UTC))


def stamp(moment: datetime) -> str:
    """Format a moment; one without a zone is taken as UTC, whatever the machine's zone."""
    if moment.tzinfo is not None:
        moment = moment.astimezone(UTC)
    return moment.replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def parse(value: When | None, what: str, order: DateOrder | None = None) -> str | None:
    """Read a date or time in any common spelling. `order` settles 01/02/2024."""
    spelled = value.isoformat() if isinstance(value, date) else label(value, what)
    if spelled is None:
        return None
    try:
        return stamp(_read(spelled, what, order))
    except (ValueError, OverflowError, RuntimeWarning):
        raise InvalidRequest(
            f"The {what} {quoted(spelled)} is not a whole date, or its time zone is unknown; "
            "write it as 2024-01-31 or 2024-01-31T09:30:00Z."
        ) from None


def parse_relative(value: When | None, what: str, *, direction: int) -> str | None:
    """Like `parse`, and also read `12h` or `90 days` as that long after or before now."""
    span = _SPAN.fullmatch(value.strip()) if isinstance(value, str) else None
    try:
        if span is None:
            return parse(value, what)
        seconds = int(span[1]) * _SPAN_SECONDS[span[2][0].lower()]
        return stamp(datetime.now(UTC) + timedelta(seconds=direction * seconds))
    except AmbiguousDate:
        raise
    except (InvalidRequest, OverflowError):
        raise InvalidRequest(
            f"The {what} {quoted(str(value))} is neither a date nor a length of time; "
            "write it as 2027-01-31, or as 30m (minutes), 12h or 90d."
        ) from None


def _read(spelled: str, what: str, order: DateOrder | None) -> datetime:
    if unix := _UNIX_TIME.fullmatch(spelled):
        return datetime.fromtimestamp(int(unix[1]), UTC)
    try:
        return datetime.fromisoformat(spelled)
    except ValueError:
        pass
    if _YEAR_FIRST.match(spelled):
        return _read_loosely(spelled, day_first=False)
    if order:
        return _read_loosely(spelled, day_first=order == "dmy")
    day_first, month_first = (_read_loosely(spelled, day_first=way) for way in (True, False))
    if day_first != month_first:
        raise AmbiguousDate(
            f"The {what} {quoted(spelled)} could be {day_first:%Y-%m-%d} or "
            f"{month_first:%Y-%m-%d}; write it in one of those forms."
        )
    return day_first


def _read_loosely(spelled: str, *, day_first: bool) -> datetime:
    from dateutil import parser

    spelled = _ZONE_BEFORE_OFFSET.sub("", spelled)
    if spelled.replace(".", "", 1).isdigit():
        raise ValueError("a bare number")
    with warnings.catch_warnings():
        warnings.simplefilter("error", parser.UnknownTimezoneWarning)
        # A part that is missing comes from the default, so two defaults reveal it.
        first, second = (
            parser.parse(spelled, dayfirst=day_first, default=default)
            for default in (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 3, tzinfo=UTC))
        )
    if first != second:
        raise ValueError("a part is missing")
    return first
