"""Lenses' vocabularies in the ledger.

A vocabulary is an entry whose text is a lens file, and whose scope and key are both `lens:NAME`.
A lens exists for as long as that entry is promoted.
"""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from brainconnect.core.ledger import entities, entry_lists, replacements, review
from brainconnect.core.ledger.drafts import Draft
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.ledger.propose import cite, own_words_source, propose
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import InvalidRequest, NotFound, StateConflict
from brainconnect.core.model.graph_statements import normalize_relation
from brainconnect.core.model.selection import Selection
from brainconnect.core.store.transaction import NO_LIMIT, Transaction
from brainconnect.features.code.lenses.records import (
    LENS_PREFIX,
    LensFile,
    TermUse,
    Vocabulary,
    is_client_lens,
)

_Term = tuple[Literal["type", "relation"], str]


class StoredVocabulary(NamedTuple):
    """A lens's vocabulary, with the entry that holds it."""

    entry: Entry
    vocabulary: Vocabulary
    # Why the entry cannot be used, if it cannot. The vocabulary is then empty.
    problem: str = ""


def parse_lens(content: str) -> LensFile:
    """Parse the text of a lens file, or of a vocabulary's entry."""
    from brainconnect.features.code.lenses import lens_file  # Slow to load: YAML.

    return lens_file.parse_lens_file(content)


def format_lens(lens: LensFile) -> str:
    """Return the text of a lens file, or of a vocabulary's entry."""
    from brainconnect.features.code.lenses import lens_file  # Slow to load: YAML.

    return lens_file.format_lens_file(lens)


def find_vocabulary_entry(tx: Transaction, scope: str) -> Entry | None:
    """Return the entry that holds a lens's vocabulary, without reading it."""
    entries = tx.entries("entry_with_key", scope=scope, kind="fact", key=scope)
    return next(iter(entries), None)


def load_vocabulary(tx: Transaction, scope: str) -> StoredVocabulary | None:
    """Return a scope's vocabulary, or None if the scope is no lens or has none."""
    if not scope.startswith(LENS_PREFIX):
        return None
    entry = find_vocabulary_entry(tx, scope)
    if entry is None:
        return None
    visible, _ = entry_lists.list_by_ids(tx, [entry.id], Selection(statuses=("promoted",)), 1)
    reason = "It is disputed, or withheld by the safety scan."
    if visible and visible[0].trusted:
        try:
            parsed = parse_lens(visible[0].entry.text)
        except InvalidRequest as error:
            reason = str(error)
        else:
            return StoredVocabulary(entry, parsed.vocabulary)
    problem = (
        f"The vocabulary of {scope}, {entry.ref}, is not in use; mend it, or run "
        f"`brainconnect lens import FILE --replace`. {reason}"
    )
    return StoredVocabulary(entry, Vocabulary(consolidation={}), problem)


def load_vocabularies(tx: Transaction, scopes: Iterable[str]) -> list[StoredVocabulary]:
    """Return the vocabularies of those scopes that have one."""
    loaded = (load_vocabulary(tx, scope) for scope in scopes)
    return [stored for stored in loaded if stored]


def require_vocabulary(tx: Transaction, actor: Actor, scope: str) -> StoredVocabulary:
    """Return the vocabulary of a lens that the actor may see, or raise `NotFound`."""
    if stored := load_vocabulary(tx, actor.require_scope(scope)):
        return stored
    name = scope.removeprefix(LENS_PREFIX)
    if is_client_lens(scope):
        raise NotFound(f"{name} has no vocabulary yet; run `brainconnect lens create {name}`.")
    raise NotFound(f"There is no lens {name}; see `brainconnect lens list`, or create it.")


def merge_vocabularies(old: Vocabulary, new: Vocabulary) -> Vocabulary:
    """Combine two vocabularies. Where both have a term, the new one wins."""
    concepts = {concept.type.casefold(): concept for concept in (*old.concepts, *new.concepts)}
    relations = {relation.rel: relation for relation in (*old.relations, *new.relations)}
    aliases = {
        alias.casefold(): (alias, target)
        for alias, target in (*old.consolidation.items(), *new.consolidation.items())
    }
    return Vocabulary(
        version=new.version or old.version,
        description=new.description or old.description,
        concepts=tuple(concepts.values()),
        relations=tuple(relations.values()),
        consolidation=dict(aliases.values()),
    )


def promote_definition(journal: Journal, draft: Draft, old: Entry | None) -> Entry:
    """Store a reviewer's own vocabulary or rule as trusted, in place of `old`."""
    if old and old.text == draft.fields["text"]:
        return old
    source = own_words_source(journal, draft, "session/lens")
    entry = replacements.submit_for_promotion(journal, draft, source, old.id if old else None)
    if old and entry.id == old.id:
        # Only a word's case has changed. The ledger took that for a repeat, but here it matters.
        entry, is_new = propose(
            journal, draft, replaces=old.id, besides=[old.id], despite_rejection=True
        )
        if not is_new:
            raise StateConflict(f"{entry.ref} already proposes that; see `brainconnect review`.")
        cite(journal, entry, draft, source)
    with journal.deciding(entry.id):
        return review.promote(journal, entry, keep_both=True)


def archive_lens(journal: Journal, vocabulary_entry: Entry) -> None:
    """Archive every entry of a lens as one decision, so that `undo` brings all of them back."""
    scope = vocabulary_entry.scope
    everything = Selection(
        statuses=review.ARCHIVABLE, scopes=(scope,), with_quarantined=True, with_withdrawn=True
    )
    with journal.deciding(vocabulary_entry.id):
        for (entry_id,) in journal.tx.rows("newest_ids", everything, limit=NO_LIMIT):
            review.archive(journal, journal.tx.entry(entry_id))
    journal.tx.run("delete_bookmarks", target=scope)


def count_terms(tx: Transaction, selection: Selection, vocabulary: Vocabulary) -> list[TermUse]:
    """Count the uses of the vocabulary's terms, and of any others, the most used first."""
    declared: list[_Term] = [
        *(("type", concept.type) for concept in vocabulary.concepts),
        *(("relation", relation.rel) for relation in vocabulary.relations),
    ]
    dates_of_use: dict[_Term, list[str]] = {term: [] for term in declared}
    ids = [entry_id for (entry_id,) in tx.rows("entries_in_graph", selection)]
    visible_entries, _ = entry_lists.list_by_ids(tx, ids, selection, len(ids))
    for visible in visible_entries:
        for term in _find_terms(visible.entry, vocabulary):
            dates_of_use.setdefault(term, []).append(visible.entry.recorded_at)
    uses = (
        TermUse(
            term=term,
            kind=kind,
            golden=(kind, term) in declared,
            count=len(dates),
            first_seen=min(dates, default=None),
            last_seen=max(dates, default=None),
        )
        for (kind, term), dates in dates_of_use.items()
    )
    return sorted(uses, key=lambda use: -use.count)


def _find_terms(entry: Entry, vocabulary: Vocabulary) -> Iterator[_Term]:
    for _, kind in entities.find_declared_entities(entry):
        if kind:
            yield "type", vocabulary.preferred(kind)
    for _, verb, _ in entities.find_relations(entry):
        yield "relation", normalize_relation(verb)
