"""What `erase` reports. The field names are public."""

from typing import Literal

from brainconnect.core.model.serialization import optional, record


@record
class Erased:
    """What an erasure did or, if it is only planned, would do; and where copies remain."""

    id: str
    status: Literal["erased", "planned"]
    backups: tuple[str, ...]
    files: tuple[str, ...]
    other_entries: tuple[str, ...]
    # The sources, write-ups and so on that go with the entry.
    removed: tuple[str, ...] = ()
    # Those that quote it and stay. `everywhere` removes them.
    quoted_in: tuple[str, ...] = ()
    warnings: tuple[str, ...] = optional(())
