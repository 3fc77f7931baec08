"""What `export` reports. The field names are public."""

from collections.abc import Mapping
from typing import Literal

from brainconnect.core.model.serialization import record

ExportFormat = Literal["jsonl", "csv", "okf"]


@record
class Exported:
    """The result of an export. `path` is None if it went to an open file."""

    format: ExportFormat
    path: str | None
    # How many of each kind of record were written, and how many entries were `withheld`.
    counts: Mapping[str, int]
