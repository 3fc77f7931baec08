"""Reads the ends of a range of time, from dates and from phrases such as "last week".

Days are this machine's. Both ends are included, so a range until a day has all of that day.
"""

import re
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from brainconnect.core.model import times
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.text import parse_label, quote_start
from brainconnect.core.search import periods
from brainconnect.core.search.periods import Period

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNTS = {"two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "ten": 10}
_COUNTS |= {"few": 3, "couple of": 2}
_UNIT_DAYS = {"hour": 1 / 24, "day": 1, "week": 7, "fortnight": 14, "month": 31, "year": 366}
# A stretch that ends now. "Last week" alone is the calendar's, which `periods` reads.
_RECENT = re.compile(
    rf"(?i)\b(?:(?:the )?(?:last|past) (?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})|the last|past) "
    rf"(?P<unit>{'|'.join(_UNIT_DAYS)})s?\b"
)
_NAMED_DAY = re.compile(
    r"(?i)\b(?:today|tonight|this (?:morning|afternoon|evening)|(?P<night>last night)"
    rf"|(?P<last>last )?(?P<weekday>{'|'.join(_WEEKDAYS)}))\b"
)
_OPEN_END = re.compile(r"(?i)\b(since|after|before|until|from|between|to|and) ")
# The most words that a phrase for a period has.
_PHRASE_WORDS = 4


class TimeRange(NamedTuple):
    """Two timestamps. An end that is None is open."""

    since: str | None = None
    until: str | None = None


def parse_range(since: times.When | None, until: times.When | None) -> TimeRange:
    """Return the range between two dates, times, lengths of time such as `3d`, or phrases."""
    return TimeRange(_parse_end(since, "start").since, _parse_end(until, "end").until)


def take_range(question: str) -> tuple[TimeRange, str]:
    """Return the range that a question names, and the question without those words."""
    since = until = None
    for lead in reversed(list(_OPEN_END.finditer(question))):
        word = lead[1].lower()
        if word in ("to", "and") and not re.search(r"(?i)\b(?:from|between) ", question):
            continue
        named, rest = _take_leading_phrase(question[lead.end() :])
        # "From last week" is that week, unless an end follows.
        if named is None or (word == "from" and until is None):
            continue
        question = f"{question[: lead.start()]} {rest}"
        if word == "after":
            since = named.until
        elif word == "before":
            until = named.since
        elif word in ("until", "to", "and"):
            until = named.until
        else:
            since = named.since
    if since or until:
        return TimeRange(since, until), question
    return _take_period(question)


def _parse_end(value: times.When | None, what: str) -> TimeRange:
    """Return all the time that one end names, which may be a moment, a day or a month."""
    if isinstance(value, str) and not re.search(r"\d:\d\d", value):
        named, rest = _take_leading_phrase(parse_label(value, what) or "")
        if named and not rest:
            return named
    try:
        moment = times.parse_relative(value and times.assume_local_zone(value), what, direction=-1)
    except times.AmbiguousDate:
        raise
    except InvalidRequest:
        raise InvalidRequest(
            f"The {what} {quote_start(str(value))} is not a time; write it as 2027-01-31, "
            "3d, yesterday, Monday, March or 'last week'."
        ) from None
    # A bare date arrives as its first moment.
    if moment and re.fullmatch(r"[\d-]{10}", day := times.format_moment(moment)):
        return TimeRange(moment, _at_local_time(date.fromisoformat(day), time.max))
    return TimeRange(moment, moment)


def _take_leading_phrase(text: str) -> tuple[TimeRange | None, str]:
    """Return the period that a text starts by naming, if it does, and the rest of the text."""
    words = text.split(maxsplit=_PHRASE_WORDS)
    for count in range(min(len(words), _PHRASE_WORDS), 0, -1):
        phrase = " ".join(words[:count]).rstrip("?.,!")
        # A bare month, or a day of one, is read only after such a word.
        for lead in ("", "in ", "on "):
            named, left = _take_period(lead + phrase)
            if named.since and not left.strip():
                return named, " ".join(words[count:])
    return None, text


def _take_period(text: str) -> tuple[TimeRange, str]:
    now = datetime.now().astimezone()
    if recent := _RECENT.search(text):
        written = (recent["count"] or "1").lower()
        days = (_COUNTS.get(written) or int(written)) * _UNIT_DAYS[recent["unit"].lower()]
        since = times.to_timestamp(now - timedelta(days=days))
        return TimeRange(since, times.now()), _RECENT.sub(" ", text)
    if period := periods.find_period(text, now.date()):
        return _to_range(period), periods.strip_dates(text)
    if named := _NAMED_DAY.search(text):
        day = now.date() - timedelta(days=_count_days_back(named, now.date()))
        return _to_range(Period(day, day + timedelta(days=1))), _NAMED_DAY.sub(" ", text)
    return TimeRange(), text


def _count_days_back(named: re.Match[str], today: date) -> int:
    if named["weekday"]:
        back = (today.weekday() - _WEEKDAYS.index(named["weekday"].lower())) % 7
        return back or (7 if named["last"] else 0)
    return 1 if named["night"] else 0


def _to_range(period: Period) -> TimeRange:
    last_day = period.end - timedelta(days=1)
    return TimeRange(_at_local_time(period.start, time.min), _at_local_time(last_day, time.max))


def _at_local_time(day: date, clock: time) -> str:
    return str(times.parse(times.assume_local_zone(datetime.combine(day, clock)), "date"))
