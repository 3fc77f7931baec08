"""What ties a fact to code, and what a checkout has in its place. The field names are public."""

from collections.abc import Sequence
from typing import Literal

from brainconnect.core.model.serialization import dump_json, optional, record

# `unclear` is for a file that cannot be read or parsed just now. It is never stored.
AnchorState = Literal["same", "changed", "gone", "unclear"]

_REASONS: dict[AnchorState, str] = {
    "changed": "{} has changed",
    "gone": "{} is gone",
    "unclear": "{} cannot be checked",
}


@record
class Anchor:
    """A file or a symbol, as one checkout had it at one moment."""

    # The scope of the repository, whatever that of the entry is.
    repository: str
    path: str
    symbol: str = optional("")
    commit: str = optional("")
    # Of the syntax, after its version. Empty until a checkout has seen one from a learned map.
    hash: str
    # Of the whole file's bytes, so that an untouched file needs no parser.
    file_hash: str
    # A word to look for when the code has left its file.
    clue: str = optional("")
    # Masked and capped. It is for diffs, which only reviewers are given.
    code: str = optional("")

    @property
    def name(self) -> str:
        return make_code_id(self.path, self.symbol)


@record
class Sighting:
    """What one checkout has where an anchor points. `found` is None if it is gone or untouched."""

    anchor_id: int
    state: AnchorState
    found: Anchor | None = optional(None)


@record
class Anchored:
    """One anchor of one entry, with what a checkout needs to judge it, but not the code."""

    id: int
    entry_id: int
    anchor: Anchor
    # The hashes that it had before a person confirmed it against newer code.
    earlier: tuple[str, ...] = optional(())
    # What the asking checkout last reported.
    seen: Sighting | None = optional(None)


@record
class AnchorDetail:
    """An anchor as a reviewer sees it, with the newest change that a checkout has reported."""

    name: str
    repository: str
    commit: str = optional("")
    stale_reason: str | None = optional(None)
    reported_by: str | None = optional(None)
    diff: str | None = optional(None)
    # Confirming the entry drops this anchor.
    gone: bool = optional(False)


def describe_staleness(findings: Sequence[tuple[str, AnchorState]]) -> str | None:
    """Names the first anchor that no longer holds, and counts the others."""
    stale = [_REASONS[state].format(name) for name, state in findings if state != "same"]
    if len(stale) > 1:
        return f"{stale[0]} (and {len(stale) - 1} more)"
    return stale[0] if stale else None


def longest_stale_reason(names: Sequence[str]) -> str:
    """What a budget must leave room for, since only the reader's checkout knows what is stale."""
    longest = max(names, key=lambda name: len(dump_json(name).encode()))
    return describe_staleness([(longest, "unclear")] * len(names)) or ""


def make_code_id(path: str, symbol: str = "") -> str:
    """A file's or a symbol's id, which is also its anchor. A folder's is its path and a slash."""
    return f"{path}::{symbol}" if symbol else path
