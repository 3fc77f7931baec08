"""What the operations on decisions and contacts return. The field names are public."""

from collections.abc import Mapping
from typing import Any

from brainconnect.core.model.entry import Status
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.serialization import optional, record
from brainconnect.core.model.text_fields import DETAILS, LAST_CONTACT, WARMTH

# The labelled lines of a contact's text, in the order in which they are written.
CONTACT_LABELS = ("Relationship", "Notes", "Email", "Phone", WARMTH, LAST_CONTACT, DETAILS)
WARMTHS = ("1", "2", "3", "4", "5")


@record
class NotedDecision:
    """What was decided and why. Act on it only if `trusted` is true."""

    id: str
    title: str
    rationale: str | None
    alternatives: tuple[str, ...]
    context: str | None
    status: Status
    trusted: bool
    scope: str
    at: str
    tags: tuple[str, ...] = optional(())
    doubts: tuple[str, ...] = optional(())


@record
class DecisionList:
    """Decisions, newest first, with warnings about any that were left out."""

    decisions: tuple[NotedDecision, ...]
    warnings: tuple[str, ...]


@record
class Contact:
    """A person. `warmth` runs from 1, a stranger, to 5, someone close."""

    id: str
    name: str
    context: str | None
    relationship: str | None
    warmth: int | None
    last_contact: str | None
    email: str | None
    phone: str | None
    notes: str | None
    metadata: Mapping[str, Any]
    status: Status
    trusted: bool
    scope: str
    tags: tuple[str, ...] = optional(())
    doubts: tuple[str, ...] = optional(())


@record
class ContactList:
    """Contacts by name, with warnings about any that were left out."""

    contacts: tuple[Contact, ...]
    warnings: tuple[str, ...]


def validate_warmth(value: object) -> str:
    """Return a warmth as it is written in an entry, or refuse one that is not from 1 to 5."""
    if str(value) not in WARMTHS:
        raise InvalidRequest("The warmth must be a whole number from 1 (distant) to 5 (close).")
    return str(value)
