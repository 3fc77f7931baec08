"""brainconnect-ai's HTTP routes, as calls of our operations.

The names of the classes and the docstrings of the handlers appear in the OpenAPI description.
"""

import json
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from brainconnect.brain import Brain
from brainconnect.core.model import limits
from brainconnect.core.model.errors import Forbidden, InvalidRequest, NotFound, StateConflict
from brainconnect.core.model.results import Candidate, Captured, Decided, Pack
from brainconnect.core.model.scope import Scope
from brainconnect.core.model.serialization import record, to_json
from brainconnect.core.operations.declaration import OPERATIONS
from brainconnect.server.middleware import RequestContext
from brainconnect.server.routes import JsonRoute

Ref = int | str

_MAX_CANDIDATES = 500


class _Request(BaseModel):
    """A null field counts as absent, so every optional one takes null."""

    model_config = ConfigDict(extra="forbid", strict=True)


class Recall(_Request):
    query: str
    profile: str | None = None
    scopes: list[str | Scope] | None = None
    trusted_only: bool | None = None
    include_pending: bool | None = None
    include_superseded: bool | None = None
    include_sources: bool | None = None
    max_items: int | None = Field(None, ge=1, le=limits.RESULTS)
    task_id: str | None = None
    origin_actor_id: str | None = None
    origin_actor_type: str | None = None


class Capture(_Request):
    text: str
    proposed_by: str | None = Field(None, description="Required, or as origin_actor_id.")
    origin_actor_id: str | None = None
    proposed_by_type: str | None = None
    origin_actor_type: str | None = None
    proposed_scopes: list[str | Scope] | None = None
    tags: list[str] | None = None
    source_id: Ref | None = None
    source_ref: str | None = None
    task_id: str | None = None
    metadata: dict[str, Any] | None = None
    replaces: Ref | None = None


class Promote(_Request):
    promoted_by: str
    confidence: str
    scope: str | Scope | None = None
    note: str | None = None
    reviewer_type: str | None = None
    safety_override: bool | None = Field(None, description="Always refused.")
    override_reason: str | None = Field(None, description="Always refused.")


class Candidates(_Request):
    status: str = "pending"
    limit: int = 50


class Feedback(_Request):
    feedback: str
    actor_id: str
    claim_id: Ref | None = None
    memory_item_id: Ref | None = None
    source_id: Ref | None = None
    actor_type: str | None = None
    note: str | None = None
    task_id: str | None = None
    metadata: dict[str, Any] | None = None


@record
class Accepted(Captured):
    accepted: bool
    quarantined: bool = False


@record
class Promoted(Decided):
    claim_id: str


@record
class CandidateList:
    count: int
    candidates: list[Candidate]


@record
class Recorded:
    recorded: bool


def _recall(brain: Brain, request: Recall, _context: RequestContext) -> dict[str, Any]:
    """Find the trusted entries that best answer a question."""
    pack: dict[str, Any] = to_json(
        brain.recall(
            request.query,
            scopes=request.scopes,
            profile=request.profile,
            limit=request.max_items or 8,
            include_pending=bool(request.include_pending),
            include_superseded=bool(request.include_superseded),
            trusted_only=request.trusted_only is not False,
            client=request.origin_actor_id or "http",
        )
    )
    if request.include_sources is False:
        for item in pack["items"]:
            item.pop("sources", None)
    return pack


def _capture(brain: Brain, request: Capture, _context: RequestContext) -> Accepted:
    """Propose an entry. It is untrusted until a person promotes it."""
    proposer = _read_aliased_field(request, "proposed_by", "origin_actor_id")
    if not (proposer and proposer.strip()):
        raise InvalidRequest("Say who proposes it: give proposed_by.")
    proposer_type = _read_aliased_field(request, "proposed_by_type", "origin_actor_type")
    receipt = brain.capture(
        request.text,
        scopes=request.proposed_scopes,
        tags=request.tags,
        origin="http",
        source=request.source_id,
        source_ref=request.source_ref,
        task_id=request.task_id,
        proposed_by=proposer,
        proposed_by_type=proposer_type or "agent",
        metadata=request.metadata,
        replaces=request.replaces,
    )
    return Accepted(**vars(receipt), accepted=True)


def _promote(brain: Brain, request: Promote, context: RequestContext) -> Promoted:
    """Make a proposal trusted. It takes a reviewer's token, whatever `reviewer_type` says."""
    if request.safety_override or request.override_reason:
        raise Forbidden(
            "Only a person at the command line of the server's host can override a safety finding."
        )
    if request.reviewer_type not in (None, "human", "librarian"):
        raise Forbidden("Only a person promotes; reviewer_type must be human or librarian.")
    try:
        [promoted] = brain.promote(
            context.request.path_params["id"],
            scope=request.scope,
            confidence=request.confidence,
            reviewer=request.promoted_by,
            note=request.note,
        )
    except StateConflict as conflict:
        # brainconnect-ai answers this with a 400.
        raise InvalidRequest(str(conflict)) from None
    return Promoted(**vars(promoted), claim_id=promoted.id)


def _list_candidates(brain: Brain, request: Candidates, context: RequestContext) -> CandidateList:
    """List proposals, oldest first: all of them for a reviewer, and otherwise your own."""
    list_entries = (
        brain.pending if context.actor and context.actor.may("review") else brain.proposals
    )
    candidates = list_entries(
        status=request.status or None, limit=min(request.limit, _MAX_CANDIDATES)
    )
    return CandidateList(count=len(candidates), candidates=candidates)


def _feedback(brain: Brain, request: Feedback, _context: RequestContext) -> Recorded:
    """Report how a claim or a source held up. `metadata` is kept at the end of the note."""
    ref = _read_aliased_field(request, "claim_id", "memory_item_id")
    if ref is None:
        if request.source_id is None:
            raise InvalidRequest("Say what the feedback is about: give claim_id or source_id.")
        ref = f"source_{str(request.source_id).removeprefix('source_')}"
    metadata = json.dumps(request.metadata, ensure_ascii=False) if request.metadata else ""
    try:
        brain.feedback(
            ref,
            request.feedback,
            note=" ".join(part for part in (request.note, metadata) if part),
            actor=request.actor_id,
            actor_type=request.actor_type or "agent",
            task_id=request.task_id,
        )
    except NotFound as missing:
        raise InvalidRequest(str(missing)) from None
    return Recorded(recorded=True)


def _read_aliased_field(request: BaseModel, name: str, alias: str) -> Any:
    """Return a field that has two names, and refuse a request in which the two differ."""
    value, alias_value = getattr(request, name), getattr(request, alias)
    if None not in (value, alias_value) and value != alias_value:
        raise InvalidRequest(f"{name} and {alias} are one field, and they differ; give only one.")
    return alias_value if value is None else value


def _route(
    method: str, path: str, operation: str, request: type[BaseModel], reply: Any, *, call: Any
) -> JsonRoute:
    """Return a route that its handler's docstring describes."""
    declared = OPERATIONS[operation]
    return JsonRoute(method, path, declared, call.__doc__, request, reply, call, "brainconnect-ai")


ROUTES = (
    _route("POST", "/recall", "recall", Recall, Pack, call=_recall),
    _route("POST", "/capture", "capture", Capture, Accepted, call=_capture),
    _route("POST", "/candidates/{id}/promote", "promote", Promote, Promoted, call=_promote),
    _route("GET", "/candidates", "pending", Candidates, CandidateList, call=_list_candidates),
    _route("POST", "/feedback", "feedback", Feedback, Recorded, call=_feedback),
)
