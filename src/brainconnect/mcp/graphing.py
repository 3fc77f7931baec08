"""`brain_graph`."""

from mcp.server.mcpserver import Context

from brainconnect import BrainError, to_json
from brainconnect.api.reading import echo
from brainconnect.mcp.calling import (
    READS,
    CallerOf,
    Json,
    Scopes,
    client_name,
)
from brainconnect.mcp.replies import Tool, refused


def graph_tool(caller: CallerOf) -> Tool:
    def brain_graph(
        context: Context,
        entity: str,
        hops: int = 1,
        promoted_only: bool = True,
        scopes: Scopes = None,
    ) -> Json:
        """Follow known relations outwards from a person, tool or other name."""
        try:
            edges = caller().brain.relations(
                entity,
                hops=hops,
                scopes=scopes,
                promoted_only=promoted_only,
                client=client_name(caller(), context),
            )
        except BrainError as refusal:
            return refused(refusal) | {"entity": echo(entity)}
        return {"entity": echo(entity), "hops": hops, "edges": to_json(edges)}

    return Tool(brain_graph, "relations", "Follow relations", READS)
