"""What `audit` and `exposure` return. The field names are public, as the keys of `--json`."""

from brainconnect.core.model.serialization import record


@record
class Call:
    """A line of the audit log. `outcome` is `ok`, or the code of the refusal."""

    at: str
    actor: str
    role: str
    via: str
    operation: str
    # The names of the arguments that were given. Their values are never logged.
    arguments: tuple[str, ...]
    outcome: str
    duration_ms: float


@record
class Exposure:
    """One reader was given an entry on one day. `client` is what the reader called itself."""

    actor: str
    client: str
    day: str
    times: int
    first_at: str
    last_at: str
