"""Open Brain's context pack: what an agent needs for one turn, within one budget."""

import json
import time
from collections.abc import Callable
from typing import Annotated

from pydantic import BaseModel, Field

from brainconnect.compat.open_brain import rows
from brainconnect.compat.open_brain.lanes import SCOPE_FIELDS, encode_events, encode_lane
from brainconnect.compat.open_brain.proposals import encode_repo_fact
from brainconnect.compat.toolset import RECORDS_NOTE, get_client_name, mask_arguments
from brainconnect.core.model import limits
from brainconnect.core.model.entry import STATEMENT_KINDS
from brainconnect.core.model.errors import NotFound
from brainconnect.core.model.listing import Listing
from brainconnect.core.model.text import parse_choice
from brainconnect.features.importing.products import open_brain_repo_facts
from brainconnect.mcp.caller import Caller, Json

# In the order in which they get their share of the budget.
SECTIONS = (
    "working_set",
    "recovery",
    "durable_lane_context",
    "durable_memory",
    "profile_guidance",
    "process_guidance",
    "repo_facts",
    "pointers",
    "candidate_memory",
)
_ITEMS_PER_SECTION = 8
# For a section's name, its count and its braces.
_FRAME_BYTES = 80
_Name = Annotated[str, Field(min_length=1, max_length=500)]


class Identity(BaseModel):
    agent: _Name
    platform: _Name
    server_id: _Name
    channel_id: _Name
    thread_id: _Name | None = None
    session_key: _Name


class Budget(BaseModel):
    max_tokens: Annotated[int, Field(ge=100, le=20_000)] = 20_000
    max_latency_ms: Annotated[int, Field(ge=1)] | None = None


class PackRequest(BaseModel):
    query: str | None = None
    repo: str | None = None
    requested_sections: list[str] | None = None
    include_unreviewed_recovery: bool = False
    budget: Budget = Budget()


def build_context_pack(me: Caller, identity: Identity, wanted: PackRequest) -> Json:
    named = [
        parse_choice(one, "section", SECTIONS) for one in wanted.requested_sections or SECTIONS
    ]
    packer, patience = _PackBuilder(me, identity, wanted), wanted.budget.max_latency_ms
    deadline = patience and time.monotonic() + patience / 1_000
    for name in (one for one in SECTIONS if one in named):
        if deadline and time.monotonic() > deadline:
            packer.warnings["degraded_sources"].append({"source": name, "reason": "timeout"})
        else:
            packer.add(name)
    return {
        "schema": "openbrain.agent_context_pack.v1",
        "status": "ok",
        "scope": {"namespace": rows.get_own_namespace(me), **identity.model_dump()},
        "query": mask_arguments(wanted.query),
        "sections": packer.sections,
        "warnings": packer.warnings,
        "budget": {"requested": wanted.budget.model_dump(exclude_unset=True) or None},
        "citations": packer.citations,
        "note": RECORDS_NOTE,
    }


class _PackBuilder:
    def __init__(self, me: Caller, identity: Identity, wanted: PackRequest) -> None:
        self._me, self._identity, self._wanted = me, identity, wanted
        self._query = (wanted.query or "").strip()
        self._room = wanted.budget.max_tokens * limits.BYTES_PER_TOKEN
        self._found: Listing | None = None
        self.sections: Json = {}
        self.citations: list[Json] = []
        self.warnings: dict[str, list[Json]] = {
            name: [] for name in ("scope_denials", "degraded_sources", "truncation", "memory")
        }

    def add(self, name: str) -> None:
        if name == "durable_lane_context":
            self._add_lane(name)
            return
        makers: dict[str, Callable[[], list[Json]]] = {
            "durable_memory": lambda: self._memory()[:_ITEMS_PER_SECTION],
            "pointers": self._pointers,
            "profile_guidance": lambda: self._trusted(tags="preference"),
            "process_guidance": lambda: self._trusted(tags=("constraint", "process_rule")),
            "repo_facts": self._repo_facts,
            "candidate_memory": self._proposals,
        }
        # Nothing here writes a working set or a recovery log.
        items = self._fitting(name, makers.get(name, list)(), reserved=_FRAME_BYTES)
        self.sections[name] = {"item_count": len(items), "items": items}

    def _add_lane(self, name: str) -> None:
        me, identity = self._me, self._identity
        try:
            lane = me.brain.lane(
                identity.session_key, limit=_ITEMS_PER_SECTION, client=get_client_name(me)
            )
        except NotFound:
            return
        about = encode_lane(lane, rows.get_own_namespace(me))
        if any(about[field] != getattr(identity, field) for field in SCOPE_FIELDS):
            self.warnings["scope_denials"].append({"source": name, "reasons": ["exact_scope"]})
        elif self._fitting(name, [about], reserved=_FRAME_BYTES):
            events = self._fitting(name, encode_events(lane))[::-1]
            self.sections[name] = {"lane": about, "events": events, "event_count": len(events)}

    def _memory(self) -> list[Json]:
        if self._query and self._found is None:
            self._found = rows.list_entries(
                self._me, "", rows.SHARED, self._query, limit=2 * _ITEMS_PER_SECTION
            )
            self.warnings["memory"] += ({"message": one} for one in self._found.warnings)
        return _encode_items(self._found, trusted=True) if self._found else []

    def _pointers(self) -> list[Json]:
        given = {one["id"] for one in self.citations}
        return [
            {name: value for name, value in one.items() if name != "content"}
            for one in self._memory()
            if one["id"] not in given
        ]

    def _trusted(self, tags: str | tuple[str, ...]) -> list[Json]:
        me = self._me
        found = me.brain.entries(
            tags=tags, kinds=STATEMENT_KINDS, limit=_ITEMS_PER_SECTION, client=get_client_name(me)
        )
        return _encode_items(found, trusted=True)

    def _repo_facts(self) -> list[Json]:
        parts = open_brain_repo_facts.list_search_terms(repo=self._wanted.repo or "")
        if not (parts or self._query):
            return []
        filters = {"holding": parts, "limit": _ITEMS_PER_SECTION}
        found = rows.list_entries(self._me, "entities", rows.SHARED, self._query, **filters)
        return [
            {**rows.encode_identity(one), **encode_repo_fact(one)["metadata"]}
            for one in found.entries
            if one.trusted
        ]

    def _proposals(self) -> list[Json]:
        found = rows.list_entries(
            self._me, "", rows.get_own_namespace(self._me), self._query, limit=_ITEMS_PER_SECTION
        )
        return _encode_items(found, trusted=False)

    def _fitting(self, section: str, items: list[Json], *, reserved: int = 0) -> list[Json]:
        self._room -= reserved
        kept = []
        for item in items:
            if (size := len(json.dumps(item, ensure_ascii=False).encode())) <= self._room:
                self._room -= size
                kept.append(item)
        if left_out := len(items) - len(kept):
            self.warnings["truncation"].append({"source": section, "left_out": left_out})
        self.citations += ({"id": one["id"], "section": section} for one in kept)
        return kept


def _encode_items(found: Listing, *, trusted: bool) -> list[Json]:
    return [
        {**rows.encode_identity(one), "type": rows.get_source_type(one), "content": one.text}
        for one in found.entries
        if (one.trusted if trusted else one.status == "pending")
    ]
