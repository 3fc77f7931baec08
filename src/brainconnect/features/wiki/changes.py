"""Finds the entries whose place or wording in the wiki may have changed since the last render.

Most changes have an event. The clock has none, and nor have a citation, a source's path, a doubt or
a verdict of the judge, so the cache keeps checksums of those.
"""

from collections import defaultdict
from collections.abc import Iterable

from brainconnect.core.ledger import access
from brainconnect.core.ledger.journal import read_chain_head
from brainconnect.core.model import times
from brainconnect.core.model.scope import TEAM_SCOPES
from brainconnect.core.store.transaction import Row, Transaction
from brainconnect.features.wiki.cache import WikiCache, make_checksum

# This many entries share a checksum of their citations.
_BLOCK_WIDTH = 100
# A fact's doubts quote its rivals, and theirs.
_RIVAL_STEPS = 2


def is_cache_usable(tx: Transaction, cache: WikiCache) -> bool:
    """Return whether the cache is of this ledger's past, with no erasure since.

    An erasure also blanks what quoted the text, in entries that its event does not name.
    """
    if (tx.value("event_hash", seq=cache.seq) or "") != cache.head:
        return False
    return not (cache.now and tx.rows("wiki_erasure_since", seq=cache.seq))


def advance_cache(tx: Transaction, cache: WikiCache) -> set[int] | None:
    """Move the cache on to this moment, and return the ids to read again; or None for all."""
    now = times.now()
    pairs = tx.rows("wiki_suspected_pairs")
    doubted_ids = [entry_id for (entry_id,) in tx.rows("maybe_doubted")]
    doubts = tx.rows("doubts_about", ids=doubted_ids, **access.scope_parameters(TEAM_SCOPES))
    checksums = {
        "citations": _checksum_rows(tx.rows("wiki_citation_sums", width=_BLOCK_WIDTH)),
        "sources": _checksum_rows(tx.rows("wiki_located_sources")),
        "doubts": _checksum_rows([*doubts, *pairs, *((pair[1], *pair) for pair in pairs)]),
    }
    changed_ids = None
    if cache.now:
        changed_ids = _add_rivals(_find_changed_ids(tx, cache, now, checksums), pairs)
    cache.seq, cache.head = read_chain_head(tx)
    cache.now, cache.checksums = now, checksums
    return changed_ids


def _find_changed_ids(
    tx: Transaction, cache: WikiCache, now: str, checksums: dict[str, dict[int, int]]
) -> set[int]:
    def find_different(kind: str) -> set[int]:
        return {number for number, _ in cache.checksums[kind].items() ^ checksums[kind].items()}

    # The clock may have been put back.
    since, until = sorted((cache.now, now))
    rows = [
        *tx.rows("touched_since", seq=cache.seq),
        *tx.rows("wiki_validity_crossed", since=since, until=until),
        *tx.rows("wiki_ids_citing", ids=list(find_different("sources"))),
    ]
    ids = {row[0] for row in rows} | find_different("doubts")
    for block in find_different("citations"):
        ids.update(range(block * _BLOCK_WIDTH, (block + 1) * _BLOCK_WIDTH))
    return ids


def _checksum_rows(rows: Iterable[Row]) -> dict[int, int]:
    """Return a checksum of the rows that start with each number, whatever their order."""
    checksums: dict[int, int] = {}
    for row in rows:
        checksums[row[0]] = checksums.get(row[0], 0) + make_checksum(*row)
    return checksums


def _add_rivals(ids: set[int], pairs: list[Row]) -> set[int]:
    """Return these ids, and those of the facts whose doubts may tell of them."""
    rivals = defaultdict(list)
    for first_id, second_id, *_ in pairs:
        rivals[first_id].append(second_id)
        rivals[second_id].append(first_id)
    for _ in range(_RIVAL_STEPS):
        ids = ids.union(*(rivals[entry_id] for entry_id in ids & rivals.keys()))
    return ids
