"""MCP over Streamable HTTP. It keeps no session, so any worker can answer any request."""

from collections.abc import Collection
from contextvars import ContextVar
from functools import cache, partial

from mcp.server.mcpserver import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import MutableHeaders
from starlette.responses import Response
from starlette.types import Message, Receive, Scope

from brainconnect.core.config.settings import Settings
from brainconnect.core.model.actor import Toolset
from brainconnect.core.model.errors import BrainError, Unauthenticated
from brainconnect.mcp.caller import Caller
from brainconnect.mcp.server import RunInThread, build_server, mark_invalid
from brainconnect.mcp.toolsets import ToolsetRegistry
from brainconnect.server import refusals
from brainconnect.server.middleware import RequestContext, RequestGuard, read_bearer_token

PATHS = ("/mcp",)
TOKEN_PATHS = ("/mcp/{token}", "/mcp/{token}/{name}")
# For clients that fail without a session id. It names nothing, and is never checked.
_SESSION_ID = "stateless"

# The MCP server is shared, so its tools find the current request's caller and threads here.
_CALLER: ContextVar[Caller] = ContextVar("caller")
_IN_THREAD: ContextVar[RunInThread] = ContextVar("in_thread")


class McpRoute:
    """Answers `/mcp` with the toolset that the caller's token names, or the server's default."""

    def __init__(
        self,
        guard: RequestGuard,
        settings: Settings,
        toolsets: ToolsetRegistry,
        session_id_toolsets: Collection[Toolset],
    ) -> None:
        self._guard = guard
        self._settings = settings
        self._toolsets = toolsets
        self._session_id_toolsets = session_id_toolsets
        self._servers: dict[Toolset, MCPServer] = {}

    async def warm_up(self) -> None:
        """Build the default toolset's server, so that the first request need not wait for it."""
        await self._get_server(self._settings.server.toolset)

    async def handle(self, context: RequestContext) -> Response:
        """Authenticate one MCP request, and pass it to the SDK."""
        request = context.request
        path_params = request.path_params
        actor = await self._guard.identify(context, path_params.get("token"))
        toolset = actor.toolset or self._settings.server.toolset
        actor = self._toolsets.limit_actor(toolset, actor)
        brain = self._guard.authorize(context, actor)
        body = await self._guard.read_body(context)
        gives_session_id = toolset in self._session_id_toolsets
        if request.method == "DELETE" and gives_session_id:
            return Response(status_code=204)
        if request.method != "POST":
            return Response(status_code=405, headers={"Allow": "POST"})
        name = path_params.get("name") or self._toolsets.read_agent_name(
            toolset, actor, request.headers
        )
        token = path_params.get("token") or read_bearer_token(
            request.headers.get("authorization", "")
        )
        viewer = partial(self._make_viewer_link, context, token) if token else None
        _CALLER.set(Caller(brain, actor.may, name, identity=actor.name, viewer=viewer))
        _IN_THREAD.set(self._guard.run_in_thread)
        # The real path is hidden from the SDK, so that it cannot log a token.
        scope = {**request.scope, "path": "/mcp", "raw_path": b"/mcp", "path_params": {}}
        # In HTTP, no Accept header means that any reply will do, but the SDK would refuse it.
        MutableHeaders(scope=scope).setdefault("accept", "application/json, text/event-stream")
        response = await _pass_to_sdk(await self._get_server(toolset), scope, body, request.receive)
        if gives_session_id:
            response.headers["Mcp-Session-Id"] = _SESSION_ID
        return response

    async def _get_server(self, toolset: Toolset) -> MCPServer:
        if toolset not in self._servers:
            make = partial(_build_cached_server, self._toolsets, toolset, self._settings.recall_k)
            self._servers[toolset] = await self._guard.run_in_thread("reads", make)
        return self._servers[toolset]

    def _make_viewer_link(self, context: RequestContext, token: str) -> str:
        """Return a link to the viewer. A model reads it, so it holds a pass and never the token."""
        assert context.actor is not None
        context.actor.require("read", "the viewer")
        base = self._settings.server.public_url or str(context.request.base_url).rstrip("/")
        return f"{base}/viewer/{self._guard.auth.create_viewer_pass(token)}/"


def refuse_bearer(refusal: BrainError) -> Response:
    """Return the refusal for a request whose token belongs in the Authorization header."""
    if isinstance(refusal, Unauthenticated):
        return refusals.to_response(refusal, 401, WWW_Authenticate="Bearer")
    return refusals.to_response(refusal)


def refuse_url_token(refusal: BrainError) -> Response:
    """Return the refusal for a request with its token in the URL.

    A wrong token gets a 404, because a 401 would send the client off to look for OAuth.
    """
    if isinstance(refusal, Unauthenticated):
        return refusals.to_response(refusals.no_such_route())
    return refusals.to_response(refusal)


@cache
def _build_cached_server(toolsets: ToolsetRegistry, toolset: Toolset, recall_k: int) -> MCPServer:
    """Return the one MCP server for a toolset, which is slow to build."""
    loaded = toolsets.load_toolset(toolset, _CALLER.get, recall_k, with_files=False)
    return build_server(_CALLER.get, loaded, lambda effect, work: _IN_THREAD.get()(effect, work))


async def _pass_to_sdk(server: MCPServer, scope: Scope, body: bytes, receive: Receive) -> Response:
    """Run the SDK's ASGI handler on a body that was already read, and collect its response."""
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
        # The guard has checked Host and Origin, as it does for every route.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    manager = server.session_manager
    async with manager.run():
        await manager.handle_request(scope, replay, keep)
    start, *parts = sent
    response = Response(b"".join(part.get("body", b"") for part in parts), start["status"])
    response.raw_headers[:] = start.get("headers", [])
    return response
