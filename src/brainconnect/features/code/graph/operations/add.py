"""Adding concepts and edges. Each is an ordinary entry."""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

from brainconnect.core.ledger import drafts, replacements, review, sources
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.ledger.propose import SourceToCite
from brainconnect.core.ledger.recall import SEARCH_PROFILE, make_selection
from brainconnect.core.model import limits, text
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.graph_statements import (
    ConceptStatement,
    EdgeStatement,
    normalize_relation,
)
from brainconnect.core.model.refs import Ref
from brainconnect.core.model.results import Captured
from brainconnect.core.model.scope import Scope
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.propose import clean_origin, find_entry_to_replace, place_draft
from brainconnect.core.operations.revise import find_entry_to_revise, propose_version
from brainconnect.core.operations.session import Session, scopes_to_read

if TYPE_CHECKING:
    from brainconnect.features.code.graph.concept_graph import ConceptGraph


@operation("propose", "writes")
def add_concept(
    session: Session,
    name: str,
    type: str,
    *,
    description: str | None = None,
    scope: str | Scope | None = None,
    origin: str = "python",
    promote: bool = False,
) -> Captured:
    """Propose a concept, or one more type for a parsed one, named by its id or unique name.

    `promote`, for reviewers, makes it trusted at once.
    """
    said = ConceptStatement(name, type, description or "")
    return assert_record(session, [(said, None)], scope, origin, promote)[0]


@operation("propose", "writes")
def add_edge(
    session: Session,
    source: str,
    relation: str,
    target: str,
    *,
    weight: float = 1.0,
    scope: str | Scope | None = None,
    origin: str = "python",
    promote: bool = False,
) -> Captured:
    """Propose an edge. An end is a concept's id or unique name; a new name makes a concept.

    `promote`, for reviewers, makes it trusted at once.
    """
    said = EdgeStatement(source, relation, target, weight)
    return assert_record(session, [(said, None)], scope, origin, promote)[0]


def assert_record(
    session: Session,
    statements: Sequence[tuple[ConceptStatement | EdgeStatement, Ref | None]],
    scope: str | Scope | None,
    origin: str,
    promote: bool,
) -> list[Captured]:
    """Each comes with the entry that it replaces. All are checked before any is stored."""
    if promote:
        session.actor.require("review", "promote")
    harness, known, planned = clean_origin(origin), cache(partial(_known_in, session)), []
    for given, replaces in statements:
        look_up = (
            partial(find_entry_to_replace, session)
            if promote
            else partial(find_entry_to_revise, session)
        )
        old = None if replaces is None else look_up(replaces)
        placed = place_draft(session, "fact", scope, None, None, old)
        said = _checked(given, _speller(known(placed["scopes"][0])))
        draft = drafts.make_draft(
            said.text,
            **placed,
            data=said.data,
            proposed_by=session.actor.name if promote else harness,
            proposed_by_type="human" if promote else "agent",
        )
        planned.append((draft, old))
    if not promote:
        return [propose_version(session, draft, harness, old) for draft, old in planned]
    with session.ledger.writing(session.actor) as journal:
        return [_promoted(journal, draft, old, harness) for draft, old in planned]


def _known_in(session: Session, scope: str) -> "ConceptGraph":
    from brainconnect.features.code.graph import concept_graph

    if not session.actor.may("read"):
        return concept_graph.ConceptGraph()
    # A lens has no code of its own.
    scopes = (*scopes_to_read(session, None), scope) if scope.startswith("lens:") else (scope,)
    with session.ledger.store.read() as tx:
        selection = make_selection(session.actor, scopes, SEARCH_PROFILE)
        return concept_graph.ConceptGraph(
            concept_graph.load_code_indexes(tx, session.actor, selection)
        )


def _speller(known: "ConceptGraph") -> Callable[[str, str], str]:
    from brainconnect.features.code.graph.concept_graph import require_unambiguous

    def spelled(given: str, what: str) -> str:
        """A name that fits several parsed concepts is refused."""
        name = _word(given, what)
        # With several scopes in view, an id begins with its own.
        for code in known.code[:1]:
            name = name.removeprefix(f"{code.where.scope}/") or name
        # The concept `Billing` is not the function `billing`.
        found = [one for one in known.named(name) if name in (one.id, one.name)]
        if not found and any(mark in name for mark in "./\\"):
            found = known.called(name)
        concept = require_unambiguous(name, found)
        return name if concept is None or name == concept.name else _word(concept.id, what)

    return spelled


def _checked(
    said: ConceptStatement | EdgeStatement, spelled: Callable[[str, str], str]
) -> ConceptStatement | EdgeStatement:
    if isinstance(said, ConceptStatement):
        about = text.clean_text(said.description, "description", limits.NOTE_BYTES)
        return ConceptStatement(spelled(said.name, "name"), _word(said.type, "type"), about)
    if not (verb := normalize_relation(_word(said.relation, "relation"))):
        raise InvalidRequest("The relation is empty; give a word, such as DEPENDS_ON.")
    if not (isinstance(said.weight, int | float) and 0 <= said.weight < math.inf):
        raise InvalidRequest("The weight must be a number, 0 or more.")
    ends = spelled(said.source, "source"), spelled(said.target, "target")
    return EdgeStatement(ends[0], verb, ends[1], abs(float(said.weight)))


def _word(value: str, what: str) -> str:
    word = " ".join(text.require_text(value, what, limits.LABEL_BYTES).split())
    if "`" in word:
        raise InvalidRequest(f"The {what} holds a backtick; leave that out.")
    return word


def _promoted(journal: Journal, draft: drafts.Draft, old: Entry | None, harness: str) -> Captured:
    origin = f"session/{harness or 'unknown'}"
    source_id = sources.record_own_words(journal, origin, draft.fields["text"])
    evidence = SourceToCite(source_id, "asserted")
    entry = replacements.submit_for_promotion(journal, draft, evidence, old.id if old else None)
    if is_new := entry.status == "pending":
        with journal.deciding(entry.id):
            entry = review.promote(journal, entry)
    elif old and old.id != entry.id:
        with journal.deciding(entry.id):
            review.supersede(journal, old, entry)
    message = f"{'Promoted' if is_new else 'Already known'} as {entry.ref} in {entry.scope}."
    return Captured(
        candidate_id=f"candidate_{entry.id}",
        source_id=source_id,
        status=entry.status,
        origin=origin,
        scope=entry.scope,
        message=message + (f" It replaces {old.ref}." if old and old.id != entry.id else ""),
        repeat=not is_new,
        safety=draft.safety,
    )
