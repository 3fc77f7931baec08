"""Stores the citations of incoming entries, adding each source only once."""

from collections.abc import Iterable
from dataclasses import replace

from brainconnect.core.ledger.sources import hash_content
from brainconnect.core.model.entry import Entry
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.exchange.records import ExportedCitation

# Search keeps a flag for every id up to the highest, so an id far above ours is not kept.
_LARGEST_ID_GAP = 5_000_000


def assign_ids(wanted: list[int], taken: Iterable[int], first_free: int) -> list[int]:
    """Return an id for each wanted one: the same if it is free, or else one above all others."""
    used = set(taken)
    # Zero stands for an id that cannot be kept.
    kept = []
    for wanted_id in wanted:
        is_free = 0 < wanted_id < first_free + _LARGEST_ID_GAP and wanted_id not in used
        kept.append(wanted_id if is_free else 0)
        used.add(wanted_id)
    highest = max([first_free - 1, *kept])
    spare_ids = iter(range(highest + 1, 2**31))
    return [kept_id or next(spare_ids) for kept_id in kept]


def store_citations(
    tx: Transaction, cited: list[tuple[Entry, ExportedCitation]], *, trusted: bool
) -> None:
    """Link entries to their sources. Only a trusted sender's citations count as reviewed."""
    source_ids = _store_sources(tx, cited)
    for entry, citation in cited:
        link = {"entry_id": entry.id, "source_id": source_ids[_source_key(citation)]}
        is_reviewed = trusted and citation.reviewed
        is_new = tx.run(
            "add_citation",
            **link,
            evidence_type=citation.evidence_type,
            reviewed=int(is_reviewed),
            heading=citation.heading,
            pointer=citation.pointer,
        )
        if is_reviewed and not is_new:
            tx.run("mark_citation_reviewed", **link)


def _store_sources(
    tx: Transaction, cited: list[tuple[Entry, ExportedCitation]]
) -> dict[object, int]:
    """Add the sources that this ledger lacks, and return every source's id by its key."""
    rows = tx.rows("sources_behind", ids=list({entry.id for entry, _ in cited}))
    # The mirror leaves out a source's path, so one that comes back is recognised by its hash.
    already_cited = {
        (entry_id, origin, digest): source_id for entry_id, origin, digest, source_id in rows
    }
    source_ids: dict[object, int] = {}
    # One citation for each source: the one that brings its text, if any does.
    sources: dict[object, ExportedCitation] = {}
    for entry, citation in cited:
        key = _source_key(citation)
        if source_id := already_cited.get((entry.id, citation.origin, _sent_hash(citation))):
            source_ids[key] = source_id
        if key not in sources or not sources[key].content:
            is_entry_text = citation.hash == hash_content(entry.text)
            sources[key] = replace(citation, content=entry.text) if is_entry_text else citation

    for key, citation in sources.items():
        if key not in source_ids and (source_id := _find_source(tx, citation)):
            source_ids[key] = source_id

    missing = {key: citation for key, citation in sources.items() if key not in source_ids}
    wanted_ids = [citation.source_id for citation in missing.values()]
    valid_ids = [source_id for source_id in wanted_ids if 0 < source_id < 2**31]
    taken_ids = [row[0] for row in tx.rows("source_stamps", ids=valid_ids)]
    new_ids = assign_ids(wanted_ids, taken_ids, tx.value("next_source_id"))
    for (key, citation), new_id in zip(missing.items(), new_ids, strict=True):
        # Masking may have made two of the sender's sources identical, so look again.
        source_ids[key] = _find_source(tx, citation) or _add_source(tx, citation, new_id)
    return source_ids


def _source_key(citation: ExportedCitation) -> object:
    """Return what the citations of one source in the sender's ledger have in common."""
    return (
        citation.source_id,
        citation.origin,
        citation.location,
        citation.recorded_at,
        citation.hash,
    )


def _sent_hash(citation: ExportedCitation) -> str | None:
    """Return the hash that came with the source, or else that of its text."""
    if citation.hash:
        return citation.hash
    return hash_content(citation.content) if citation.content else None


def _stored_hash(citation: ExportedCitation) -> str | None:
    """Return the hash to store, which `doctor` checks against the text as masking has left it."""
    return citation.hash if citation.content is None else hash_content(citation.content)


def _find_source(tx: Transaction, citation: ExportedCitation) -> int | None:
    """Return the id of the same source in this ledger, if it has one."""
    place = {"origin": citation.origin, "location": citation.location}
    if digest := _sent_hash(citation):
        rows = tx.rows("find_source", hash=digest, **place)
        rows = rows or tx.rows("find_source", hash=_stored_hash(citation), **place)
    else:
        rows = tx.rows(
            "find_blank_source", title=citation.title or "", at=citation.recorded_at, **place
        )
    return rows[0][0] if rows else None


def _add_source(tx: Transaction, citation: ExportedCitation, source_id: int) -> int:
    tx.run(
        "add_source",
        id=source_id,
        hash=_stored_hash(citation),
        origin=citation.origin,
        location=citation.location,
        title=citation.title,
        recorded_at=citation.recorded_at,
        content=citation.content,
    )
    return source_id
