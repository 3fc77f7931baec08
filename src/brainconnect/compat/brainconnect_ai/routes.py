"""brainconnect-ai's routes. They rename arguments and reshape results; the API decides."""

import json
from typing import Any, TypeVar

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

T = TypeVar("T")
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


def _recall(brain: Brain, asked: Recall, _visit: RequestContext) -> dict[str, Any]:
    """Find the trusted entries that best answer a question."""
    pack: dict[str, Any] = to_json(
        brain.recall(
            asked.query,
            scopes=asked.scopes,
            profile=asked.profile,
            limit=asked.max_items or 8,
            include_pending=bool(asked.include_pending),
            include_superseded=bool(asked.include_superseded),
            trusted_only=asked.trusted_only is not False,
            client=asked.origin_actor_id or "http",
        )
    )
    if asked.include_sources is False:
        for item in pack["items"]:
            item.pop("sources", None)
    return pack


def _capture(brain: Brain, asked: Capture, _visit: RequestContext) -> Accepted:
    """Propose an entry. It is untrusted until a person promotes it."""
    proposer = _read_aliased_field(asked, "proposed_by", "origin_actor_id")
    if not (proposer and proposer.strip()):
        raise InvalidRequest("Say who proposes it: give proposed_by.")
    receipt = brain.capture(
        asked.text,
        scopes=asked.proposed_scopes,
        tags=asked.tags,
        origin="http",
        source=asked.source_id,
        source_ref=asked.source_ref,
        task_id=asked.task_id,
        proposed_by=proposer,
        proposed_by_type=_read_aliased_field(asked, "proposed_by_type", "origin_actor_type")
        or "agent",
        metadata=asked.metadata,
    )
    return Accepted(**vars(receipt), accepted=True)


def _promote(brain: Brain, asked: Promote, visit: RequestContext) -> Promoted:
    """Make a proposal trusted. It takes a reviewer's token, whatever `reviewer_type` says."""
    if asked.safety_override or asked.override_reason:
        raise Forbidden(
            "Only a person at the command line of the server's host can override a safety finding."
        )
    if asked.reviewer_type not in (None, "human", "librarian"):
        raise Forbidden("Only a person promotes; reviewer_type must be human or librarian.")
    try:
        [promoted] = brain.promote(
            visit.request.path_params["id"],
            scope=asked.scope,
            confidence=asked.confidence,
            reviewer=asked.promoted_by,
            note=asked.note,
        )
    except StateConflict as conflict:
        raise InvalidRequest(str(conflict)) from None
    return Promoted(**vars(promoted), claim_id=promoted.id)


def _list_candidates(brain: Brain, asked: Candidates, visit: RequestContext) -> CandidateList:
    """List proposals, oldest first: all of them for a reviewer, and otherwise your own."""
    listing = brain.pending if visit.actor and visit.actor.may("review") else brain.proposals
    found = listing(status=asked.status or None, limit=min(asked.limit, _MAX_CANDIDATES))
    return CandidateList(count=len(found), candidates=found)


def _feedback(brain: Brain, asked: Feedback, _visit: RequestContext) -> Recorded:
    """Report how a claim or a source held up. `metadata` is kept at the end of the note."""
    ref = _read_aliased_field(asked, "claim_id", "memory_item_id")
    if ref is None and asked.source_id is None:
        raise InvalidRequest("Say what the feedback is about: give claim_id or source_id.")
    metadata = asked.metadata and json.dumps(asked.metadata, ensure_ascii=False)
    try:
        brain.feedback(
            f"source_{str(asked.source_id).removeprefix('source_')}" if ref is None else ref,
            asked.feedback,
            note=" ".join(part for part in (asked.note, metadata) if part),
            actor=asked.actor_id,
            actor_type=asked.actor_type or "agent",
            task_id=asked.task_id,
        )
    except NotFound as missing:
        raise InvalidRequest(str(missing)) from None
    return Recorded(recorded=True)


def _read_aliased_field(asked: BaseModel, name: str, alias: str) -> Any:
    one, other = getattr(asked, name), getattr(asked, alias)
    if None not in (one, other) and one != other:
        raise InvalidRequest(f"{name} and {alias} are one field, and they differ; give only one.")
    return other if one is None else one


def _route(method: str, path: str, operation: str, *shapes: Any, call: Any) -> JsonRoute:
    request, reply = shapes
    return JsonRoute(method, path, OPERATIONS[operation], call.__doc__, request, reply, call)


ROUTES = (
    _route("POST", "/recall", "recall", Recall, Pack, call=_recall),
    _route("POST", "/capture", "capture", Capture, Accepted, call=_capture),
    _route("POST", "/candidates/{id}/promote", "promote", Promote, Promoted, call=_promote),
    _route("GET", "/candidates", "pending", Candidates, CandidateList, call=_list_candidates),
    _route("POST", "/feedback", "feedback", Feedback, Recorded, call=_feedback),
)
