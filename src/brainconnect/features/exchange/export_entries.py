"""Makes dossiers of stored entries. It is a way out, so everything is screened again."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from brainconnect.core.ledger import anchors
from brainconnect.core.ledger.sources import hash_content, hide_location
from brainconnect.core.model.entry import Citation, Contradiction, Entry
from brainconnect.core.model.event import Event
from brainconnect.core.model.refs import find_mentioned_ids
from brainconnect.core.safety.screen import Screen, mask_secrets
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.exchange.records import (
    ExportedCitation,
    ExportedContradiction,
    ExportedEntry,
    ExportedEvent,
)

# Squares an entry with its history in one ledger, and would mislead another.
RESTORED_ACTION = "restored"
ADVICE_ACTIONS = ("advised", "wording_suggested", "adjudicated")


def uid_from_proposal(proposal: Event) -> str:
    """The salted digest is unique to the entry, outlasts its erasure, and gives nothing away."""
    details = proposal.details
    return str(details.get("uid") or details["digest"][:16])


def find_uids(tx: Transaction, ids: Iterable[int]) -> dict[int, str]:
    return {
        one.entry_id or 0: uid_from_proposal(one)
        for one in tx.events("proposals_of", ids=list(ids))
    }


def load_ids_by_uid(tx: Transaction) -> dict[str, int]:
    return {uid_from_proposal(one): one.entry_id or 0 for one in tx.events("all_proposals")}


@dataclass
class EntryExporter:
    """`travels` says which entries leave. No note about any other does."""

    tx: Transaction
    travels: Callable[[Entry], bool]
    # Sources' text, paths on this machine and the librarian's advice can tell of other entries,
    # and anchored code belongs to its own repository.
    is_private: bool
    sources_sent: set[int] = field(default_factory=set)

    def pack(self, entries: list[Entry]) -> Iterator[ExportedEntry]:
        tx, ids = self.tx, [entry.id for entry in entries]
        citations = tx.citations(ids)
        salts: dict[int, str | None] = dict(tx.rows("entry_salts", ids=ids))
        cited = list({one.source_id for some in citations.values() for one in some})
        sources = {row[0]: row[1:] for row in tx.rows("source_stamps", ids=cited)}
        events = _group_by(tx.events("events_of_entries", ids=ids), "entry_id")
        found = tx.contradictions("all_contradictions_of", ids=ids)
        settling = tx.events("events_of_contradictions", ids=[one.id for one in found])
        told, contradictions = (
            _group_by(settling, "contradiction_id"),
            _group_by(found, "claim_a", "claim_b"),
        )
        places = _group_by(tx.rows("imports_of", ids=ids), 0)
        tied = anchors.read_anchors(tx, ids, with_code=self.is_private)
        for stored in entries:
            entry, shown = Screen("memory_recall").entry(stored, citations[stored.id])
            history = [one for one in events[entry.id] if self._tells(one)]
            others = _find_mentioned_ids(entry, history, contradictions[entry.id])
            yield ExportedEntry(
                uid=uid_from_proposal(history[0]),
                entry=entry,
                salt=salts[entry.id],
                sources=tuple(
                    self._support(stored, one, *sources[one.source_id])
                    for one in shown
                    if self.is_private or one.reviewed or entry.status == "pending"
                ),
                history=tuple(map(self._happening, history)),
                contradictions=tuple(
                    ExportedContradiction(
                        **one._asdict(), history=tuple(map(self._happening, told[one.id]))
                    )
                    for one in contradictions[entry.id]
                ),
                anchors=tuple(
                    replace(one.anchor, code=mask_secrets(one.anchor.code))
                    for one in tied[entry.id]
                ),
                others={str(i): uid for i, uid in sorted(find_uids(tx, others).items())}
                if others
                else {},
                imported=tuple(
                    sorted(
                        (path if self.is_private else hide_location(path), *rest)
                        for _, path, *rest in places[entry.id]
                    )
                ),
            )

    def _tells(self, event: Event) -> bool:
        return event.action != RESTORED_ACTION and (
            self.is_private or event.action not in ADVICE_ACTIONS
        )

    def _support(
        self, entry: Entry, cited: Citation, digest: str | None, at: str
    ) -> ExportedCitation:
        content = None
        is_the_entry = digest == hash_content(entry.text)
        if self.is_private and not is_the_entry and cited.source_id not in self.sources_sent:
            self.sources_sent.add(cited.source_id)
            content = self._text_of(cited)
        is_public = cited.location.startswith(("http://", "https://"))
        return ExportedCitation(
            source_id=cited.source_id,
            origin=cited.origin,
            recorded_at=at,
            location=mask_secrets(cited.location) if self.is_private or is_public else "",
            title=cited.title,
            hash=digest,
            content=content,
            evidence_type=cited.evidence_type,
            reviewed=cited.reviewed,
            heading=cited.heading,
            pointer=cited.pointer,
        )

    def _text_of(self, cited: Citation) -> str | None:
        citing = self.tx.entries("entries_with_source", id=cited.source_id)
        if not all(self.travels(one) or one.status == "erased" for one in citing):
            return None
        content = self.tx.value("source_text", id=cited.source_id)
        return content and mask_secrets(content)

    def _happening(self, event: Event) -> ExportedEvent:
        note = event.note
        if note:
            about = [event.subject, *event.details.get("between", ()), *find_mentioned_ids(note)]
            named = self.tx.entries_by_id(filter(None, about)).values()
            note = mask_secrets(note) if all(map(self.travels, named)) else None
        return ExportedEvent(
            seq=event.seq,
            at=event.at,
            actor=event.actor,
            action=event.action,
            details=event.details,
            decision=event.decision,
            subject=event.subject,
            undoes=event.undoes,
            note=note,
        )


def _find_mentioned_ids(
    entry: Entry, history: list[Event], contradictions: list[Contradiction]
) -> set[int]:
    named = {entry.replaces, entry.superseded_by, *(one.other(entry.id) for one in contradictions)}
    for event in history:
        details = event.details
        named |= {event.subject, details.get("successor"), *details.get("episodes", ())}
        named |= {details.get(side, {}).get("superseded_by") for side in ("before", "after")}
    return {one for one in named if one and one != entry.id}


def _group_by(rows: Iterable[Any], *keys: str | int) -> dict[int, list[Any]]:
    groups = defaultdict(list)
    for row in rows:
        for key in keys:
            groups[row[key] if isinstance(key, int) else getattr(row, key)].append(row)
    return groups
