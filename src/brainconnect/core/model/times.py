"""Parses and formats times.

The ledger stores a time as a UTC timestamp, `YYYY-MM-DDTHH:MM:SSZ`, which sorts correctly as text.
"""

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
CUT_END = "9"
RESTORED_END = "9999-01-01T00:00:00Z"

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
    """Return the current time as a timestamp."""
    return to_timestamp(datetime.now(UTC))


def days_ago(days: int) -> str:
    """Return the timestamp of this many days before now."""
    return to_timestamp(datetime.now(UTC) - timedelta(days=days))


def to_microseconds(moment: str) -> int:
    """Return a timestamp as microseconds since 1970, as the audit log stores it."""
    return int(datetime.fromisoformat(moment).timestamp()) * 1_000_000


def from_microseconds(count: int) -> str:
    """Return microseconds since 1970 as a timestamp, rounded down to the second."""
    return to_timestamp(datetime.fromtimestamp(count // 1_000_000, UTC))


def to_timestamp(moment: datetime) -> str:
    """Return a moment as a timestamp. One without a zone is taken to be UTC."""
    if moment.tzinfo is not None:
        moment = moment.astimezone(UTC)
    return moment.replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def parse(value: When | None, what: str, order: DateOrder | None = None) -> str | None:
    """Return a date or time, written in any common way, as a timestamp.

    `order` says how to read 01/02/2024. A time without a zone is taken to be UTC, so pass what a
    person has typed through `assume_local_zone` first.
    """
    written = value.isoformat() if isinstance(value, date) else parse_label(value, what)
    if written is None:
        return None
    try:
        return to_timestamp(_parse_datetime(written, what, order))
    except (ValueError, OverflowError, RuntimeWarning):
        raise InvalidRequest(
            f"The {what} {quote_start(written)} is not a whole date, or its time zone is unknown; "
            "write it as 2024-01-31 or 2024-01-31T09:30:00Z."
        ) from None


def restore_end(stored: Stored) -> Stored | str:
    """Return a `valid_until` from a ledger or an export, with a whole date in place of "9"."""
    return RESTORED_END if stored == CUT_END else stored


def assume_local_zone(value: When) -> When:
    """Return a date or time without a zone as a timestamp, reading it in this machine's zone.

    Anything else is returned unchanged, for `parse` to read or refuse. So is a date too near the
    ends of the calendar to be converted.
    """
    with suppress(InvalidRequest, ValueError, OverflowError, OSError, RuntimeWarning):
        written = value.isoformat() if isinstance(value, date) else parse_label(value, "date")
        moment = _parse_datetime(written or "", "date", None)
        if moment.tzinfo is None:
            return to_timestamp(moment.astimezone())
    return value


def extend_to_end_of_day(value: When) -> When:
    """Return a bare date as its last second, so that a range until that day includes it."""
    written = str(value).strip()
    return f"{written}T23:59:59" if re.fullmatch(r"\d{4}-\d\d-\d\d", written) else value


def parse_included_end(value: When | None, what: str) -> str | None:
    """Return the first timestamp after a range that includes this date or time."""
    end = parse_relative(value and extend_to_end_of_day(value), what, direction=-1)
    if end is None or end >= RESTORED_END:
        return None
    return to_timestamp(datetime.fromisoformat(end) + timedelta(seconds=1))


def format_moment(moment: str) -> str:
    """Format a timestamp for a person, as a bare date if it is midnight in their zone."""
    local = _local_time(moment)
    if local.time() == time.min:
        return local.date().isoformat()
    return moment.replace(_UTC_MIDNIGHT, " UTC")


def format_day(moment: str) -> str:
    """Return a timestamp's local date. Midnight UTC stands for a bare date, which is kept."""
    if moment.endswith(_UTC_MIDNIGHT):
        return moment[:10]
    return _local_time(moment).date().isoformat()


def parse_relative(value: When | None, what: str, *, direction: int) -> str | None:
    """Like `parse`, but also accept a length of time, such as `12h` or `90 days`.

    That is counted from now: forwards if `direction` is 1, and backwards if it is -1.
    """
    span = _SPAN.fullmatch(value.strip()) if isinstance(value, str) else None
    try:
        if span is None:
            return parse(value, what)
        count, unit = span.groups()
        seconds = int(count) * _SPAN_SECONDS[unit[0].lower()]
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


def _parse_datetime(written: str, what: str, order: DateOrder | None) -> datetime:
    if unix := _UNIX_TIME.fullmatch(written):
        return datetime.fromtimestamp(int(unix[1]), UTC)
    with suppress(ValueError):
        return datetime.fromisoformat(written)
    if _YEAR_FIRST.match(written):
        return _parse_with_dateutil(written, day_first=False)
    if order:
        return _parse_with_dateutil(written, day_first=order == "dmy")
    day_first = _parse_with_dateutil(written, day_first=True)
    month_first = _parse_with_dateutil(written, day_first=False)
    if day_first != month_first:
        raise AmbiguousDate(
            f"The {what} {quote_start(written)} could be {day_first:%Y-%m-%d} or "
            f"{month_first:%Y-%m-%d}; write it in one of those forms."
        )
    return day_first


def _parse_with_dateutil(written: str, *, day_first: bool) -> datetime:
    """Parse a date that is not in ISO form. Raise ValueError unless it is complete."""
    from dateutil import parser  # Slow to load, and rarely needed.

    written = _ZONE_BEFORE_OFFSET.sub("", written)
    if written.replace(".", "", 1).isdigit():
        raise ValueError("a bare number")
    with warnings.catch_warnings():
        warnings.simplefilter("error", parser.UnknownTimezoneWarning)
        # dateutil fills a missing part from the default, so two different defaults reveal one.
        first, second = (
            parser.parse(written, dayfirst=day_first, default=default)
            for default in map(datetime.fromisoformat, ("2000-01-01", "2004-03-03"))
        )
    if first != second:
        raise ValueError("a part is missing")
    return first
