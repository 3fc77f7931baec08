"""What `setup` did to a client's configuration. The field names are public."""

from typing import Any, Literal

from brainconnect.core.model.serialization import record


@record
class FileChange:
    path: str
    action: Literal["created", "updated", "deleted", "unchanged"]
    # Our entries in it afterwards. The file's other content may hold secrets, and is left out.
    entries: dict[str, Any]
    backup: str | None


@record
class RoundTrip:
    tool: str
    # How many tools the server offered.
    tools: int


@record
class SetUp:
    client: str
    scope: str
    dry_run: bool
    removed: bool
    files: tuple[FileChange, ...]
    round_trip: RoundTrip | None
    notes: tuple[str, ...]
    next_step: str | None
