"""`brain_graph`."""

from contextlib import suppress
from typing import Annotated, Any

from mcp.server.mcpserver import Context
from pydantic import Field

from brainconnect.core.model.display import take_start
from brainconnect.core.model.errors import BrainError, InvalidRequest, NotFound
from brainconnect.core.model.refs import parse_entry_id
from brainconnect.core.model.results import Item
from brainconnect.core.model.serialization import to_json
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
_MAX_FACTS, _FACT_CHARACTERS = 5, 400
_MAX_REMARKS = 10


def build_graph_tool(caller: GetCaller) -> Tool:
    def brain_graph(
        context: Context,
        entity: str,
        hops: int = 1,
        promoted_only: bool = True,
        scopes: Scopes = None,
    ) -> Json:
        """Follow relations from a name, or find code. `entity` is a person, tool, symbol, file,
        path::symbol, or a question about the code. Gives places, callers, imports and facts.
        What is `derived` was parsed, not reviewed."""
        brain, reply = caller().brain, {"entity": mask_refused_query(entity), "hops": hops}
        shared: dict[str, Any] = {"scopes": scopes, "client": find_client_name(caller(), context)}
        try:
            said = brain.relations(entity, hops=hops, promoted_only=promoted_only, **shared)
            shared["include_pending"] = not promoted_only
            # No one concept has that name, so it is a question, or fits several.
            with suppress(NotFound, InvalidRequest):
                found = brain.neighbors(
                    entity, depth=hops, limit=_CONCEPTS_PER_HOP * hops, **shared
                )
                return reply | _encode_neighborhood(found, said, hops)
            asked = brain.ask(entity, **shared)
        except BrainError as refusal:
            return to_refusal_payload(refusal) | {"entity": mask_refused_query(entity)}
        more = {
            "matches": list(map(_encode_match, asked.matches)),
            "warnings": list(asked.warnings),
        }
        return reply | {"edges": to_json(said)} | _without_blanks(more)

    return Tool(brain_graph, "relations", "Follow relations", READS)


def _encode_neighborhood(found: Neighborhood, said: list[Relation], hops: int) -> Json:
    """Relations from entries keep the words and the order that they have in `relations`."""
    edges, known = to_json(said), {one.claim_id for one in said}
    depths = {found.center: 0}
    for edge in found.edges:
        depth = 1 + min(depths.get(end, hops) for end in (edge.source, edge.target))
        for end in (edge.source, edge.target):
            depths.setdefault(end, depth)
        if depth <= hops and not (edge.claim and parse_entry_id(edge.claim) in known):
            edges.append(_encode_edge(edge) | {"depth": depth})
    most = len(said) + _EDGES_PER_HOP * hops
    more = {
        "concept": found.center and _encode_concept(found.concepts[0]),
        "facts": list(map(_encode_fact, found.facts[:_MAX_FACTS])),
        "truncated": found.truncated or len(edges) > most,
    }
    return {"edges": edges[:most]} | _without_blanks(more)


def _encode_match(match: Match) -> Json:
    own = match.concept.id
    edges = [
        {"rel": edge.relation}
        | ({"dst": edge.target} if edge.source == own else {"src": edge.source})
        | ({"claim_id": parse_entry_id(edge.claim), "trusted": edge.trusted} if edge.claim else {})
        for edge in match.edges[:_EDGES_PER_MATCH]
    ]
    facts = list(map(_encode_fact, match.facts))
    return _encode_concept(match.concept) | _without_blanks({"edges": edges, "facts": facts})


def _encode_concept(concept: Concept) -> Json:
    standing = {"trusted": concept.trusted} if concept.origin == "asserted" else {}
    names = ("id", "types", "untrusted_types", "origin", "path", "line", "doc")
    return {name: value for name, value in to_json(concept).items() if name in names} | standing


def _encode_edge(edge: Edge) -> Json:
    ends = {"src": edge.source, "rel": edge.relation, "dst": edge.target}
    if edge.claim:
        return ends | {"claim_id": parse_entry_id(edge.claim), "trusted": edge.trusted}
    return ends | {"claim_id": None, "trusted": False, "origin": "derived", "line": edge.line}


def _encode_fact(fact: Item) -> Json:
    marks = {
        "truncated": len(fact.text) > _FACT_CHARACTERS,
        "challenged": fact.challenged,
        "stale": fact.stale,
        "stale_reason": fact.stale_reason,
    }
    shown = {
        "id": fact.id,
        "text": take_start(fact.text, _FACT_CHARACTERS),
        "trusted": fact.trusted,
    }
    return shown | _without_blanks(marks)


def _without_blanks(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value}


def build_learn_tool(caller: GetCaller) -> Tool:
    def brain_learn(path: Annotated[str, Field(description="Within the project.")] = "") -> Json:
        """Parse this project's changed source files, for brain_graph. Call it after code edits."""
        learned = caller().brain.learn(path or ".")
        counts = {name: len(getattr(learned, name)) for name in ("new", "modified", "deleted")}
        return {**to_json(learned), **counts, "remarks": to_json(learned.remarks[:_MAX_REMARKS])}

    return Tool(brain_learn, "learn", "Learn the code", ADDS)
