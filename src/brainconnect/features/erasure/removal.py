"""Removes an entry's text for good. Its id and its events stay, so the chain still verifies."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from brainconnect.core.ledger import access, review, state, versions
from brainconnect.core.ledger.journal import Journal, Ledger
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import ERASED_FIELDS, Entry
from brainconnect.core.model.quotation import Quotation, Span
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.erasure import cited_sources, erasure_log, places
from brainconnect.features.erasure.erasure_log import Erasure
from brainconnect.features.erasure.places import Place
from brainconnect.features.erasure.records import Erased
from brainconnect.features.skills.erasure import erase_from_own_skills, resting_on


@dataclass(frozen=True)
class Outcome:
    erasure: Erasure
    # What went besides the entry, and what quotes it and stays, in a person's words.
    removed: list[str]
    listed: list[str]


class _RollBack(Exception):
    """Ends the transaction of a dry run."""


def erase(
    ledger: Ledger,
    actor: Actor,
    entry_id: int,
    *,
    everywhere: bool,
    dry_run: bool,
    pages: Sequence[str],
) -> Erased:
    """Take the text out of the tables, and record an erasure that the caller has to finish.

    A dry run does the same and rolls it back, so it cannot promise anything else.
    """
    with suppress(_RollBack), ledger.writing(actor) as journal:
        tx = journal.tx
        entry = access.get_entry(tx, actor, entry_id)
        files = {citation.location for citation in tx.citations([entry.id])[entry.id]} - {""}
        if entry.status == "erased":
            others, outcome = [], _erase_again(journal, entry, everywhere=everywhere)
        else:
            others = _find_other_entries(tx, entry)
            outcome = remove_copies(journal, entry, everywhere=everywhere)
        erasure = outcome.erasure
        erasure_log.save(
            tx, replace(erasure, pages=erasure.pages or list(pages), is_finished=False)
        )
        skills = resting_on(tx, entry.id)
        if dry_run:
            raise _RollBack
        if entry.status != "erased":
            blank_entry(journal, entry)
    warnings = [
        f"The skill {name} held it; rebuild and read it. On each machine but the ledger's own, "
        f"`brainconnect skill uninstall {name}` removes its files."
        for name in skills
    ]
    return Erased(
        id=entry.ref,
        status="planned" if dry_run else "erased",
        removed=_distinct(outcome.removed),
        quoted_in=_distinct(outcome.listed),
        backups=(),
        files=tuple(sorted(files)),
        other_entries=_distinct(
            [one.ref for one in others if one.status != "erased" and actor.sees(one.scope)]
        ),
        warnings=() if dry_run else tuple(warnings),
    )


def remove_copies(
    journal: Journal, entry: Entry, *, everywhere: bool, search: bool = True
) -> Outcome:
    """Remove what the entry came from and what was made of it, and search the rest for quotes."""
    tx, quotation = journal.tx, Quotation(cited_sources.own_words(journal.tx, entry))
    copies = cited_sources.find_copies(tx, entry)
    own = [(source.whole, [] if everywhere else spans) for source, spans in copies]
    own += [
        (one.heading, []) for one, _ in copies if one.text_hash and quotation.is_in(one.title or "")
    ]
    places.remove(tx, own, entry.id)
    # A capture's own source is no more than the entry, and goes wherever that does.
    captures = {source.whole.key for source, _ in copies if source.is_capture}
    own = [(place, spans) for place, spans in own if place.key not in captures]
    removed = [_describe(place, spans) for place, spans in own if place.text]
    removed += _remove_derived(tx, entry)
    erasure = erasure_log.read_one(tx, entry.id)
    erasure = erasure.joined_with(replace(erasure, removed={one.key: spans for one, spans in own}))
    if not search:
        return Outcome(erasure, removed, [])
    quoting = list(_find_quoting(journal, quotation))
    erasure = replace(erasure, was_searched=True)
    return _settle(journal, Outcome(erasure, removed, []), quoting, everywhere=everywhere)


def blank_entry(journal: Journal, entry: Entry) -> None:
    """Blank the entry's own row and indexes. Freed space keeps the text until it is scrubbed."""
    tx = journal.tx
    review.release_predecessors(journal, entry)
    state.change(journal, entry, "erased", status="erased")
    for statement in ("forget_imports_of", "erase_sightings", "erase_anchors", "blank_entry"):
        tx.run(statement, id=entry.id)
    tx.run("blank_replies")
    tx.run("take_from_embedding_queue", ids=[entry.id])
    journal.ledger.store.index.erase(tx, entry.id)


