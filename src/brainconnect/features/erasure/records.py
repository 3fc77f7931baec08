"""What `erase` returns. The field names are those of `--json`, and are public."""

from typing import Literal

from brainconnect.core.model.serialization import optional, record


@record
class Erased:
    """What an erasure did or, if it is only planned, would do; and where copies remain."""

    id: str
    status: Literal["erased", "planned"]
    # The backups that still hold it.
    backups: tuple[str, ...]
    # The files that it came from. Importing one again brings it back.
    files: tuple[str, ...]
    # The entries that quote it or are other versions of it. They stay.
    other_entries: tuple[str, ...]
    # The sources, write-ups and so on that go with the entry.
    removed: tuple[str, ...] = ()
    # Those that quote it and stay. `everywhere` removes them.
    quoted_in: tuple[str, ...] = ()
    warnings: tuple[str, ...] = optional(())
