"""Parses the tags that a caller typed, and guesses tags from a text's wording.

Only input is split at commas. A stored tag is never split again.
"""

import re
from collections.abc import Iterable

from brainconnect.core.model import limits, text

# One tag in a comma-separated value: in double quotes if it holds a comma, or else plain.
_TAG = re.compile(r'\s*"(?P<quoted>[^",]*,[^"]*)"\s*(?=,|\Z)|(?P<plain>[^,]+)')
_ITEM = "'[^']*'" + '|"[^"]*"'
_LIST = re.compile(rf"\[\s*(?:{_ITEM})(?:\s*,\s*(?:{_ITEM}))*\s*\]")
# The phrases that suggest each tag.
_CUES = {
    "decision": r"decided|chose|going with|agreed (?:to|on)|opted|selected|plan is",
    "preference": r"prefers?|(?:always|never) use|avoid|should (?:always|never)|rather than",
    "fact": r"runs on|(?:port|version) \d[\w.]*|hosted|configured|set to|defaults to",
    "event": r"deployed|released|migrated|upgraded|rolled back|shipped|merged",
    "lesson": r"learned|discovered|reali[sz]ed|turns out|figured out",
    "caveat": r"warning|bugs?|race condition|workaround|gotcha|known issue|deprecated",
}
GUESSABLE_TAGS = tuple(_CUES)
# On a preference from the starter set.
SEEDED_TAG = "seeded"
# On an episode that records a file that was edited, or a command that failed.
ACTIVITY_TAG = "activity"
# On the session entry that wraps up a lane.
HANDOFF_TAG = "handoff"
# On a passage of an instruction file, such as AGENTS.md. It always applies, unless its entry's
# `data["paths"]` lists the patterns of the files that it is for.
RULE_TAG = "agent-rule"


def parse_tags(typed: Iterable[object]) -> list[str]:
    """Split each value at its commas, and return the distinct tags in their stored spelling.

    A tag that holds a comma is written in double quotes.
    """
    values = (
        text.clean_text(value, "tag", limits.ENTRY_BYTES) for value in typed if value is not None
    )
    parts = (
        match["quoted"] or match["plain"]
        for value in values
        for match in _TAG.finditer(_strip_list_syntax(value))
    )
    return list(dict.fromkeys(tag for part in parts if (tag := text.parse_label(part, "tag"))))


def parse_tag_filter(typed: Iterable[object]) -> tuple[str, ...]:
    """Return the tags that a filter names, and refuse a blank value, which would name none.

    Each value also counts whole, so a stored tag that holds a comma is found as it is shown.
    """
    values = [text.require_text(value, "tag", limits.LABEL_BYTES) for value in typed]
    return tuple(dict.fromkeys([*parse_tags(values), *values]))


def quote_tag(tag: str) -> str:
    """Return a tag written so that `parse_tags` keeps it whole."""
    return f'"{tag}"' if "," in tag else tag


def guess_tags(text: str) -> list[str]:
    """Return the tags that a text's phrases suggest, such as `decision` for "we chose"."""
    flat = " ".join(text.split())
    return [tag for tag, cue in _CUES.items() if re.search(rf"(?i)\b(?:{cue})\b", flat)]


def _strip_list_syntax(value: str) -> str:
    """Read `['a', 'b']`, which a model may send as text, as `a, b`."""
    if not _LIST.fullmatch(value):
        return value
    return ",".join(quote_tag(item[1:-1]) for item in re.findall(_ITEM, value))


def make_project_tag(project: str) -> str:
    """Marks a session's summary as being about a project."""
    return f"project:{' '.join(project.casefold().split())}"
