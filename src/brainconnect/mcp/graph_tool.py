"""`brain_graph`."""

from contextlib import suppress
from typing import Any

from mcp.server.mcpserver import Context

from brainconnect.core.model.display import take_start
from brainconnect.core.model.errors import BrainError, InvalidRequest, NotFound
from brainconnect.core.model.refs import parse_entry_id
from brainconnect.core.model.results import Item
from brainconnect.core.model.serialization import to_json
from brainconnect.core.operations.recall import mask_refused_query
from brainconnect.features.code.graph.records import Concept, Edge, Match, Neighborhood
from brainconnect.features.overview.records import Relation
from brainconnect.mcp.caller import CallerOf, Json
from brainconnect.mcp.calling import READS, Scopes, client_name
from brainconnect.mcp.replies import Tool, refused

_CONCEPTS_A_HOP = 20
_EDGES_A_HOP = 25
_EDGES_A_MATCH = 4
_FACTS, _FACT_CHARACTERS = 5, 400


def graph_tool(caller: CallerOf) -> Tool:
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
        shared: dict[str, Any] = {"scopes": scopes, "client": client_name(caller(), context)}
        try:
            said = brain.relations(entity, hops=hops, promoted_only=promoted_only, **shared)
            shared["include_pending"] = not promoted_only
            # No one concept has that name, so it is a question, or fits several.
            with suppress(NotFound, InvalidRequest):
                found = brain.neighbors(entity, depth=hops, limit=_CONCEPTS_A_HOP * hops, **shared)
                return reply | _around(found, said, hops)
            asked = brain.ask(entity, **shared)
        except BrainError as refusal:
            return refused(refusal) | {"entity": mask_refused_query(entity)}
        more = {"matches": list(map(_match, asked.matches)), "warnings": list(asked.warnings)}
        return reply | {"edges": to_json(said)} | _without_blanks(more)

    return Tool(brain_graph, "relations", "Follow relations", READS)


def _around(found: Neighborhood, said: list[Relation], hops: int) -> Json:
    """Relations from entries keep the words and the order that they have in `relations`."""
    edges, known = to_json(said), {one.claim_id for one in said}
    depths = {found.center: 0}
    for edge in found.edges:
        depth = 1 + min(depths.get(end, hops) for end in (edge.source, edge.target))
        for end in (edge.source, edge.target):
            depths.setdefault(end, depth)
        if depth <= hops and not (edge.claim and parse_entry_id(edge.claim) in known):
            edges.append(_edge(edge) | {"depth": depth})
    most = len(said) + _EDGES_A_HOP * hops
    more = {
        "concept": found.center and _concept(found.concepts[0]),
        "facts": list(map(_fact, found.facts[:_FACTS])),
        "truncated": found.truncated or len(edges) > most,
    }
    return {"edges": edges[:most]} | _without_blanks(more)


def _match(match: Match) -> Json:
    own = match.concept.id
    edges = [
        {"rel": edge.relation}
        | ({"dst": edge.target} if edge.source == own else {"src": edge.source})
        | ({"claim_id": parse_entry_id(edge.claim), "trusted": edge.trusted} if edge.claim else {})
        for edge in match.edges[:_EDGES_A_MATCH]
    ]
    facts = list(map(_fact, match.facts))
    return _concept(match.concept) | _without_blanks({"edges": edges, "facts": facts})


def _concept(concept: Concept) -> Json:
    standing = {"trusted": concept.trusted} if concept.origin == "asserted" else {}
    names = ("id", "types", "untrusted_types", "origin", "path", "line", "doc")
    return {name: value for name, value in to_json(concept).items() if name in names} | standing


def _edge(edge: Edge) -> Json:
    ends = {"src": edge.source, "rel": edge.relation, "dst": edge.target}
    if edge.claim:
        return ends | {"claim_id": parse_entry_id(edge.claim), "trusted": edge.trusted}
    return ends | {"claim_id": None, "trusted": False, "origin": "derived", "line": edge.line}


def _fact(fact: Item) -> Json:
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
