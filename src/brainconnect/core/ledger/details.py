"""Describes entries and contradictions in full, with their history, as a reviewer reads them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from brainconnect.core.ledger import (
    access,
    advice,
    anchor_changes,
    anchors,
    uncertain,
    verdicts,
    versions,
)
from brainconnect.core.ledger.compare import compare
from brainconnect.core.ledger.conflicts import find_open_contradictions
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import CONFIDENCE, Contradiction, Entry, is_trusted
from brainconnect.core.model.event import Event, drop_undone
from brainconnect.core.model.results import ClaimDetail, Decided, Dispute, HistoryLine, Reader
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.times import format_moment
from brainconnect.core.safety.screen import Screen, mask_secrets, screen_text_for_reader
from brainconnect.core.store.transaction import Transaction


def describe_decided(
    tx: Transaction, actor: Actor, ids: Sequence[int], held: Mapping[int, str] | None = None
) -> list[Decided]:
    """Describe entries as they stand at the end of a decision.

    `held` has, by entry id, the reason why a batch left an entry as it was.
    """
    entries = tx.entries_by_id(ids)
    disputed = find_open_contradictions(tx, list(ids))
    anchor_names = anchors.read_anchor_names(tx, entries, actor)
    rival_refs = _find_rival_refs(tx, actor, entries)
    described = []
    for entry_id in ids:
        entry = entries[entry_id]
        predecessors = _find_visible_predecessors(tx, actor, entry.id)
        warnings = versions.describe_expiry(entry)
        for old in predecessors:
            warnings += _warn_of_lost_coverage(old, entry)
        contradictions = access.filter_contradictions(tx, actor, disputed.get(entry.id, []))
        was_promoted = entry.status in ("promoted", "superseded")
        described.append(
            Decided(
                id=entry.ref,
                text=screen_text_for_reader(entry),
                status=entry.status,
                confidence=entry.confidence,
                scope=entry.scope,
                trusted=is_trusted(entry, contradicted=entry.id in disputed),
                promoted_by=entry.reviewed_by if was_promoted else None,
                tags=() if entry.withheld else entry.tags,
                tier=entry.tier,
                anchors=() if entry.withheld else anchor_names.get(entry.id, ()),
                supersedes=tuple(old.ref for old in predecessors),
                superseded_texts=tuple(map(screen_text_for_reader, predecessors)),
                warnings=tuple(warnings),
                contradictions=tuple(
                    describe_contradiction(tx, actor, pair) for pair in contradictions
                ),
                rivals=tuple(rival_refs.get(entry.id, ())),
                held=held.get(entry.id) if held else None,
            )
        )
    return described


def describe_contradiction(tx: Transaction, actor: Actor, contradiction: Contradiction) -> Dispute:
    """Describe a contradiction with both of its texts. The caller must be able to see both."""
    entry_a, entry_b = tx.entry(contradiction.claim_a), tx.entry(contradiction.claim_b)
    text_a, text_b = mask_secrets(entry_a.text), mask_secrets(entry_b.text)
    events = tx.events("events_of_contradictions", ids=[contradiction.id])
    closing = None if contradiction.status == "open" else events[-1]
    return Dispute(
        **contradiction._asdict(),
        resolution=access.get_visible_note(tx, actor, closing) if closing else None,
        proposal=advice.read_contradiction_advice(tx, actor, contradiction),
        resolved_at=closing.at if closing else None,
        resolved_by=closing.credited if closing else None,
        text_a=text_a,
        text_b=text_b,
        scope_a=entry_a.scope,
        scope_b=entry_b.scope,
        reason=compare(text_a, text_b).reason if text_a and text_b else None,
        uncertain=uncertain.is_uncertain(tx, contradiction),
    )


def describe_claim(
    tx: Transaction, actor: Actor, stored: Entry, *, with_history: bool
) -> ClaimDetail:
    """Describe one entry in full, with its secrets masked.

    `with_history` adds its events and its anchors' diffs. A contradiction that the caller may not
    see is not listed, but still makes the entry untrusted.
    """
    screen = Screen("memory_recall")
    entry, citations = screen.entry(stored, tx.citations([stored.id])[stored.id])
    all_contradictions = tx.contradictions("contradictions_of", ids=[entry.id])
    contradictions = access.filter_contradictions(tx, actor, all_contradictions)
    contradicted = any(dispute.status == "open" for dispute in all_contradictions)
    described = [describe_contradiction(tx, actor, dispute) for dispute in contradictions]
    events = tx.events("events_of_entries", ids=[entry.id])
    events += tx.events("events_of_contradictions", ids=[dispute.id for dispute in contradictions])
    events.sort()
    standing = drop_undone(events)
    promotion = next((event for event in standing if event.action == "promoted"), None)
    verified_at = next((event.at for event in events if event.seq == entry.verified_seq), None)
    verdicts = [event.details["feedback"] for event in events if event.action == "feedback"]
    history = [_describe_event(tx, actor, event) for event in events] if with_history else []
    successor = _find_visible_successor(tx, actor, entry)
    return ClaimDetail(
        id=entry.ref,
        text=entry.text,
        status=entry.status,
        trusted=is_trusted(entry, contradicted=contradicted),
        kind=entry.kind,
        confidence=entry.confidence,
        confidence_numeric=CONFIDENCE[entry.confidence],
        scope=entry.scope,
        origin=citations[0].origin if citations else None,
        author=entry.author,
        proposed_by=entry.proposed_by,
        tags=entry.tags,
        created_at=entry.recorded_at,
        reviewed_at=entry.reviewed_at,
        learned_at=entry.recorded_at,
        last_verified_at=verified_at,
        valid_from=entry.valid_from,
        valid_until=entry.valid_until,
        promoted_by=promotion.credited if promotion else None,
        external_id=entry.external_id,
        sources=tuple(
            {
                "source_id": citation.source_id,
                "evidence_type": citation.evidence_type,
                "quote_or_pointer": citation.pointer,
                "origin": citation.origin,
                "title": citation.heading or citation.title,
            }
            for citation in citations
        ),
        feedback=Counter(verdicts),
        history=tuple(history),
        from_candidate=f"candidate_{entry.id}" if promotion else None,
        superseded_by=successor,
        superseded_reason=tuple(
            {
                "by": successor,
                "reason": access.get_visible_note(tx, actor, event),
                "by_whom": event.credited,
                "at": event.at,
            }
            for event in standing
            # If the successor is hidden from the caller, so is the reason.
            if event.action == "superseded" and (successor or not entry.superseded_by)
        ),
        supersedes=tuple(old.ref for old in _find_visible_predecessors(tx, actor, entry.id)),
        contradictions=tuple(
            {
                "id": dispute.id,
                "with": f"claim_{contradiction.other(entry.id)}",
                "status": dispute.status,
                "resolution": dispute.resolution,
            }
            for contradiction, dispute in zip(contradictions, described, strict=True)
        ),
        expired=versions.is_expired(entry),
        key=entry.key,
        tier=entry.tier,
        recalled=tuple(
            Reader(actor=reader, client=client, times=count, last_at=last_at)
            for reader, client, count, last_at in tx.rows("recalls_of", entry_id=entry.id)
        ),
        at=entry.occurred_at,
        thread=entry.thread,
        metadata=entry.data or None,
        anchors=anchor_changes.describe_anchors(tx, actor, entry.id, with_diffs=with_history),
        safety=screen.report,
    )


def _find_rival_refs(
    tx: Transaction, actor: Actor, entries: Mapping[int, Entry]
) -> dict[int, list[str]]:
    """Return the references of each current fact's rivals that the caller may see, by its id."""
    current_ids = [entry.id for entry in entries.values() if versions.is_current(entry)]
    suspicions = verdicts.read_suspicions(tx, current_ids)
    others = tx.entries_by_id(each.other_id for each in suspicions)
    refs: dict[int, list[str]] = {}
    for each in suspicions:
        other = others[each.other_id]
        if each.outcome == "outdates" and versions.is_current(other) and actor.sees(other.scope):
            refs.setdefault(each.entry_id, []).append(other.ref)
    return refs


