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

from brainconnect.core.model import limits
from brainconnect.core.model.errors import (
    BackendError,
    BrainError,
    Forbidden,
    InvalidRequest,
    NotFound,
    RateLimited,
    SafetyRefused,
    StateConflict,
    TooLarge,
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

_ERROR_BY_CODE = {
    kind.code: kind
    for kind in (
        InvalidRequest,
        Forbidden,
        NotFound,
        StateConflict,
    )
}
Model = TypeVar("Model", bound=BaseModel)
_LISTED_MISTAKES = 5
# By the first word of pydantic's name for a mistake.
_TYPE_IN_WORDS = {
    "string": "text",
    "int": "a whole number",
    "bool": "true or false",
    "list": "a list",
    "dict": "an object",
    "dataclass": "an object",
    "date": "a date",
    "datetime": "a date",
}


def make_too_large_error() -> TooLarge:
    """Return the refusal of a request that is over the size limit."""
    limit = limits.format_size(limits.REQUEST_BYTES)
    return TooLarge(f"The request is over the limit of {limit}; split it.")


@cache
def request_model(declared: Operation) -> type[BaseModel]:
    """Return the pydantic model of an operation's arguments."""
    fields: dict[str, Any] = {
        name: (
            declared.hints[name],
            ... if parameter.default is parameter.empty else parameter.default,
        )
        for name, parameter in declared.parameters.items()
        if name != "progress"
    }
    fields |= {name: (str, "http") for name in CALLER_NAMES if name in fields}
    title = declared.name.title().replace("_", "") + "Request"
    # `export` also takes an open file, which JSON cannot spell.
    config = ConfigDict(extra="forbid", strict=True, arbitrary_types_allowed=True)
    return create_model(title, __config__=config, **fields)


@cache
def reply_adapter(declared: Operation) -> TypeAdapter[Any]:
    """Return what reads an operation's result back from JSON."""
    return TypeAdapter(declared.hints["return"])


def encode_arguments(arguments: object) -> str:
    """Return a call's arguments as JSON text."""
    return json.dumps(arguments, default=_to_json_value, separators=(",", ":"))


def encode_refusal(refusal: BrainError) -> dict[str, Any]:
    """Return the JSON envelope of a refusal."""
    error = {"code": refusal.code, "message": str(refusal), "retryable": refusal.retryable}
    if isinstance(refusal, SafetyRefused) and refusal.safety:
        error["safety"] = to_json(refusal.safety)
    if isinstance(refusal, RateLimited):
        error["retry_after"] = refusal.retry_after
    return {"error": error}


def decode_refusal(body: dict[str, Any]) -> BrainError:
    """Return the error that a refusal's envelope stands for."""
    error = body["error"]
    code, message = error["code"], error["message"]
    if code == SafetyRefused.code:
        safety = TypeAdapter[Safety | None](Safety | None).validate_python(error.get("safety"))
        return SafetyRefused(message, safety)
    if code == RateLimited.code:
        return RateLimited(message, error["retry_after"])
    return _ERROR_BY_CODE.get(code, BackendError)(message)


def _to_json_value(value: Any) -> Any:
    """Convert a value that `json` does not know."""
    if isinstance(value, date):
        return value.isoformat()
    if is_dataclass(value):
        return vars(value)
    if hasattr(value, "keys"):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return list(value)
    raise TypeError(type(value).__name__)


def parse_request(model: type[Model], request: bytes | Mapping[str, str]) -> Model:
    """Check a JSON body or a query string against a model, or say what to correct."""
    try:
        if isinstance(request, bytes):
            return model.model_validate_json(request.removeprefix(BOM_UTF8) or b"{}", strict=True)
        return model.model_validate(dict(request), strict=False)
    except ValidationError as error:
        raise InvalidRequest(_explain_mistakes(model, error)) from None


def _explain_mistakes(model: type[BaseModel], error: ValidationError) -> str:
    """Name the fields at fault, but never their values, which may be secret."""
    expected: dict[str, list[str]] = {}
    for mistake in error.errors():
        if not mistake["loc"]:
            if "escape" in mistake["msg"] and re.search("hex|surrogate", mistake["msg"]):
                return "The body is not valid Unicode (it holds a lone surrogate); send UTF-8."
            return f"The body must be one JSON object, in UTF-8 ({mistake['msg']})."
        name, *within = map(str, mistake["loc"])
        if name not in model.model_fields:
            known = ", ".join(model.model_fields) or "no fields"
            return f"Unknown field {quote_start(name)}; this takes {known}."
        expectation = _TYPE_IN_WORDS.get(mistake["type"].partition("_")[0])
        if mistake["type"] == "missing":
            expectation = f"an object with {within[-1]}" if within else "given"
        elif mistake["type"] == "unexpected_keyword_argument":
            return f"Unknown field {quote_start(within[-1])} in {name}; see /openapi.json."
        expected.setdefault(name, []).append(
            expectation or mistake["msg"].removeprefix("Input should be ")
        )
    corrections = [
        f"{name} must be {' or '.join(dict.fromkeys(ways))}" for name, ways in expected.items()
    ]
    return f"Correct the request and send it again: {'; '.join(corrections[:_LISTED_MISTAKES])}."
