"""What waits for a person, and what they decide about it. The field names are public."""

from collections.abc import Mapping
from typing import Literal

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.refs import Ref
from brainconnect.core.model.results import Candidate, Decided
from brainconnect.core.model.serialization import optional, record, to_json

Action = Literal["promote", "reject", "archive", "confirm", "edit", "anchor", "unanchor"]
_FIELDS: dict[Action, tuple[str, ...]] = {
    "promote": ("supersedes", "keeps", "twins"),
    "reject": ("twins",),
    "archive": ("twins",),
    "confirm": (),
    "edit": ("text", "scope", "tags"),
    "anchor": ("anchors",),
    "unanchor": ("anchors",),
}


@record
class Group:
    """Proposals with one scope, source and author, oldest first."""

    scope: str
    # A file's name, or who a capture says proposed it.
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
    # Promoted entries that were reported stale or wrong, or whose code has changed.
    rechecks: tuple[int, ...]


@record
class Quote:
    """What a source says where an entry cites it, with the lines around that."""

    source: str
    before: str
    text: str
    after: str


@record
class Peer:
    """Another pending entry."""

    id: int
    text: str
    author: str
    proposed_by: str


@record
class Card:
    """An entry with all that a decision rests on. `seal` stands for all of that."""

    entry: Candidate
    seal: str
    quotes: tuple[Quote, ...]
    # Those that say the same in other words, and those that disagree.
    twins: tuple[Peer, ...]
    opponents: tuple[Peer, ...]
    times_proposed: int
    # Advice on each of its open contradictions that has any, by the other side's reference.
    rulings: Mapping[str, str]


@record
class Decision:
    """One choice about a card that was shown.

    To promote, each fact that the entry conflicts with must be in `supersedes` or `keeps`. These
    two and `twins` take only entries that were on the card.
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
    # To anchor, each is a file or symbol that `learn` has read.
    anchors: tuple[str, ...] = optional(())

    def __post_init__(self) -> None:
        # One value will do for a list, and "12" must not be read as entries 1 and 2.
        for name in ("supersedes", "keeps", "twins", "tags", "anchors"):
            if (value := getattr(self, name)) is not None:
                vars(self)[name] = (value,) if isinstance(value, str | int) else tuple(value)

    def check(self) -> None:
        """Refuse a field that the action would ignore."""
        if (allowed := _FIELDS.get(self.action)) is None:
            raise InvalidRequest(f"Unknown action; use one of: {', '.join(_FIELDS)}.")
        given = set(to_json(self)) - {"ref", "seal", "action"}
        if unused := given.difference(allowed):
            raise InvalidRequest(f"To {self.action}, leave out {' and '.join(sorted(unused))}.")
        if self.action == "edit" and not given:
            raise InvalidRequest("Nothing to change; give a text, a scope or tags.")


@record
class Ruling:
    """An entry for each decision, in order. `undo` takes `decision`; it is None if all are held."""

    decision: int | None
    entries: tuple[Decided, ...]
