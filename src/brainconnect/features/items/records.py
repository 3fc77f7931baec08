"""What the operations on items return."""

from collections.abc import Mapping
from typing import Any

from brainconnect.core.model.serialization import record


@record
class StoredItem:
    """The current version of an item. `id` names the entry that holds it."""

    id: str
    namespace: tuple[str, ...]
    key: str
    value: Mapping[str, Any]
    trusted: bool
    created_at: str
    updated_at: str
    # How well it matches a query, if there was one and it does.
    score: float | None = None