def _warn_of_lost_coverage(old: Entry, new: Entry) -> Iterator[str]:
    """Yield a warning for each place or time in which neither version of a fact is recalled."""
    if new.scope not in (old.scope, GLOBAL):
        yield f"{old.ref} was in {old.scope}, where {new.ref} does not take its place."
    if new.status == "promoted" and new.valid_until and not new.superseded_by:
        end = format_moment(new.valid_until)
        yield f"{new.ref} ends on {end}, and {old.ref} does not come back then."


def _find_visible_predecessors(tx: Transaction, actor: Actor, entry_id: int) -> list[Entry]:
    return [old for old in tx.entries("predecessors", id=entry_id) if actor.sees(old.scope)]


def _find_visible_successor(tx: Transaction, actor: Actor, entry: Entry) -> str | None:
    """Return the reference of the entry that supersedes this one, if the caller may see it."""
    successor_id = entry.superseded_by
    if successor_id and access.can_see_entry_scope(tx, actor, successor_id):
        return f"claim_{successor_id}"
    return None


def _drop_hidden_details(tx: Transaction, actor: Actor, details: dict[str, Any]) -> dict[str, Any]:
    """Return an event's details without the digest, or scopes and entries that are not visible."""

    def is_hidden(name: str, value: Any) -> bool:
        if name in ("superseded_by", "successor", "original") and value:
            return not access.can_see_entry_scope(tx, actor, value)
        if name == "parts":
            return not all(access.can_see_entry_scope(tx, actor, part) for part in value)
        return name == "scope" and not actor.sees(value)

    return {
        name: _drop_hidden_details(tx, actor, value) if isinstance(value, dict) else value
        for name, value in details.items()
        if name != "digest" and not is_hidden(name, value)
    }


def _describe_event(tx: Transaction, actor: Actor, event: Event) -> HistoryLine:
    details = _drop_hidden_details(tx, actor, event.details)
    if event.undoes:
        details["undoes"] = event.undoes
    if event.contradiction_id:
        details["contradiction"] = event.contradiction_id
    note = access.get_visible_note(tx, actor, event)
    return HistoryLine(
        seq=event.seq,
        at=event.at,
        actor=event.actor,
        action=event.action,
        details=details,
        note=mask_secrets(note) if note else None,
    )
