"""The web page's routes: its files, and the operations that it calls."""

import mimetypes
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.responses import (
    HTMLResponse,
    JSONResponse,
    PlainTextResponse,
    RedirectResponse,
    Response,
)
from starlette.routing import Route
from starlette.staticfiles import StaticFiles

from brainconnect.brain import Brain
from brainconnect.core.model.actor import ROLES
from brainconnect.core.model.entry import KINDS
from brainconnect.core.model.errors import BrainError, Unauthenticated
from brainconnect.core.model.profiles import PROFILES
from brainconnect.core.operations.declaration import OPERATIONS
from brainconnect.server import logins, refusals
from brainconnect.server.middleware import Handler, RequestContext, RequestGuard
from brainconnect.server.routes import build_route

Authenticate = Callable[[RequestContext], Awaitable[Brain]]

_FILES = Path(__file__).with_name("static")
_VIEWER_CALLS = ("graph", "scopes")
# The only operations that a browser's login may call.
_PAGE_CALLS = (
    *_VIEWER_CALLS,
    *("inbox", "cards", "decide", "resolve", "undo", "recall", "claim", "overview"),
    *("waiting_documents", "document_card", "decide_documents", "settle"),
    *("browse", "browse_filters", "change_facts", "briefing", "fact", "split"),
    *("add_fact", "add_document", "history", "history_turns"),
)
_PAGE_HEADERS = {
    # With no trusted types, the browser refuses to turn any string into markup.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    # The viewer's address holds a token.
    "Referrer-Policy": "no-referrer",
}

# Windows may have scripts registered as plain text, which a browser would refuse to run.
mimetypes.add_type("text/javascript", ".js")


def build_ui_routes(guard: RequestGuard, recall_k: int, *, login: str = "token") -> list[Route]:
    """Return the routes under `/ui`. `login` tells the page what to ask for: "token" or "link"."""
    files = StaticFiles(directory=_FILES)
    authenticate = partial(logins.authenticate, guard)

    async def page(_context: RequestContext) -> Response:
        return _render_page("static", login)

    async def file(context: RequestContext) -> Response:
        try:
            response = await files.get_response(
                context.request.path_params["name"], context.request.scope
            )
        except HTTPException:
            raise refusals.no_such_route() from None
        response.headers.update(_PAGE_HEADERS | {"Cache-Control": "no-cache"})
        return response

    def route(path: str, handle: Handler, method: str = "POST") -> Route:
        endpoint = guard.wrap_handler("/ui", handle, via="ui", refuse=_refuse_page)
        return Route(path, endpoint, methods=[method])

    return [
        route("/", partial(_redirect, "ui/"), "GET"),
        route("/ui", partial(_redirect, "ui/"), "GET"),
        route("/ui/", page, "GET"),
        route("/ui/static/{name:path}", file, "GET"),
        route("/ui/login", partial(logins.log_in, guard)),
        route("/ui/logout", partial(logins.log_out, guard)),
        route("/ui/session", partial(_describe_session, guard, authenticate, recall_k)),
        route("/ui/v1/{name}", _build_call_handler(guard, authenticate, _PAGE_CALLS)),
    ]


def build_viewer_routes(guard: RequestGuard) -> list[Route]:
    """Return the routes under `/viewer/TOKEN`, which show the graph and can only read."""

    async def authenticate(context: RequestContext) -> Brain:
        find_actor = partial(guard.auth.identify_viewer, context.request.path_params["token"])
        actor = await guard.identify_with(context, find_actor)
        actor.require("read", "the viewer")
        return guard.authorize(context, actor)

    async def page(context: RequestContext) -> Response:
        await authenticate(context)
        if not context.request.scope["path"].endswith("/"):
            return await _redirect(f"./{context.request.path_params['token']}/", context)
        return _render_page("../../ui/static", "viewer")

    def route(path: str, handle: Handler, method: str = "POST") -> Route:
        endpoint = guard.wrap_handler("/viewer", handle, via="viewer", refuse=_refuse_viewer)
        return Route(f"/viewer/{{token}}{path}", endpoint, methods=[method])

    return [
        route("", page, "GET"),
        route("/", page, "GET"),
        route("/session", partial(_describe_session, guard, authenticate, 0)),
        route("/v1/{name}", _build_call_handler(guard, authenticate, _VIEWER_CALLS)),
    ]


def _render_page(folder: str, login: str) -> Response:
    """Return `index.html`. `folder` is the relative address of the static files."""
    markup = (_FILES / "index.html").read_text(encoding="utf-8")
    return HTMLResponse(markup.format(folder=folder, login=login), headers=_PAGE_HEADERS)


async def _redirect(target: str, _context: RequestContext) -> Response:
    # Relative, so that it holds behind a proxy.
    return RedirectResponse(target)


def _build_call_handler(
    guard: RequestGuard, authenticate: Authenticate, names: tuple[str, ...]
) -> Handler:
    """Return a handler that runs the operation named in the path, if it is one of `names`."""
    routes = {name: build_route(OPERATIONS[name]) for name in names}

    async def handle(context: RequestContext) -> Response:
        brain = await authenticate(context)
        if route := routes.get(context.request.path_params["name"]):
            return await route.answer(guard, context, brain)
        raise refusals.no_such_route()

    return handle


async def _describe_session(
    guard: RequestGuard, authenticate: Authenticate, recall_k: int, context: RequestContext
) -> Response:
    """Tell the page who is logged in, what they may do, and the choices for its menus."""
    brain = await authenticate(context)
    # When `brainconnect ui` uses a remote ledger, only that server knows whose the token is.
    identity = await guard.run_in_thread("reads", brain.whoami)
    assert context.actor is not None
    return JSONResponse(
        {
            "name": identity.name,
            "role": identity.role,
            "reviews": context.actor.may("review") and "review" in ROLES[identity.role],
            "scope": brain.default_scope,
            "scopes": identity.scopes,
            "kinds": list(KINDS),
            "profiles": list(PROFILES),
            "limit": recall_k,
            # Hooks read the configuration on the person's own machine, which a server cannot know.
            "start_budget": brain.settings.hooks.start_budget
            if context.actor.at_own_page
            else None,
        }
    )


def _refuse_page(refusal: BrainError) -> Response:
    # A 401 lets the page tell an ended login from a missing right, which is a 403.
    if isinstance(refusal, Unauthenticated):
        return refusals.to_response(refusal, 401, WWW_Authenticate="Cookie")
    return refusals.to_response(refusal)


def _refuse_viewer(refusal: BrainError) -> Response:
    if isinstance(refusal, Unauthenticated):
        return PlainTextResponse("This viewer link does not work; ask for a new one.", 404)
    return refusals.to_response(refusal)
