"""The checks that a reviewer's decisions share. Each raises a refusal and changes nothing."""

from collections.abc import Container

from brainconnect.core.ledger import access, versions
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.entry import Entry, Status
from brainconnect.core.model.errors import InvalidRequest, StateConflict


def require_status(entry: Entry, *, outcome: str, allowed: tuple[Status, ...]) -> None:
    """Raise StateConflict unless the entry's status is allowed. `outcome` is for the message."""
    if entry.status not in allowed:
        state_now = f"already {outcome}" if entry.status == outcome else entry.status
        if entry.status in ("promoted", "rejected") and entry.reviewed_by:
            state_now += f" (by {entry.reviewed_by})"
        step = "promote" if entry.status == "pending" else "undo"
        raise StateConflict(
            f"{entry.ref} is {state_now}, and only a {' or '.join(allowed)} entry can be "
            f"{outcome}; see `brainconnect claims show {entry.id}`, or `{step} {entry.id}`."
        )


def require_replaceable(journal: Journal, old: Entry, new: Entry) -> None:
    """Raise unless `old` is a current fact and `new` is fit to supersede it."""
    now = journal.now
    if old.id == new.id:
        raise InvalidRequest(f"{old.ref} cannot supersede itself; name two different entries.")
    require_status(old, outcome="superseded", allowed=("promoted",))
    if old.superseded_by is not None:
        access.require_visible_scope(journal.actor, journal.tx.entry(old.superseded_by))
        raise StateConflict(
            f"{old.ref} already gives way to claim_{old.superseded_by}; supersede that one."
        )
    # An entry that has ended can only follow another that has, and needs a start to do so.
    if new.retired or (new.ended_by(now) and not (old.ended_by(now) and new.valid_from)):
        raise InvalidRequest(
            f"{new.ref} is no longer valid itself, so it cannot take over from {old.ref}; "
            "promote it on its own."
        )


def refuse_repeat(journal: Journal, entry: Entry, replaced_ids: Container[int]) -> None:
    """Refuse an entry if a current fact that it does not replace says the same in its scope."""
    for twin in versions.find_same_text(journal.tx, entry.text):
        is_duplicate = (
            versions.is_current(twin) and twin.scope == entry.scope and twin.overlaps(entry)
        )
        if is_duplicate and twin.id != entry.id and twin.id not in replaced_ids:
            raise InvalidRequest(
                f"{twin.ref} already says that in {entry.scope}; archive {entry.ref} instead."
            )
