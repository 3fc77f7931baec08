"""Every place, apart from the entries, where the ledger keeps text that might quote an entry."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from brainconnect.core.ledger.sources import page_source_ids
from brainconnect.core.model.quotation import Span
from brainconnect.core.model.text import sha256
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.erasure import redaction
from brainconnect.features.skills.erasure import SkillField, cut_skill_field, read_skill_fields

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
    """One piece of stored text, such as a source or a note, and how to remove it."""

    # What it is called in a report.
    label: str
    scope: str
    text: str
    # The SQL statement that removes or rewrites it, and the parameters that select its row.
    statement: str
    row: dict[str, Any]
    # What tells it from anything that has the same ids in another ledger. Never its text.
    identity: object

    @cached_property
    def key(self) -> str:
        """A hash that names the place in this ledger and in its backups.

        Records of erasures store it, so renaming a statement or a parameter would orphan them.
        """
        return sha256(json.dumps([self.statement, self.row, self.identity]))[:16]

    @property
    def is_part_of_skill(self) -> bool:
        """Whether this is a field of a skill."""
        return self.statement == "put_skill"

    @property
    def is_source(self) -> bool:
        """Whether this is the content of a source."""
        return self.statement == "blank_source"

    def still_holds(self, spans: list[Span]) -> bool:
        """Return False for a source from which these spans have been cut already."""
        if self.is_source and spans:
            return redaction.black_out(self.text, spans) != self.text
        return True

    def without_text(self) -> "Place":
        """Return a copy to keep in a list. The text of many places may not fit in memory."""
        return replace(self, text="")


# A place, and the spans to cut out of it. With no spans, all of it goes.
Cut = tuple[Place, list[Span]]


class SourceRow(NamedTuple):
    """A stored source, as `sources_to_search` gives it."""

    id: int
    title: str | None
    location: str
    recorded_at: str
    # None unless it was added as a document.
    text_hash: str | None
    content: str | None
    # JSON, with what a model said of a document.
    about: str | None
    scope: str

    @property
    def is_document(self) -> bool:
        """Whether it was added as a document, and is not only kept as an entry's evidence."""
        return self.text_hash is not None

    @property
    def is_capture(self) -> bool:
        """Whether it is only the text that somebody captured."""
        return not self.location and not self.is_document

    @property
    def content_place(self) -> Place:
        """The place that is its text."""
        return self._make_place(self._label, self.content, "blank_source")

    @property
    def title_place(self) -> Place:
        """The place that is its title."""
        return self._make_place(f"the title of source_{self.id}", self.title, "blank_source_title")

    @property
    def summary_place(self) -> Place:
        """The place that is a model's summary of it, with the questions that it answers."""
        about = json.loads(self.about or "{}")
        text = "\n".join([about.get("summary", ""), *about.get("questions", ())])
        return self._make_place(f"the summary of {self._label}", text, "set_document_about")

    @property
    def _label(self) -> str:
        name = self.location or self.title
        return f"source_{self.id} ({name})" if name else f"source_{self.id}"

    def _make_place(self, label: str, text: str | None, statement: str) -> Place:
        identity = (self.recorded_at, self.location, self.text_hash)
        return Place(label, self.scope, text or "", statement, {"id": self.id}, identity)


def read_sources(tx: Transaction, ids: Sequence[int], besides: int = 0) -> list[SourceRow]:
    """Return these sources, without the captures of any entry but the one with the id `besides`.

    A capture's source is the very text of its entry, and goes only when that entry is erased.
    """
    return [SourceRow._make(row) for row in tx.rows("sources_to_search", ids=ids, besides=besides)]


def read_places(tx: Transaction) -> Iterator[Place]:
    """Yield every place in the ledger that has any text."""
    readers = (
        _read_source_places,
        _read_notes,
        _read_evidence,
        _read_escalations,
        _read_writeups,
        _read_skills,
    )
    for read in readers:
        yield from (place for place in read(tx) if place.text)


def apply_cuts(tx: Transaction, cuts: Iterable[Cut], entry_id: int | None) -> None:
    """Cut the spans out of each place, or remove it whole if there are none.

    Skills that change will rest on `entry_id`, and so count as drifted.
    """
    has_blanked_source = False
    for place, spans in cuts:
        if place.is_part_of_skill:
            cut_skill_field(tx, SkillField(**place.row), spans, entry_id)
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


def _read_source_places(tx: Transaction) -> Iterator[Place]:
    for ids in page_source_ids(tx):
        for source in read_sources(tx, ids):
            yield source.content_place
            if source.is_document:
                yield source.title_place
                yield source.summary_place


def _read_notes(tx: Transaction) -> Iterator[Place]:
    for seq, event_hash, entry_id, scope, note in tx.rows("notes_to_search"):
        label = f"a note on entry {entry_id}" if entry_id else f"the note of event {seq}"
        yield Place(label, scope, note, "delete_note", {"seq": seq}, event_hash)


def _read_evidence(tx: Transaction) -> Iterator[Place]:
    for entry_id, source_id, salt, scope, heading, pointer in tx.rows("evidence_to_search"):
        label = f"the evidence of entry {entry_id}"
        row = {"entry_id": entry_id, "source_id": source_id}
        yield Place(label, scope, heading or "", "blank_heading", row, salt)
        yield Place(label, scope, pointer or "", "blank_pointer", row, salt)


def _read_escalations(tx: Transaction) -> Iterator[Place]:
    for number, source_id, text_hash, scope, reason, proposal in tx.rows("escalations_to_search"):
        label = f"escalation {number} of source_{source_id}"
        text = f"{reason}\n{proposal or ''}".strip()
        yield Place(label, scope, text, "blank_escalation", {"id": number}, text_hash)


def _read_writeups(tx: Transaction) -> Iterator[Place]:
    for kind, scope, name, created_at, description, body in tx.rows("writeups_to_search"):
        row = {"kind": kind, "scope": scope, "name": name}
        text = f"{description}\n{body}"
        yield Place(f"the write-up {name}", scope, text, "delete_writeup", row, created_at)


def _read_skills(tx: Transaction) -> Iterator[Place]:
    for skill, field, text in read_skill_fields(tx):
        # An approved version changes only by erasing, and a draft's time changes with it.
        identity = (skill.uid, len(text), field.version or skill.updated_at)
        label = f"the skill {skill.name}"
        yield Place(label, skill.scope, text, "put_skill", field._asdict(), identity)
