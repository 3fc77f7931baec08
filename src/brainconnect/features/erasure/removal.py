"""Removes an entry's text from the tables. Its id and its events stay, so the chain still holds."""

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
from brainconnect.features.erasure import cited_sources, erasure_log
from brainconnect.features.erasure.erasure_log import Erasure, SpansByPlace
from brainconnect.features.erasure.places import Cut, Place, apply_cuts, read_places
from brainconnect.features.erasure.records import Erased
from brainconnect.features.importing.documents import MERGED
from brainconnect.features.skills.erasure import erase_from_skills
from brainconnect.features.skills.storage import find_skills_resting_on


@dataclass(frozen=True)
class Removal:
    """The record of an erasure so far, with the labels to report."""

    erasure: Erasure
    # What went besides the entry.
    removed: list[str]
    # What quotes it, and stays.
    listed: list[str]


class _RollBack(Exception):
    """Ends the transaction of a dry run."""


def erase_from_tables(
    ledger: Ledger,
    actor: Actor,
    entry_id: int,
    *,
    everywhere: bool,
    dry_run: bool,
    edited_pages: Sequence[str],
) -> Erased:
    """Take the text out of the tables, and record an erasure that the caller has to finish.

    A dry run does the same work and rolls it back, so that its report is that of a real run.
    """
    with suppress(_RollBack), ledger.writing(actor) as journal:
        tx = journal.tx
        entry = access.get_entry(tx, actor, entry_id)
        files = {citation.location for citation in tx.citations([entry.id])[entry.id]} - {""}
        if entry.status == "erased":
            other_entries = []
            removal = _erase_again(journal, entry, everywhere=everywhere)
        else:
            other_entries = _find_other_entries(tx, entry)
            removal = remove_copies(journal, entry, everywhere=everywhere)
        pages = removal.erasure.pages or list(edited_pages)
        erasure_log.save_erasure(tx, replace(removal.erasure, pages=pages, is_finished=False))
        skills = find_skills_resting_on(tx, entry.id)
        if dry_run:
            raise _RollBack
        if entry.status != "erased":
            blank_entry(journal, entry)
    warnings = [
        f"The skill {skill.name} held it; rebuild and read it. On each machine but the ledger's "
        f"own, `brainconnect skill uninstall {skill.name}` removes its files."
        for skill in skills
    ]
    other_refs = [
        other.ref for other in other_entries if other.status != "erased" and actor.sees(other.scope)
    ]
    return Erased(
        id=entry.ref,
        status="planned" if dry_run else "erased",
        removed=_mask_and_deduplicate(removal.removed),
        quoted_in=_mask_and_deduplicate(removal.listed),
        backups=(),
        files=tuple(sorted(files)),
        other_entries=_mask_and_deduplicate(other_refs),
        warnings=() if dry_run else tuple(warnings),
    )


def remove_copies(
    journal: Journal, entry: Entry, *, everywhere: bool, search: bool = True
) -> Removal:
    """Remove what the entry came from and what was made of it, and search the rest for quotes.

    The places that quote it are removed with `everywhere`, and otherwise only listed.
    """
    tx = journal.tx
    quotation = Quotation(cited_sources.read_quotable_text(tx, entry))
    cuts = _cut_origins(tx, entry, quotation, everywhere=everywhere)
    labels = [_describe_cut(place, spans) for place, spans in cuts if place.text]
    labels += _remove_derived(tx, entry)
    erasure = erasure_log.read_erasure(tx, entry.id)
    erasure = erasure.merge(replace(erasure, removed=_spans_by_place(cuts)))
    if not search:
        return Removal(erasure, labels, [])
    quoting = list(_find_quoting_places(journal, quotation))
    removal = Removal(replace(erasure, was_searched=True), labels, [])
    return _remove_or_list(journal, removal, quoting, everywhere=everywhere)


def blank_entry(journal: Journal, entry: Entry) -> None:
    """Blank the entry's own row and indexes. Freed space keeps the text until it is scrubbed."""
    tx = journal.tx
    review.release_predecessors(journal, entry)
    state.change(journal, entry, "erased", status="erased")
    for statement in ("forget_imports_of", "erase_sightings", "erase_anchors", "blank_entry"):
        tx.run(statement, id=entry.id)
    tx.run("drop_verdicts", id=entry.id)
    # A reply that was saved for a retried request may hold the text.
    tx.run("blank_replies")
    tx.run("take_from_embedding_queue", ids=[entry.id])
    journal.ledger.store.index.erase(tx, [entry.id])
    journal.ledger.store.index.compact(tx)


def _cut_origins(
    tx: Transaction, entry: Entry, quotation: Quotation, *, everywhere: bool
) -> list[Cut]:
    """Take the entry out of the sources that it came from, and return the cuts to record."""
    origins = cited_sources.find_origins(tx, entry)
    cuts = [(source.content_place, [] if everywhere else spans) for source, spans in origins]
    for source, _ in origins:
        if source.text_hash and quotation.is_in(source.title or ""):
            cuts.append((source.title_place, []))
    apply_cuts(tx, cuts, entry.id)
    # A capture's own source is no more than the entry, and goes wherever that does.
    capture_keys = {source.content_place.key for source, _ in origins if source.is_capture}
    return [(place, spans) for place, spans in cuts if place.key not in capture_keys]


