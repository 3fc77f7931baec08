"""What adding a user's messages, and exporting and erasing a user, return."""

from collections.abc import Mapping
from typing import Any

from brainconnect.core.model.serialization import record
from brainconnect.features.transcripts.records import Statement, TurnsAdded


@record
class ProposedStatement(Statement):
    """A sentence of a message that was proposed."""

    id: str


@record
class MessagesAdded(TurnsAdded):
    """What became of some messages: how many were stored as episodes, and what was proposed."""

    proposals: tuple[ProposedStatement, ...]


@record
class UserExport:
    """All that the ledger holds on one user of an application."""

    scope: str
    exported_at: str
    # Oldest first, each as a line of `export` has it.
    entries: tuple[Mapping[str, Any], ...]


@record
class UserErased:
    """How much went when a user was erased, and where copies may remain."""

    entries: int
    sources: int
    # Whether the database's freed space was cleared too.
    scrubbed: bool
    warnings: tuple[str, ...]
