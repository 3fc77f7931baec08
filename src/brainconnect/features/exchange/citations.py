"""Stores the sources that arrive with entries, each once."""

from collections.abc import Iterable
from dataclasses import replace

from brainconnect.core.ledger.sources import hash_content
from brainconnect.core.model.entry import Entry
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.exchange.records import ExportedCitation

# Search keeps a flag for every number up to the highest, so a far larger one is not kept.
_WIDEST_GAP = 5_000_000


def assign_ids(wanted: list[int], taken: Iterable[int], first_free: int) -> list[int]:
    """Each gets the number that it had, if that is free, and else one after all of those."""
    used, kept = set(taken), []
    for number in wanted:
        is_free = 0 < number < first_free + _WIDEST_GAP and number not in used
        kept.append(number if is_free else 0)
        used.add(number)
    spare = iter(range(max([first_free - 1, *kept]) + 1, 2**31))
    return [number or next(spare) for number in kept]


def store_citations(
    tx: Transaction, cited: list[tuple[Entry, ExportedCitation]], *, trusted: bool
) -> None:
    rows = tx.rows("sources_behind", ids=list({entry.id for entry, _ in cited}))
    # The mirror leaves out a source's path, so one that comes back is known by its hash.
    cited_already = {row[:3]: row[3] for row in rows}
    ids: dict[object, int] = {}
    fullest: dict[object, ExportedCitation] = {}
    for entry, one in cited:
        key = _source_key(one)
        if known := cited_already.get((entry.id, one.origin, _sent_hash(one))):
            ids[key] = known
        if not (key in fullest and fullest[key].content):
            is_the_entry = one.hash == hash_content(entry.text)
            fullest[key] = replace(one, content=entry.text) if is_the_entry else one
    ids |= {
        key: found
        for key, one in fullest.items()
        if key not in ids and (found := _find_source(tx, one))
    }
    new = {key: one for key, one in fullest.items() if key not in ids}
    wanted = [one.source_id for one in new.values()]
    taken = [row[0] for row in tx.rows("source_stamps", ids=[i for i in wanted if 0 < i < 2**31])]
    given = assign_ids(wanted, taken, tx.value("next_source_id"))
    for (key, one), number in zip(new.items(), given, strict=True):
        # Two of the sender's sources may have become the same by masking.
        ids[key] = _find_source(tx, one) or _add_source(tx, one, number)
    for entry, one in cited:
        link = {"entry_id": entry.id, "source_id": ids[_source_key(one)]}
        is_reviewed = trusted and one.reviewed
        is_new = tx.run(
            "add_citation",
            **link,
            evidence_type=one.evidence_type,
            reviewed=int(is_reviewed),
            heading=one.heading,
            pointer=one.pointer,
        )
        if is_reviewed and not is_new:
            tx.run("mark_citation_reviewed", **link)


def _source_key(support: ExportedCitation) -> object:
    return support.source_id, support.origin, support.location, support.recorded_at, support.hash


def _sent_hash(support: ExportedCitation) -> str | None:
    return support.hash or (support.content and hash_content(support.content))


def _stored_hash(support: ExportedCitation) -> str | None:
    """Masking on the way may have changed the text, and `doctor` checks it against this."""
    return support.hash if support.content is None else hash_content(support.content)


def _find_source(tx: Transaction, one: ExportedCitation) -> int | None:
    place = {"origin": one.origin, "location": one.location}
    if digest := _sent_hash(one):
        rows = tx.rows("find_source", hash=digest, **place)
        rows = rows or tx.rows("find_source", hash=_stored_hash(one), **place)
    else:
        rows = tx.rows("find_blank_source", title=one.title or "", at=one.recorded_at, **place)
    return rows[0][0] if rows else None


def _add_source(tx: Transaction, one: ExportedCitation, number: int) -> int:
    tx.run(
        "add_source",
        id=number,
        hash=_stored_hash(one),
        origin=one.origin,
        location=one.location,
        title=one.title,
        recorded_at=one.recorded_at,
        content=one.content,
    )
    return number
