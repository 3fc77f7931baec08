"""Where each entry's file goes, and which files link to which."""

import re
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Sequence
from itertools import pairwise

from brainconnect.core.ledger import rivals
from brainconnect.core.ledger.doubts import describe_objections
from brainconnect.core.ledger.entities import find_entity_names
from brainconnect.core.ledger.verdicts import Suspicion
from brainconnect.core.model.entry import Entry, is_trusted
from brainconnect.core.model.scope import TEAM_SCOPES
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.mirror import pages
from brainconnect.features.mirror.catalog import (
    CURATED,
    DISPUTED,
    RAW,
    SUPERSEDED,
    CatalogItem,
    MirrorOptions,
)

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


def find_related(
    items: dict[str, CatalogItem], uids: Collection[str]
) -> dict[str, list[CatalogItem]]:
    """Return the facts that each of these links to, by uid. Only trusted facts have links.

    The facts of a scope that share an entity or a tag form a chain, from the oldest on. So all of
    them can be reached from any one, and a new fact changes only a few files.
    """
    neighbours: dict[tuple[str, str], list[str]] = defaultdict(list)
    for (_, name), chain in _list_chains(items, uids).items():
        for earlier, later in pairwise(chain):
            if earlier in uids:
                neighbours[earlier, name].append(later)
            if later in uids:
                neighbours[later, name].append(earlier)
    related = {}
    for uid in uids:
        others = (other for name in items[uid].names for other in neighbours.get((uid, name), ()))
        related[uid] = [items[other] for other in dict.fromkeys(others)]
    return related


def find_newer_rivals(
    tx: Transaction, items: dict[str, CatalogItem], suspicions: Sequence[Suspicion]
) -> dict[int, list[pages.LinkedRival]]:
    """Return the newer rivals of each older fact, by its id, where both have a trusted file."""
    newer: dict[int, list[pages.LinkedRival]] = defaultdict(list)
    if not suspicions:
        return newer
    paths = {item.id: item.path for item in items.values() if item.path.startswith(CURATED)}
    within = [each for each in suspicions if each.entry_id in paths and each.other_id in paths]
    for pair in rivals.load_pairs(tx, within):
        newer[pair.older.id].append((rivals.describe_pair(tx, pair).newer, paths[pair.newer.id]))
    return newer


def find_objections(tx: Transaction, options: MirrorOptions) -> dict[str, list[str]]:
    """Return the doubts from reports and proposals, by each fact's id, as the catalog has them."""
    ids = [entry_id for (entry_id,) in tx.rows("maybe_doubted")]
    found = describe_objections(tx, ids, options.scopes or TEAM_SCOPES) if ids else {}
    return {str(entry_id): list(found[entry_id]) for entry_id in sorted(found)}


def find_dependents(items: dict[str, CatalogItem], uids: Collection[str]) -> set[str]:
    """Return the facts whose links depend on these: their neighbours, as the chains now stand."""
    dependents: set[str] = set()
    for chain in _list_chains(items, uids).values():
        for earlier, later in pairwise(chain):
            if earlier in uids or later in uids:
                dependents.update((earlier, later))
    return dependents


def _list_chains(
    items: dict[str, CatalogItem], uids: Iterable[str]
) -> dict[tuple[str, str], list[str]]:
    """Return the chains of the names that these facts have, by scope and name."""
    names = {name for uid in uids if uid in items for name in items[uid].names}
    if not names:
        return {}
    members = sorted(
        (item.recorded_at, uid)
        for uid, item in items.items()
        if not names.isdisjoint(item.names) and item.path.startswith(CURATED)
    )
    chains: dict[tuple[str, str], list[str]] = defaultdict(list)
    for _, uid in members:
        item = items[uid]
        for name in item.names:
            if name in names:
                chains[item.scope, name].append(uid)
    return chains


def hash_links(related: Iterable[CatalogItem]) -> str:
    """Return a checksum of a file's links, which shows when they need writing again."""
    links = "\n".join(f"{item.path}\n{item.title}" for item in related)
    return f"{zlib.crc32(links.encode(errors='surrogateescape')):x}"
