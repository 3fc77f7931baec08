"""Where entries come from. A source's text is stored masked, and addressed by its hash."""

import hashlib

from brainconnect.ledger.journal import Journal


def record(
    journal: Journal,
    *,
    origin: str,
    content: str | None,
    location: str = "",
    title: str | None = None,
    digest: str | None = None,
) -> int:
    """Return the id of this source, adding it if it is new. `content` must be masked already."""
    tx = journal.tx
    identity = {
        "hash": digest if content is None else hashlib.sha256(content.encode()).hexdigest(),
        "origin": origin,
        "location": location,
    }
    source_id: int | None = tx.value("find_source", **identity)
    if source_id is None:
        source_id = int(tx.value("next_source_id"))
        tx.run(
            "add_source",
            **identity,
            id=source_id,
            title=title,
            content=content,
            recorded_at=journal.now,
        )
    return source_id
