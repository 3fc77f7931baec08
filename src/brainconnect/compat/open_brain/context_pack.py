"""Open Brain's context pack: what an agent needs for one turn, within one budget."""

import json
import math
import time
from collections.abc import Callable
from typing import Annotated

from pydantic import BaseModel, Field

from brainconnect.compat.open_brain import rows, scratch
from brainconnect.compat.open_brain.lanes import SCOPE_FIELDS, encode_events, encode_lane
from brainconnect.compat.open_brain.proposals import encode_repo_fact
from brainconnect.compat.open_brain.scratch import Conversation
from brainconnect.compat.toolset import RECORDS_NOTE, get_client_name, mask_arguments
from brainconnect.core.model import limits
from brainconnect.core.model.entry import STATEMENT_KINDS
from brainconnect.core.model.errors import InvalidRequest, NotFound
from brainconnect.core.model.listing import Listed, Listing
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
# The room that a section's name, its count and its braces take.
_FRAME_BYTES = 80
# What the model was given already: each has a `citation_id` or a `source_ref`.
PriorContext = Annotated[list[Json], Field(max_length=200)]


class Position(BaseModel):
    """How many of a query's matches earlier packs have covered."""

    offset: Annotated[int, Field(ge=0, le=750)]


class Budget(BaseModel):
    """Limits on a pack's size, and on the time spent building it."""

    max_tokens: Annotated[int, Field(ge=100, le=20_000)] = 20_000
    max_latency_ms: Annotated[int, Field(ge=1)] | None = None


class PackRequest(BaseModel):
    """What to put in a pack. With no `requested_sections`, it has them all."""

    query: str | None = None
    repo: str | None = None
    requested_sections: list[str] | None = None
    include_unreviewed_recovery: bool = False
    budget: Budget = Budget()
    prior_context: PriorContext = []
    continue_from: Position = Position(offset=0)


def build_context_pack(caller: Caller, identity: Conversation, request: PackRequest) -> Json:
    """Return the requested sections, filled in the order of `SECTIONS`.

    `max_tokens` bounds the sections together, and an item that does not fit is left out whole. Once
    `max_latency_ms` has passed, no further section is begun.
    """
    names = request.requested_sections or SECTIONS
    requested = {parse_choice(name, "section", SECTIONS) for name in names}
    builder = _PackBuilder(caller, identity, request)
    deadline = math.inf
    if request.budget.max_latency_ms:
        deadline = time.monotonic() + request.budget.max_latency_ms / 1_000
    for name in SECTIONS:
        if name not in requested:
            continue
        if time.monotonic() > deadline:
            builder.warnings["degraded_sources"].append({"source": name, "reason": "timeout"})
        else:
            builder.add(name)
    return {
        "schema": "openbrain.agent_context_pack.v1",
        "status": "ok",
        "scope": encode_scope(caller, identity),
        "query": mask_arguments(request.query),
        "sections": builder.sections,
        "warnings": builder.warnings,
        "budget": {"requested": request.budget.model_dump(exclude_unset=True) or None},
        "citations": builder.citations,
        "note": RECORDS_NOTE,
    }


def encode_scope(caller: Caller, identity: Conversation) -> Json:
    """Return whose conversation a reply is for. Clients check it against what they asked."""
    whose = {"namespace": rows.get_own_namespace(caller), "namespace_source": "authorization"}
    return {**whose, **mask_arguments(identity.model_dump())}


def find_new_matches(
    caller: Caller, query: str, prior_context: list[Json], count: int
) -> tuple[list[Listed], tuple[str, ...]]:
    """Return a query's best trusted matches that the model does not have, and any warnings."""
    given = set()
    for reference in prior_context:
        source_ref = reference.get("source_ref")
        names = [
            reference.get("citation_id"),
            source_ref.get("id") if isinstance(source_ref, dict) else source_ref,
        ]
        if not any(names):
            raise InvalidRequest("An item of prior_context names nothing; give its citation_id.")
        # A citation's id ends in the entry's, after a colon.
        given |= {str(name).rpartition(":")[2].lower() for name in names if name}
    listing = rows.list_entries(caller, "", rows.SHARED, query, limit=count + len(prior_context))
    matches = [
        entry
        for entry in listing.entries
        if entry.trusted
        and given.isdisjoint((entry.id, rows.encode_uuid(entry.id), entry.external_id))
    ]
    return matches[:count], listing.warnings


