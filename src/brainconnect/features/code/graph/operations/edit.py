"""Operations that change or remove the concepts and edges that entries added."""

from collections.abc import Iterable

from brainconnect.core.ledger import access, details, review
from brainconnect.core.model.errors import InvalidRequest, NotFound
from brainconnect.core.model.graph_statements import ConceptStatement, EdgeStatement
from brainconnect.core.model.refs import Ref, parse_entry_id
from brainconnect.core.model.results import Captured, Decided
from brainconnect.core.operations.arguments import Scopes
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session
from brainconnect.features.code.graph.concept_graph import ConceptGraph, GraphStatement, load_graph
from brainconnect.features.code.graph.operations.add import store_statements
from brainconnect.features.code.graph.operations.shared import (
    check_name,
    find_edges,
    select_graph_entries,
)
from brainconnect.features.code.graph.records import Concept

_IS_DERIVED = "is derived from code; change the code and run `brainconnect learn`"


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
    graph = _load_with_proposals(session, scopes)
    concept = graph.require_concept(check_name(name))
    if concept.origin == "derived" and new_name is not None:
        raise InvalidRequest(f"{concept.id} {_IS_DERIVED}.")
    statements = _prefer_promoted(_require_statements(graph, concept))
    type_count = sum(isinstance(statement, ConceptStatement) for statement in statements.values())
    is_type_unclear = type is not None and type_count != 1
    if is_type_unclear or not (type_count or new_name):
        raise InvalidRequest(
            f"{type_count} entries give {concept.id} a type; add one with `concept create`, "
            "or drop one with `concept delete --type`."
        )

    def rename(concept_id: str) -> str:
        return new_name if new_name is not None and concept_id == concept.id else concept_id

    changes: list[tuple[GraphStatement, Ref]] = []
    for ref, old in statements.items():
        if isinstance(old, ConceptStatement):
            new_type = old.type if type is None else type
            new_description = old.description if description is None else description
            changes.append((ConceptStatement(rename(old.name), new_type, new_description), ref))
        elif new_name is not None:
            changes.append(
                (old._replace(source=rename(old.source), target=rename(old.target)), ref)
            )
    return store_statements(session, changes, None, origin, promote)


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
    if all(value is None for value in (source, relation, target, weight)):
        raise InvalidRequest("Nothing to change; give an end, a relation or a weight.")
    old = _require_edge_statement(_load_with_proposals(session, scopes), ref)
    new = EdgeStatement(
        source=old.source if source is None else source,
        relation=old.relation if relation is None else relation,
        target=old.target if target is None else target,
        weight=old.weight if weight is None else weight,
    )
    [receipt] = store_statements(session, [(new, ref)], None, origin, promote)
    return receipt


@operation("review", "writes")
def delete_concept(
    session: Session, name: str, *, type: str | None = None, scopes: Scopes = None
) -> list[Decided]:
    """Archive the entries that give a concept its types and edges, or just one `type`."""
    graph = _load_with_proposals(session, scopes)
    concept = graph.require_concept(check_name(name))
    statements = _require_statements(graph, concept)
    if type is None:
        if concept.origin == "derived":
            raise InvalidRequest(
                f"{concept.id} {_IS_DERIVED}, or drop a type that was added to it with --type."
            )
        return _archive_entries(session, statements)
    unwanted_type = check_name(type, "type").casefold()
    refs = [
        ref
        for ref, statement in statements.items()
        if isinstance(statement, ConceptStatement) and statement.type.casefold() == unwanted_type
    ]
    if not refs:
        raise NotFound(f"No entry gives {concept.id} that type; see `concept get`.")
    return _archive_entries(session, refs)


@operation("review", "writes")
def delete_edge(session: Session, ref: Ref, *, scopes: Scopes = None) -> list[Decided]:
    """Archive the entry that makes an edge."""
    _require_edge_statement(_load_with_proposals(session, scopes), ref)
    return _archive_entries(session, [ref])


def _load_with_proposals(session: Session, scopes: Scopes) -> ConceptGraph:
    session.actor.require("read", "an update")
    with session.ledger.store.read() as tx:
        selection = select_graph_entries(session, scopes, include_pending=True)
        return load_graph(tx, session.actor, selection)


def _archive_entries(session: Session, refs: Iterable[Ref]) -> list[Decided]:
    ids = [parse_entry_id(ref) for ref in refs]
    with session.ledger.writing(session.actor) as journal:
        for entry_id in ids:
            with journal.deciding(entry_id):
                review.archive(journal, access.get_entry(journal.tx, session.actor, entry_id))
        return details.describe_decided(journal.tx, session.actor, ids)


def _require_statements(graph: ConceptGraph, concept: Concept) -> dict[str, GraphStatement]:
    """Return the statements about a concept by their entries, or explain why there are none."""
    statements = {
        ref: statement
        for ref, statement in graph.statements.items()
        if _is_about(statement, concept.id)
    }
    if statements:
        return statements
    if concept.origin == "derived":
        raise InvalidRequest(
            f"{concept.id} {_IS_DERIVED}, or give it a type with `concept create`."
        )
    refs = [*concept.claims, *(edge.claim or "" for edge in graph.edges_at(concept.id))]
    raise _part_of_fact_error(refs[0])


def _is_about(statement: GraphStatement, concept_id: str) -> bool:
    if isinstance(statement, ConceptStatement):
        return statement.name == concept_id
    return concept_id in (statement.source, statement.target)


def _prefer_promoted(statements: dict[str, GraphStatement]) -> dict[str, GraphStatement]:
    """Return the promoted statements, or the pending ones if none is promoted yet."""
    promoted = {ref: statement for ref, statement in statements.items() if ref.startswith("claim_")}
    return promoted or statements


def _require_edge_statement(graph: ConceptGraph, ref: Ref) -> EdgeStatement:
    """Return the edge that an entry states, or explain why it cannot be edited as an edge."""
    edge = next(find_edges(graph, ref=ref), None)
    if edge is None or edge.claim is None:
        raise NotFound(
            f"Entry {parse_entry_id(ref)} makes no edge in these scopes; see `edge list`."
        )
    statement = graph.statements.get(edge.claim)
    if not isinstance(statement, EdgeStatement):
        raise _part_of_fact_error(edge.claim)
    return statement


def _part_of_fact_error(ref: str) -> InvalidRequest:
    return InvalidRequest(
        f"That comes from {ref}, which says more; use `brainconnect edit` or `archive` on the fact."
    )
