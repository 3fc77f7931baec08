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
from brainconnect.server.middleware import Door, Handler, Visit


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
            return dump_json(self.call(brain, parse_request(self.request, given), visit))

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
        description=f"{inspect.getdoc(declared.function)}\n\nRoles: {roles}.",
        request=wire.request_model(declared),
        reply=declared.hints["return"],
        call=call,
    )
