"""What exporting and erasing a user return. The field names are public."""

from collections.abc import Mapping
from typing import Any

from brainconnect.core.model.serialization import record


@record
class UserExport:
    """All that the ledger holds on one user of an application."""

    scope: str
    exported_at: str
    # Oldest first, each as a line of `export` has it.
    entries: tuple[Mapping[str, Any], ...]


@record
class UserErased:
    """How much went when a user was erased, and where copies may remain."""

    entries: int
    sources: int
    # Whether the database's freed space was cleared too.
    scrubbed: bool
    warnings: tuple[str, ...]
