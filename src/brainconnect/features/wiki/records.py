"""What the wiki's operations return. The field names are those of `--json`, and they are public.

Every path is from the home down, with `/` between its parts.
"""

from dataclasses import dataclass

from brainconnect.core.model.serialization import optional, record


@record
class FileProblem:
    """A file that was not written, removed or committed. `reason` ends with the next step."""

    path: str
    reason: str


@record
class Rendered:
    """What a render did to the vault."""

    # The pages that were written.
    rendered: tuple[str, ...]
    # How many pages are new, different or removed.
    changed: int
    # The librarian's drafts: those whose facts have changed, and those whose facts still stand.
    needs_synthesis_review: tuple[str, ...]
    fresh: tuple[str, ...]
    removed: tuple[str, ...]
    # A person's files where a page would go, and pages that a person changed.
    kept: tuple[FileProblem, ...]
    failed: tuple[FileProblem, ...]
    vault: str
    pages: int
    facts: int


@record
class Digested:
    """The page of one day's decisions."""

    day: str
    path: str
    # Those promoted on that day that are still trusted.
    facts: int


@record
class Committed:
    """A commit in the home's repository. `commit` is null when nothing had changed."""

    commit: str | None
    files: int
    repository: str
    # Files that hold a secret, and folders that git cannot follow.
    left_out: tuple[FileProblem, ...]


@dataclass(frozen=True)
class LintFinding:
    """One thing that `lint` found, in the ledger or in the wiki."""

    check: str
    message: str
    entries: tuple[int, ...]
    # The file that it is about, from the home down.
    page: str | None = optional(None)
