"""Times are UTC text, `YYYY-MM-DDTHH:MM:SSZ`, which sorts and compares as it reads."""

import re
import warnings
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal, TypeVar

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.text import parse_label, quote_start

DateOrder = Literal["dmy", "mdy"]
When = str | date | datetime
Stored = TypeVar("Stored")

# Some ledgers and exports hold "9" as the end of an entry whose successor starts in the year 9000
# or later. It is read as this date.
CUT_END, RESTORED_END = "9", "9999-01-01T00:00:00Z"

_UTC_MIDNIGHT = "T00:00:00Z"
_YEAR_FIRST = re.compile(r"\d{4}\D")
_UNIX_TIME = re.compile(r"(\d{10})(?:\d{3}|\.\d+)?")
# dateutil reads "GMT+2" as POSIX does, two hours behind; people mean two hours ahead.
_ZONE_BEFORE_OFFSET = re.compile(r"(?:GMT|UTC)(?=[+-]\d)")
_SPAN = re.compile(r"(?i)(\d{1,5}) ?(s|sec|second|m|min|minute|h|hour|d|day|w|week|y|year)s?")
_SPAN_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800, "y": 31_536_000}


class AmbiguousDate(InvalidRequest):
    """The date reads differently with the day first and with the month first."""


def now() -> str:
    return to_timestamp(datetime.now(UTC))


def days_ago(days: int) -> str:
    return to_timestamp(datetime.now(UTC) - timedelta(days=days))


def to_microseconds(moment: str) -> int:
    return int(datetime.fromisoformat(moment).timestamp()) * 1_000_000


def from_microseconds(count: int) -> str:
    return to_timestamp(datetime.fromtimestamp(count // 1_000_000, UTC))


def to_timestamp(moment: datetime) -> str:
    """Format a moment; one without a zone is taken as UTC, whatever the machine's zone."""
    if moment.tzinfo is not None:
        moment = moment.astimezone(UTC)
    return moment.replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def parse(value: When | None, what: str, order: DateOrder | None = None) -> str | None:
    """Read a date or time in any common spelling. `order` settles 01/02/2024.

    One that names no zone is UTC. What a person types goes through `in_local_zone` first.
    """
    spelled = value.isoformat() if isinstance(value, date) else parse_label(value, what)
    if spelled is None:
        return None
    try:
        return to_timestamp(_read(spelled, what, order))
    except (ValueError, OverflowError, RuntimeWarning):
        raise InvalidRequest(
            f"The {what} {quote_start(spelled)} is not a whole date, or its time zone is unknown; "
            "write it as 2024-01-31 or 2024-01-31T09:30:00Z."
        ) from None


def restore_end(stored: Stored) -> Stored | str:
    """Return a `valid_until` from a ledger or an export, with a whole date in place of "9"."""
    return RESTORED_END if stored == CUT_END else stored


def assume_local_zone(value: When) -> When:
    """Return a date or time that names no zone as that moment on this machine's clock.

    Anything else is returned as it is, for `parse` to read or refuse. So is a date too near the
    ends of the calendar to be moved.
    """
    with suppress(InvalidRequest, ValueError, OverflowError, OSError, RuntimeWarning):
        spelled = value.isoformat() if isinstance(value, date) else parse_label(value, "date")
        moment = _read(spelled or "", "date", None)
        if moment.tzinfo is None:
            return to_timestamp(moment.astimezone())
    return value


def format_moment(moment: str) -> str:
    """Return a stored time for a person: a bare date only if it starts one of their days."""
    local = _local_time(moment)
    if local.time() == time.min:
        return local.date().isoformat()
    return moment.replace(_UTC_MIDNIGHT, " UTC")


def format_day(moment: str) -> str:
    """Return the local day of a stored time. A file's bare date, kept as UTC, stays that date."""
    if moment.endswith(_UTC_MIDNIGHT):
        return moment[:10]
    return _local_time(moment).date().isoformat()


def parse_relative(value: When | None, what: str, *, direction: int) -> str | None:
    """Like `parse`, and also read `12h` or `90 days` as that long after or before now."""
    span = _SPAN.fullmatch(value.strip()) if isinstance(value, str) else None
    try:
        if span is None:
            return parse(value, what)
        seconds = int(span[1]) * _SPAN_SECONDS[span[2][0].lower()]
        return to_timestamp(datetime.now(UTC) + timedelta(seconds=direction * seconds))
    except AmbiguousDate:
        raise
    except (InvalidRequest, OverflowError):
        raise InvalidRequest(
            f"The {what} {quote_start(str(value))} is neither a date nor a length of time; "
            "write it as 2027-01-31, or as 30m (minutes), 12h or 90d."
        ) from None


def _local_time(moment: str) -> datetime:
    utc = datetime.fromisoformat(moment)
    try:
        return utc.astimezone()
    except (ValueError, OverflowError, OSError):
        # The first and last days of the calendar do not exist in every zone.
        return utc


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
            f"The {what} {quote_start(spelled)} could be {day_first:%Y-%m-%d} or "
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
            for default in map(datetime.fromisoformat, ("2000-01-01", "2004-03-03"))
        )
    if first != second:
        raise ValueError("a part is missing")
    return first
