"""What the git mirror reports. The field names are those of `--json`, and they are public."""

from typing import Literal

from brainconnect.core.model.reports import Remark
from brainconnect.core.model.serialization import optional, record

# How the remote's history stood to ours. `diverged`: each had commits that the other lacked.
HistoryRelation = Literal[
    "no remote", "unreachable", "up to date", "pulled", "diverged", "rewritten"
]
EditOutcome = Literal[
    "added", "superseded", "archived", "changed", "settled", "pending", "conflict", "ignored"
]
PullOutcome = Literal["pulled new commits", "up to date", "no remote", "not set up", "failed"]
# The answer to deletions that wait for a confirmation.
Deletions = Literal["archive", "keep"]


@record
class MirrorEdit:
    """A person's change to one file, and what came of it."""

    file: str
    author: str
    outcome: EditOutcome
    id: str | None
    message: str


@record
class HeldDeletion:
    """One of many facts whose files were deleted at once. It stands until that is confirmed."""

    file: str
    author: str
    id: str


@record
class Synced:
    """The result of a sync. `ok` is false if there is an `error`, or anything in `problems`.

    A problem is a file that could not be read, or many deletions that this sync has held back.
    """

    ok: bool
    folder: str
    remote: str | None
    branch: str
    # With none, every scope but the `user:` ones.
    scopes: tuple[str, ...]
    episodes: bool
    with_proposals: bool
    with_contacts: bool
    review_edits: bool
    history: HistoryRelation
    # Entries that came from another ledger's commits, or were brought up to date by them.
    restored: int
    edits: tuple[MirrorEdit, ...]
    held_deletions: tuple[HeldDeletion, ...]
    written: int
    removed: int
    commit: str
    pushed: bool
    problems: tuple[Remark, ...]
    warnings: tuple[str, ...]
    error: str | None = optional(None)


@record
class Woken:
    """The result of `wake`. The counts are those of the caller's scopes."""

    woke: int
    mirror: PullOutcome
    curated_facts: int
    raw_backlog: int
    open_contradictions: int
    librarian_last_run: str | None
    last_curation_secs_ago: int | None
    mirror_error: str | None = optional(None)
