"""Records of source documents, and of the passages that they are split into.

A document is raw material, such as a file or a web page, from which entries are drafted.
"""

import json
from typing import Any, Literal, NamedTuple, get_args

from brainconnect.core.model.serialization import record

SourceStatus = Literal[
    # Part of it has not yet been read for drafts.
    "new",
    # All of it has been read.
    "extracted",
    # All of it is withheld, as when a required safety engine could not run.
    "quarantined",
    # A bookmark that gave no text.
    "failed",
    # It is not extracted or searched, and later versions of it are skipped.
    "rejected",
    # Its file or page has a later version.
    "outdated",
    # Only its hashes remain, so that nothing but `add` brings it back.
    "erased",
]
SOURCE_STATUSES: tuple[SourceStatus, ...] = get_args(SourceStatus)


class Document(NamedTuple):
    """One version of a source that was added as raw material, without its text."""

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
    # 1 if a reviewer named this very file or page.
    by_hand: int
    # Hashes of the file as it was found, of the stored text, and of the stored original.
    file_hash: str
    text_hash: str
    original_hash: str | None
    # The version that this one replaced.
    previous_id: int | None
    about_json: str

    @property
    def ref(self) -> str:
        """The reference that users see, such as `source_7`."""
        return f"source_{self.id}"

    @property
    def about(self) -> dict[str, Any]:
        """The document's metadata."""
        about: dict[str, Any] = json.loads(self.about_json)
        return about

    @property
    def cut_key(self) -> str:
        """The key in `about` under which erasures record the hashes of this text.

        An erasure can cut an entry's words out of a source. The key includes the text's hash, so
        that hashes recorded for another text are never mistaken for this one's.
        """
        return f"cut_from_{self.text_hash}"

    @property
    def hashes_since_cut(self) -> list[str]:
        """The hash of what was stored before the first erasure, and then after each one.

        An erasure does not change `text_hash`.
        """
        return list(map(str, self.about.get(self.cut_key, ())))

    @property
    def hash(self) -> str:
        """The hash of what is stored now: the original if there is one, or else the text."""
        if cuts := self.hashes_since_cut:
            return cuts[-1]
        return self.original_hash or self.text_hash

    @property
    def is_current(self) -> bool:
        """Whether it is the latest version, and can be searched and drafted from."""
        return self.status in ("new", "extracted")

    @property
    def is_machine_made(self) -> bool:
        """Whether an agent wrote it, in a session or by automatic research."""
        return self.origin == "autoresearch" or self.origin.startswith("session/")


class Passage(NamedTuple):
    """A piece of a document's text. In order of id, its passages make up the whole text."""

    id: int
    source_id: int
    line: int
    # 1 if the safety scan keeps it from readers.
    withheld: int
    # 1 once it has been read for drafts.
    done: int
    text: str


class DraftLink(NamedTuple):
    """Links an entry to the source that it was drafted from, in which `quote` was found."""

    entry_id: int
    source_id: int
    confidence: float
    # 1 if extraction created the entry, and 0 if it only repeated an existing one.
    created: int
    quote: str | None


@record
class PassageHit:
    """A passage that a search found. Nobody has reviewed it, so `trusted` is always false."""

    source_id: int
    source_title: str
    scope: str
    line: int
    text: str
    score: float
    trusted: bool = False
    kind: str = "passage"
