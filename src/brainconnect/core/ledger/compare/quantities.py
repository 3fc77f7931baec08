"""Numbers with their units, in one form: "30s", "30 seconds" and "half a minute" are equal."""

import re
from typing import NamedTuple

_DAY = 86_400.0
_DIMENSIONS: dict[str, dict[str, float]] = {
    "duration": {
        "ms millisecond msec": 0.001, "s sec second": 1, "min minute": 60,
        "h hr hour": 3_600, "d day night": _DAY, "wk week": 7 * _DAY, "fortnight": 14 * _DAY,
        "mo month": 30 * _DAY, "quarter": 90 * _DAY, "y yr year": 360 * _DAY,
    },
    "size": {
        "b byte": 1, "kb kib ki kilobyte": 2**10, "mb mib mi megabyte": 2**20,
        "gb gib gi gigabyte gig": 2**30, "tb tib ti terabyte": 2**40,
    },
    "length": {
        "mm millimetre millimeter": 0.001, "cm centimetre centimeter": 0.01, "metre meter": 1,
        "km kilometre kilometer": 1_000, "mile": 1_609.344, "ft foot feet": 0.3048,
    },
    "mass": {"g gram": 0.001, "kg kilogram kilo": 1, "lb pound": 0.4536, "tonne ton": 1_000},
    "share": {"% percent": 1},
    "dollars": {"$ usd dollar": 1}, "euros": {"€ eur euro": 1}, "pounds": {"£ gbp": 1},
    "celsius": {"°c": 1}, "fahrenheit": {"°f": 1},
    # Metres, minutes or millicores: it can be compared only with itself.
    "m": {"m": 1},
}  # fmt: skip
_UNITS = {
    name: (dimension, factor)
    for dimension, units in _DIMENSIONS.items()
    for names, factor in units.items()
    for name in names.split()
}
_SMALL_NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBER_WORDS = {word: n for n, word in enumerate(_SMALL_NUMBERS.split())}
_NUMBER_WORDS |= {word: 10 * n for n, word in enumerate(_TENS.split(), start=2)}
_SCALES = {"k": 1e3, "hundred": 100, "thousand": 1e3, "million": 1e6, "billion": 1e9, "dozen": 12}
_HOW_OFTEN = {"hourly": "hour", "daily": "day", "nightly": "day", "weekly": "week"}
_HOW_OFTEN |= {"monthly": "month", "quarterly": "quarter", "yearly": "year", "annually": "year"}
_MONTHS = (
    "January February March April May June July August September October November December"
).split()
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
# The dimensions of a point in time.
CALENDAR = frozenset({"date", "day", "month", "month of a year", "weekday", "time"})

# A small b after a capital is bits: 5 Mb is not 5 MB. "5 mb" is taken for careless bytes.
_BITS = re.compile(r"[KMGT]i?b")

_WORD = "|".join(sorted(_NUMBER_WORDS, key=len, reverse=True))
_NUMBER = (
    rf"\d{{1,3}}(?:,\d{{3}})+|\d{{1,18}}(?:\.\d+)?(?:e-?\d\d?)?|(?:{_WORD})(?:[- ](?:{_WORD}))?\b"
)
_UNIT = "|".join(re.escape(name) for name in sorted(_UNITS, key=len, reverse=True))
_PERIOD = "second|minute|hour|day|night|week|fortnight|month|quarter|year"
PATTERN = (
    r"(?<![A-Za-z0-9_./-])(?:"
    r"(?P<date>\d{4}-\d\d-\d\d)"
    rf"|(?:(?P<day_first>\d\d?)(?:st|nd|rd|th)? )?(?P<month>(?-i:{'|'.join(_MONTHS)}))"
    r"(?: (?P<day_last>\d\d?)(?:st|nd|rd|th)?\b)?(?:,? (?P<year>\d{4}))?"
    rf"|(?P<weekday>{'|'.join(_WEEKDAYS)})s?"
    r"|(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?: ?(?P<half>[ap])\.?m\b)?| ?(?P<only_half>[ap])\.?m\b)"
    r"|(?P<named_time>noon|midday|midnight)"
    r"|v(?P<tagged>\d+(?:\.\d+)*)|(?P<version>\d+\.\d+(?:\.\d+)+)"
    rf"|(?P<often>{'|'.join(_HOW_OFTEN)})"
    rf"|(?:(?P<times>once|twice) (?:a|an|per|every|each)|every|each|per) (?:(?P<gap>{_NUMBER}) ?)?"
    rf"(?P<gap_unit>{_PERIOD})s?"
    r"|(?:an? )?(?P<part>half|third|quarter)(?= of\b)"
    rf"|(?P<fraction>half )?an? (?P<one_unit>{_PERIOD})"
    rf"|(?P<currency>[$€£])?(?P<number>{_NUMBER}|(?:a )?single)(?:st|nd|rd|th)?"
    rf"(?: ?(?P<scale>{'|'.join(_SCALES)})\b)?(?:[ -]?(?P<unit>{_UNIT})s?)?"
    r")(?![A-Za-z0-9_]|[./-]\w)"
)


