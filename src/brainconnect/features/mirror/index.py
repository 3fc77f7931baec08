"""Cuts the index of a large mirror into pages, so that a change rewrites only one of them.

Each page is an `index.md` in a folder of its own, because OKF takes any other name for a fact.
"""

import re
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from brainconnect.features.mirror.catalog import CURATED, INDEX, CatalogItem
from brainconnect.features.mirror.git import Blob

MOST_LISTED = 1_000
_PAGE_PATH = re.compile(rf"{CURATED}index/[0-9a-f]{{16}}/index\.md")


class IndexPage(NamedTuple):
    """A file that lists some of one scope's facts."""

    path: str
    items: list[CatalogItem]

    def make_signature(self) -> str:
        """Return a hash that changes whenever the page may. A fact's file has all that it shows."""
        listed = "".join([item.path + item.blob for item in self.items])
        return Blob.from_content(listed.encode(errors="replace")).sha


def is_index_path(path: str) -> bool:
    """Return whether a path is that of the index, or of one of its pages."""
    return path == INDEX or bool(_PAGE_PATH.fullmatch(path))


def split_into_pages(ordered: list[CatalogItem]) -> Iterator[IndexPage]:
    """Yield the pages for facts that are in the index's order, or none if the index can list all.

    Whether a fact starts a page depends on its own path, and not on how many come before it. So
    the other pages stay as they are when a fact comes or goes.
    """
    if len(ordered) <= MOST_LISTED:
        return
    start = 0
    for position, item in enumerate(ordered):
        is_break = zlib.crc32(item.path.encode(errors="replace")) % (MOST_LISTED // 2) == 0
        is_full = position - start == MOST_LISTED
        if position and (is_break or is_full or item.scope != ordered[start].scope):
            yield _make_page(ordered[start:position])
            start = position
    yield _make_page(ordered[start:])


def _make_page(items: list[CatalogItem]) -> IndexPage:
    name = Blob.from_content(items[0].path.encode(errors="replace")).sha[:16]
    return IndexPage(f"{CURATED}index/{name}/index.md", items)
