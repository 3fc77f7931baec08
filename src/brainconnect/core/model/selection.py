"""Which entries a read may see."""

from brainconnect.core.model.entry import KINDS, THREAD_PREFIX, Confidence, Entry, Status
from brainconnect.core.model.scope import PERSONAL_PREFIX, is_in_scopes, is_personal
from brainconnect.core.model.serialization import record

# Before a client's name in the recall log: it was shown the entry, which is no sign of use.
LISTED_PREFIX = "listed:"
# The client's name in the recall log for entries that were only listed, which is no use of them.
LISTING_CLIENT = "listing"


@record
class Selection:
    """A caller's filter. `None` leaves a field unrestricted.

    The store applies it before search cuts to the best few. The ledger applies `admits` to what
    comes back, so a fault in an index can hide an entry but never show one.
    """

    statuses: tuple[Status, ...]
    scopes: tuple[str, ...] | None = None
    kinds: tuple[str, ...] | None = None
    # Any one of these, as a tag or as the entry's kind.
    tags: tuple[str, ...] | None = None
    # Pending entries have no reviewed confidence, so this does not apply to them.
    confidences: tuple[Confidence, ...] | None = None
    valid_at: str | None = None
    # Admit versions that a successor ended, though they are not valid at `valid_at`.
    with_replaced: bool = False
    # Admit only the pending entries that this name wrote, or that are in its personal scope.
    pending_author: str | None = None
    # Admit the conversations of these authors alone.
    conversations_of: tuple[str, ...] | None = None
    # Proposals that were taken back. Only the store can tell them, and an author never gets them.
    with_withdrawn: bool = False
    with_quarantined: bool = False
    without_tags: tuple[str, ...] = ()
    # Each of these is part of its text or of a tag, in any case. A line end can be part too.
    holding: tuple[str, ...] = ()
    only_owner: str | None = None
    only_replacing: int | None = None
    only_tier: str | None = None
    only_key: str | None = None
    only_external_id: str | None = None
    # By when it happened, or else when it was recorded. The end is exclusive.
    dated_from: str | None = None
    dated_until: str | None = None

    def covers(self, scope: str) -> bool:
        return is_in_scopes(scope, self.scopes)

    def admits(self, entry: Entry) -> bool:
        pending = entry.status == "pending"
        replaced = entry.status == "superseded" or entry.superseded_by is not None
        return (
            entry.status in self.statuses
            and self.covers(entry.scope)
            and (self.kinds is None or entry.kind in self.kinds)
            and (self.tags is None or not {entry.kind, *entry.tags}.isdisjoint(self.tags))
            and (self.confidences is None or pending or entry.confidence in self.confidences)
            and (
                self.valid_at is None
                or entry.valid_at(self.valid_at)
                or (self.with_replaced and replaced)
            )
            and (
                self.pending_author is None
                or not pending
                or is_owned_by(entry, self.pending_author)
            )
            and not is_others_conversation(entry, self.conversations_of)
            and (self.with_quarantined or not entry.withheld)
            and self._describes(entry)
        )

    def _describes(self, entry: Entry) -> bool:
        dated = entry.occurred_at or entry.recorded_at
        return (
            set(self.without_tags).isdisjoint(entry.tags)
            and all(part.casefold() in _wording(entry) for part in self.holding)
            and self.only_owner in (None, find_owner(entry.scope, entry.author))
            and self.only_replacing in (None, entry.replaces)
            and self.only_tier in (None, entry.tier)
            and self.only_key in (None, entry.key)
            and self.only_external_id in (None, entry.external_id)
            and (self.dated_from is None or self.dated_from <= dated)
            and (self.dated_until is None or dated < self.dated_until)
        )


def is_owned_by(entry: Entry, name: str) -> bool:
    """Whether an entry was written by this name, or is in its personal scope."""
    return entry.author == name or entry.scope == PERSONAL_PREFIX + name


def is_others_conversation(entry: Entry, authors: tuple[str, ...] | None) -> bool:
    """Whether an entry is an unreviewed episode or session that none of these authors owns.

    A lane is no conversation: it is written to be handed on, which takes a reviewer.
    """
    if authors is None or KINDS[entry.kind].statement or entry.verified_seq:
        return False
    if is_personal(entry.scope) or (entry.thread or "").startswith(THREAD_PREFIX):
        return False
    return entry.author not in authors


def find_owner(scope: str, author: str) -> str:
    """An entry in `user:NAME` is NAME's, whoever imported it."""
    return scope.removeprefix(PERSONAL_PREFIX) if is_personal(scope) else author


def _wording(entry: Entry) -> str:
    return "\n".join((entry.text, *entry.tags, "")).casefold()
