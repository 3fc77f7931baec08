"""Open Brain's three searches."""

from typing import Annotated, Any

from brainconnect.compat.open_brain import rows
from brainconnect.compat.open_brain.rows import TOOLSET, Namespace, SearchedTable, TierName
from brainconnect.compat.toolset import get_client_name, get_lookup_client
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.listing import Listed, Listing
from brainconnect.core.model.text import parse_choice
from brainconnect.mcp.arguments import describe_choices
from brainconnect.mcp.caller import Caller, Json

_MODES = {"hybrid": "hybrid", "vector": "semantic", "keyword": "exact"}
_Mode = Annotated[str, describe_choices(_MODES)]


@TOOLSET.tool("entries")
def search_brain(
    me: Caller,
    query: str,
    table: SearchedTable = "",
    limit: int = 10,
    offset: int = 0,
    search_mode: _Mode = "hybrid",
    tier: TierName = "",
    namespace: Namespace = "",
    source_scope: Json | None = None,
    fts_config: str = "",
) -> list[Json]:
    """Search the trusted entries and your own, the best first. Rely only on trusted: true."""
    found = _search(me, query, search_mode, source_scope, table, namespace, tier, limit, offset)
    return [
        rows.encode_preview(one)
        | _encode_rank(one, search_mode)
        | {"explicit_links": [], "source_ref": rows.encode_source_ref(one)}
        for one in found.entries
    ]


@TOOLSET.tool("entries")
def search_all(
    me: Caller,
    query: str,
    limit: int = 10,
    offset: int = 0,
    sources: Annotated[str, describe_choices(("all", "brain"))] = "all",
    collection: str = "",
    search_mode: _Mode = "hybrid",
    tier: TierName = "",
    namespace: Namespace = "",
    source_scope: Json | None = None,
) -> Json:
    """Search as search_brain does, with whole texts and any warnings."""
    if parse_choice(sources, "sources", ("all", "brain", "qmd")) == "qmd":
        raise InvalidRequest("There is no qmd index here; search the brain, or call qmd itself.")
    found = _search(me, query, search_mode, source_scope, "", namespace, tier, limit, offset)
    results = [
        {
            "source": "brain",
            "type": rows.get_source_type(one),
            **rows.encode_identity(one),
            "content": one.text,
            "score": one.score,
            "source_ref": rows.encode_source_ref(one),
        }
        for one in found.entries
    ]
    unsearched = ["There is no qmd index here, so no collection was searched."] * bool(collection)
    return {
        "total": len(results),
        "brain_hits": len(results),
        "qmd_hits": 0,
        "results": results,
        "warnings": [*found.warnings, *unsearched],
    }


@TOOLSET.tool("answer", "entries")
def brain_answer(
    me: Caller,
    query: str,
    limit: int = 5,
    search_mode: _Mode = "hybrid",
    tier: TierName = "",
    max_age_days: int = 180,
    include_raw: bool = False,
    namespace: Namespace = "",
) -> Json:
    """Answer with numbered excerpts of trusted entries, with citations and known gaps."""
    filters: Json = rows.build_filters(me, "", namespace) | {
        "kinds": None,
        "without_tags": None,
        "shared_only": False,
    }
    if tier or "owner" in filters or parse_choice(search_mode, "search_mode", _MODES) != "hybrid":
        raise InvalidRequest(
            "An answer is a hybrid search of all that is trusted; leave out tier, namespace and "
            "search_mode, or call search_brain."
        )
    answer = me.brain.answer(
        query, all_projects=True, limit=limit, max_age_days=max_age_days, client=get_client_name(me)
    )
    refs = [one.id for one in answer.citations]
    cited = me.brain.entries(
        refs=refs, limit=limit, client=get_lookup_client(me), **filters
    ).entries
    sources = {one.id: rows.encode_source_ref(one) for one in cited}
    return {
        "query": answer.query,
        "answer": answer.answer,
        "evidence_count": len(refs),
        "citations": [
            {
                "index": one.index,
                "source_ref": sources.get(one.id, {"id": one.id}),
                "excerpt": one.excerpt,
                "score": one.score,
                "stale": one.stale,
                "trusted": one.trusted,
            }
            for one in answer.citations
        ],
        "known_gaps": answer.known_gaps,
        "uncertainty": [
            f"[{one.index}] {one.stale_reason}" for one in answer.citations if one.stale
        ],
        **({"raw_results": list(map(rows.encode_row, cited))} if include_raw else {}),
    }


def _search(
    me: Caller,
    query: str,
    search_mode: str,
    source_scope: Any,
    table: str,
    namespace: str,
    tier: str,
    limit: int,
    offset: int,
) -> Listing:
    if source_scope:
        raise InvalidRequest("Entries are not filtered by source_scope here; leave it out.")
    if not query.strip():
        raise InvalidRequest("The query is empty; give at least one word, or call list_recent.")
    mode = _MODES[parse_choice(search_mode, "search_mode", _MODES)]
    return rows.list_entries(
        me, table, namespace, query, mode=mode, tier=tier, limit=limit, offset=offset
    )


def _encode_rank(one: Listed, search_mode: str) -> Json:
    """Both only order the rows: neither is a cosine or PostgreSQL's rank."""
    if search_mode.lower() == "keyword":
        return {"fts_rank": one.score}
    return {"distance": round(1 / (1 + max(one.score or 0, 0)), 4)}
