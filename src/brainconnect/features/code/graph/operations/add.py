"""Operations that add a concept or an edge. Each is stored as an ordinary entry."""

import math
from collections.abc import Sequence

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
from brainconnect.features.code.graph.concept_graph import (
    ConceptGraph,
    GraphStatement,
    load_code_indexes,
    require_unambiguous,
)
from brainconnect.features.code.lenses.records import LENS_PREFIX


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
    statement = ConceptStatement(name, type, description or "")
    [receipt] = store_statements(session, [(statement, None)], scope, origin, promote)
    return receipt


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
    statement = EdgeStatement(source, relation, target, weight)
    [receipt] = store_statements(session, [(statement, None)], scope, origin, promote)
    return receipt


def store_statements(
    session: Session,
    statements: Sequence[tuple[GraphStatement, Ref | None]],
    scope: str | Scope | None,
    origin: str,
    promote: bool,
) -> list[Captured]:
    """Propose or promote statements, each paired with the entry that it replaces, if any.

    All of them are checked before any is stored.
    """
    if promote:
        session.actor.require("review", "promote")
    origin = clean_origin(origin)
    find_old_entry = find_entry_to_replace if promote else find_entry_to_revise
    code_by_scope: dict[str, ConceptGraph] = {}
    planned = []
    for statement, replaces in statements:
        old = None if replaces is None else find_old_entry(session, replaces)
        placement = place_draft(session, "fact", scope, None, None, old)
        target_scope = placement["scopes"][0]
        if target_scope not in code_by_scope:
            code_by_scope[target_scope] = _load_parsed_code(session, target_scope)
        checked = _check_statement(statement, code_by_scope[target_scope])
        draft = drafts.make_draft(
            checked.text,
            **placement,
            data=checked.data,
            proposed_by=session.actor.name if promote else origin,
            proposed_by_type="human" if promote else "agent",
        )
        planned.append((draft, old))
    if not promote:
        return [propose_version(session, draft, origin, old) for draft, old in planned]
    with session.ledger.writing(session.actor) as journal:
        return [_promote_draft(journal, draft, old, origin) for draft, old in planned]


def _load_parsed_code(session: Session, scope: str) -> ConceptGraph:
    """Return a graph of only the parsed code that a statement in this scope can name."""
    if not session.actor.may("read"):
        return ConceptGraph()
    scopes: tuple[str, ...] = (scope,)
    if scope.startswith(LENS_PREFIX):
        # A lens has no code of its own.
        scopes = (*scopes_to_read(session, None), scope)
    with session.ledger.store.read() as tx:
        selection = make_selection(session.actor, scopes, SEARCH_PROFILE)
        return ConceptGraph(load_code_indexes(tx, session.actor, selection))


def _check_statement(statement: GraphStatement, code: ConceptGraph) -> GraphStatement:
    """Validate a statement, and return it with its names as they should be stored."""
    if isinstance(statement, ConceptStatement):
        description = text.clean_text(statement.description, "description", limits.NOTE_BYTES)
        name = _resolve_name(code, statement.name, "name")
        return ConceptStatement(name, _clean_name(statement.type, "type"), description)
    relation = normalize_relation(_clean_name(statement.relation, "relation"))
    if not relation:
        raise InvalidRequest("The relation is empty; give a word, such as DEPENDS_ON.")
    if not (isinstance(statement.weight, int | float) and 0 <= statement.weight < math.inf):
        raise InvalidRequest("The weight must be a number, 0 or more.")
    source = _resolve_name(code, statement.source, "source")
    target = _resolve_name(code, statement.target, "target")
    # `abs` turns -0.0 into 0.0.
    return EdgeStatement(source, relation, target, abs(float(statement.weight)))


def _resolve_name(code: ConceptGraph, name: str, what: str) -> str:
    """Expand a shortened path or symbol to its id. One that fits several concepts is refused."""
    name = _clean_name(name, what)
    if code.indexes:
        # The caller may have copied an id from a view of several scopes, where it has a prefix.
        name = name.removeprefix(f"{code.indexes[0].key.scope}/") or name
    # Case matters: the concept `Billing` is not the function `billing`.
    matches = [concept for concept in code.find_by_name(name) if name in (concept.id, concept.name)]
    if not matches and any(separator in name for separator in "./\\"):
        matches = code.find_by_short_name(name)
    concept = require_unambiguous(name, matches)
    if concept is None or name == concept.name:
        return name
    return _clean_name(concept.id, what)


def _clean_name(name: str, what: str) -> str:
    """Put a name on one line. It may hold no backtick, since the entry quotes it with those."""
    name = " ".join(text.require_text(name, what, limits.LABEL_BYTES).split())
    if "`" in name:
        raise InvalidRequest(f"The {what} holds a backtick; leave that out.")
    return name


def _promote_draft(
    journal: Journal, draft: drafts.Draft, old: Entry | None, origin: str
) -> Captured:
    """Store a reviewer's own statement as trusted, in place of `old`."""
    source_origin = f"session/{origin or 'unknown'}"
    source_id = sources.record_own_words(journal, source_origin, draft.fields["text"])
    source = SourceToCite(source_id, "asserted")
    entry = replacements.submit_for_promotion(journal, draft, source, old.id if old else None)
    replaced = old if old and old.id != entry.id else None
    is_new = entry.status == "pending"
    if is_new:
        with journal.deciding(entry.id):
            entry = review.promote(journal, entry)
    elif replaced:
        with journal.deciding(entry.id):
            review.supersede(journal, replaced, entry)
    message = f"{'Promoted' if is_new else 'Already known'} as {entry.ref} in {entry.scope}."
    if replaced:
        message += f" It replaces {replaced.ref}."
    return Captured(
        candidate_id=f"candidate_{entry.id}",
        source_id=source_id,
        status=entry.status,
        origin=source_origin,
        scope=entry.scope,
        message=message,
        repeat=not is_new,
        safety=draft.safety,
    )
