"""Records of the review inbox: what waits for a person, and what they decide about it.

The field names are public.
"""

from collections.abc import Mapping
from typing import Literal

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.refs import Ref
from brainconnect.core.model.results import Candidate, Decided
from brainconnect.core.model.serialization import optional, record, to_json

Action = Literal["promote", "reject", "archive", "confirm", "edit", "anchor", "unanchor"]
# The optional fields of `Decision` that each action uses.
_FIELDS: dict[Action, tuple[str, ...]] = {
    "promote": ("supersedes", "keeps", "twins"),
    "reject": ("twins",),
    "archive": ("twins",),
    "confirm": (),
    "edit": ("text", "scope", "tags", "supersedes", "keeps"),
    "anchor": ("anchors",),
    "unanchor": ("anchors",),
}


@record
class Group:
    """Proposals with one scope, source and author: the most needed first, and then the oldest."""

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
class RivalIds:
    """Two trusted facts of which the newer may replace the older."""

    older: int
    newer: int


@record
class Inbox:
    """The ids of everything that waits for review."""

    groups: tuple[Group, ...]
    contradictions: tuple[Clash, ...]
    # Promoted entries that were reported stale or wrong, or whose code has changed.
    rechecks: tuple[int, ...]
    # The proposals that agents have needed, the most needed first. Their cards say why.
    needed: tuple[int, ...] = optional(())
    # Pairs of trusted facts of which the newer may replace the older, the likeliest first.
    rivals: tuple[RivalIds, ...] = optional(())


@record
class Quote:
    """What a source says where an entry cites it, with the lines around that."""

    source: str
    before: str
    text: str
    after: str


@record
class Peer:
    """Another pending entry, which repeats or opposes the one on a card."""

    id: int
    text: str
    author: str
    proposed_by: str


@record
class Card:
    """An entry with everything that a reviewer needs in order to decide about it.

    `seal` is a hash of what was shown. A decision sends it back, and is refused if any of that has
    changed since.
    """

    entry: Candidate
    seal: str
    quotes: tuple[Quote, ...]
    # Pending entries that say the same in other words (`twins`), or disagree (`opponents`).
    twins: tuple[Peer, ...]
    opponents: tuple[Peer, ...]
    times_proposed: int
    # Advice on the entry's open contradictions, by the reference of the other entry in each.
    rulings: Mapping[str, str]
    # If it is a proposal that seems to hold several facts: the parts to offer for `split`.
    parts: tuple[str, ...] = optional(())
    # If it is a promoted fact: the doubts with which agents are given it.
    doubts: tuple[str, ...] = optional(())
    # One of those does more than point to another entry.
    doubted: bool = optional(False)
    # Those of the scopes on the card in which the caller may not change what is trusted.
    read_only_scopes: tuple[str, ...] = optional(())


@record
class Decision:
    """One choice about a card that was shown.

    To promote, each fact that the entry conflicts with must be in `supersedes` or `keeps`, unless
    that is only `suspected`. These two and `twins` take only entries that were on the card.
    An edit that would make a fact contradict another is held until that is in one of the two.
    """

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    ref: Ref
    seal: str
    action: Action
    supersedes: tuple[Ref, ...] = optional(())
    keeps: tuple[Ref, ...] = optional(())
    # Pending repeats. They are archived if the entry is, and otherwise rejected.
    twins: tuple[Ref, ...] = optional(())
    # For an edit. None leaves a field as it is.
    text: str | None = optional(None)
    scope: str | None = optional(None)
    tags: tuple[str, ...] | None = optional(None)
    # For `anchor` and `unanchor`. To anchor, each must be a file or symbol that `learn` has read.
    anchors: tuple[str, ...] = optional(())

    def __post_init__(self) -> None:
        # Accept one value in place of a list. Otherwise "12" would be read as entries 1 and 2.
        for name in ("supersedes", "keeps", "twins", "tags", "anchors"):
            value = getattr(self, name)
            if value is not None:
                values = (value,) if isinstance(value, str | int) else tuple(value)
                object.__setattr__(self, name, values)

    def check(self) -> None:
        """Refuse a field that the action would ignore."""
        if (allowed := _FIELDS.get(self.action)) is None:
            raise InvalidRequest(f"Unknown action; use one of: {', '.join(_FIELDS)}.")
        fields_set = set(to_json(self)) - {"ref", "seal", "action"}
        if unused := fields_set.difference(allowed):
            raise InvalidRequest(f"To {self.action}, leave out {' and '.join(sorted(unused))}.")
        if self.action == "edit" and not fields_set & {"text", "scope", "tags"}:
            raise InvalidRequest("Nothing to change; give a text, a scope or tags.")


@record
class Ruling:
    """The result of `decide`, `split` or `settle`, with each entry that it was about, in order.

    `decision` is the number to give to `undo`. It is None if no entry was changed.
    """

    decision: int | None
    entries: tuple[Decided, ...]
