"""What the operations behind the hooks return. The field names are public."""

from collections.abc import Mapping
from dataclasses import field

from brainconnect.core.model.serialization import optional, record

# These enclose the facts that a hook adds, so that they can be left out when the log is read.
OPENING_TAG = "<brainconnect-memory>"
CLOSING_TAG = "</brainconnect-memory>"


@record
class FileLine:
    """A line of a file in the repository."""

    file: str
    line: int


@record
class Reminder:
    """Entries as text for an agent's context. `text` is empty when there is nothing to say."""

    text: str
    # The entries in the text.
    ids: tuple[int, ...]
    # Those of them that are tied to code.
    anchored: tuple[int, ...] = optional(())
    # The file and the line of each that is a passage of a document, by id.
    places: Mapping[int, FileLine] = field(default_factory=dict)
    # The proposals that it names without their text.
    named: tuple[int, ...] = optional(())


@record
class Glance:
    """How many projects are in the index, and how many proposals wait for review."""

    projects: int
    waiting: int
    # The decisions that agents have needed, re-checks included. The statusline shows this.
    needed: int = optional(0)
