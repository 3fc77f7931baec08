"""Turns of a coding agent's conversation, and reports of reading them."""

from brainconnect.core.model.reports import Remark
from brainconnect.core.model.serialization import record
from brainconnect.features.history.turn_format import Harness, Speaker


@record
class Turn:
    """What one speaker said at one time, or one part of it if it is over an entry's limit."""

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    # Unique in the whole ledger, as a UUID is. A turn that has any id of an earlier one is a copy.
    ids: list[str]
    speaker: Speaker
    text: str
    harness: Harness
    session: str
    # The file that holds it, and where.
    log: str
    line: int
    at: str | None = None
    # From 1 for the parts of a long turn; 0 for a whole one.
    part: int = 0


@record
class Statement:
    """A sentence of a turn that was proposed. A dry run gives it no id."""

    id: str | None
    text: str
    kind: str
    scope: str


@record
class TurnsAdded:
    """What became of some turns: how many were stored as episodes, and what was proposed."""

    episodes: int
    already_read: int
    masked: int
    quarantined: int
    proposals: tuple[Statement, ...]
    # Sentences that the ledger has already.
    repeats: int
    # Sentences that wait for room under a server's cap on pending proposals.
    deferred: int


@record
class SessionsRead(TurnsAdded):
    """The totals of a run over some logs, with what it skipped or could not read."""

    dry_run: bool
    logs: int
    # Those that had a new turn.
    logs_with_news: int
    # Those that a limit left unread.
    logs_left: int
    # New episodes by scope.
    scopes: dict[str, int]
    # Records that gave no turn, by reason.
    skipped: dict[str, int]
    # Logs that could not be read, and lines that could not.
    problems: tuple[Remark, ...]
    warnings: tuple[str, ...]


@record
class Followed:
    """What one log had gained since its last bookmark, and the next bookmark."""

    read: SessionsRead
    # Where to go on from, in the same ledger. It holds no text of the log.
    bookmark: str
