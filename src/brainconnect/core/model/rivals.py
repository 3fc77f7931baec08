"""Rivals: two trusted facts of which the newer may replace the older, and how each names the other.

The field names are public.
"""

from collections.abc import Container, Iterable

from brainconnect.core.model.serialization import optional, record

# How the doubts begin that name another entry. Only the first is a reason to doubt the fact itself.
OUTDATED_BY = "may be outdated by "
SEE_NEWER = "see also the newer "
MAY_REPLACE = "may replace "


@record
class Rival:
    """One of two rivals. `date` is the day on which it was said, or else began to hold."""

    id: str
    text: str
    scope: str
    date: str


@record
class RivalPair:
    """Two trusted facts of which the newer may replace the older, until a person says."""

    older: Rival
    newer: Rival
    # The clause that seems to differ.
    reason: str | None = optional(None)
    # If their scopes differ, what replacing the older would change.
    scope_warning: str | None = optional(None)


@record
class Rivals:
    """The pairs that wait for a person, the likeliest first. `count` includes those not listed."""

    pairs: tuple[RivalPair, ...]
    count: int
    # How many trusted facts the judge has yet to compare, so that more pairs may come.
    unjudged: int


def format_pointer(opening: str, ref: str, date: str, text: str | None) -> str:
    """Return a doubt such as `may be outdated by claim_9 (2027-03-10): “We use ruff.”`."""
    pointer = f"{opening}{ref} ({date})"
    return f"{pointer}: “{text}”" if text else pointer


def names_a_rival(doubt: str) -> bool:
    """Return whether a doubt points to another entry."""
    return doubt.startswith((OUTDATED_BY, SEE_NEWER, MAY_REPLACE))


def is_only_a_pointer(doubt: str) -> bool:
    """Return whether a doubt points to another entry without speaking against its own."""
    return doubt.startswith((SEE_NEWER, MAY_REPLACE))


def is_doubted(doubts: Iterable[str]) -> bool:
    """Return whether any of an entry's doubts speaks against it."""
    return not all(map(is_only_a_pointer, doubts))


def drop_quote(doubt: str) -> str:
    """Return a doubt without its rival's text."""
    return doubt.partition(": “")[0] if names_a_rival(doubt) else doubt


def drop_given_quotes(doubts: Iterable[str], given_refs: Container[str]) -> tuple[str, ...]:
    """Return doubts without the text of each rival that the reader is given anyway."""
    kept = []
    for doubt in doubts:
        pointer = drop_quote(doubt)
        # It ends with the reference and the date.
        is_given = pointer != doubt and pointer.split()[-2] in given_refs
        kept.append(pointer if is_given else doubt)
    return tuple(kept)
