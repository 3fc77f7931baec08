"""What `setup` did to a client's configuration. The field names are public, as in `--json`."""

from typing import Any, Literal

from brainconnect.core.model.serialization import record


@record
class FileChange:
    """What was done, or in a dry run would be done, to one of the client's files."""

    path: str
    action: Literal["created", "updated", "deleted", "unchanged"]
    # Our entries in it afterwards. The file's other content may hold secrets, and is left out.
    entries: dict[str, Any]
    backup: str | None


@record
class RoundTrip:
    """A test in which the configured server started and answered a call of `tool`."""

    tool: str
    # How many tools the server offered.
    tools: int


@record
class SetUp:
    """The report of connecting a client, or of disconnecting it."""

    client: str
    scope: str
    dry_run: bool
    removed: bool
    files: tuple[FileChange, ...]
    round_trip: RoundTrip | None
    notes: tuple[str, ...]
    next_step: str | None
