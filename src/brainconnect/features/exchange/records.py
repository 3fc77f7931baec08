"""The records in which entries and sources travel between ledgers.

Their field names are a stored format: exports and git mirrors hold them. Every id in them is the
sending ledger's. Only a `uid` means the same in every ledger.
"""

from collections.abc import Mapping
from dataclasses import field
from typing import Any

from brainconnect.core.model.anchors import Anchor
from brainconnect.core.model.document import SourceStatus
from brainconnect.core.model.entry import ContradictionStatus, Entry
from brainconnect.core.model.serialization import optional, record

# In a fact's Markdown file, these surround the generated links, which are no part of its text.
LINKS_START = "<!-- brainconnect: links -->"
LINKS_END = "<!-- brainconnect: end -->"


@record
class ExportedEvent:
    """An event, without its place in the hash chain."""

    seq: int = 0
    at: str
    actor: str
    action: str
    details: Mapping[str, Any] = field(default_factory=dict)
    decision: int | None = optional(None)
    subject: int | None = optional(None)
    undoes: int | None = optional(None)
    note: str | None = optional(None)


@record
class ExportedCitation:
    """A source, and how an entry cites it."""

    source_id: int
    origin: str
    recorded_at: str
    location: str = optional("")
    title: str | None = optional(None)
    hash: str | None = optional(None)
    # Where several entries cite a source, one of them brings its text.
    content: str | None = optional(None)
    evidence_type: str = "asserted"
    reviewed: bool = False
    heading: str | None = optional(None)
    pointer: str | None = optional(None)


@record
class ExportedContradiction:
    """A contradiction, which may come with either of its entries or with both."""

    id: int
    claim_a: int
    claim_b: int
    status: ContradictionStatus
    history: tuple[ExportedEvent, ...] = ()


@record
class ExportedEntry:
    """An entry with everything that belongs to it."""

    # Up to 32 lower-case hex digits, the same each time that the entry is sent.
    uid: str
    # Its `verified_seq` is above zero if it was ever promoted.
    entry: Entry
    salt: str | None = optional(None)
    sources: tuple[ExportedCitation, ...] = ()
    # If this has no `proposed` event, the proposal and review are made up from the entry's fields.
    history: tuple[ExportedEvent, ...] = ()
    contradictions: tuple[ExportedContradiction, ...] = optional(())
    anchors: tuple[Anchor, ...] = optional(())
    # The uid of each other entry that is mentioned above, by id. One in the same batch needs none.
    others: Mapping[str, str] = field(default_factory=dict)
    # The location, scope, identity and version of each row or passage that it was imported from.
    imported: tuple[tuple[str, ...], ...] = optional(())


@record
class ExportedSource:
    """A document that was added as a source, with how far the librarian has got with it."""

    id: int
    origin: str
    location: str
    title: str
    status: SourceStatus
    recorded_at: str
    hash: str
    scope: str
    url: str | None
    mime_type: str
    author: str
    by_hand: bool
    file_hash: str
    previous_id: int | None
    about: Mapping[str, Any]
    content: str
    # The file itself in base64, where it is not text.
    original: str | None
    # The positions, from 0, of the passages that the librarian has read.
    read: tuple[int, ...]
    # For each draft: the entry's id, its confidence, and whether extraction made the entry.
    drafts: tuple[tuple[int, float, bool], ...]
    # For each escalation: its status, its reason and the librarian's proposal.
    escalations: tuple[tuple[str, str, str | None], ...]
