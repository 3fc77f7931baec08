"""Entries and contradictions as a reviewer reads them, with their history."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from brainconnect.core.ledger import access, advice, anchor_changes, anchors, versions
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
    """Describe entries as they stand at the end of a decision."""
    entries, disputed = tx.entries_by_id(ids), find_open_contradictions(tx, list(ids))
    tied = anchors.read_anchor_names(tx, entries, actor)
    older = {entry_id: _predecessors(tx, actor, entry_id) for entry_id in entries}
    return [
        Decided(
            id=entry.ref,
            text=screen_text_for_reader(entry),
            status=entry.status,
            confidence=entry.confidence,
            scope=entry.scope,
            trusted=is_trusted(entry, contradicted=entry.id in disputed),
            promoted_by=entry.reviewed_by if entry.status in ("promoted", "superseded") else None,
            tags=() if entry.withheld else entry.tags,
            tier=entry.tier,
            anchors=() if entry.withheld else tied.get(entry.id, ()),
            supersedes=tuple(old.ref for old in older[entry.id]),
            warnings=(
                *versions.describe_expiry(entry),
                *(warning for old in older[entry.id] for warning in _what_is_lost(old, entry)),
            ),
            contradictions=tuple(
                describe_contradiction(tx, one)
                for one in access.filter_contradictions(tx, actor, disputed.get(entry.id, []))
            ),
            held=(held or {}).get(entry.id),
        )
        for entry in (entries[entry_id] for entry_id in ids)
    ]


def _what_is_lost(old: Entry, new: Entry) -> Iterator[str]:
    if new.scope not in (old.scope, GLOBAL):
        yield f"{old.ref} was in {old.scope}, where {new.ref} does not take its place."
    if new.status == "promoted" and new.valid_until and not new.superseded_by:
        end = format_moment(new.valid_until)
        yield f"{new.ref} ends on {end}, and {old.ref} does not come back then."


def describe_contradiction(tx: Transaction, contradiction: Contradiction) -> Dispute:
    a, b = tx.entry(contradiction.claim_a), tx.entry(contradiction.claim_b)
    first, second = mask_secrets(a.text), mask_secrets(b.text)
    events = tx.events("events_of_contradictions", ids=[contradiction.id])
    closing = None if contradiction.status == "open" else events[-1]
    return Dispute(
        **contradiction._asdict(),
        resolution=closing and closing.note,
        proposal=advice.read_contradiction_advice(tx, contradiction),
        resolved_at=closing and closing.at,
        resolved_by=closing and closing.credited,
        text_a=first,
        text_b=second,
        scope_a=a.scope,
        scope_b=b.scope,
        reason=compare(first, second).reason if first and second else None,
    )


def describe_claim(
    tx: Transaction, actor: Actor, stored: Entry, *, with_history: bool
) -> ClaimDetail:
    screen = Screen("memory_recall")
    entry, citations = screen.entry(stored, tx.citations([stored.id])[stored.id])
    everywhere = tx.contradictions("contradictions_of", ids=[entry.id])
    contradictions = access.filter_contradictions(tx, actor, everywhere)
    described = [describe_contradiction(tx, one) for one in contradictions]
    events = tx.events("events_of_entries", ids=[entry.id])
    events += tx.events("events_of_contradictions", ids=[one.id for one in contradictions])
    events.sort()
    standing = drop_undone(events)
    promotion = next((event for event in standing if event.action == "promoted"), None)
    successor = _successor(tx, actor, entry)
    return ClaimDetail(
        id=entry.ref,
        text=entry.text,
        status=entry.status,
        trusted=is_trusted(entry, contradicted=any(one.status == "open" for one in everywhere)),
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
        last_verified_at=next((e.at for e in events if e.seq == entry.verified_seq), None),
        valid_from=entry.valid_from,
        valid_until=entry.valid_until,
        promoted_by=promotion and promotion.credited,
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
        feedback=Counter(e.details["feedback"] for e in events if e.action == "feedback"),
        history=tuple(_line(tx, actor, event) for event in events) if with_history else (),
        from_candidate=promotion and f"candidate_{entry.id}",
        superseded_by=successor,
        superseded_reason=tuple(
            {
                "by": successor,
                "reason": access.get_visible_note(tx, actor, event),
                "by_whom": event.credited,
                "at": event.at,
            }
            for event in standing
            if event.action == "superseded" and (successor or not entry.superseded_by)
        ),
        supersedes=tuple(old.ref for old in _predecessors(tx, actor, entry.id)),
        contradictions=tuple(
            {
                "id": one.id,
                "with": f"claim_{contradiction.other(entry.id)}",
                "status": one.status,
                "resolution": one.resolution,
            }
            for contradiction, one in zip(contradictions, described, strict=True)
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


def _predecessors(tx: Transaction, actor: Actor, entry_id: int) -> list[Entry]:
    return [old for old in tx.entries("predecessors", id=entry_id) if actor.sees(old.scope)]


def _successor(tx: Transaction, actor: Actor, entry: Entry) -> str | None:
    successor = entry.superseded_by
    return (
        f"claim_{successor}"
        if successor and access.can_see_entry_scope(tx, actor, successor)
        else None
    )


def _within_reach(tx: Transaction, actor: Actor, details: dict[str, Any]) -> dict[str, Any]:
    """An event's details, less the scopes and entries that a token does not cover."""

    def is_hidden(name: str, value: Any) -> bool:
        if name in ("superseded_by", "successor") and value:
            return not access.can_see_entry_scope(tx, actor, value)
        return name == "scope" and not actor.sees(value)

    return {
        name: _within_reach(tx, actor, value) if isinstance(value, dict) else value
        for name, value in details.items()
        if name != "digest" and not is_hidden(name, value)
    }


def _line(tx: Transaction, actor: Actor, event: Event) -> HistoryLine:
    details = _within_reach(tx, actor, event.details)
    if event.undoes:
        details["undoes"] = event.undoes
    if event.contradiction_id:
        details["contradiction"] = event.contradiction_id
    return HistoryLine(
        seq=event.seq,
        at=event.at,
        actor=event.actor,
        action=event.action,
        details=details,
        note=mask_secrets(note) if (note := access.get_visible_note(tx, actor, event)) else None,
    )
