"""Records and reads advice to reviewers, about an entry or a contradiction.

Advice is an event with a note, so it changes no state and is erased with its entry.
"""

from collections.abc import Iterable
from typing import Any

from brainconnect.core.ledger import access
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import Contradiction, Entry, Recommendation
from brainconnect.core.model.errors import StateConflict
from brainconnect.core.model.results import Advice
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.store.transaction import Transaction


def record_advice(
    journal: Journal,
    entry: Entry,
    recommendation: Recommendation,
    reason: str | None,
    *,
    confidence: float | None = None,
    quality: float | None = None,
    wording: str | None = None,
) -> None:
    """Record a recommendation about an entry, and a better wording if one is given."""
    if entry.status not in ("pending", "promoted"):
        raise StateConflict(f"{entry.ref} is {entry.status}, so it needs no advice.")
    details = {"recommendation": recommendation, "confidence": confidence, "quality": quality}
    set_details = {name: value for name, value in details.items() if value is not None}
    journal.append("advised", set_details, entry_id=entry.id, note=reason)
    if wording and wording != entry.text:
        journal.append("wording_suggested", {}, entry_id=entry.id, note=wording)


def read_latest_advice(tx: Transaction, actor: Actor, ids: Iterable[int]) -> dict[int, Advice]:
    """Return the latest advice about each of these entries that has any, by entry id.

    An agent gets none, because a reason may quote other people's proposals.
    """
    if not actor.may("advise"):
        return {}
    fields_by_entry: dict[int, dict[str, Any]] = {}
    for event in tx.events("latest_advice", ids=list(ids)):
        entry_id = event.entry_id or 0
        note = access.get_visible_note(tx, actor, event)
        if note:
            note = mask_secrets(note)
        if event.action == "wording_suggested":
            # It always follows the advice that it belongs to.
            fields_by_entry[entry_id]["wording"] = note
            continue
        details = event.details
        fields_by_entry[entry_id] = {
            "recommendation": details.get("recommendation"),
            "confidence": details.get("confidence"),
            "quality": details.get("quality"),
            "reason": note,
            "adviser": event.credited,
            "author": event.actor,
            "at": event.at,
        }
    return {entry_id: Advice(**fields) for entry_id, fields in fields_by_entry.items()}


def record_contradiction_advice(
    journal: Journal, contradiction: Contradiction, keep: int | None, reason: str | None
) -> None:
    """Record which side of an open contradiction to keep. With None, the advice is to keep both."""
    if contradiction.status != "open":
        raise StateConflict(
            f"Contradiction {contradiction.id} is {contradiction.status}; it needs no advice."
        )
    # The note names both sides, so `get_visible_note` hides it from a token that covers only one.
    first, second = f"claim_{contradiction.claim_a}", f"claim_{contradiction.claim_b}"
    if keep is None:
        choice = f"both {first} and {second}"
    elif keep == contradiction.claim_a:
        choice = f"{first} over {second}"
    else:
        choice = f"{second} over {first}"
    note = f"Keep {choice}. {reason or ''}".strip()
    journal.append(
        "adjudicated", {"about": contradiction.id}, entry_id=contradiction.claim_b, note=note
    )


def read_contradiction_advice(
    tx: Transaction, actor: Actor, contradiction: Contradiction
) -> str | None:
    """Return the latest advice about a contradiction, followed by its adviser's name."""
    for event in reversed(tx.events("events_of_entries", ids=[contradiction.claim_b])):
        if event.action == "adjudicated" and event.details["about"] == contradiction.id:
            note = access.get_visible_note(tx, actor, event)
            if note:
                return f"{mask_secrets(note)} ({event.credited})"
    return None
