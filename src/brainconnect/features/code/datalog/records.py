"""A rule, as callers see it. The field names are public."""

from brainconnect.core.model.serialization import optional, record


@record
class Rule:
    """A named Datalog query. Each row that it finds is a violation."""

    name: str
    description: str
    body: str
    builtin: bool
    # A built-in rule has no entry, and so no scope.
    scope: str | None = optional(None)
    claim: str | None = optional(None)
    # Why it cannot run, which makes it fail.
    error: str | None = optional(None)
