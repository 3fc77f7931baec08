"""A request's JSON, checked against its operation's arguments."""

import re
from codecs import BOM_UTF8
from collections.abc import Mapping
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.text import quoted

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


def parsed(model: type[Model], given: bytes | Mapping[str, str]) -> Model:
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
            return f"Unknown field {quoted(name)}; this takes {known}."
        what = _WANTED.get(one["type"].partition("_")[0])
        if one["type"] == "missing":
            what = f"an object with {within[-1]}" if within else "given"
        elif one["type"] == "unexpected_keyword_argument":
            return f"Unknown field {quoted(within[-1])} in {name}; see /openapi.json."
        wanted.setdefault(name, []).append(what or one["msg"].removeprefix("Input should be "))
    told = [f"{name} must be {' or '.join(dict.fromkeys(ways))}" for name, ways in wanted.items()]
    return f"Correct the request and send it again: {'; '.join(told[:_LISTED_MISTAKES])}."
