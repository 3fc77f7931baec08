"""Goes through all the sources without holding their texts in memory at once."""

from collections.abc import Iterator

from brainconnect.core.store.transaction import Transaction

_SOURCES_AT_ONCE = 2_000
_BYTES_AT_ONCE = 10_000_000


def source_id_pages(tx: Transaction) -> Iterator[list[int]]:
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
