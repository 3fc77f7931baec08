"""What hooks give an agent. The field names are public."""

from brainconnect.core.model.serialization import optional, record

# Around all that a hook adds to a conversation, so that reading its log can leave that out.
OPENING_TAG, CLOSING_TAG = "<brainconnect-memory>", "</brainconnect-memory>"


@record
class Reminder:
    """`text` is ready for an agent's context, and is empty when there is nothing to say."""

    text: str
    ids: tuple[int, ...]
    # Those of them that are tied to code.
    anchored: tuple[int, ...] = optional(())


@record
class Glance:
    """How many projects are in the index, and how many proposals wait for review."""

    projects: int
    waiting: int
