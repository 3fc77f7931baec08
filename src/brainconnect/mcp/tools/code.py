"""The tools for the code graph: `brain_graph` and `brain_learn`."""

from contextlib import suppress
from typing import Annotated, Any

from mcp.server.mcpserver import Context
from pydantic import Field

from brainconnect.core.model.display import take_start
from brainconnect.core.model.errors import BrainError, InvalidRequest, NotFound
from brainconnect.core.model.refs import parse_entry_id
from brainconnect.core.model.results import Item
from brainconnect.core.model.serialization import to_json
from brainconnect.core.model.short_form import list_other_doubts
from brainconnect.core.operations.recall import mask_refused_query
from brainconnect.features.code.graph.records import Concept, Edge, Match, Neighborhood
from brainconnect.features.overview.records import Relation
from brainconnect.mcp.caller import GetCaller, Json
from brainconnect.mcp.declaration import (
    ADDS,
    READS,
    Scopes,
    Tool,
    find_client_name,
    to_refusal_payload,
)

_CONCEPTS_PER_HOP = 20
_EDGES_PER_HOP = 25
_EDGES_PER_MATCH = 4
_MAX_FACTS = 5
_FACT_CHARACTERS = 400
_MAX_REMARKS = 10


def build_graph_tool(caller: GetCaller) -> Tool:
    """Return `brain_graph`, which looks a name up as a concept, and failing that searches."""

    def brain_graph(
        context: Context,
        entity: str,
        hops: int = 1,
        promoted_only: bool = True,
        scopes: Scopes = None,
    ) -> Json:
        """Find code, callers, relations and facts for a name, file, path::symbol or question.
        What is `derived` was parsed, not reviewed."""
        brain = caller().brain
        shared: dict[str, Any] = {"scopes": scopes, "client": find_client_name(caller(), context)}
        try:
            relations = brain.relations(entity, hops=hops, promoted_only=promoted_only, **shared)
            shared["include_pending"] = not promoted_only
            # If no single concept has that name, it is treated as a question below.
            with suppress(NotFound, InvalidRequest):
                neighborhood = brain.neighbors(
                    entity, depth=hops, limit=_CONCEPTS_PER_HOP * hops, **shared
                )
                return _encode_neighborhood(neighborhood, relations, hops)
            answer = brain.ask(entity, **shared)
        except BrainError as refusal:
            return to_refusal_payload(refusal) | {"entity": mask_refused_query(entity)}
        return {
            "edges": to_json(relations),
            "matches": list(map(_encode_match, answer.matches)),
            "warnings": list(answer.warnings),
        }

    return Tool(brain_graph, "relations", "Graph", READS)


def build_learn_tool(caller: GetCaller) -> Tool:
    """Return `brain_learn`. Only a server on the client's own machine has the files to read."""

    def brain_learn(path: Annotated[str, Field(description="Within the project.")] = "") -> Json:
        """Parse this project's changed source files, for brain_graph. Call it after code edits."""
        learned = caller().brain.learn(path or ".")
        # A model gets counts in place of the lists of files.
        counts = {name: len(getattr(learned, name)) for name in ("new", "modified", "deleted")}
        return {**to_json(learned), **counts, "remarks": to_json(learned.remarks[:_MAX_REMARKS])}

    return Tool(brain_learn, "learn", "Learn the code", ADDS)


def _encode_neighborhood(neighborhood: Neighborhood, relations: list[Relation], hops: int) -> Json:
    """Return the relations that entries state, and then the other edges within `hops`."""
    edges = to_json(relations)
    listed_entries = {relation.claim_id for relation in relations}
    depths = {neighborhood.center: 0}
    for edge in neighborhood.edges:
        depth = 1 + min(depths.get(end, hops) for end in (edge.source, edge.target))
        for end in (edge.source, edge.target):
            depths.setdefault(end, depth)
        if depth <= hops and not (edge.claim and parse_entry_id(edge.claim) in listed_entries):
            edges.append(_encode_edge(edge) | {"depth": depth})
    max_edges = len(relations) + _EDGES_PER_HOP * hops
    return {
        "edges": edges[:max_edges],
        "concept": _encode_concept(neighborhood.concepts[0]) if neighborhood.center else None,
        "facts": [_encode_fact(fact) for fact in neighborhood.facts[:_MAX_FACTS]],
        "truncated": neighborhood.truncated or len(edges) > max_edges,
    }


def _encode_match(match: Match) -> Json:
    """Return a concept that a search found, with its facts and the far end of its first edges."""
    edges = []
    for edge in match.edges[:_EDGES_PER_MATCH]:
        encoded: Json = {"rel": edge.relation}
        if edge.source == match.concept.id:
            encoded["dst"] = edge.target
        else:
            encoded["src"] = edge.source
        if edge.claim:
            encoded |= {"claim_id": parse_entry_id(edge.claim), "trusted": edge.trusted}
        edges.append(encoded)
    facts = [_encode_fact(fact) for fact in match.facts]
    return _encode_concept(match.concept) | {"edges": edges, "facts": facts}


def _encode_concept(concept: Concept) -> Json:
    trust = {"trusted": concept.trusted} if concept.origin == "asserted" else {}
    names = ("id", "types", "untrusted_types", "origin", "path", "line", "doc")
    return {name: value for name, value in to_json(concept).items() if name in names} | trust


def _encode_edge(edge: Edge) -> Json:
    ends = {"src": edge.source, "rel": edge.relation, "dst": edge.target}
    if edge.claim:
        return ends | {"claim_id": parse_entry_id(edge.claim), "trusted": edge.trusted}
    return ends | {"trusted": False, "origin": "derived", "line": edge.line}


def _encode_fact(fact: Item) -> Json:
    return {
        "id": fact.id,
        "text": take_start(fact.text, _FACT_CHARACTERS),
        "trusted": fact.trusted,
        "date": fact.date,
        "truncated": len(fact.text) > _FACT_CHARACTERS,
        "challenged": fact.challenged,
        "stale": fact.stale,
        "stale_reason": fact.stale_reason,
        "doubts": list(list_other_doubts(fact)),
    }
