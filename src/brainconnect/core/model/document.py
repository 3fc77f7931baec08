"""Raw material as the ledger keeps it. What callers are given is in `intake.py`."""

import json
from typing import Any, Literal, NamedTuple, get_args

from brainconnect.core.model.serialization import record

SourceStatus = Literal[
    "new", "extracted", "quarantined", "failed", "rejected", "outdated", "erased"
]
SOURCE_STATUSES: tuple[SourceStatus, ...] = get_args(SourceStatus)


class Document(NamedTuple):
    id: int
    origin: str
    # A file's path or a page's URL. In one scope, it has one version that is not outdated.
    location: str
    title: str
    status: SourceStatus
    recorded_at: str
    scope: str
    url: str | None
    mime_type: str
    author: str
    by_hand: int
    file_hash: str
    text_hash: str
    original_hash: str | None
    previous_id: int | None
    about_json: str

    @property
    def ref(self) -> str:
        return f"source_{self.id}"

    @property
    def about(self) -> dict[str, Any]:
        about: dict[str, Any] = json.loads(self.about_json)
        return about

    @property
    def cut_key(self) -> str:
        """Where `about` has the hashes of a text that an erasure has cut. No other text's fit."""
        return f"cut_from_{self.text_hash}"

    @property
    def hashes_since_cut(self) -> list[str]:
        """Of what was stored before the first cut, and after each. `text_hash` stays as it was."""
        return list(map(str, self.about.get(self.cut_key, ())))

    @property
    def hash(self) -> str:
        """Of what is stored now: the original if there is one, and otherwise the text."""
        cuts = self.hashes_since_cut
        return cuts[-1] if cuts else self.original_hash or self.text_hash

    @property
    def is_current(self) -> bool:
        return self.status in ("new", "extracted")

    @property
    def is_machine_made(self) -> bool:
        return self.origin == "autoresearch" or self.origin.startswith("session/")


class Passage(NamedTuple):
    id: int
    source_id: int
    line: int
    withheld: int
    done: int
    text: str


class DraftLink(NamedTuple):
    """An entry was drafted from a source, in which `quote` was found."""

    entry_id: int
    source_id: int
    confidence: float
    created: int
    quote: str | None


@record
class PassageHit:
    """Raw material that nobody has reviewed, so `trusted` is always false."""

    source_id: int
    source_title: str
    scope: str
    line: int
    text: str
    score: float
    trusted: bool = False
    kind: str = "passage"
