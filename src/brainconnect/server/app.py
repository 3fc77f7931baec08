"""Builds the Starlette application from all the routes, and syncs the mirror while it runs."""

import json
import logging
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from functools import cache, partial

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response

from brainconnect.auth.token_auth import TokenAuth
from brainconnect.core.config.settings import Settings
from brainconnect.core.model.access import LaunchToken
from brainconnect.core.model.actor import Toolset
from brainconnect.core.model.errors import BrainError, InvalidRequest
from brainconnect.mcp.toolsets import ToolsetRegistry
from brainconnect.server import mcp_route, page, refusals
from brainconnect.server.middleware import AllowedHosts, RequestContext, RequestGuard
from brainconnect.server.openapi import describe_api
from brainconnect.server.probes import Probes, refuse_health
from brainconnect.server.routes import ForeignRoute, JsonRoute, build_v1_routes

_METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
_SYNC_POLL_SECONDS = 1.0
# A sync that is cut short loses nothing, so a slow remote need not hold up the exit.
_SYNC_EXIT_SECONDS = 5.0
_log = logging.getLogger("brainconnect")


def build_app(
    settings: Settings,
    bound_to: str,
    launch_tokens: Sequence[LaunchToken],
    *,
    extra_routes: Sequence[JsonRoute],
    foreign_routes: Sequence[ForeignRoute],
    toolsets: ToolsetRegistry,
    session_id_toolsets: Collection[Toolset],
) -> Starlette:
    """Return the application. The caller supplies other products' routes and toolsets."""
    auth = TokenAuth(settings, launch_tokens)
    allowed_names = (*settings.server.allowed_hosts, settings.server.public_url)
    guard = RequestGuard(auth, AllowedHosts(bound_to, allowed_names), settings.server.rate_limit)
    mcp = mcp_route.McpRoute(guard, settings, toolsets, session_id_toolsets)
    probes = Probes(guard)
    routes = (*extra_routes, *build_v1_routes())

    @asynccontextmanager
    async def lifespan(_app: Starlette) -> AsyncIterator[None]:
        await guard.run_in_thread("upkeep", auth.warm_up)
        await mcp.warm_up()
        with sync_in_background(auth):
            yield
        await guard.run_in_thread("upkeep", auth.close)

    @cache
    def description() -> str:
        return json.dumps(describe_api(routes))

    async def openapi(_context: RequestContext) -> Response:
        return Response(
            await guard.run_in_thread("reads", description), media_type="application/json"
        )

    app = Starlette(lifespan=lifespan)
    app.router.redirect_slashes = False

    def add(
        path: str, endpoint: Callable[[Request], Awaitable[Response]], methods: list[str]
    ) -> None:
        # Both spellings are served, since clients drop a body or a token on a redirect.
        app.add_route(path, endpoint, methods)
        app.add_route(f"{path}/", endpoint, methods)

    for route in routes:
        endpoint = guard.wrap_handler(route.operation.name, route.build_handler(guard))
        add(route.path, endpoint, [route.method])
    for foreign in foreign_routes:
        handle = partial(foreign.handle, guard)
        endpoint = guard.wrap_handler(foreign.operation, handle, refuse=foreign.refuse)
        add(foreign.path, endpoint, [foreign.method])
    add("/wake", guard.wrap_handler("wake", probes.wake), ["POST"])
    add("/health", guard.wrap_handler("/health", probes.health, refuse=refuse_health), ["GET"])
    add("/metrics", guard.wrap_handler("/metrics", probes.metrics), ["GET"])
    add("/openapi.json", guard.wrap_handler("/openapi.json", openapi), ["GET"])
    wrap_mcp = partial(guard.wrap_handler, "/mcp", mcp.handle, via="mcp-http")
    for path in mcp_route.PATHS:
        add(path, wrap_mcp(refuse=mcp_route.refuse_bearer), _METHODS)
    for path in mcp_route.TOKEN_PATHS:
        add(path, wrap_mcp(refuse=mcp_route.refuse_url_token), _METHODS)
    app.router.routes += [
        *page.build_ui_routes(guard, settings.recall_k),
        *page.build_viewer_routes(guard),
    ]
    app.add_exception_handler(404, _refuse_unknown_route)
    app.add_exception_handler(405, _refuse_unknown_route)
    return app


async def _refuse_unknown_route(request: Request, error: Exception) -> Response:
    """Answer an unknown path or a wrong method in the same envelope as any refusal."""
    allowed = (getattr(error, "headers", None) or {}).get("Allow")
    if allowed and request.scope["path"].startswith(("/v1/", "/metrics", "/openapi.json")):
        refusal = InvalidRequest(f"This route takes {allowed}; send it that way.")
        return refusals.to_response(refusal, 405, Allow=allowed)
    # The clients of the unversioned routes expect a 400 or a 404, and never a 405.
    if request.method not in ("GET", "POST"):
        return refusals.to_response(
            InvalidRequest("This server takes GET and POST; use one of them.")
        )
    return refusals.to_response(refusals.no_such_route())


@contextmanager
def sync_in_background(auth: TokenAuth) -> Iterator[None]:
    """Sync the mirror from a thread for as long as the context is open.

    Every worker polls, and the mirror's lock lets only one of them sync.
    """
    stop = threading.Event()

    def poll() -> None:
        last_logged = None
        while not stop.wait(_SYNC_POLL_SECONDS):
            problem = _try_sync(auth)
            if problem is not None and problem != last_logged:
                _log.error("%s", problem)
                last_logged = problem

    thread = threading.Thread(target=poll, name="mirror", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(_SYNC_EXIT_SECONDS)


def _try_sync(auth: TokenAuth) -> str | None:
    """Sync if it is due, and return what went wrong, or None."""
    try:
        synced = auth.sync_if_due()
    except BrainError as refusal:
        return str(refusal)
    # The thread must survive any error. The error's message is left out, as it may quote a fact.
    except Exception as error:  # noqa: BLE001
        return f"The sync failed ({type(error).__name__}); run `brainconnect sync` to see why."
    if synced is None:
        return None
    if synced.problems and not synced.error:
        return (
            "The mirror has a file that cannot be read, or many deletions; run `brainconnect sync`."
        )
    return synced.error or " ".join(synced.warnings) or None
