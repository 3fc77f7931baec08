"""Advice is an event with a note, so it changes nothing and is erased with its entry."""

from collections.abc import Iterable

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
    if entry.status not in ("pending", "promoted"):
        raise StateConflict(f"{entry.ref} is {entry.status}, so it needs no advice.")
    details = {"recommendation": recommendation, "confidence": confidence, "quality": quality}
    given = {name: value for name, value in details.items() if value is not None}
    journal.append("advised", given, entry_id=entry.id, note=reason)
    if wording and wording != entry.text:
        journal.append("wording_suggested", {}, entry_id=entry.id, note=wording)


def read_latest_advice(tx: Transaction, actor: Actor, ids: Iterable[int]) -> dict[int, Advice]:
    """A reason may quote other people's proposals, so an agent is given none."""
    fields: dict[int, dict[str, object]] = {}
    for event in tx.events("latest_advice", ids=list(ids)) if actor.may("advise") else ():
        note, details = access.get_visible_note(tx, actor, event), event.details
        if event.action == "wording_suggested":
            fields[event.entry_id or 0]["wording"] = note and mask_secrets(note)
            continue
        fields[event.entry_id or 0] = {
            **{name: details.get(name) for name in ("recommendation", "confidence", "quality")},
            "reason": note and mask_secrets(note),
            "adviser": event.credited,
            "author": event.actor,
            "at": event.at,
        }
    return {entry_id: Advice(**given) for entry_id, given in fields.items()}  # type: ignore[arg-type]


def record_contradiction_advice(
    journal: Journal, contradiction: Contradiction, keep: int | None, reason: str | None
) -> None:
    if contradiction.status != "open":
        raise StateConflict(
            f"Contradiction {contradiction.id} is {contradiction.status}; it needs no advice."
        )
    # With both sides named, the note is hidden from a token that covers only one.
    first, second = f"claim_{contradiction.claim_a}", f"claim_{contradiction.claim_b}"
    way = {None: f"both {first} and {second}", contradiction.claim_a: f"{first} over {second}"}
    note = f"Keep {way.get(keep, f'{second} over {first}')}. {reason or ''}".strip()
    journal.append(
        "adjudicated", {"about": contradiction.id}, entry_id=contradiction.claim_b, note=note
    )


def read_contradiction_advice(tx: Transaction, contradiction: Contradiction) -> str | None:
    for event in reversed(tx.events("events_of_entries", ids=[contradiction.claim_b])):
        if (
            event.action == "adjudicated"
            and event.details["about"] == contradiction.id
            and event.note
        ):
            return f"{mask_secrets(event.note)} ({event.credited})"
    return None
