"""Sources and what is drawn from them. The field names are those of `--json`, and are public."""

from typing import Literal

from brainconnect.core.model.document import SourceStatus
from brainconnect.core.model.serialization import optional, record

Outcome = Literal["added", "updated", "unchanged", "known", "skipped", "failed"]


@record
class SourceDetail:
    """A source, with its summary and how much of it has been read."""

    id: int
    title: str
    # Where it was read from.
    path: str
    url: str | None
    origin: str
    scope: str
    status: SourceStatus
    mime_type: str
    hash: str
    ingested_at: str
    author: str
    category: str | None
    tags: tuple[str, ...]
    passages: int
    # Passages that await extraction, and those that the safety scan keeps from any model.
    unread: int
    withheld: int
    # The id of its earlier version.
    previous: int | None = optional(None)
    summary: str | None = optional(None)
    questions: tuple[str, ...] = optional(())
    problem: str | None = optional(None)


@record
class Added:
    """What became of one file or page. With `known`, `source_id` is the one that has its text."""

    file: str
    outcome: Outcome
    origin: str
    source_id: int | None = None
    mime_type: str | None = None
    warning: str | None = None
    # The folder that it was found in.
    source: str | None = optional(None)
    # Trusted facts that were drawn from its earlier version, and now wait for a re-check.
    rechecks: tuple[int, ...] = optional(())


@record
class Piece:
    """The next unread stretch of a source: its passages `first` to `last`. It is untrusted."""

    source_id: int
    title: str
    first: int
    last: int
    text: str
    # How many passages are unread, counting this piece's.
    unread: int


@record
class Dropped:
    """A claim that was not filed. `number` counts from 1."""

    number: int
    reason: str


@record
class Filed:
    """What became of the claims in one extraction."""

    source_id: int
    # New proposals, and entries that were there already.
    claims: tuple[int, ...]
    repeats: tuple[int, ...]
    dropped: tuple[Dropped, ...]
    escalated: bool
    status: SourceStatus


@record
class Escalation:
    """A source whose extraction needs a person's look. `proposal` is the librarian's advice."""

    id: int
    source_id: int
    source_title: str
    reason: str
    status: Literal["open", "closed"]
    proposal: str | None


@record
class Evidence:
    """A source's file under `raw/`. `moved` says that this call wrote it."""

    source_id: int
    bucket: str
    old_path: str
    new_path: str
    moved: bool
    error: str | None = optional(None)


@record
class Held:
    """A draft that the gate did not promote, and why."""

    id: int
    reasons: tuple[str, ...]


@record
class Gated:
    """What the gate promoted and held, or in a dry run would have."""

    dry_run: bool
    promoted: tuple[int, ...]
    held: tuple[Held, ...]
    # The number of the decision, for `undo`.
    decision: int | None = optional(None)


@record
class WebPage:
    """One result of a web search."""

    title: str
    url: str
    snippet: str
