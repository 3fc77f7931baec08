"""A JSON route, and the `/v1` ones, which are made from the operations' declarations."""

import inspect
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from starlette.responses import Response

from brainconnect import Brain, InvalidRequest
from brainconnect.api import wire
from brainconnect.api.operation import OPERATIONS, Operation
from brainconnect.domain.records import dump
from brainconnect.domain.text import quoted
from brainconnect.server.door import Door, Handler, Visit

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


@dataclass(frozen=True)
class Route:
    """`call` is given the caller's `Brain`, the parsed request and the visit."""

    method: str
    path: str
    operation: Operation
    description: str
    # The body of a POST, or the query of a GET.
    request: type[BaseModel]
    reply: Any
    call: Callable[[Brain, Any, Visit], Any]

    def handler(self, door: Door) -> Handler:
        async def handle(visit: Visit) -> Response:
            return await self.answer(door, visit, await door.admit(visit))

        return handle

    async def answer(self, door: Door, visit: Visit, brain: Brain) -> Response:
        given = await door.body(visit) if self.method == "POST" else visit.request.query_params

        def work() -> str:
            return dump(self.call(brain, parsed(self.request, given), visit))

        text = await door.in_thread(self.operation.effect, work)
        return Response(text, media_type="application/json")


def v1_routes() -> Iterator[Route]:
    for declared in OPERATIONS.values():
        if declared.effect != "local":
            yield route_for(declared)


def route_for(declared: Operation) -> Route:
    def call(brain: Brain, request: BaseModel, _visit: Visit) -> Any:
        return getattr(brain, declared.name)(**dict(request))

    roles = ", ".join(declared.roles)
    return Route(
        method="POST",
        path=f"/v1/{declared.name}",
        operation=declared,
        description=f"{inspect.getdoc(declared.method)}\n\nRoles: {roles}.",
        request=wire.request_of(declared),
        reply=declared.hints["return"],
        call=call,
    )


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
            return f"Unknown field {quoted(name)}; this route takes {known}."
        what = _WANTED.get(one["type"].partition("_")[0])
        if one["type"] == "missing":
            what = f"an object with {within[-1]}" if within else "given"
        elif one["type"] == "unexpected_keyword_argument":
            return f"Unknown field {quoted(within[-1])} in {name}; see /openapi.json."
        wanted.setdefault(name, []).append(what or one["msg"].removeprefix("Input should be "))
    told = [f"{name} must be {' or '.join(dict.fromkeys(ways))}" for name, ways in wanted.items()]
    return f"Correct the request and send it again: {'; '.join(told[:_LISTED_MISTAKES])}."
