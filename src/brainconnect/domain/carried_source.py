"""An added source with all that belongs to it, as an export carries it."""

from collections.abc import Mapping
from typing import Any

from brainconnect.domain.document import SourceStatus
from brainconnect.domain.records import record


@record
class CarriedSource:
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
    # The places, from 0, of the passages that the librarian has read.
    read: tuple[int, ...]
    # An entry's number, the draft's confidence, and whether extraction made the entry.
    drafts: tuple[tuple[int, float, bool], ...]
    # Status, reason and the librarian's proposal.
    escalations: tuple[tuple[str, str, str | None], ...]
