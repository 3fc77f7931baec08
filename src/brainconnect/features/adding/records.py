"""What adding a document returns. The field names are public."""

from brainconnect.core.model.serialization import optional, record
from brainconnect.features.documents.records import WaitingDocument
from brainconnect.features.importing.records import ImportReport


@record
class AddedDocument:
    """The result of `add_document`. Only a reviewer is told what there is to decide."""

    scope: str
    report: ImportReport
    # How many of its passages wait for review, those of an earlier upload included.
    waiting: int
    # The file as one decision. A table has none, and neither has a file with nothing new.
    document: WaitingDocument | None = optional(None)
    # Its passages that conflict or are quarantined. Each has a card of its own.
    held: tuple[int, ...] = optional(())
