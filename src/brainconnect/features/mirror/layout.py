"""Where each entry's file goes, and which files link to which."""

import re
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Container, Iterable
from itertools import pairwise

from brainconnect.core.ledger.entities import find_entity_names
from brainconnect.core.model.entry import Entry, is_trusted
from brainconnect.features.mirror import pages
from brainconnect.features.mirror.catalog import CURATED, DISPUTED, RAW, SUPERSEDED, CatalogItem

_SLUG_CHARACTERS = 48
_MOST_LINKING_NAMES = 3


def choose_folder(entry: Entry, *, contradicted: bool, now: str) -> str:
    """Return the folder that shows an entry's status."""
    if entry.status == "pending":
        return RAW
    if entry.status != "promoted" or entry.ended_by(now):
        return SUPERSEDED
    return CURATED if is_trusted(entry, contradicted=contradicted) else DISPUTED


def fill_item(
    item: CatalogItem, uid: str, entry: Entry, folder: str, used_paths: Container[str]
) -> None:
    """Give an item a path in `folder`, and its entry's details. `used_paths` are in lower case."""
    ascii_only = unicodedata.normalize("NFKD", entry.text[:200]).encode("ascii", "ignore").decode()
    words = "-".join(re.findall(r"[a-z0-9]+", ascii_only.lower()))
    slug = words[:_SLUG_CHARACTERS].rstrip("-") or entry.kind
    paths = [f"{folder}{slug}-{ending}.md" for ending in (uid[:8], uid, f"{uid}-{item.id}")]
    if item.home and folder == CURATED:
        paths.insert(0, item.home)
    item.path = next((path for path in paths if path.lower() not in used_paths), paths[-1])

    item.title = pages.make_title(str(item.extra.get("title") or entry.text))
    item.kind = entry.kind
    item.scope = entry.scope
    item.recorded_at = entry.recorded_at
    item.until = entry.valid_until if folder in (CURATED, DISPUTED) else None
    item.names = []
    if folder == CURATED:
        names = [*(name.text for name in find_entity_names(entry)), *entry.tags]
        item.names = list(dict.fromkeys(name.casefold() for name in names))[:_MOST_LINKING_NAMES]


def find_related(items: dict[str, CatalogItem]) -> dict[str, list[CatalogItem]]:
    """Return the facts that each trusted fact links to, by uid.

    The facts of a scope that share an entity or a tag form a chain, from the oldest on. So all of
    them can be reached from any one, and a new fact changes only a few files.
    """
    chains: dict[tuple[str, str], list[str]] = defaultdict(list)
    trusted = [uid for uid, item in items.items() if item.path.startswith(CURATED)]
    trusted.sort(key=lambda uid: (items[uid].recorded_at, uid))
    for uid in trusted:
        for name in items[uid].names:
            chains[items[uid].scope, name].append(uid)
    linked: dict[str, dict[str, CatalogItem]] = defaultdict(dict)
    for chain in chains.values():
        for earlier, later in pairwise(chain):
            linked[earlier][later] = items[later]
            linked[later][earlier] = items[earlier]
    return {uid: list(others.values()) for uid, others in linked.items()}


def hash_links(related: Iterable[CatalogItem]) -> str:
    """Return a checksum of a file's links, which shows when they need writing again."""
    links = "\n".join(f"{item.path}\n{item.title}" for item in related)
    return f"{zlib.crc32(links.encode(errors='surrogateescape')):x}"
