"""Records of anchors, which tie an entry to a file or a symbol in a repository.

A checkout compares each anchor with its own code, and reports what it sees as a `Sighting`. An
entry whose code has changed or gone is stale. A passage of an imported document is tied to its file
in the same way. The field names are public.
"""

from collections.abc import Sequence
from typing import Literal

from brainconnect.core.model.serialization import dump_json, optional, record

# `behind` is for a passage that has yet to arrive in a checkout, so there is nothing to review.
# `unclear` is for a file that cannot be read or parsed just now. It is never stored.
# Nor is `dropped`, for a file whose `@path` was removed, which is stored as `gone`.
AnchorState = Literal["same", "changed", "gone", "behind", "unclear", "dropped"]
# Starts the hash of an anchor that stands for a passage of an imported document.
PASSAGE_PREFIX = "passage:"
# The version tag in the hash of a default anchor; see `default_anchors.py`. It is a number, as a
# ledger of any version requires, and is far from those that hashes of code will ever have.
DEFAULT_PREFIX = "1000:"

_REASONS: dict[AnchorState, str] = {
    "changed": "{} has changed",
    "gone": "{} is gone",
    "behind": "{} is older here",
    "unclear": "{} cannot be checked",
    "dropped": "{} is not included",
}


@record
class Anchor:
    """A file, a symbol or a passage, as one checkout had it at one moment."""

    # The repository's scope, which may differ from the entry's. For a document that is in none,
    # this is `global`, and `path` is the file's name alone.
    repository: str
    path: str
    symbol: str = optional("")
    commit: str = optional("")
    # A version tag and a hash of the code's syntax. An anchor that was made from what `learn`
    # stored has none until a checkout has seen the code.
    hash: str
    # A hash of the whole file's bytes, so that an unchanged file need not be parsed.
    file_hash: str
    # A word to look for when the code has left its file.
    clue: str = optional("")
    # The code, masked and cut to a limit. It is used for diffs, which only reviewers see.
    code: str = optional("")

    @property
    def name(self) -> str:
        """The anchor as a user writes it: `PATH` or `PATH::SYMBOL`."""
        return make_code_id(self.path, self.symbol)

    @property
    def is_passage(self) -> bool:
        """Whether it says where the entry was read, and not which code the entry is about."""
        return self.hash.startswith(PASSAGE_PREFIX)

    @property
    def is_default(self) -> bool:
        """Whether it was made because the entry's text names the code, and not on request."""
        return self.hash.startswith(DEFAULT_PREFIX)


@record
class Sighting:
    """What one checkout has where an anchor points. `found` is None if it is gone or untouched."""

    anchor_id: int
    state: AnchorState
    found: Anchor | None = optional(None)


@record
class Anchored:
    """A stored anchor of an entry, with what a checkout needs to check it, but not its code."""

    id: int
    entry_id: int
    anchor: Anchor
    # The hashes that it had before a person confirmed it against newer code. For a passage, they
    # are those of its file's earlier trusted versions.
    earlier: tuple[str, ...] = optional(())
    # What the calling checkout last reported.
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
    # The entry is a passage of this imported file, and not a fact about its code.
    is_passage: bool = optional(False)
    # Nobody asked for it: the entry's text names this code.
    is_default: bool = optional(False)
    # `reported_by` handed over a version of the file without it. No checkout has that, so the entry
    # is not stale.
    has_new_version: bool = optional(False)


def describe_new_anchors(names: Sequence[str], *, by_default: bool) -> str:
    """Return the sentence that tells a proposer what their capture was anchored to."""
    if by_default:
        return f"Anchored by default to {', '.join(names)}; a reviewer can `unanchor` it."
    return f"Anchored to {', '.join(names)}."


def describe_staleness(states: Sequence[tuple[str, AnchorState]]) -> str | None:
    """Return why an entry is stale, given each anchor's name and state, or None if it is not.

    The reason names the first anchor that has changed, and counts the others.
    """
    reasons = [_REASONS[state].format(name) for name, state in states if state != "same"]
    if len(reasons) > 1:
        return f"{reasons[0]} (and {len(reasons) - 1} more)"
    return reasons[0] if reasons else None


def longest_stale_reason(names: Sequence[str]) -> str:
    """Return the longest reason that `describe_staleness` could give for these anchors.

    A token budget reserves room for it, since only the reader's checkout knows what is stale.
    """
    longest = max(names, key=lambda name: len(dump_json(name).encode()))
    return describe_staleness([(longest, "unclear")] * len(names)) or ""


def make_code_id(path: str, symbol: str = "") -> str:
    """Return the id of a file or symbol, which is also the name of an anchor to it.

    A folder's id is its path with a closing slash.
    """
    return f"{path}::{symbol}" if symbol else path
