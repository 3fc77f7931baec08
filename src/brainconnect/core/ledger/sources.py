"""Where entries come from. A source's text is stored masked, and addressed by its hash."""

import hashlib

from brainconnect.core.ledger import access
from brainconnect.core.ledger.journal import Journal

# Starts the location of a file that was handed over, and so is not on this disk.
GIVEN = "given:"
HIDDEN = "hidden:"


def hash_of(content: str) -> str:
    return hashlib.sha256(content.encode()).hexdigest()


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
    found = digest if content is None else hash_of(content)
    known: int | None = journal.tx.value(
        "find_source", hash=found, origin=origin, location=location
    )
    return known or add(
        journal, digest=found, origin=origin, location=location, title=title, content=content
    )


def record_own_words(journal: Journal, origin: str, content: str) -> int:
    """Return a source for words that were simply stated, which must be masked already.

    It is shared only with entries that the caller may see, or its id would tell of the others.
    """
    digest, seen = hash_of(content), access.everything_seen_by(journal.actor)
    known: int | None = journal.tx.value("find_own_source", seen, hash=digest, origin=origin)
    return known or add(
        journal, digest=digest, origin=origin, location="", title=None, content=content
    )


def add(journal: Journal, *, digest: str | None, **fields: str | None) -> int:
    source_id = int(journal.tx.value("next_source_id"))
    journal.tx.run("add_source", **fields, id=source_id, hash=digest, recorded_at=journal.now)
    return source_id


def hidden(location: str) -> str:
    """Stands for a path where that must not be told, as in the git mirror."""
    return location if location.startswith(HIDDEN) else HIDDEN + hash_of(location)[:24]


def recognise(journal: Journal, location: str, title: str) -> None:
    """Tie what a mirror restored to the file that it was once imported from."""
    names = {"location": location, "hidden": hidden(location)}
    journal.tx.run("locate_restored_sources", **names, title=title)
    journal.tx.run("locate_restored_imports", **names)
