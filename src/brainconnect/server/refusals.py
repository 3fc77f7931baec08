"""Refusals as HTTP: one envelope, and one place that gives each its status."""

from starlette.responses import JSONResponse, Response

from brainconnect.core.model.errors import BrainError, NotFound, RateLimited
from brainconnect.core.operations import wire

STATUS = {
    "invalid_request": 400,
    "forbidden": 403,
    "not_found": 404,
    "conflict": 409,
    "safety_refused": 409,
    "rate_limited": 429,
    "backend_error": 503,
}


def no_such_route() -> NotFound:
    return NotFound(wire.NO_SUCH_ROUTE)


def to_response(refusal: BrainError, status: int | None = None, **headers: str) -> Response:
    if refusal.retryable:
        headers["Retry-After"] = str(refusal.retry_after if isinstance(refusal, RateLimited) else 1)
    status = status or (413 if isinstance(refusal, wire.TooLarge) else STATUS[refusal.code])
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return JSONResponse(wire.encode_refusal(refusal), status, named)
