"""A JSON route, and the `/v1` ones, which are made from the operations' declarations."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel
from starlette.responses import Response

from brainconnect.brain import Brain
from brainconnect.core.model.serialization import dump_json
from brainconnect.core.operations import wire
from brainconnect.core.operations.declaration import OPERATIONS, Operation
from brainconnect.core.operations.wire import parse_request
from brainconnect.server.middleware import Handler, RequestContext, RequestGuard


@dataclass(frozen=True)
class JsonRoute:
    """`call` is given the caller's `Brain`, the parsed request and the visit."""

    method: str
    path: str
    operation: Operation
    description: str
    # The body of a POST, or the query of a GET.
    request: type[BaseModel]
    reply: Any
    call: Callable[[Brain, Any, RequestContext], Any]

    def handler(self, door: RequestGuard) -> Handler:
        async def handle(visit: RequestContext) -> Response:
            return await self.answer(door, visit, await door.admit(visit))

        return handle

    async def answer(self, door: RequestGuard, visit: RequestContext, brain: Brain) -> Response:
        given = await door.body(visit) if self.method == "POST" else visit.request.query_params

        def work() -> str:
            return dump_json(self.call(brain, parse_request(self.request, given), visit))

        text = await door.in_thread(self.operation.effect, work)
        return Response(text, media_type="application/json")


def build_v1_routes() -> Iterator[JsonRoute]:
    for declared in OPERATIONS.values():
        if declared.effect != "local":
            yield build_route(declared)


def build_route(declared: Operation) -> JsonRoute:
    def call(brain: Brain, request: BaseModel, _visit: RequestContext) -> Any:
        return getattr(brain, declared.name)(**dict(request))

    roles = ", ".join(declared.roles)
    return JsonRoute(
        method="POST",
        path=f"/v1/{declared.name}",
        operation=declared,
        description=f"{inspect.getdoc(declared.function)}\n\nRoles: {roles}.",
        request=wire.request_model(declared),
        reply=declared.hints["return"],
        call=call,
    )
