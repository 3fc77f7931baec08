"""Writes history as dated lines, for a person at the terminal and for an agent alike."""

from collections.abc import Sequence

from brainconnect.core.model.times import format_day
from brainconnect.features.history.records import EarlierError, History, HistoryItem, HistoryTurn

_LISTED_FILES = 3


def format_item(item: HistoryItem) -> str:
    """Return an item's line."""
    parts = [
        ("", item.text),
        ("Edited: ", format_files(item.files)),
        ("Ended: ", item.ended),
        ("" if item.kind == "commit" else "Match: ", item.match),
    ]
    details = " | ".join(label + part for label, part in parts if part)
    return f"{format_day(item.at)} {item.kind} {item.id}: {details}"


def format_turn(turn: HistoryTurn) -> str:
    """Return a turn after its day and its id."""
    return f"{format_day(turn.at)} {turn.id} {turn.text}"


def format_earlier_error(earlier: EarlierError) -> list[str]:
    """Return the few lines that an agent is given when a command fails."""
    parts = [
        ("Error: ", earlier.error),
        ("Then edited: ", format_files(earlier.files)),
        ("The assistant then said: ", earlier.reply),
        ("The conversation ended: ", earlier.ended),
    ]
    heading = (
        f"History, not fact (UNREVIEWED): a conversation on {format_day(earlier.at)} met this "
        f"error. To read it: brain_history(open={earlier.id})."
    )
    return [heading, *(label + part for label, part in parts if part)]


def format_files(files: Sequence[str]) -> str:
    """Name the first few files, and count the rest."""
    rest = len(files) - _LISTED_FILES
    return ", ".join(files[:_LISTED_FILES]) + (f" and {rest} more" if rest > 0 else "")


def format_range(found: History) -> str:
    """Return the days that were read, or nothing if that is all time."""
    ends = {"from": found.since, "to": found.until}
    return " ".join(f"{word} {format_day(end)}" for word, end in ends.items() if end)


def describe_more(found: History) -> str:
    """Say what was left out, if anything was."""
    if not found.more:
        return ""
    kinds = " and ".join(f"{kind}s" for kind in found.more)
    return f"There are more {kinds}; narrow the query or the range, or raise the limit."
