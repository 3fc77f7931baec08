"""What waits for a reviewer as a whole document, and what a checkout reports of one.

The field names are public.
"""

from typing import Literal

from brainconnect.core.model.anchors import AnchorState
from brainconnect.core.model.results import Candidate
from brainconnect.core.model.serialization import optional, record

DocumentAction = Literal["promote", "reject", "archive"]


@record
class WaitingDocument:
    """One version of an imported file, whose passages wait for one decision."""

    # What `document_card` takes. It changes when the version's passages do.
    id: str
    # Its path in its repository, or else from the folder that was imported.
    name: str
    scope: str
    # Part of the file is trusted already, and this version differs from that.
    is_change: bool
    # The pending passages that a decision on the whole is about, in the file's order.
    passages: tuple[int, ...]
    # Trusted passages that this version no longer has. Promoting it makes them history.
    removed: tuple[int, ...]
    # Pending passages that conflict or are quarantined. Each has a card of its own.
    held: tuple[int, ...]
    # A hash of all that. A decision sends it back, and is refused if any of it has changed.
    seal: str
    # Why it is ahead of the rest of the queue, such as "would have answered a recall".
    need: str | None = optional(None)
    # The caller may not change what is trusted in its scope, and so cannot promote it.
    read_only: bool = optional(False)


@record
class ShownPassage:
    """A passage as a card shows it. Its entry's text is `heading: text`."""

    id: int
    heading: str
    text: str


@record
class DocumentCard:
    """A waiting document, with all the text that promoting it would make trusted."""

    document: WaitingDocument
    passages: tuple[ShownPassage, ...]
    held: tuple[Candidate, ...]
    # Whose import or checkout has this version.
    reported_by: tuple[str, ...]
    tags: tuple[str, ...] = optional(())
    # For a change: the trusted text against the new. Each line starts with `-`, `+`, a space, or
    # `@ ` for a heading.
    diff: str | None = optional(None)
    # The file was deleted or moved, or no instruction file pulls it in any more.
    is_gone: bool = optional(False)
    # Its status says that it no longer holds, so promoting files it as history.
    retired: bool = optional(False)


@record
class SealedDocument:
    """Names a document as it was shown."""

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    id: str
    seal: str


@record
class DocumentRuling:
    """The result of `decide_documents`. `decision` is for `undo`, or None if nothing changed."""

    decision: int | None
    documents: int
    # How many passages were promoted, rejected or archived, and how many became history.
    decided: int
    retired: int
    # Why a document or a passage was left as it was.
    held: tuple[str, ...] = optional(())


@record
class PassageState:
    """What the ledger knows of one passage in the caller's checkout."""

    entry_id: int
    # The version of the file for which `state` holds. It is empty if the file was gone.
    file_hash: str
    state: AnchorState


@record
class FollowedDocument:
    """An imported file, with what a client needs to tell whether it has changed."""

    location: str
    # As its passages' anchors have them.
    repository: str
    path: str
    passages: tuple[PassageState, ...]
    # It is in no repository, but this user imported it from `location` on the ledger's own disk.
    is_on_disk: bool = optional(False)
    # The newest version that a person has trusted, and whether this checkout last reported it.
    trusted_hash: str = optional("")
    trusted_commit: str = optional("")
    had_trusted: bool = optional(False)
    # The instruction file that pulled that version in with `@path`.
    included_by: str = optional("")


@record
class Following:
    """The documents that some entries are passages of, and which entries are anchored to code."""

    documents: tuple[FollowedDocument, ...]
    with_code: tuple[int, ...]


@record
class DocumentReport:
    """An imported file as a checkout has it now."""

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    location: str
    repository: str
    path: str
    # Both are empty if the file is gone.
    text: str
    file_hash: str
    checkout: str = optional("")
    commit: str = optional("")
    # The newest trusted version has not been here, so the lack of it is no change to review.
    may_be_behind: bool = optional(False)
