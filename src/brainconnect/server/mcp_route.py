"""MCP over Streamable HTTP. It keeps no session, so any worker can answer any request."""

from contextvars import ContextVar
from functools import cache, partial

from mcp.server.mcpserver import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.responses import Response
from starlette.types import Message, Receive, Scope

from brainconnect.core.config.settings import Settings
from brainconnect.core.model.actor import Toolset
from brainconnect.core.model.errors import BrainError, Unauthenticated
from brainconnect.mcp.caller import Caller
from brainconnect.mcp.server import RunInThread, build_server
from brainconnect.mcp.toolsets import ToolsetRegistry
from brainconnect.mcp.unicode import mark_invalid
from brainconnect.server import refusals
from brainconnect.server.middleware import RequestContext, RequestGuard, read_bearer_token

PATHS = ("/mcp",)
TOKEN_PATHS = ("/mcp/{token}", "/mcp/{token}/{name}")

_CALLER: ContextVar[Caller] = ContextVar("caller")
_IN_THREAD: ContextVar[RunInThread] = ContextVar("in_thread")


@cache
def _build_cached_server(toolsets: ToolsetRegistry, toolset: Toolset, recall_k: int) -> MCPServer:
    """It is slow to build, and takes all that differs between routes from the request's context."""
    offered = toolsets.load_toolset(toolset, _CALLER.get, recall_k, with_files=False)
    return build_server(_CALLER.get, offered, lambda effect, work: _IN_THREAD.get()(effect, work))


class McpRoute:
    def __init__(self, door: RequestGuard, settings: Settings, toolsets: ToolsetRegistry) -> None:
        self._door = door
        self._settings = settings
        self._toolsets = toolsets
        self._servers: dict[Toolset, MCPServer] = {}

    async def warm_up(self) -> None:
        await self._server_for(self._settings.server.toolset)

    async def handle(self, visit: RequestContext) -> Response:
        request, named = visit.request, visit.request.path_params
        actor = await self._door.identify(visit, named.get("token"))
        toolset = actor.toolset or self._settings.server.toolset
        actor = self._toolsets.limit_actor(toolset, actor)
        brain, body = self._door.let_in(visit, actor), await self._door.body(visit)
        if request.method != "POST":
            return Response(status_code=405, headers={"Allow": "POST"})
        name = named.get("name") or self._toolsets.read_agent_name(toolset, actor, request.headers)
        token = named.get("token") or read_bearer_token(request.headers.get("authorization", ""))
        viewer = partial(self._viewer_link, visit, token) if token else None
        _CALLER.set(Caller(brain, actor.may, name, identity=actor.name, viewer=viewer))
        _IN_THREAD.set(self._door.in_thread)
        # The SDK gets no sight of the real path, so that it cannot log a token.
        scope = {**request.scope, "path": "/mcp", "raw_path": b"/mcp", "path_params": {}}
        return await _pass_to_sdk(await self._server_for(toolset), scope, body, request.receive)

    async def _server_for(self, toolset: Toolset) -> MCPServer:
        if toolset not in self._servers:
            make = partial(_build_cached_server, self._toolsets, toolset, self._settings.recall_k)
            self._servers[toolset] = await self._door.in_thread("reads", make)
        return self._servers[toolset]

    def _viewer_link(self, visit: RequestContext, token: str) -> str:
        """A model reads it, so it holds a pass and never the token."""
        assert visit.actor is not None
        visit.actor.require("read", "the viewer")
        base = self._settings.server.public_url or str(visit.request.base_url).rstrip("/")
        return f"{base}/viewer/{self._door.host.viewer_pass(token)}/"


async def _pass_to_sdk(server: MCPServer, scope: Scope, body: bytes, receive: Receive) -> Response:
    unread = [{"type": "http.request", "body": mark_invalid(body).encode()}]
    sent: list[Message] = []

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    async def keep(message: Message) -> None:
        sent.append(message)

    # This makes a new manager. With no sessions, one need not outlive its request.
    server.streamable_http_app(
        stateless_http=True,
        json_response=True,
        # The door has checked Host and Origin, as it does for every route.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    manager = server.session_manager
    async with manager.run():
        await manager.handle_request(scope, replay, keep)
    start, *parts = sent
    response = Response(b"".join(part.get("body", b"") for part in parts), start["status"])
    response.raw_headers[:] = start.get("headers", [])
    return response


def refuse_bearer(refusal: BrainError) -> Response:
    if isinstance(refusal, Unauthenticated):
        return refusals.to_response(refusal, 401, WWW_Authenticate="Bearer")
    return refusals.to_response(refusal)


def refuse_url_token(refusal: BrainError) -> Response:
    # A 401 would send the client off to look for OAuth.
    is_wrong = isinstance(refusal, Unauthenticated)
    return refusals.to_response(refusals.no_such_route() if is_wrong else refusal)
