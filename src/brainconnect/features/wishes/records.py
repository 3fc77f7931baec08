"""What `propose_wish` returns. The field names are public."""

from brainconnect.core.model.entry import Status
from brainconnect.core.model.serialization import optional, record


@record
class ProposedWish:
    """A wish as it was stored. If it was decided before, this is the earlier entry."""

    id: str
    # With its secrets masked.
    text: str
    status: Status
    scope: str
    quarantined: bool = optional(False)
