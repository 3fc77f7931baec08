"""Changing and removing the concepts and edges that entries added."""

from typing import TYPE_CHECKING

from brainconnect.core.ledger import access, details, review
from brainconnect.core.model.errors import InvalidRequest, NotFound
from brainconnect.core.model.graph_statements import ConceptStatement, EdgeStatement
from brainconnect.core.model.refs import Ref, parse_entry_id
from brainconnect.core.model.results import Captured, Decided
from brainconnect.core.operations.arguments import Scopes
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session
from brainconnect.features.code.graph.operations.add import assert_record
from brainconnect.features.code.graph.operations.read import (
    edges_like,
    graph_selection,
    named,
    open_graph,
)
from brainconnect.features.code.graph.records import Concept

if TYPE_CHECKING:
    from brainconnect.features.code.graph.concept_graph import ConceptGraph

_DERIVED = "is derived from code; change the code and run `brainconnect learn`"


@operation("propose", "writes")
def update_concept(
    session: Session,
    name: str,
    *,
    new_name: str | None = None,
    type: str | None = None,
    description: str | None = None,
    scopes: Scopes = None,
    origin: str = "python",
    promote: bool = False,
) -> list[Captured]:
    """Propose successors to the entries that give a concept its type.

    A new name goes into its edges too. `promote`, for reviewers, makes them trusted at once.
    """
    if new_name is None and type is None and description is None:
        raise InvalidRequest("Nothing to change; give a name, a type or a description.")
    known = _with_proposals(session, scopes)
    concept = known.one(named(name))
    if concept.origin == "derived" and new_name is not None:
        raise InvalidRequest(f"{concept.id} {_DERIVED}.")
    said = _promoted_first(_statements_of(known, concept))
    typings = {ref: one for ref, one in said.items() if isinstance(one, ConceptStatement)}
    if (type is not None and len(typings) != 1) or not (typings or new_name):
        raise InvalidRequest(
            f"{len(typings)} entries give {concept.id} a type; add one with `concept create`, "
            "or drop one with `concept delete --type`."
        )

    def renamed(end: str) -> str:
        return new_name if new_name is not None and end == concept.id else end

    changed = {
        ref: ConceptStatement(
            renamed(one.name),
            one.type if type is None else type,
            one.description if description is None else description,
        )
        if isinstance(one, ConceptStatement)
        else one._replace(source=renamed(one.source), target=renamed(one.target))
        for ref, one in (typings if new_name is None else said).items()
    }
    return assert_record(
        session, [(one, ref) for ref, one in changed.items()], None, origin, promote
    )


@operation("propose", "writes")
def update_edge(
    session: Session,
    ref: Ref,
    *,
    source: str | None = None,
    relation: str | None = None,
    target: str | None = None,
    weight: float | None = None,
    scopes: Scopes = None,
    origin: str = "python",
    promote: bool = False,
) -> Captured:
    """Propose a successor to the entry that makes an edge."""
    given = (source, relation, target, weight)
    if all(one is None for one in given):
        raise InvalidRequest("Nothing to change; give an end, a relation or a weight.")
    old = _edge_statement(_with_proposals(session, scopes), ref)
    new = EdgeStatement._make(b if a is None else a for a, b in zip(given, old, strict=True))
    return assert_record(session, [(new, ref)], None, origin, promote)[0]


@operation("review", "writes")
def delete_concept(
    session: Session, name: str, *, type: str | None = None, scopes: Scopes = None
) -> list[Decided]:
    """Archive the entries that give a concept its types and edges, or just one `type`."""
    known = _with_proposals(session, scopes)
    concept = known.one(named(name))
    said = _statements_of(known, concept)
    if type is not None:
        kind = named(type, "type").casefold()
        said = {
            r: s
            for r, s in said.items()
            if isinstance(s, ConceptStatement) and s.type.casefold() == kind
        }
        if not said:
            raise NotFound(f"No entry gives {concept.id} that type; see `concept get`.")
    elif concept.origin == "derived":
        raise InvalidRequest(
            f"{concept.id} {_DERIVED}, or drop a type that was added to it with --type."
        )
    return _archive(session, [parse_entry_id(ref) for ref in said])


@operation("review", "writes")
def delete_edge(session: Session, ref: Ref, *, scopes: Scopes = None) -> list[Decided]:
    """Archive the entry that makes an edge."""
    _edge_statement(_with_proposals(session, scopes), ref)
    return _archive(session, [parse_entry_id(ref)])


def _with_proposals(session: Session, scopes: Scopes) -> "ConceptGraph":
    session.actor.require("read", "an update")
    with session.ledger.store.read() as tx:
        return open_graph(session, tx, graph_selection(session, scopes, include_pending=True))


def _archive(session: Session, ids: list[int]) -> list[Decided]:
    with session.ledger.writing(session.actor) as journal:
        for one in ids:
            with journal.deciding(one):
                review.archive(journal, access.get_entry(journal.tx, session.actor, one))
        return details.describe_decided(journal.tx, session.actor, ids)


def _statements_of(
    known: "ConceptGraph", concept: Concept
) -> dict[str, ConceptStatement | EdgeStatement]:
    said = {
        ref: one
        for ref, one in known.statements.items()
        if concept.id
        in ((one.name,) if isinstance(one, ConceptStatement) else (one.source, one.target))
    }
    if said:
        return said
    if concept.origin == "derived":
        raise InvalidRequest(f"{concept.id} {_DERIVED}, or give it a type with `concept create`.")
    facts = [*concept.claims, *(edge.claim or "" for edge in known.edges_at(concept.id))]
    raise _part_of_a_fact(facts[0])


def _promoted_first(
    said: dict[str, ConceptStatement | EdgeStatement],
) -> dict[str, ConceptStatement | EdgeStatement]:
    """A proposal is changed only where nothing is promoted yet."""
    return {ref: one for ref, one in said.items() if ref.startswith("claim_")} or said


def _edge_statement(known: "ConceptGraph", ref: Ref) -> EdgeStatement:
    for edge in edges_like(known, None, None, None, ref):
        if isinstance(said := known.statements.get(edge.claim or ""), EdgeStatement):
            return said
        raise _part_of_a_fact(edge.claim or "")
    raise NotFound(f"Entry {parse_entry_id(ref)} makes no edge in these scopes; see `edge list`.")


def _part_of_a_fact(ref: str) -> InvalidRequest:
    return InvalidRequest(
        f"That comes from {ref}, which says more; use `brainconnect edit` or `archive` on the fact."
    )
