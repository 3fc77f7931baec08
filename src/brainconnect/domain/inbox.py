"""What waits for a person, and what they decide about it. The field names are public."""

from typing import Literal, get_args

from brainconnect.domain.records import optional, record
from brainconnect.domain.refs import Ref
from brainconnect.domain.results import Candidate, Decided

Action = Literal["promote", "reject", "archive", "confirm", "edit"]
ACTIONS: tuple[Action, ...] = get_args(Action)


@record
class Group:
    """Proposals with one scope, source and author, oldest first."""

    scope: str
    # A file's name, or the origin of a capture.
    source: str
    author: str
    entries: tuple[int, ...]


@record
class Clash:
    """An open contradiction; `claim_a` was there first."""

    id: int
    claim_a: int
    claim_b: int


@record
class Inbox:
    """All that waits, as ids."""

    groups: tuple[Group, ...]
    contradictions: tuple[Clash, ...]
    # Promoted entries that were reported stale or wrong.
    rechecks: tuple[int, ...]


@record
class Quote:
    """What a source says where an entry cites it, with the lines around that."""

    source: str
    before: str
    text: str
    after: str


@record
class Twin:
    """A pending entry that says the same as another, in other words."""

    id: int
    text: str
    author: str
    proposed_by: str


@record
class Card:
    """An entry with all that a decision rests on. `seal` changes when any of that does."""

    entry: Candidate
    seal: str
    quotes: tuple[Quote, ...]
    twins: tuple[Twin, ...]
    times_proposed: int


@record
class Decision:
    """One choice about a card that was shown.

    To promote, each fact that the entry conflicts with must be in `supersedes` or `keeps`.
    """

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    ref: Ref
    seal: str
    action: Action
    supersedes: tuple[Ref, ...] = optional(())
    keeps: tuple[Ref, ...] = optional(())
    # Archived along with it, and otherwise rejected as its repeats.
    twins: tuple[Ref, ...] = optional(())
    # For an edit. None leaves a field as it is.
    text: str | None = optional(None)
    scope: str | None = optional(None)
    tags: tuple[str, ...] | None = optional(None)


@record
class Ruling:
    """An entry for each decision, in order. `undo` takes `decision`; it is None if all are held."""

    decision: int | None
    entries: tuple[Decided, ...]
