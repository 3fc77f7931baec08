"""Puts the routes together."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from functools import cache

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response

from brainconnect.auth.token_auth import TokenAuth
from brainconnect.core.config.settings import Settings
from brainconnect.core.model.access import LaunchToken
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.mcp.toolsets import ToolsetRegistry
from brainconnect.server import mcp_route, mirror_sync, page, refusals
from brainconnect.server.allowed_hosts import AllowedHosts
from brainconnect.server.middleware import RequestContext, RequestGuard
from brainconnect.server.openapi import describe_api
from brainconnect.server.probes import Probes
from brainconnect.server.routes import JsonRoute, build_v1_routes

_METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]


def build_app(
    settings: Settings,
    bound_to: str,
    launch_tokens: Sequence[LaunchToken],
    *,
    extra_routes: Sequence[JsonRoute],
    toolsets: ToolsetRegistry,
) -> Starlette:
    """Return the application. The caller supplies other products' routes and toolsets."""
    host = TokenAuth(settings, launch_tokens)
    listed = (*settings.server.allowed_hosts, settings.server.public_url)
    door = RequestGuard(host, AllowedHosts(bound_to, listed), settings.server.rate_limit)
    mcp, probes = mcp_route.McpRoute(door, settings, toolsets), Probes(door)
    routes = (*extra_routes, *build_v1_routes())

    @asynccontextmanager
    async def lifespan(_app: Starlette) -> AsyncIterator[None]:
        await door.in_thread("upkeep", host.warm_up)
        await mcp.warm_up()
        with mirror_sync.sync_in_background(host):
            yield
        await door.in_thread("upkeep", host.close)

    @cache
    def description() -> str:
        return json.dumps(describe_api(routes))

    async def openapi(_visit: RequestContext) -> Response:
        return Response(await door.in_thread("reads", description), media_type="application/json")

    app = Starlette(lifespan=lifespan)
    app.router.redirect_slashes = False

    def add(
        path: str, endpoint: Callable[[Request], Awaitable[Response]], methods: list[str]
    ) -> None:
        # Both spellings are served, since clients drop a body or a token on a redirect.
        app.add_route(path, endpoint, methods)
        app.add_route(f"{path}/", endpoint, methods)

    for route in routes:
        endpoint = door.endpoint(route.operation.name, route.handler(door))
        add(route.path, endpoint, [route.method])
    add("/wake", door.endpoint("wake", probes.wake), ["POST"])
    add("/health", door.endpoint("/health", probes.health), ["GET"])
    add("/metrics", door.endpoint("/metrics", probes.metrics), ["GET"])
    add("/openapi.json", door.endpoint("/openapi.json", openapi), ["GET"])
    for paths, refuse in (
        (mcp_route.PATHS, mcp_route.refuse_bearer),
        (mcp_route.TOKEN_PATHS, mcp_route.refuse_url_token),
    ):
        for path in paths:
            endpoint = door.endpoint("/mcp", mcp.handle, via="mcp-http", refuse=refuse)
            add(path, endpoint, _METHODS)
    app.router.routes += [
        *page.build_ui_routes(door, settings.recall_k),
        *page.build_viewer_routes(door),
    ]
    app.add_exception_handler(404, _refuse_unknown_route)
    app.add_exception_handler(405, _refuse_unknown_route)
    return app


async def _refuse_unknown_route(request: Request, error: Exception) -> Response:
    allowed = (getattr(error, "headers", None) or {}).get("Allow")
    if allowed and request.scope["path"].startswith(("/v1/", "/metrics", "/openapi.json")):
        refusal = InvalidRequest(f"This route takes {allowed}; send it that way.")
        return refusals.to_response(refusal, 405, Allow=allowed)
    # brainconnect-ai has no 405.
    if request.method not in ("GET", "POST"):
        return refusals.to_response(
            InvalidRequest("This server takes GET and POST; use one of them.")
        )
    return refusals.to_response(refusals.no_such_route())
