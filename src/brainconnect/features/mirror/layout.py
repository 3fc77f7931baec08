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
_NAMES = 3


def choose_folder(entry: Entry, *, contradicted: bool, now: str) -> str:
    if entry.status == "pending":
        return RAW
    if entry.status != "promoted" or entry.ended_by(now):
        return SUPERSEDED
    return CURATED if is_trusted(entry, contradicted=contradicted) else DISPUTED


def fill_item(
    item: CatalogItem, uid: str, entry: Entry, folder: str, taken: Container[str]
) -> None:
    """`taken` has the paths that are in use, in lower case."""
    ascii_only = unicodedata.normalize("NFKD", entry.text[:200]).encode("ascii", "ignore").decode()
    words = "-".join(re.findall(r"[a-z0-9]+", ascii_only.lower()))
    slug = words[:_SLUG_CHARACTERS].rstrip("-") or entry.kind
    chosen = [item.home] if item.home and folder == CURATED else []
    ways = [*chosen, *(f"{folder}{slug}-{end}.md" for end in (uid[:8], uid, f"{uid}-{item.id}"))]
    item.path = next((path for path in ways if path.lower() not in taken), ways[-1])
    item.title = pages.make_title(str(item.extra.get("title") or entry.text))
    item.kind, item.scope, item.recorded_at = entry.kind, entry.scope, entry.recorded_at
    item.until = entry.valid_until if folder in (CURATED, DISPUTED) else None
    names = (
        [*(name.text for name in find_entity_names(entry)), *entry.tags]
        if folder == CURATED
        else []
    )
    item.names = list(dict.fromkeys(name.casefold() for name in names))[:_NAMES]


def find_related(items: dict[str, CatalogItem]) -> dict[str, list[CatalogItem]]:
    """The facts of a scope that share a name or a tag form a chain, from the oldest on.

    So all of them can be reached from any one, and a new fact changes a few files, not them all.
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
            linked[earlier][later], linked[later][earlier] = items[later], items[earlier]
    return {uid: list(others.values()) for uid, others in linked.items()}


def hash_links(others: Iterable[CatalogItem]) -> str:
    told = "\n".join(f"{one.path}\n{one.title}" for one in others)
    return f"{zlib.crc32(told.encode(errors='surrogateescape')):x}"
