"""Every place, apart from the entries, where the ledger keeps text that might quote an entry."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from brainconnect.core.ledger.sources import page_source_ids
from brainconnect.core.model.quotation import Span
from brainconnect.core.model.text import sha256
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.erasure import redaction
from brainconnect.features.skills import erasure

# These remove all else that held the text of a source that has been blanked.
_AFTER_BLANKING_SOURCES = (
    "erase_passage_terms",
    "erase_passages",
    "erase_originals",
    "erase_escalations",
    "mark_erased_sources",
)


@dataclass(frozen=True)
class Place:
    # What a person is told that it is.
    label: str
    scope: str
    text: str
    # The statement that removes or rewrites it, and what names its row.
    statement: str
    row: dict[str, Any]
    # What tells it from anything that has the same ids in another ledger. Never its text.
    stamp: object

    @cached_property
    def key(self) -> str:
        """Names the place in this ledger and in its backups."""
        return sha256(json.dumps([self.statement, self.row, self.stamp]))[:16]

    @property
    def is_part_of_skill(self) -> bool:
        return self.statement == "put_skill"

    @property
    def is_source(self) -> bool:
        return self.statement == "blank_source"

    def still_holds(self, spans: list[Span]) -> bool:
        """False for a source from which these spans have been cut already."""
        return not (self.is_source and spans and redaction.black_out(self.text, spans) == self.text)


class Source(NamedTuple):
    id: int
    title: str | None
    location: str
    recorded_at: str
    # None unless it was added as a document.
    text_hash: str | None
    content: str | None
    about: str | None
    scope: str

    @property
    def is_capture(self) -> bool:
        return not self.location and self.text_hash is None

    @property
    def label(self) -> str:
        name = self.location or self.title
        return f"source_{self.id} ({name})" if name else f"source_{self.id}"

    @property
    def whole(self) -> Place:
        return self._place(self.label, self.content, "blank_source")

    @property
    def heading(self) -> Place:
        return self._place(f"the title of source_{self.id}", self.title, "blank_source_title")

    @property
    def summary(self) -> Place:
        about = json.loads(self.about or "{}")
        text = "\n".join([about.get("summary", ""), *about.get("questions", ())])
        return self._place(f"the summary of {self.label}", text, "set_document_about")

    def _place(self, label: str, text: str | None, statement: str) -> Place:
        stamp = self.recorded_at, self.location, self.text_hash
        return Place(label, self.scope, text or "", statement, {"id": self.id}, stamp)


def read_sources(tx: Transaction, ids: Sequence[int], besides: int = 0) -> list[Source]:
    """Those of these sources that are not the very words of an entry other than `besides`."""
    return [Source._make(row) for row in tx.rows("sources_to_search", ids=ids, besides=besides)]


def read_places(tx: Transaction) -> Iterator[Place]:
    """Every place that has any text."""
    for read in (_sources, _notes, _evidence, _escalations, _writeups, _skills):
        yield from (place for place in read(tx) if place.text)


def remove(
    tx: Transaction, found: Iterable[tuple[Place, list[Span]]], entry_id: int | None
) -> None:
    """Cut the spans out of each place, or remove it whole if there are none.

    Skills that change will rest on `entry_id`, and so have drifted.
    """
    has_blanked_source = False
    for place, spans in found:
        if place.is_part_of_skill:
            erasure.cut_field(tx, erasure.Field(**place.row), spans, entry_id)
        elif place.is_source and spans:
            redaction.cut_source(tx, place.row["id"], spans)
        elif place.is_source:
            tx.run(place.statement, **place.row)
            redaction.drop_summary(tx, place.row["id"])
            has_blanked_source = True
        elif place.statement == "set_document_about":
            redaction.drop_summary(tx, place.row["id"])
        else:
            tx.run(place.statement, **place.row)
    if has_blanked_source:
        for statement in _AFTER_BLANKING_SOURCES:
            tx.run(statement)


def _sources(tx: Transaction) -> Iterator[Place]:
    for ids in page_source_ids(tx):
        for source in read_sources(tx, ids):
            yield source.whole
            if source.text_hash is not None:
                yield from (source.heading, source.summary)


def _notes(tx: Transaction) -> Iterator[Place]:
    for seq, event_hash, entry_id, scope, note in tx.rows("notes_to_search"):
        label = f"a note on entry {entry_id}" if entry_id else f"the note of event {seq}"
        yield Place(label, scope, note, "delete_note", {"seq": seq}, event_hash)


def _evidence(tx: Transaction) -> Iterator[Place]:
    for entry_id, source_id, salt, scope, heading, pointer in tx.rows("evidence_to_search"):
        label = f"the evidence of entry {entry_id}"
        row = {"entry_id": entry_id, "source_id": source_id}
        yield Place(label, scope, heading or "", "blank_heading", row, salt)
        yield Place(label, scope, pointer or "", "blank_pointer", row, salt)


def _escalations(tx: Transaction) -> Iterator[Place]:
    for number, source_id, text_hash, scope, reason, proposal in tx.rows("escalations_to_search"):
        label, text = f"escalation {number} of source_{source_id}", f"{reason}\n{proposal or ''}"
        yield Place(label, scope, text.strip(), "blank_escalation", {"id": number}, text_hash)


def _writeups(tx: Transaction) -> Iterator[Place]:
    for kind, scope, name, created_at, description, body in tx.rows("writeups_to_search"):
        row = {"kind": kind, "scope": scope, "name": name}
        text = f"{description}\n{body}"
        yield Place(f"the write-up {name}", scope, text, "delete_writeup", row, created_at)


def _skills(tx: Transaction) -> Iterator[Place]:
    for skill, field, text in erasure.read_fields(tx):
        # An approved version changes only by erasing, and a draft's time changes with it.
        stamp = skill.uid, len(text), field.version or skill.updated_at
        label = f"the skill {skill.name}"
        yield Place(label, skill.scope, text, "put_skill", field._asdict(), stamp)
