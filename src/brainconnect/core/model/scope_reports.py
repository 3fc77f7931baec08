"""What the operations on whole scopes report. The field names are those of `--json`."""

from brainconnect.core.model.serialization import record


@record
class ScopeSummary:
    """A scope, and how many of its entries the caller can read."""

    scope: str
    promoted: int
    pending: int


@record
class ScopesInUse:
    """Of some scopes, the spellings that hold anything, and those that the caller may not use."""

    held: tuple[str, ...]
    out_of_reach: tuple[str, ...]


@record
class ScopeMoved:
    """`superseded` counts the facts that gave way to a later one with their key or text."""

    old: str
    new: str
    entries: int
    sources: int
    skills: int
    superseded: int
    contradictions: int
    warnings: tuple[str, ...]
