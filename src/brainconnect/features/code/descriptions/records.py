"""What a model says about code, and how much of the code that covers. The field names are public.

A sentinel is a class, interface or type that the parser found. It is matched once a pending or
promoted entry gives it a type or an edge.
"""

from brainconnect.core.model.serialization import record

SENTINEL_TYPES = ("Class", "Interface", "Type")


@record
class Bookmark:
    """How far a model has read one version of a file: to which line, in each of two passes."""

    hash: str
    read_to: int = 0
    reread_to: int = 0
    finished: bool = False
    # When it last failed, so that it goes last.
    failed_at: str = ""


@record
class CoveredFile:
    path: str
    # Each one's line, by its name.
    sentinels: dict[str, int]
    missing: tuple[str, ...]
    # At the start, if the file has changed since it was read.
    bookmark: Bookmark


@record
class DraftConcept:
    name: str
    type: str
    line: int


@record
class DraftEdge:
    source: str
    relation: str
    target: str
    line: int


@record
class FiledConcepts:
    proposed: tuple[str, ...]
    # Those that the parser knows, or that were proposed before, rejected ones too.
    repeats: int
    # Those that say nothing, or name nothing.
    dropped: int


def content_hash(file_hash: str) -> str:
    """Without the parser's version, since a new parser is no reason to read a file again."""
    return file_hash.rpartition(":")[2]
