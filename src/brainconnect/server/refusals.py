"""Refusals as HTTP: one envelope, and one place that gives each its status."""

from starlette.responses import JSONResponse, Response

from brainconnect.core.model.errors import BrainError, NotFound, RateLimited, TooLarge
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
    """Return the refusal for a path that does not exist, or that the caller must not learn of."""
    return NotFound(wire.NO_SUCH_ROUTE)


def to_response(
    refusal: BrainError, status: int | None = None, body: object = None, **headers: str
) -> Response:
    """Return a refusal as JSON, with its code's status and our envelope unless others are given.

    An underscore in a header's name stands for a hyphen.
    """
    if refusal.retryable:
        seconds = refusal.retry_after if isinstance(refusal, RateLimited) else 1
        headers["Retry-After"] = str(seconds)
    if status is None:
        status = 413 if isinstance(refusal, TooLarge) else STATUS[refusal.code]
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return JSONResponse(body or wire.encode_refusal(refusal), status, headers)
