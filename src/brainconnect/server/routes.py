"""A JSON route, and the `/v1` ones, which are made from the operations' declarations."""

import inspect
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel
from starlette.responses import Response

from brainconnect.brain import Brain
from brainconnect.core.model.errors import BrainError
from brainconnect.core.model.serialization import dump_json
from brainconnect.core.operations import wire
from brainconnect.core.operations.declaration import OPERATIONS, Operation
from brainconnect.core.operations.wire import parse_request
from brainconnect.server.middleware import Handler, RequestContext, RequestGuard


@dataclass(frozen=True)
class JsonRoute:
    """A route that takes and returns JSON, with all that its OpenAPI description needs."""

    method: str
    path: str
    operation: Operation
    description: str
    # The body of a POST, or the query of a GET.
    request: type[BaseModel]
    reply: Any
    # Takes the caller's `Brain`, the parsed request and the context, and returns the reply.
    call: Callable[[Brain, Any, RequestContext], Any]
    # The group that it is listed under in the OpenAPI description.
    tag: str = "v1"

    def build_handler(self, guard: RequestGuard) -> Handler:
        """Return a handler that authenticates the request's token, and answers."""

        async def handle(context: RequestContext) -> Response:
            return await self.answer(guard, context, await guard.authenticate(context))

        return handle

    async def answer(self, guard: RequestGuard, context: RequestContext, brain: Brain) -> Response:
        """Parse the request, make the call in a worker thread, and return its result as JSON."""
        raw = (
            await guard.read_body(context)
            if self.method == "POST"
            else context.request.query_params
        )

        def work() -> str:
            return dump_json(self.call(brain, parse_request(self.request, raw), context))

        text = await guard.run_in_thread(self.operation.effect, work)
        return Response(text, media_type="application/json")


@dataclass(frozen=True)
class ForeignRoute:
    """A route whose statuses and errors are another product's, and so not in our OpenAPI."""

    method: str
    path: str
    # The operation that it is counted and audited under, if it is refused before it calls one.
    operation: str
    handle: Callable[[RequestGuard, RequestContext], Awaitable[Response]]
    refuse: Callable[[BrainError], Response]


def build_v1_routes() -> Iterator[JsonRoute]:
    """Yield a route for each operation, except those that run only on the caller's machine."""
    for declared in OPERATIONS.values():
        if declared.effect != "local":
            yield build_route(declared)


def build_route(declared: Operation) -> JsonRoute:
    """Return `POST /v1/NAME` for an operation."""

    def call(brain: Brain, request: BaseModel, _context: RequestContext) -> Any:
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
