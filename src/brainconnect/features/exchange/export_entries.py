"""Turns stored entries into `ExportedEntry` records, screening all text as any read does."""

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

# This event makes a restored entry's history agree with its state. It is true only of the ledger
# that wrote it, so it is never exported.
RESTORED_ACTION = "restored"
# The librarian's advice, which decides nothing.
ADVICE_ACTIONS = ("advised", "wording_suggested", "adjudicated")


def uid_from_proposal(proposal: Event) -> str:
    """Return an entry's uid, given its `proposed` event.

    It is normally the start of the salted digest, which is unique to the entry, survives its
    erasure, and reveals nothing of its text.
    """
    details = proposal.details
    return str(details.get("uid") or details["digest"][:16])


def find_uids(tx: Transaction, ids: Iterable[int]) -> dict[int, str]:
    """Return the uid of each of these entries, by id."""
    return {
        proposal.entry_id or 0: uid_from_proposal(proposal)
        for proposal in tx.events("proposals_of", ids=list(ids))
    }


def load_ids_by_uid(tx: Transaction) -> dict[str, int]:
    """Return the id of every entry in the ledger, by uid."""
    return {
        uid_from_proposal(proposal): proposal.entry_id or 0
        for proposal in tx.events("all_proposals")
    }


@dataclass
class EntryExporter:
    """Exports batches of entries, sending each source's text only once."""

    tx: Transaction
    # Says which entries leave the ledger. A note or source that concerns any other is left out.
    is_exported: Callable[[Entry], bool]
    # Whether to include sources' text, local paths, the librarian's advice and anchored code. The
    # first three can reveal other entries, and the code belongs to its own repository.
    is_private: bool
    sources_sent: set[int] = field(default_factory=set)

    def export(self, entries: list[Entry]) -> Iterator[ExportedEntry]:
        """Yield each entry with its sources, history, contradictions and anchors."""
        tx = self.tx
        ids = [entry.id for entry in entries]
        citations = tx.citations(ids)
        salts: dict[int, str | None] = dict(tx.rows("entry_salts", ids=ids))
        source_ids = list({cited.source_id for group in citations.values() for cited in group})
        hash_and_time = {row[0]: row[1:] for row in tx.rows("source_stamps", ids=source_ids)}
        events = _group_by(tx.events("events_of_entries", ids=ids), "entry_id")
        contradictions = tx.contradictions("all_contradictions_of", ids=ids)
        contradictions_by_entry = _group_by(contradictions, "claim_a", "claim_b")
        contradiction_ids = [contradiction.id for contradiction in contradictions]
        contradiction_events = _group_by(
            tx.events("events_of_contradictions", ids=contradiction_ids), "contradiction_id"
        )
        import_rows = _group_by(tx.rows("imports_of", ids=ids), 0)
        anchors_by_entry = anchors.read_anchors(tx, ids, with_code=self.is_private)

        for stored in entries:
            entry, screened_citations = Screen("memory_recall").entry(stored, citations[stored.id])
            history = [event for event in events[entry.id] if self._includes_event(event)]
            mentioned_ids = _find_mentioned_ids(entry, history, contradictions_by_entry[entry.id])
            mentioned_uids = find_uids(tx, mentioned_ids) if mentioned_ids else {}
            yield ExportedEntry(
                uid=uid_from_proposal(history[0]),
                entry=entry,
                salt=salts[entry.id],
                sources=tuple(
                    self._export_citation(stored, citation, *hash_and_time[citation.source_id])
                    for citation in screened_citations
                    if self.is_private or citation.reviewed or entry.status == "pending"
                ),
                history=tuple(map(self._export_event, history)),
                contradictions=tuple(
                    self._export_contradiction(
                        contradiction, contradiction_events[contradiction.id]
                    )
                    for contradiction in contradictions_by_entry[entry.id]
                ),
                anchors=tuple(
                    replace(anchored.anchor, code=mask_secrets(anchored.anchor.code))
                    for anchored in anchors_by_entry[entry.id]
                ),
                others={str(other_id): uid for other_id, uid in sorted(mentioned_uids.items())},
                imported=tuple(
                    sorted(
                        (path if self.is_private else hide_location(path), *rest)
                        for _, path, *rest in import_rows[entry.id]
                    )
                ),
            )

    def _includes_event(self, event: Event) -> bool:
        if event.action == RESTORED_ACTION:
            return False
        return self.is_private or event.action not in ADVICE_ACTIONS

    def _export_contradiction(
        self, contradiction: Contradiction, events: list[Event]
    ) -> ExportedContradiction:
        history = tuple(map(self._export_event, events))
        return ExportedContradiction(**contradiction._asdict(), history=history)

    def _export_citation(
        self, entry: Entry, cited: Citation, digest: str | None, recorded_at: str
    ) -> ExportedCitation:
        content = None
        is_entry_text = digest == hash_content(entry.text)
        if self.is_private and not is_entry_text and cited.source_id not in self.sources_sent:
            self.sources_sent.add(cited.source_id)
            content = self._read_source_text(cited)
        is_web_page = cited.location.startswith(("http://", "https://"))
        return ExportedCitation(
            source_id=cited.source_id,
            origin=cited.origin,
            recorded_at=recorded_at,
            location=mask_secrets(cited.location) if self.is_private or is_web_page else "",
            title=cited.title,
            hash=digest,
            content=content,
            evidence_type=cited.evidence_type,
            reviewed=cited.reviewed,
            heading=cited.heading,
            pointer=cited.pointer,
        )

    def _read_source_text(self, cited: Citation) -> str | None:
        """Return a source's masked text, unless an entry that is not exported cites it too."""
        citing = self.tx.entries("entries_with_source", id=cited.source_id)
        if not all(self.is_exported(entry) or entry.status == "erased" for entry in citing):
            return None
        content: str | None = self.tx.value("source_text", id=cited.source_id)
        return mask_secrets(content) if content else content

    def _export_event(self, event: Event) -> ExportedEvent:
        """Convert an event, dropping its note if that concerns an entry that is not exported."""
        note = event.note
        if note:
            mentioned_ids = [
                event.subject,
                *event.details.get("between", ()),
                *find_mentioned_ids(note),
            ]
            mentioned = self.tx.entries_by_id(filter(None, mentioned_ids)).values()
            note = mask_secrets(note) if all(map(self.is_exported, mentioned)) else None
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
    """Return the ids of the other entries that an entry's exported record refers to."""
    ids = {entry.replaces, entry.superseded_by}
    ids |= {contradiction.other(entry.id) for contradiction in contradictions}
    for event in history:
        details = event.details
        ids |= {event.subject, details.get("successor"), details.get("original")}
        ids |= {*details.get("episodes", ()), *details.get("parts", ())}
        ids |= {details.get(side, {}).get("superseded_by") for side in ("before", "after")}
    return {other_id for other_id in ids if other_id and other_id != entry.id}


def _group_by(rows: Iterable[Any], *keys: str | int) -> dict[int, list[Any]]:
    """List the rows under the value of each key, which is an attribute's name or an index."""
    groups = defaultdict(list)
    for row in rows:
        for key in keys:
            groups[row[key] if isinstance(key, int) else getattr(row, key)].append(row)
    return groups
