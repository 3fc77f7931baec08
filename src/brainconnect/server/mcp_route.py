"""MCP over Streamable HTTP. It keeps no session, so any worker can answer any request."""

from contextlib import AbstractAsyncContextManager
from contextvars import ContextVar
from functools import cache

from mcp.server.mcpserver import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.responses import Response
from starlette.types import Message, Receive, Scope

from brainconnect import BrainError
from brainconnect.domain.errors import Unauthenticated
from brainconnect.mcp.calling import Caller
from brainconnect.mcp.replies import InThread
from brainconnect.mcp.server import build
from brainconnect.mcp.tools import tools
from brainconnect.server import refusals
from brainconnect.server.door import Door, Visit

PATHS = ("/mcp",)
TOKEN_PATHS = ("/mcp/{token}", "/mcp/{token}/{name}")

_CALLER: ContextVar[Caller] = ContextVar("caller")
_IN_THREAD: ContextVar[InThread] = ContextVar("in_thread")


@cache
def _server(recall_k: int) -> MCPServer:
    """It is slow to build, and takes all that differs between routes from the request's context."""
    offered = tools(_CALLER.get, recall_k)
    return build(_CALLER.get, offered, lambda effect, work: _IN_THREAD.get()(effect, work))


class McpRoute:
    def __init__(self, door: Door, recall_k: int) -> None:
        self._door = door
        server = _server(recall_k)
        server.streamable_http_app(
            stateless_http=True,
            json_response=True,
            # The door has checked Host and Origin, as it does for every route.
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )
        self._sessions = server.session_manager

    def running(self) -> AbstractAsyncContextManager[None]:
        return self._sessions.run()

    async def handle(self, visit: Visit) -> Response:
        named = visit.request.path_params
        brain = await self._door.admit(visit, named.get("token"))
        body = await self._door.body(visit)
        assert visit.actor is not None
        if visit.request.method != "POST":
            return Response(status_code=405, headers={"Allow": "POST"})
        # The SDK gets no sight of the real path, so that it cannot log a token.
        scope = {**visit.request.scope, "path": "/mcp", "raw_path": b"/mcp", "path_params": {}}
        _CALLER.set(Caller(brain, visit.actor.may, named.get("name")))
        _IN_THREAD.set(self._door.in_thread)
        return await self._answer(scope, body, visit.request.receive)

    async def _answer(self, scope: Scope, body: bytes, receive: Receive) -> Response:
        unread = [{"type": "http.request", "body": body}]
        sent: list[Message] = []

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        async def keep(message: Message) -> None:
            sent.append(message)

        await self._sessions.handle_request(scope, replay, keep)
        start, *parts = sent
        response = Response(b"".join(part.get("body", b"") for part in parts), start["status"])
        response.raw_headers[:] = start.get("headers", [])
        return response


def refuse_bearer(refusal: BrainError) -> Response:
    if isinstance(refusal, Unauthenticated):
        return refusals.response(refusal, 401, WWW_Authenticate="Bearer")
    return refusals.response(refusal)


def refuse_url_token(refusal: BrainError) -> Response:
    # A 401 would send the client off to look for OAuth.
    is_wrong = isinstance(refusal, Unauthenticated)
    return refusals.response(refusals.no_such_route() if is_wrong else refusal)
