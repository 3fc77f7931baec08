"""Operations as JSON. The server and its client both derive this from the declarations."""

import json
from collections.abc import Iterable
from dataclasses import is_dataclass
from datetime import date
from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter, create_model

from brainconnect.core.model import errors, limits
from brainconnect.core.model.errors import BackendError, BrainError, RateLimited, SafetyRefused
from brainconnect.core.model.findings import Safety
from brainconnect.core.model.serialization import to_json
from brainconnect.core.operations.declaration import Operation

IDEMPOTENCY_HEADER = "Idempotency-Key"
# The scope for calls that name none, percent-encoded.
SCOPE_HEADER = "BrainConnect-Scope"
# A role whose rights the caller does not want to exceed.
ROLE_HEADER = "BrainConnect-Role"
# These arguments say which program is calling, so their default depends on the way in.
CALLER_NAMES = ("client", "origin")
# It never repeats the path, which may hold a token.
NO_SUCH_ROUTE = "There is nothing at this address; /openapi.json lists the routes."

_BY_CODE = {
    kind.code: kind
    for kind in (
        errors.InvalidRequest,
        errors.Forbidden,
        errors.NotFound,
        errors.StateConflict,
    )
}


class TooLarge(errors.InvalidRequest):
    def __init__(self) -> None:
        limit = limits.size_in_words(limits.REQUEST_BYTES)
        super().__init__(f"The request is over the limit of {limit}; split it.")


@cache
def request_of(declared: Operation) -> type[BaseModel]:
    fields: dict[str, Any] = {
        name: (declared.hints[name], ... if one.default is one.empty else one.default)
        for name, one in declared.parameters.items()
        if name != "progress"
    }
    fields |= {name: (str, "http") for name in CALLER_NAMES if name in fields}
    title = declared.name.title().replace("_", "") + "Request"
    # `export` also takes an open file, which JSON cannot spell.
    checks = ConfigDict(extra="forbid", strict=True, arbitrary_types_allowed=True)
    return create_model(title, __config__=checks, **fields)


@cache
def reply_of(declared: Operation) -> TypeAdapter[Any]:
    return TypeAdapter(declared.hints["return"])


def encoded(arguments: object) -> str:
    return json.dumps(arguments, default=_plain, separators=(",", ":"))


def envelope(refusal: BrainError) -> dict[str, Any]:
    error = {"code": refusal.code, "message": str(refusal), "retryable": refusal.retryable}
    if isinstance(refusal, SafetyRefused) and refusal.safety:
        error["safety"] = to_json(refusal.safety)
    if isinstance(refusal, RateLimited):
        error["retry_after"] = refusal.retry_after
    return {"error": error}


def refusal_in(body: dict[str, Any]) -> BrainError:
    error = body["error"]
    code, message = error["code"], error["message"]
    if code == SafetyRefused.code:
        safety = TypeAdapter[Safety | None](Safety | None).validate_python(error.get("safety"))
        return SafetyRefused(message, safety)
    if code == RateLimited.code:
        return RateLimited(message, error["retry_after"])
    return _BY_CODE.get(code, BackendError)(message)


def _plain(value: Any) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    if is_dataclass(value):
        return vars(value)
    if hasattr(value, "keys"):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return list(value)
    raise TypeError(type(value).__name__)
