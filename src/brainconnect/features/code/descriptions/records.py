"""What a model says about code, and how much of it is covered. The field names are public."""

from brainconnect.core.model.serialization import record

# The parser's types that count as sentinels: the symbols that a model should describe.
SENTINEL_TYPES = ("Class", "Interface", "Type")


@record
class Bookmark:
    """How far a model has read one version of a file: to which line, in each of two passes."""

    hash: str
    read_to: int = 0
    reread_to: int = 0
    finished: bool = False
    # When reading it last failed, so that other files are tried first.
    failed_at: str = ""


@record
class CoveredFile:
    """A learned file's sentinels. `missing` names those that no entry describes."""

    path: str
    # The line of each sentinel, by its name.
    sentinels: dict[str, int]
    missing: tuple[str, ...]
    # It points at the start again if the file has changed since it was read.
    bookmark: Bookmark


@record
class DraftConcept:
    """A type that a model gives to a name on a line of a file."""

    name: str
    type: str
    line: int


@record
class DraftEdge:
    """A relation that a model finds between two names on a line of a file."""

    source: str
    relation: str
    target: str
    line: int


@record
class FiledConcepts:
    """The entries that were proposed from a model's drafts, and counts of the other drafts."""

    proposed: tuple[str, ...]
    # Those that the parser knows, or that were proposed before, rejected ones too.
    repeats: int
    # Those that say nothing, or name nothing.
    dropped: int


def content_hash(file_hash: str) -> str:
    """Strip the parser's version from a file's hash. A new parser is no reason to read it again."""
    return file_hash.rpartition(":")[2]
