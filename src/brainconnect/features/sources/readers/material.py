"""What a reader makes of a file, a page or a recording."""

from dataclasses import dataclass

from brainconnect.core.model.errors import InvalidRequest


@dataclass(frozen=True, kw_only=True)
class Material:
    # Not yet masked. Lines end in \n, and a blank line parts paragraphs.
    text: str
    mime_type: str
    # The document's own, if it has one.
    title: str | None = None
    # A PDF, a Word file or an image, as it was. Text and recordings have none.
    original: bytes | None = None
    # What the reader could not read, such as scanned pages.
    warning: str | None = None


class UnknownType(InvalidRequest):
    """A file that no reader takes. In a folder that is a note, and no failure."""
