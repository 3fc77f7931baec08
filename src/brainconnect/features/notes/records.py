"""Decisions and contacts, as they are read from their entries' text."""

from collections.abc import Mapping
from typing import Any

from brainconnect.core.model.entry import Status
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.serialization import optional, record
from brainconnect.core.model.text_fields import DETAILS, LAST_CONTACT, WARMTH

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


@record
class DecisionList:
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


@record
class ContactList:
    contacts: tuple[Contact, ...]
    warnings: tuple[str, ...]


def validate_warmth(value: object) -> str:
    if str(value) not in WARMTHS:
        raise InvalidRequest("The warmth must be a whole number from 1 (distant) to 5 (close).")
    return str(value)
