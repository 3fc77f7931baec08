"""Operations as JSON. The server and its client both derive this from the declarations."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Mapping
from dataclasses import is_dataclass
from datetime import date
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, create_model

from brainconnect.core.model import errors, limits
from brainconnect.core.model.errors import (
    BackendError,
    BrainError,
    InvalidRequest,
    RateLimited,
    SafetyRefused,
)
from brainconnect.core.model.findings import Safety
from brainconnect.core.model.serialization import to_json
from brainconnect.core.model.text import quote_start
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
Model = TypeVar("Model", bound=BaseModel)
_LISTED_MISTAKES = 5
_WANTED = {
    "string": "text",
    "int": "a whole number",
    "bool": "true or false",
    "list": "a list",
    "dict": "an object",
    "dataclass": "an object",
    "date": "a date",
    "datetime": "a date",
}


class TooLarge(errors.InvalidRequest):
    def __init__(self) -> None:
        limit = limits.format_size(limits.REQUEST_BYTES)
        super().__init__(f"The request is over the limit of {limit}; split it.")


@cache
def request_model(declared: Operation) -> type[BaseModel]:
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
def reply_adapter(declared: Operation) -> TypeAdapter[Any]:
    return TypeAdapter(declared.hints["return"])


def encode_arguments(arguments: object) -> str:
    return json.dumps(arguments, default=_plain, separators=(",", ":"))


def encode_refusal(refusal: BrainError) -> dict[str, Any]:
    error = {"code": refusal.code, "message": str(refusal), "retryable": refusal.retryable}
    if isinstance(refusal, SafetyRefused) and refusal.safety:
        error["safety"] = to_json(refusal.safety)
    if isinstance(refusal, RateLimited):
        error["retry_after"] = refusal.retry_after
    return {"error": error}


def decode_refusal(body: dict[str, Any]) -> BrainError:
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


def parse_request(model: type[Model], given: bytes | Mapping[str, str]) -> Model:
    try:
        if isinstance(given, bytes):
            return model.model_validate_json(given.removeprefix(BOM_UTF8) or b"{}", strict=True)
        return model.model_validate(dict(given), strict=False)
    except ValidationError as error:
        raise InvalidRequest(_explained(model, error)) from None


def _explained(model: type[BaseModel], error: ValidationError) -> str:
    """Names the fields and never their values."""
    wanted: dict[str, list[str]] = {}
    for one in error.errors():
        if not one["loc"]:
            if "escape" in one["msg"] and re.search("hex|surrogate", one["msg"]):
                return "The body is not valid Unicode (it holds a lone surrogate); send UTF-8."
            return f"The body must be one JSON object, in UTF-8 ({one['msg']})."
        name, *within = map(str, one["loc"])
        if name not in model.model_fields:
            known = ", ".join(model.model_fields) or "no fields"
            return f"Unknown field {quote_start(name)}; this takes {known}."
        what = _WANTED.get(one["type"].partition("_")[0])
        if one["type"] == "missing":
            what = f"an object with {within[-1]}" if within else "given"
        elif one["type"] == "unexpected_keyword_argument":
            return f"Unknown field {quote_start(within[-1])} in {name}; see /openapi.json."
        wanted.setdefault(name, []).append(what or one["msg"].removeprefix("Input should be "))
    told = [f"{name} must be {' or '.join(dict.fromkeys(ways))}" for name, ways in wanted.items()]
    return f"Correct the request and send it again: {'; '.join(told[:_LISTED_MISTAKES])}."