def _erase_again(journal: Journal, entry: Entry, *, everywhere: bool) -> Removal:
    """Remove or list what quotes an entry that is already erased.

    There is no text left to search for, so this goes by the places in the erasure's record.
    """
    erasure = erasure_log.read_erasure(journal.tx, entry.id)
    # With `everywhere`, a source that only lost a passage the first time now goes whole.
    partly_cut = {key for key, spans in erasure.removed.items() if spans and everywhere}
    quoting: list[Cut] = []
    if erasure.listed or partly_cut:
        for place in read_places(journal.tx):
            is_in_record = place.key in erasure.listed or (
                place.is_source and place.key in partly_cut
            )
            if is_in_record and journal.actor.sees(place.scope):
                quoting.append((place.without_text(), erasure.listed.get(place.key, [])))
    if everywhere and quoting:
        journal.tx.run("blank_replies")
        # The git mirror learns from this event that other entries' notes have changed.
        journal.append("erased", {"before": {}, "after": {}}, entry_id=entry.id)
    return _remove_or_list(journal, Removal(erasure, [], []), quoting, everywhere=everywhere)


def _remove_or_list(
    journal: Journal, so_far: Removal, quoting: list[Cut], *, everywhere: bool
) -> Removal:
    """Remove the places that quote the entry or, without `everywhere`, only list them."""
    erasure = so_far.erasure
    spans = _spans_by_place(quoting)
    labels = [place.label for place, _ in quoting]
    if not everywhere:
        return Removal(erasure.merge(replace(erasure, listed=spans)), so_far.removed, labels)
    apply_cuts(journal.tx, quoting, erasure.entry_id)
    erasure = erasure.merge(replace(erasure, removed=spans, everywhere=True))
    return Removal(erasure, so_far.removed + labels, [])


def _remove_derived(tx: Transaction, entry: Entry) -> list[str]:
    """Remove the notes about the entry and the texts that rest on it. Return the texts' labels."""
    tx.run("blank_pointers_of", id=entry.id)
    tx.run("delete_notes_of", id=entry.id)
    # Advice on a contradiction is filed under its second side, and may paraphrase the first.
    for contradiction in tx.contradictions("contradictions_of", ids=[entry.id]):
        for event in tx.events("events_of_entries", ids=[contradiction.claim_b]):
            if event.action == "adjudicated" and event.details["about"] == contradiction.id:
                tx.run("delete_note", seq=event.seq)
    return remove_texts_resting_on(tx, entry)


def remove_texts_resting_on(tx: Transaction, entry: Entry) -> list[str]:
    """Remove the write-ups and the parts of skills that rest on an entry. Return their labels."""
    labels = []
    for kind, scope, name in tx.rows("writeups_resting_on", id=entry.id):
        tx.run("delete_writeup", kind=kind, scope=scope, name=name)
        labels.append(f"the write-up {name}")
    return labels + erase_from_skills(tx, entry)


def _find_quoting_places(journal: Journal, quotation: Quotation) -> Iterator[Cut]:
    """Yield each place that the caller may see and that holds the quotation."""
    for place in read_places(journal.tx):
        if not journal.actor.sees(place.scope):
            continue
        if spans := quotation.find_spans(place.text):
            # A skill loses only the quotation. Any other place goes whole.
            yield place.without_text(), (spans if place.is_part_of_skill else [])


def _find_other_entries(tx: Transaction, entry: Entry) -> list[Entry]:
    """Return the entries that quote this one, were proposed from it, or are versions or parts."""
    quotation = Quotation(cited_sources.read_quotable_text(tx, entry))
    quoting = [
        other
        for _, other in sorted(tx.entries_by_id(_list_possible_quoters(tx, quotation)).items())
        if other.id != entry.id and _entry_quotes(other, quotation)
    ]
    proposed_from_it = tx.entries("entries_from_turn", id=entry.id)
    rows = tx.rows("merged_fragments_beside", id=entry.id, merged=MERGED)
    fragments = [
        other
        for other in tx.entries_by_id(entry_id for (entry_id,) in rows).values()
        if Quotation(cited_sources.read_quotable_text(tx, other)).is_in(entry.text)
    ]
    return [*quoting, *proposed_from_it, *versions.find_other_versions(tx, entry), *fragments]


def _list_possible_quoters(tx: Transaction, quotation: Quotation) -> list[int]:
    """Return the ids of the entries that `_entry_quotes` might find, from their stored columns."""
    ids = []
    for entry_id, *values in tx.stream("entries", ("id", *ERASED_FIELDS)):
        stored = "\n".join(filter(None, values))
        # In a column of JSON, an escape may hide a letter.
        if "\\" in stored or quotation.may_be_in(stored):
            ids.append(entry_id)
    return ids


def _entry_quotes(entry: Entry, quotation: Quotation) -> bool:
    """Return whether any field that erasing this entry would blank holds the quotation."""
    values = [value for name in ERASED_FIELDS if (value := getattr(entry, name))]
    return any(quotation.is_in(text) for text in _walk_strings(values))


def _walk_strings(value: object) -> Iterator[str]:
    """Yield each string in a value, through lists and dicts."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _walk_strings(list(value.items()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _walk_strings(item)


def _spans_by_place(cuts: list[Cut]) -> SpansByPlace:
    return {place.key: spans for place, spans in cuts}


def _describe_cut(place: Place, spans: list[Span]) -> str:
    return f"its passage in {place.label}" if spans else place.label


def _mask_and_deduplicate(labels: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(mask_secrets, labels)))
