"""Lenses in the ledger. A vocabulary is the entry whose scope and key are both `lens:NAME`."""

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
    TermUse,
    Vocabulary,
    is_client_lens,
)

HEADING = "# The vocabulary of a lens\n"
_Term = tuple[Literal["type", "relation"], str]


class Held(NamedTuple):
    entry: Entry
    vocabulary: Vocabulary
    # Why the vocabulary is empty, if it is not the entry's.
    fault: str = ""


def holder(tx: Transaction, scope: str) -> Entry | None:
    return next(iter(tx.entries("entry_with_key", scope=scope, kind="fact", key=scope)), None)


def held(tx: Transaction, scope: str) -> Held | None:
    if not (scope.startswith(LENS_PREFIX) and (entry := holder(tx, scope))):
        return None
    from brainconnect.features.code.lenses import lens_file

    shown, _ = entry_lists.list_by_ids(tx, [entry.id], Selection(statuses=("promoted",)), 1)
    why = "It is disputed, or withheld by the safety scan."
    if shown and shown[0].trusted:
        try:
            return Held(entry, lens_file.parse_lens_file(shown[0].entry.text).vocabulary)
        except InvalidRequest as error:
            why = str(error)
    fault = (
        f"The vocabulary of {scope}, {entry.ref}, is not in use; mend it, or run "
        f"`brainconnect lens import FILE --replace`. {why}"
    )
    return Held(entry, Vocabulary(consolidation={}), fault)


def required(tx: Transaction, actor: Actor, scope: str) -> Held:
    if found := held(tx, actor.require_scope(scope)):
        return found
    name = scope.removeprefix(LENS_PREFIX)
    if is_client_lens(scope):
        raise NotFound(f"{name} has no vocabulary yet; run `brainconnect lens create {name}`.")
    raise NotFound(f"There is no lens {name}; see `brainconnect lens list`, or create it.")


def among(tx: Transaction, scopes: Iterable[str]) -> list[Held]:
    return [found for scope in scopes if (found := held(tx, scope))]


def merged(old: Vocabulary, new: Vocabulary) -> Vocabulary:
    """Where both have a term, the new one's wins."""
    aliases = (*old.consolidation.items(), *new.consolidation.items())
    return Vocabulary(
        version=new.version or old.version,
        description=new.description or old.description,
        concepts=tuple({x.type.casefold(): x for x in (*old.concepts, *new.concepts)}.values()),
        relations=tuple({x.rel: x for x in (*old.relations, *new.relations)}.values()),
        consolidation=dict({pair[0].casefold(): pair for pair in aliases}.values()),
    )


def state(journal: Journal, draft: Draft, old: Entry | None) -> Entry:
    """Make a reviewer's own vocabulary or rule the trusted one."""
    if old and old.text == draft.fields["text"]:
        return old
    evidence = own_words_source(journal, draft, "session/lens")
    entry = replacements.submit_for_promotion(journal, draft, evidence, old.id if old else None)
    if old and entry.id == old.id:
        # Only a word's case has changed, which in prose would be a repeat.
        entry, is_new = propose(
            journal, draft, replaces=old.id, besides=[old.id], despite_rejection=True
        )
        if not is_new:
            raise StateConflict(f"{entry.ref} already proposes that; see `brainconnect review`.")
        cite(journal, entry, draft, evidence)
    with journal.deciding(entry.id):
        return review.promote(journal, entry, keep_both=True)


def archive(journal: Journal, lens: Entry) -> None:
    """As one decision about the vocabulary's entry, so that `undo` brings all of it back."""
    everything = Selection(
        statuses=review.ARCHIVABLE, scopes=(lens.scope,), with_quarantined=True, with_withdrawn=True
    )
    with journal.deciding(lens.id):
        for (entry_id,) in journal.tx.rows("newest_ids", everything, limit=NO_LIMIT):
            review.archive(journal, journal.tx.entry(entry_id))
    journal.tx.run("delete_bookmarks", target=lens.scope)


def terms(tx: Transaction, selection: Selection, vocabulary: Vocabulary) -> list[TermUse]:
    """The vocabulary's terms and those that the entries use, the most used first."""
    golden: list[_Term] = [
        *(("type", one.type) for one in vocabulary.concepts),
        *(("relation", one.rel) for one in vocabulary.relations),
    ]
    seen: dict[_Term, list[str]] = {term: [] for term in golden}
    ids = [entry_id for (entry_id,) in tx.rows("entries_in_graph", selection)]
    for shown in entry_lists.list_by_ids(tx, ids, selection, len(ids))[0]:
        for term in _terms_in(shown.entry, vocabulary):
            seen.setdefault(term, []).append(shown.entry.recorded_at)
    found = (
        TermUse(
            term=term,
            kind=kind,
            golden=(kind, term) in golden,
            count=len(dates),
            first_seen=min(dates, default=None),
            last_seen=max(dates, default=None),
        )
        for (kind, term), dates in seen.items()
    )
    return sorted(found, key=lambda one: -one.count)


def _terms_in(entry: Entry, vocabulary: Vocabulary) -> Iterator[_Term]:
    for _, kind in entities.find_declared_entities(entry):
        if kind:
            yield "type", vocabulary.preferred(kind)
    for _, verb, _ in entities.find_relations(entry):
        yield "relation", normalize_relation(verb)
