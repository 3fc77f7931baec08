"""What `backup`, `restore` and `transfer` return. The field names are public, as in `--json`."""

from collections.abc import Mapping

from brainconnect.core.model.errors import StateConflict
from brainconnect.core.model.serialization import record


@record
class BackedUp:
    """A backup that was made. `head` is the hash of the last event, and `size` is in bytes."""

    path: str
    source: str
    made_at: str
    entries: int
    events: int
    head: str
    size: int
    verified: bool


@record
class Restored:
    """A restore that was done. `entries`, `events` and `head` are the backup's.

    The restore adds events after them.
    """

    path: str
    target: str
    # None for a ledger's own file, which does not say.
    made_at: str | None
    entries: int
    events: int
    head: str
    # Where the ledger that was replaced is kept.
    safety_backup: str | None
    # Entries that were erased after the backup was made, and have not come back.
    erased_again: tuple[int, ...]
    warnings: tuple[str, ...]


@record
class Transferred:
    """A copy to another database. `head` is the hash of the last event, the same in both."""

    source: str
    target: str
    entries: int
    events: int
    head: str
    # How many rows of each table were copied.
    rows: Mapping[str, int]
    verified: bool
    warnings: tuple[str, ...]


class WouldReplace(StateConflict):
    """The ledger is not empty, and nobody has said that it may be replaced."""

    def __init__(self, at_stake: str) -> None:
        super().__init__(f"{at_stake} To replace it, add --yes; a copy of it is kept first.")
        # What would be replaced, in sentences for a prompt.
        self.at_stake = at_stake
