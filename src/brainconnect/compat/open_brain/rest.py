"""Open Brain's `/api/v1` routes. Each calls one of its tools, and picks the reply's status."""

import inspect
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from pydantic import ConfigDict, create_model
from starlette.responses import JSONResponse, Response

from brainconnect.compat.open_brain import curation, entries, proposals, search, tools
from brainconnect.compat.open_brain.headers import read_agent_name
from brainconnect.core.model.errors import BrainError, Unauthenticated
from brainconnect.core.operations.declaration import OPERATIONS
from brainconnect.core.operations.wire import parse_request
from brainconnect.mcp.caller import Caller, Json
from brainconnect.server import refusals
from brainconnect.server.middleware import RequestContext, RequestGuard
from brainconnect.server.routes import ForeignRoute

_PROMOTION_STATUSES = {
    "promoted": HTTPStatus.CREATED,
    "proposed": HTTPStatus.ACCEPTED,
    "dry_run": HTTPStatus.OK,
    "duplicate": HTTPStatus.CONFLICT,
}


def _search(
    caller: Caller,
    q: str,
    table: str = "",
    limit: int = 10,
    offset: int = 0,
    mode: str = "hybrid",
    tier: str = "",
    namespace: str = "",
) -> Json:
    results = search.search_brain(caller, q, table, limit, offset, mode, tier, namespace)
    return {"results": results, "count": len(results)}


def _get_write_status(reply: Json) -> HTTPStatus:
    is_known = reply["merged"] or reply.get("action") == "updated"
    return HTTPStatus.OK if is_known else HTTPStatus.CREATED


def _get_promotion_status(reply: Json) -> HTTPStatus:
    return _PROMOTION_STATUSES[reply["status"]]


def _get_doctor_status(reply: Json) -> HTTPStatus:
    return HTTPStatus.OK if reply["status"] == "healthy" else HTTPStatus.SERVICE_UNAVAILABLE


def _refuse(refusal: BrainError) -> Response:
    """Return a refusal as Open Brain does: `error` is its message, and a bad token gets a 401."""
    body = {"error": str(refusal), "code": refusal.code, "retryable": refusal.retryable}
    if isinstance(refusal, Unauthenticated):
        return refusals.to_response(refusal, 401, body, WWW_Authenticate="Bearer")
    return refusals.to_response(refusal, body=body)


def _route(
    method: str,
    path: str,
    operation: str,
    tool: Callable[..., Json],
    get_status: Callable[[Json], HTTPStatus] = lambda _reply: HTTPStatus.OK,
) -> ForeignRoute:
    """Return a route whose body, or whose path and query, hold the tool's arguments."""
    _caller, *parameters = inspect.signature(tool).parameters.values()
    fields: dict[str, Any] = {
        one.name: (one.annotation, ... if one.default is one.empty else one.default)
        for one in parameters
    }
    model = create_model(tool.__name__, __config__=ConfigDict(extra="forbid"), **fields)

    async def handle(guard: RequestGuard, context: RequestContext) -> Response:
        request = context.request
        actor = await guard.identify(context)
        # These writes are safe to repeat as they are, and a repeat may call another operation.
        brain = guard.authorize(context, actor, takes_key=False)
        agent = read_agent_name(actor, request.headers)
        caller = Caller(brain, actor.may, (agent or "http")[:40], identity=actor.name)
        given: bytes | Json = {**request.query_params, **request.path_params}
        if method == "POST":
            given = await guard.read_body(context)

        def work() -> Response:
            reply = tool(caller, **dict(parse_request(model, given)))
            return JSONResponse(reply, get_status(reply))

        return await guard.run_in_thread(OPERATIONS[operation].effect, work)

    return ForeignRoute(method, f"/api/v1{path}", operation, handle, _refuse)


ROUTES = (
    _route("POST", "/thoughts", "capture", proposals.log_thought, _get_write_status),
    _route("POST", "/decisions", "capture", proposals.log_decision, _get_write_status),
    _route("POST", "/persons", "add_contact", proposals.upsert_person, _get_write_status),
    _route("POST", "/sessions", "capture", proposals.session_save, _get_write_status),
    _route("GET", "/search", "entries", _search),
    _route("GET", "/entries/{table}/{id}", "entries", entries.get_entry),
    _route("GET", "/namespaces", "tally", curation.list_namespaces),
    _route("POST", "/promote", "promote", entries.promote_entry, _get_promotion_status),
    _route("POST", "/demote", "archive", entries.demote_entry),
    _route("GET", "/scan/{namespace}", "pending", curation.scan_namespace),
    _route("GET", "/operator/doctor", "doctor", tools.operator_doctor, _get_doctor_status),
)
