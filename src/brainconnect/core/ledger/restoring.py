"""Brings an archived entry back, under the checks that a promotion has."""

from dataclasses import replace

from brainconnect.core.ledger import (
    access,
    conflicts,
    review_scan,
    state,
    verdicts,
    versions,
)
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.entry import KINDS, Entry, Status
from brainconnect.core.model.errors import InvalidRequest, SafetyRefused, StateConflict
from brainconnect.core.model.scope import GLOBAL

# Not "restored", which marks an entry that came from an export.
ACTION = "unarchived"


def restore(journal: Journal, entry: Entry) -> Entry:
    """Give an archived entry the status that it had, so a proposal goes back to the queue.

    It replaces nothing: a fact that has taken its key or its text since is a reason to refuse, and
    one that conflicts with it opens a contradiction.
    """
    if entry.status != "archived":
        raise StateConflict(f"{entry.ref} is {entry.status}; only an archived entry is restored.")
    # The checks come before any change, so that a batch can skip a refused entry.
    restored = replace(entry, status=_find_earlier_status(journal, entry))
    access.require_may_change(journal.actor, restored)
    if restored.status != "superseded":
        _refuse_twin(journal, restored)
    if restored.status != "pending":
        _require_safe(journal, entry)
    if restored.status == "promoted" and not journal.actor.may_change(GLOBAL):
        for fact in conflicts.find_unjudged_conflicts(journal, restored):
            access.require_may_dispute(journal.actor, fact)

    restored = state.change(journal, entry, ACTION, note=journal.note, status=restored.status)
    if restored.status == "promoted":
        conflicts.open_contradictions(journal, restored)
        _mark_other_versions_as_rivals(journal, restored)
    elif restored.status == "pending":
        conflicts.record_challenges(journal, restored)
    return restored


def _find_earlier_status(journal: Journal, entry: Entry) -> Status:
    if not entry.verified_seq:
        return "pending"
    ending = versions.find_last_event(journal.tx, entry, "superseded")
    was_replaced = entry.superseded_by is not None or ending is not None
    if entry.retired or (was_replaced and entry.ended_by(journal.now)):
        return "superseded"
    return "promoted"


def _refuse_twin(journal: Journal, entry: Entry) -> None:
    """Refuse an entry whose text has come into its scope again while it was archived."""
    if not KINDS[entry.kind].statement:
        return
    for twin in versions.find_same_text(journal.tx, entry.text):
        is_live = versions.is_current(twin) or twin.status == entry.status == "pending"
        is_alike = (twin.scope, twin.key) == (entry.scope, entry.key) and twin.overlaps(entry)
        if is_live and is_alike:
            raise InvalidRequest(
                f"{twin.ref} already says that in {entry.scope}, so {entry.ref} stays archived."
            )


def _require_safe(journal: Journal, entry: Entry) -> None:
    """Scan an entry as its promotion did. The refusal's advice differs, as no override is taken."""
    try:
        review_scan.pass_safety_check(journal, entry, None)
    except SafetyRefused as refusal:
        raise SafetyRefused(
            f"The safety scan stops {entry.ref}, so it stays archived; add it again in other "
            "words.",
            refusal.safety,
        ) from None


def _mark_other_versions_as_rivals(journal: Journal, entry: Entry) -> None:
    """Make rivals of an entry and each of its versions that is current too."""
    tx = journal.tx
    ids = [entry.replaces, *(row[0] for row in tx.rows("linked_to", id=entry.id))]
    for other in tx.entries_by_id(filter(None, ids)).values():
        if versions.is_current(other) and other.id != entry.superseded_by:
            verdicts.mark_as_rivals(tx, entry.id, other.id)