class Quantity(NamedTuple):
    """An amount in its dimension's base unit, such as seconds for a duration."""

    dimension: str
    amount: float
    # As typed, for a bare number: version 3.10 is not 3.1, and 3 covers 3.3.5.
    digits: str = ""
    # The size of the unit in which it was written.
    unit: float = 1

    def same_as(self, other: "Quantity") -> bool:
        """Return whether two amounts are equal, allowing for units that have no exact size."""
        if self.dimension != other.dimension:
            return False
        if "." in self.digits and "." in other.digits:
            return self.digits.removesuffix(".0") == other.digits.removesuffix(".0")
        # A month, a year and a kilobyte each have more than one size.
        is_inexact = self.dimension == "size" or max(self.unit, other.unit) >= _UNITS["month"][1]
        tolerance = 0.03 if is_inexact and self.unit != other.unit else 1e-9
        return abs(self.amount - other.amount) <= tolerance * abs(self.amount)

    def covers(self, other: "Quantity") -> bool:
        """Return whether this is a version number that includes the other, as 3 includes 3.11."""
        return self.dimension == "number" and other.digits.startswith(f"{self.digits}.")


def parse_quantity(match: re.Match[str]) -> Quantity:
    """Return the quantity in a match of `PATTERN`."""
    groups = {name: value.lower() for name, value in match.groupdict().items() if value}
    if "date" in groups:
        return Quantity("date", int(groups["date"].replace("-", "")))
    if "month" in groups:
        return _parse_month(groups)
    if "weekday" in groups:
        return Quantity("weekday", _WEEKDAYS.index(groups["weekday"]))
    if "part" in groups:
        return Quantity("share", 100 / {"half": 2, "third": 3, "quarter": 4}[groups["part"]])
    if "named_time" in groups:
        return Quantity("time", 0 if groups["named_time"] == "midnight" else 720)
    if "hour" in groups:
        half = groups.get("half") or groups.get("only_half")
        hour = int(groups["hour"])
        if half == "a":
            hour %= 12
        elif half == "p":
            hour = hour % 12 + 12
        return Quantity("time", 60 * hour + int(groups.get("minute", 0)))
    if version := groups.get("tagged") or groups.get("version"):
        return Quantity("number", float(".".join(version.split(".")[:2])), version)
    if period := _HOW_OFTEN.get(groups.get("often", "")) or groups.get("gap_unit"):
        gap = _parse_number(groups.get("gap", "1")) / (2 if groups.get("times") == "twice" else 1)
        return Quantity("interval", gap * _UNITS[period][1], unit=_UNITS[period][1])
    if "one_unit" in groups:
        seconds = _UNITS[groups["one_unit"]][1]
        return Quantity("duration", seconds / (2 if "fraction" in groups else 1), unit=seconds)
    amount = _parse_number(groups["number"]) * _SCALES.get(groups.get("scale", ""), 1)
    if "currency" in groups and groups.get("unit") in ("m", "b"):
        amount *= 1e6 if groups.pop("unit") == "m" else 1e9
    if unit := groups.get("unit") or groups.get("currency"):
        dimension, factor = _UNITS[unit]
        if _BITS.fullmatch(match["unit"] or ""):
            factor /= 8
        return Quantity(dimension, amount * factor, unit=factor)
    return Quantity("number", amount, "" if "scale" in groups else groups["number"])


def _parse_month(groups: dict[str, str]) -> Quantity:
    """Return a date as YYYYMMDD. Its dimension says which parts it has, as only like compare."""
    day = int(groups.get("day_first") or groups.get("day_last") or 0)
    month = _MONTHS.index(groups["month"].title()) + 1
    year = int(groups.get("year", 0))
    dimensions = ("day", "date") if day else ("month", "month of a year")
    return Quantity(dimensions[bool(year)], 10_000 * year + 100 * month + day)


def _parse_number(spelled: str) -> float:
    if spelled[0].isdigit():
        return float(spelled.replace(",", ""))
    return sum(_NUMBER_WORDS.get(word, 1) for word in re.split("[- ]", spelled) if word != "a")
