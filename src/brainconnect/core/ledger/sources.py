"""Stores the sources that entries cite. A source's text is masked, and found by its hash."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace

from brainconnect.core.ledger import access
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.store.transaction import Transaction

# Starts the location of a file that is not known by a path on this disk: one that was handed over,
# or a document in a repository.
GIVEN_PREFIX = "given:"
# Starts a location that `hide_location` has replaced with a hash.
HIDDEN_PREFIX = "hidden:"
_SOURCES_AT_ONCE = 2_000
_BYTES_AT_ONCE = 10_000_000


def hash_content(content: str) -> str:
    """Return the hash under which a source's text is stored."""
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
    """Return the id of this source, adding it if it is new.

    `content` must be masked already. For a source whose text is not kept, give its `digest`.
    """
    source_hash = digest if content is None else hash_content(content)
    known_id: int | None = journal.tx.value(
        "find_source", hash=source_hash, origin=origin, location=location
    )
    return known_id or add_source(
        journal, digest=source_hash, origin=origin, location=location, title=title, content=content
    )


def record_own_words(journal: Journal, origin: str, content: str) -> int:
    """Return the id of a source for words that were simply stated, which must be masked already.

    An existing source is used only if an entry that the caller may see cites it. Otherwise its id
    would reveal that someone else has said the same.
    """
    digest = hash_content(content)
    visible = access.select_all_visible(journal.actor)
    if journal.actor.sees_everyone:
        # The source of an application's user must go when they are erased.
        visible = replace(visible, scopes=journal.actor.visible_scopes)
    known_id: int | None = journal.tx.value("find_own_source", visible, hash=digest, origin=origin)
    return known_id or add_source(
        journal, digest=digest, origin=origin, location="", title=None, content=content
    )


def add_source(journal: Journal, *, digest: str | None, **fields: str | None) -> int:
    """Add a source without looking for an equal one, and return its id."""
    source_id = int(journal.tx.value("next_source_id"))
    journal.tx.run("add_source", **fields, id=source_id, hash=digest, recorded_at=journal.now)
    return source_id


def locate_given_file(owner: str, path: str) -> str:
    """Return the location of a file at a path of its owner's, a repository's scope or a name."""
    return f"{GIVEN_PREFIX}{owner}:{path}"


def hide_location(location: str) -> str:
    """Return a hash that stands for a path where that must stay private, as in the git mirror."""
    if location.startswith(HIDDEN_PREFIX):
        return location
    return HIDDEN_PREFIX + hash_content(location)[:24]


def locate_restored_source(
    journal: Journal, location: str, title: str, content: str | None = None
) -> None:
    """Give a file's real location to the rows that a mirror restored with its hidden one.

    A source gets its text back if that is `content`, the file's masked text today.
    """
    names = {"location": location, "hidden": hide_location(location)}
    digest = hash_content(content) if content else None
    file = {"title": title, "name": title.rpartition("/")[2], "hash": digest, "content": content}
    journal.tx.run("locate_restored_sources", **names, **file)
    journal.tx.run("locate_restored_imports", **names)


def page_source_ids(tx: Transaction) -> Iterator[list[int]]:
    """Yield every source's id, in pages whose texts fit in memory together."""
    page, page_bytes = [], 0
    for source_id, size in tx.rows("source_sizes"):
        page.append(source_id)
        page_bytes += size
        if len(page) >= _SOURCES_AT_ONCE or page_bytes >= _BYTES_AT_ONCE:
            yield page
            page, page_bytes = [], 0
    if page:
        yield page
