"""Open Brain's three searches."""

from typing import Annotated, Any

from brainconnect.compat.open_brain import rows
from brainconnect.compat.open_brain.rows import Namespace, SearchedTable, TierName
from brainconnect.compat.toolset import (
    ToolTable,
    describe_trust,
    get_client_name,
    get_lookup_client,
)
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.listing import Listed, Listing
from brainconnect.core.model.text import parse_choice
from brainconnect.mcp.arguments import describe_choices
from brainconnect.mcp.caller import Caller, Json

# Open Brain's search modes, and ours.
_MODES = {"hybrid": "hybrid", "vector": "semantic", "keyword": "exact"}
_Mode = Annotated[str, describe_choices(_MODES)]

TOOLS = ToolTable()


@TOOLS.add("entries")
def search_brain(
    caller: Caller,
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
    listing = _search(
        caller, query, search_mode, source_scope, table, namespace, tier, limit, offset
    )
    return [
        rows.encode_preview(entry)
        | _encode_rank(entry, search_mode)
        | {"explicit_links": [], "source_ref": rows.encode_source_ref(entry)}
        for entry in listing.entries
    ]


@TOOLS.add("entries")
def search_all(
    caller: Caller,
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
    listing = _search(caller, query, search_mode, source_scope, "", namespace, tier, limit, offset)
    results = [
        {
            "source": "brain",
            "type": rows.get_source_type(entry),
            **rows.encode_identity(entry),
            # The Python client drops `trusted` and `doubts`, but puts this before each text.
            "kind": _label_result(entry),
            "content": entry.text,
            "tags": entry.tags,
            "tier": entry.tier,
            "score": entry.score,
            "source_ref": rows.encode_source_ref(entry),
        }
        for entry in listing.entries
    ]
    warnings = list(listing.warnings)
    if collection:
        warnings.append("There is no qmd index here, so no collection was searched.")
    return {
        "total": len(results),
        "brain_hits": len(results),
        "qmd_hits": 0,
        "results": results,
        "warnings": warnings,
    }


@TOOLS.add("answer", "entries")
def brain_answer(
    caller: Caller,
    query: str,
    limit: int = 5,
    search_mode: _Mode = "hybrid",
    tier: TierName = "",
    max_age_days: int = 180,
    include_raw: bool = False,
    namespace: Namespace = "",
) -> Json:
    """Answer with numbered excerpts of trusted entries, with citations and known gaps."""
    # An answer may cite any kind of entry, so the filters for tables are taken off.
    filters: Json = rows.build_filters(caller, "", namespace) | {
        "kinds": None,
        "without_tags": None,
        "shared_only": False,
    }
    if tier or "owner" in filters or parse_choice(search_mode, "search_mode", _MODES) != "hybrid":
        raise InvalidRequest(
            "An answer is a hybrid search of all that is trusted; leave out tier, namespace and "
            "search_mode, or call search_brain."
        )
    answer = caller.brain.answer(
        query,
        all_projects=True,
        limit=limit,
        max_age_days=max_age_days,
        client=get_client_name(caller),
    )
    refs = [citation.id for citation in answer.citations]
    cited = caller.brain.entries(
        refs=refs, limit=limit, client=get_lookup_client(caller), **filters
    ).entries
    sources = {entry.id: rows.encode_source_ref(entry) for entry in cited}
    reply = {
        "query": answer.query,
        "answer": answer.answer,
        "evidence_count": len(refs),
        "citations": [
            {
                "index": citation.index,
                "source_ref": sources.get(citation.id, {"id": citation.id}),
                "excerpt": citation.excerpt,
                "score": citation.score,
                "stale": citation.stale,
                "trusted": citation.trusted,
            }
            for citation in answer.citations
        ],
        "known_gaps": answer.known_gaps,
        "uncertainty": [
            f"[{citation.index}] {doubt}"
            for citation in answer.citations
            for doubt in citation.doubts
        ],
    }

    if include_raw:
        reply["raw_results"] = [rows.encode_row(entry) for entry in cited]
    return reply


def _search(
    caller: Caller,
    query: str,
    search_mode: str,
    source_scope: Any,
    table: str,
    namespace: str,
    tier: str,
    limit: int,
    offset: int,
) -> Listing:
    """Check the arguments that the two search tools share, and search."""
    if source_scope:
        raise InvalidRequest("Entries are not filtered by source_scope here; leave it out.")
    if not query.strip():
        raise InvalidRequest("The query is empty; give at least one word, or call list_recent.")
    mode = _MODES[parse_choice(search_mode, "search_mode", _MODES)]
    return rows.list_entries(
        caller, table, namespace, query, mode=mode, tier=tier, limit=limit, offset=offset
    )


def _label_result(entry: Listed) -> str:
    """Return an entry's type, and unless it is trusted without a doubt, how far to trust it."""
    source_type = rows.get_source_type(entry)
    if entry.trusted and not entry.doubts:
        return source_type
    return f"{source_type}, {describe_trust(entry)}"


def _encode_rank(entry: Listed, search_mode: str) -> Json:
    """Return the score as `fts_rank` for a keyword search, and otherwise as `distance`.

    Both serve only to order the rows: neither is a cosine or PostgreSQL's rank.
    """
    if search_mode.lower() == "keyword":
        return {"fts_rank": entry.score}
    return {"distance": round(1 / (1 + max(entry.score or 0, 0)), 4)}
