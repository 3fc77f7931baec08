"""`Selection`, the filter that says which entries a read may see."""

from brainconnect.core.model.entry import KINDS, THREAD_PREFIX, Confidence, Entry, Status
from brainconnect.core.model.scope import PERSONAL_PREFIX, is_in_scopes, is_personal
from brainconnect.core.model.serialization import record

# Put before a client's name in the recall log when it was only shown the entry in a list or a
# preview. That does not count as use.
LISTED_PREFIX = "listed:"
# The client's name in the recall log for entries that a report only listed. That is not use either.
LISTING_CLIENT = "listing"


@record
class Selection:
    """A caller's filter. A field that is None restricts nothing.

    The store applies it in SQL before search keeps the best few. The ledger then applies `admits`
    to the results, so a fault in an index can hide an entry, but never reveal one.
    """

    statuses: tuple[Status, ...]
    scopes: tuple[str, ...] | None = None
    kinds: tuple[str, ...] | None = None
    # Any one of these, as a tag or as the entry's kind.
    tags: tuple[str, ...] | None = None
    # The same again, for a caller's own filter beside that of a profile.
    asked_tags: tuple[str, ...] | None = None
    # Pending entries have no reviewed confidence, so this does not apply to them.
    confidences: tuple[Confidence, ...] | None = None
    valid_at: str | None = None
    # Admit versions that a successor ended, though they are not valid at `valid_at`.
    with_replaced: bool = False
    # Admit only the pending entries that this name wrote, or that are in its personal scope.
    pending_author: str | None = None
    # Admit the conversations of these authors alone.
    conversations_of: tuple[str, ...] | None = None
    # Admit proposals that were retracted. Only the store knows which those are. A selection with a
    # `pending_author` never admits them.
    with_withdrawn: bool = False
    with_quarantined: bool = False
    without_tags: tuple[str, ...] = ()
    # Substrings that must each occur in the text or a tag, in any case. They may hold line ends.
    holding: tuple[str, ...] = ()
    # Admit only what one of these names wrote.
    authors: tuple[str, ...] | None = None
    only_ids: tuple[int, ...] | None = None
    only_owner: str | None = None
    only_replacing: int | None = None
    only_tier: str | None = None
    only_key: str | None = None
    only_external_id: str | None = None
    # By when it happened, or else when it was recorded. The end is exclusive.
    dated_from: str | None = None
    dated_until: str | None = None

    def covers(self, scope: str) -> bool:
        """Return whether the selection includes this scope."""
        return is_in_scopes(scope, self.scopes)

    def admits(self, entry: Entry) -> bool:
        """Return whether an entry passes the filter. `store/conditions.py` has this in SQL."""
        is_pending = entry.status == "pending"
        is_replaced = entry.status == "superseded" or entry.superseded_by is not None
        return (
            entry.status in self.statuses
            and self.covers(entry.scope)
            and (self.kinds is None or entry.kind in self.kinds)
            and _has_any_tag(entry, self.tags)
            and _has_any_tag(entry, self.asked_tags)
            and (self.confidences is None or is_pending or entry.confidence in self.confidences)
            and (
                self.valid_at is None
                or entry.valid_at(self.valid_at)
                or (self.with_replaced and is_replaced)
            )
            and (
                self.pending_author is None
                or not is_pending
                or is_owned_by(entry, self.pending_author)
            )
            and not is_others_conversation(entry, self.conversations_of)
            and (self.with_quarantined or not entry.withheld)
            and self._matches_details(entry)
        )

    def _matches_details(self, entry: Entry) -> bool:
        dated = entry.occurred_at or entry.recorded_at
        return (
            set(self.without_tags).isdisjoint(entry.tags)
            and all(part.casefold() in _searchable_text(entry) for part in self.holding)
            and (self.authors is None or entry.author in self.authors)
            and (self.only_ids is None or entry.id in self.only_ids)
            and self.only_owner in (None, find_owner(entry.scope, entry.author))
            and self.only_replacing in (None, entry.replaces)
            and self.only_tier in (None, entry.tier)
            and self.only_key in (None, entry.key)
            and self.only_external_id in (None, entry.external_id)
            and (self.dated_from is None or self.dated_from <= dated)
            and (self.dated_until is None or dated < self.dated_until)
        )


def is_owned_by(entry: Entry, name: str) -> bool:
    """Return whether an entry was written by this name, or is in its personal scope."""
    return entry.author == name or entry.scope == PERSONAL_PREFIX + name


def is_others_conversation(entry: Entry, authors: tuple[str, ...] | None) -> bool:
    """Return whether an entry is an unreviewed episode or session of someone else's.

    A lane's entries do not count, because they are written to be handed on, and a reviewer has to
    see them for that.
    """
    if authors is None or KINDS[entry.kind].statement or entry.verified_seq:
        return False
    if is_personal(entry.scope) or (entry.thread or "").startswith(THREAD_PREFIX):
        return False
    return entry.author not in authors


def find_owner(scope: str, author: str) -> str:
    """Return whose an entry is: its author's, or NAME's if it is in the scope `user:NAME`."""
    return scope.removeprefix(PERSONAL_PREFIX) if is_personal(scope) else author


def _has_any_tag(entry: Entry, tags: tuple[str, ...] | None) -> bool:
    return tags is None or not {entry.kind, *entry.tags}.isdisjoint(tags)


def _searchable_text(entry: Entry) -> str:
    return "\n".join((entry.text, *entry.tags, "")).casefold()
