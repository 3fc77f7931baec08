"""Where entries come from. A source's text is stored masked, and addressed by its hash."""

import hashlib
from collections.abc import Iterator

from brainconnect.core.ledger import access
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.store.transaction import Transaction

# Starts the location of a file that was handed over, and so is not on this disk.
GIVEN_PREFIX = "given:"
HIDDEN_PREFIX = "hidden:"
_SOURCES_AT_ONCE = 2_000
_BYTES_AT_ONCE = 10_000_000


def hash_content(content: str) -> str:
    return hashlib.sha256(content.encode()).hexdigest()


def record_source(
    journal: Journal,
    *,
    origin: str,
    content: str | None,
    location: str = "",
    title: str | None = None,
    digest: str | None = None,
) -> int:
    """Return the id of this source, adding it if it is new. `content` must be masked already."""
    found = digest if content is None else hash_content(content)
    known: int | None = journal.tx.value(
        "find_source", hash=found, origin=origin, location=location
    )
    return known or add_source(
        journal, digest=found, origin=origin, location=location, title=title, content=content
    )


def record_own_words(journal: Journal, origin: str, content: str) -> int:
    """Return a source for words that were simply stated, which must be masked already.

    It is shared only with entries that the caller may see, or its id would tell of the others.
    """
    digest, seen = hash_content(content), access.select_all_visible(journal.actor)
    known: int | None = journal.tx.value("find_own_source", seen, hash=digest, origin=origin)
    return known or add_source(
        journal, digest=digest, origin=origin, location="", title=None, content=content
    )


def add_source(journal: Journal, *, digest: str | None, **fields: str | None) -> int:
    source_id = int(journal.tx.value("next_source_id"))
    journal.tx.run("add_source", **fields, id=source_id, hash=digest, recorded_at=journal.now)
    return source_id


def hide_location(location: str) -> str:
    """Stands for a path where that must not be told, as in the git mirror."""
    return (
        location
        if location.startswith(HIDDEN_PREFIX)
        else HIDDEN_PREFIX + hash_content(location)[:24]
    )


def locate_restored_source(journal: Journal, location: str, title: str) -> None:
    """Tie what a mirror restored to the file that it was once imported from."""
    names = {"location": location, "hidden": hide_location(location)}
    journal.tx.run("locate_restored_sources", **names, title=title)
    journal.tx.run("locate_restored_imports", **names)


def page_source_ids(tx: Transaction) -> Iterator[list[int]]:
    """Every source's id, in pages that are limited both in number and in size."""
    page, page_bytes = [], 0
    for source_id, size in tx.rows("source_sizes"):
        page.append(source_id)
        page_bytes += size
        if len(page) >= _SOURCES_AT_ONCE or page_bytes >= _BYTES_AT_ONCE:
            yield page
            page, page_bytes = [], 0
    if page:
        yield page