def _erase_again(journal: Journal, entry: Entry, *, everywhere: bool) -> Outcome:
    """The text is gone, so go by the record of the places that quoted it."""
    erasure = erasure_log.read_one(journal.tx, entry.id)
    was_cut = {key for key, spans in erasure.removed.items() if spans and everywhere}
    quoting = [
        (replace(place, text=""), erasure.listed.get(place.key, []))
        for place in (places.read_places(journal.tx) if erasure.listed or was_cut else ())
        if (place.key in erasure.listed or (place.is_source and place.key in was_cut))
        and journal.actor.sees(place.scope)
    ]
    if everywhere and quoting:
        journal.tx.run("blank_replies")
        # The git mirror learns from this event that other entries' notes have changed.
        journal.append("erased", {"before": {}, "after": {}}, entry_id=entry.id)
    return _settle(journal, Outcome(erasure, [], []), quoting, everywhere=everywhere)


def _settle(
    journal: Journal, so_far: Outcome, quoting: list[tuple[Place, list[Span]]], *, everywhere: bool
) -> Outcome:
    """Remove the places that quote the entry, or only list them."""
    erasure = so_far.erasure
    keys = {place.key: spans for place, spans in quoting}
    labels = [place.label for place, _ in quoting]
    if not everywhere:
        return Outcome(erasure.joined_with(replace(erasure, listed=keys)), so_far.removed, labels)
    places.remove(journal.tx, quoting, erasure.entry_id)
    erasure = erasure.joined_with(replace(erasure, removed=keys, everywhere=True))
    return Outcome(erasure, so_far.removed + labels, [])


def _remove_derived(tx: Transaction, entry: Entry) -> list[str]:
    """Remove the notes about the entry, and what rests on it. Returns the latter's names."""
    tx.run("blank_pointers_of", id=entry.id)
    tx.run("delete_notes_of", id=entry.id)
    # Advice on a contradiction is filed under its second side, and may paraphrase the first.
    for contradiction in tx.contradictions("contradictions_of", ids=[entry.id]):
        for event in tx.events("events_of_entries", ids=[contradiction.claim_b]):
            if event.action == "adjudicated" and event.details["about"] == contradiction.id:
                tx.run("delete_note", seq=event.seq)
    removed = []
    for kind, scope, name in tx.rows("writeups_resting_on", id=entry.id):
        tx.run("delete_writeup", kind=kind, scope=scope, name=name)
        removed.append(f"the write-up {name}")
    return removed + erase_from_own_skills(tx, entry)


def _find_quoting(journal: Journal, quotation: Quotation) -> Iterator[tuple[Place, list[Span]]]:
    for place in places.read_places(journal.tx):
        if journal.actor.sees(place.scope) and (spans := quotation.find_spans(place.text)):
            # All that quotes it may be too much to hold in memory.
            yield replace(place, text=""), spans if place.is_part_of_skill else []


def _find_other_entries(tx: Transaction, entry: Entry) -> list[Entry]:
    """The entries that quote this one, were proposed from it, or are other versions of it."""
    quotation = Quotation(cited_sources.own_words(tx, entry))
    quoting = [
        other
        for page in tx.entry_pages()
        for other in page
        if other.id != entry.id and _entry_quotes(other, quotation)
    ]
    return [
        *quoting,
        *tx.entries("entries_from_turn", id=entry.id),
        *versions.find_other_versions(tx, entry),
    ]


def _entry_quotes(entry: Entry, quotation: Quotation) -> bool:
    """Whether any field that erasing this entry would blank holds the quotation."""
    values = [value for name in ERASED_FIELDS if (value := getattr(entry, name))]
    return any(quotation.is_in(text) for text in _strings_in(values))


def _strings_in(value: object) -> Iterator[str]:
    """Yield each string in a value, through lists and dicts."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _strings_in(list(value.items()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _strings_in(item)


def _describe(place: Place, spans: list[Span]) -> str:
    return f"its passage in {place.label}" if spans else place.label


def _distinct(labels: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(mask_secrets, labels)))