class _PackBuilder:
    """Collects a pack's sections, citations and warnings, and tracks the room that is left."""

    def __init__(self, caller: Caller, identity: Conversation, request: PackRequest) -> None:
        self._caller = caller
        self._identity = identity
        self._request = request
        self._query = (request.query or "").strip()
        self._bytes_left = request.budget.max_tokens * limits.BYTES_PER_TOKEN
        self._matches: list[Json] | None = None
        self.sections: Json = {}
        self.citations: list[Json] = []
        self.warnings: dict[str, list[Json]] = {
            name: [] for name in ("scope_denials", "degraded_sources", "truncation", "memory")
        }

    def add(self, name: str) -> None:
        """Add a section, with as many of its items as fit."""
        if name == "durable_lane_context":
            self._add_lane(name)
            return
        loaders: dict[str, Callable[[], list[Json]]] = {
            "working_set": lambda: scratch.list_working_set(self._caller, self._identity),
            "recovery": self._list_recovery,
            "durable_memory": lambda: self._search_memory()[:_ITEMS_PER_SECTION],
            "pointers": self._list_pointers,
            "profile_guidance": lambda: self._list_trusted(tags="preference"),
            "process_guidance": lambda: self._list_trusted(tags=("constraint", "process_rule")),
            "repo_facts": self._list_repo_facts,
            "candidate_memory": self._list_proposals,
        }
        items = self._take_what_fits(name, loaders[name](), reserved=_FRAME_BYTES)
        self.sections[name] = {"item_count": len(items), "items": items}
        if name == "durable_memory" and items:
            matches = self._search_memory()
            covered = matches.index(items[-1]) + 1
            if covered < len(matches):
                offset = self._request.continue_from.offset + covered
                self.sections[name]["next"] = {"offset": offset}

    def _list_recovery(self) -> list[Json]:
        if not self._request.include_unreviewed_recovery:
            return []
        return scratch.list_open_recovery(self._caller, self._identity)

    def _add_lane(self, name: str) -> None:
        """Add the conversation's lane and its latest events, if its scope fields all match."""
        caller = self._caller
        identity = self._identity
        try:
            lane = caller.brain.lane(
                identity.session_key, limit=_ITEMS_PER_SECTION, client=get_client_name(caller)
            )
        except NotFound:
            return
        lane_row = encode_lane(lane, rows.get_own_namespace(caller))
        if any(lane_row[field] != getattr(identity, field) for field in SCOPE_FIELDS):
            self.warnings["scope_denials"].append({"source": name, "reasons": ["exact_scope"]})
        elif self._take_what_fits(name, [lane_row], reserved=_FRAME_BYTES):
            # The newest events get the room first, but the pack lists the oldest first.
            events = self._take_what_fits(name, encode_events(lane))
            events.reverse()
            self.sections[name] = {"lane": lane_row, "events": events, "event_count": len(events)}

    def _search_memory(self) -> list[Json]:
        """Return the trusted matches for the query. Two sections share the one search."""
        if self._query and self._matches is None:
            offset = self._request.continue_from.offset
            count = offset + 2 * _ITEMS_PER_SECTION
            matches, warnings = find_new_matches(
                self._caller, self._query, self._request.prior_context, count
            )
            self._matches = list(map(_encode_item, matches[offset:]))
            self.warnings["memory"] += ({"message": warning} for warning in warnings)
        return self._matches or []

    def _list_pointers(self) -> list[Json]:
        """Return the matches that the pack does not hold yet, without their text."""
        included = {item["id"] for item in self.citations}
        return [
            {name: value for name, value in item.items() if name != "content"}
            for item in self._search_memory()
            if item["id"] not in included
        ]

    def _list_trusted(self, tags: str | tuple[str, ...]) -> list[Json]:
        caller = self._caller
        listing = caller.brain.entries(
            tags=tags,
            kinds=STATEMENT_KINDS,
            limit=_ITEMS_PER_SECTION,
            client=get_client_name(caller),
        )
        return _encode_items(listing, trusted=True)

    def _list_repo_facts(self) -> list[Json]:
        terms = open_brain_repo_facts.list_search_terms(repo=self._request.repo or "")
        if not (terms or self._query):
            return []
        filters = {"holding": terms, "limit": _ITEMS_PER_SECTION}
        listing = rows.list_entries(self._caller, "entities", rows.SHARED, self._query, **filters)
        return [
            {**rows.encode_identity(entry), **encode_repo_fact(entry)["metadata"]}
            for entry in listing.entries
            if entry.trusted
        ]

    def _list_proposals(self) -> list[Json]:
        listing = rows.list_entries(
            self._caller,
            "",
            rows.get_own_namespace(self._caller),
            self._query,
            limit=_ITEMS_PER_SECTION,
        )
        return _encode_items(listing, trusted=False)

    def _take_what_fits(self, section: str, items: list[Json], *, reserved: int = 0) -> list[Json]:
        """Return the items that fit in the room left, cite them, and warn of the others."""
        self._bytes_left -= reserved
        kept = []
        for item in items:
            size = len(json.dumps(item, ensure_ascii=False).encode())
            if size <= self._bytes_left:
                self._bytes_left -= size
                kept.append(item)
        if left_out := len(items) - len(kept):
            self.warnings["truncation"].append({"source": section, "left_out": left_out})
        self.citations += ({"id": item["id"], "section": section} for item in kept)
        return kept


def _encode_item(entry: Listed) -> Json:
    source_type = rows.get_source_type(entry)
    return {**rows.encode_identity(entry), "type": source_type, "content": entry.text}


def _encode_items(listing: Listing, *, trusted: bool) -> list[Json]:
    """Return a listing's trusted entries as items, or with `trusted=False` its pending ones."""
    return [
        _encode_item(entry)
        for entry in listing.entries
        if (entry.trusted if trusted else entry.status == "pending")
    ]
