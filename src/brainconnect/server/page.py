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
_PAGE_CALLS = (
    *_VIEWER_CALLS,
    *("inbox", "cards", "decide", "resolve", "undo", "recall", "claim", "versions", "overview"),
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


def build_ui_routes(door: RequestGuard, recall_k: int, *, login: str = "token") -> list[Route]:
    """`login` tells the page what to ask for: a token, or the link."""
    files, admit = StaticFiles(directory=_FILES), partial(logins.authenticate, door)

    async def page(_visit: RequestContext) -> Response:
        return _render_page("static", login)

    async def file(visit: RequestContext) -> Response:
        try:
            response = await files.get_response(
                visit.request.path_params["name"], visit.request.scope
            )
        except HTTPException:
            raise refusals.no_such_route() from None
        response.headers.update(_PAGE_HEADERS | {"Cache-Control": "no-cache"})
        return response

    def route(path: str, handle: Handler, method: str = "POST") -> Route:
        return Route(
            path, door.endpoint("/ui", handle, via="ui", refuse=_refuse_page), methods=[method]
        )

    return [
        route("/", partial(_redirect, "ui/"), "GET"),
        route("/ui", partial(_redirect, "ui/"), "GET"),
        route("/ui/", page, "GET"),
        route("/ui/static/{name:path}", file, "GET"),
        route("/ui/login", partial(logins.log_in, door)),
        route("/ui/logout", partial(logins.log_out, door)),
        route("/ui/session", partial(_describe_session, door, admit, recall_k)),
        route("/ui/v1/{name}", _build_call_handler(door, admit, _PAGE_CALLS)),
    ]


def build_viewer_routes(door: RequestGuard) -> list[Route]:
    """The graph alone, with no more of the token's rights than reading."""

    async def admit(visit: RequestContext) -> Brain:
        ask = partial(door.host.viewing, visit.request.path_params["token"])
        actor = await door.identify_by(visit, ask)
        actor.require("read", "the viewer")
        return door.let_in(visit, actor)

    async def page(visit: RequestContext) -> Response:
        await admit(visit)
        if not visit.request.scope["path"].endswith("/"):
            return await _redirect(f"./{visit.request.path_params['token']}/", visit)
        return _render_page("../../ui/static", "viewer")

    def route(path: str, handle: Handler, method: str = "POST") -> Route:
        endpoint = door.endpoint("/viewer", handle, via="viewer", refuse=_refuse_viewer)
        return Route(f"/viewer/{{token}}{path}", endpoint, methods=[method])

    return [
        route("", page, "GET"),
        route("/", page, "GET"),
        route("/session", partial(_describe_session, door, admit, 0)),
        route("/v1/{name}", _build_call_handler(door, admit, _VIEWER_CALLS)),
    ]


def _render_page(folder: str, login: str) -> Response:
    markup = (_FILES / "index.html").read_text(encoding="utf-8")
    return HTMLResponse(markup.format(folder=folder, login=login), headers=_PAGE_HEADERS)


async def _redirect(target: str, _visit: RequestContext) -> Response:
    # Relative, so that it holds behind a proxy.
    return RedirectResponse(target)


def _build_call_handler(door: RequestGuard, admit: Authenticate, names: tuple[str, ...]) -> Handler:
    routes = {name: build_route(OPERATIONS[name]) for name in names}

    async def handle(visit: RequestContext) -> Response:
        brain = await admit(visit)
        if route := routes.get(visit.request.path_params["name"]):
            return await route.answer(door, visit, brain)
        raise refusals.no_such_route()

    return handle


async def _describe_session(
    door: RequestGuard, admit: Authenticate, recall_k: int, visit: RequestContext
) -> Response:
    brain = await admit(visit)
    # At a desk with a remote ledger, only the server knows who the token is.
    me = await door.in_thread("reads", brain.whoami)
    assert visit.actor is not None
    return JSONResponse(
        {
            "name": me.name,
            "role": me.role,
            "reviews": visit.actor.may("review") and "review" in ROLES[me.role],
            "scope": brain.default_scope,
            "scopes": me.scopes,
            "kinds": list(KINDS),
            "profiles": list(PROFILES),
            "limit": recall_k,
        }
    )


def _refuse_page(refusal: BrainError) -> Response:
    # The page tells a login that has ended from a right that is lacking.
    if isinstance(refusal, Unauthenticated):
        return refusals.to_response(refusal, 401, WWW_Authenticate="Cookie")
    return refusals.to_response(refusal)


def _refuse_viewer(refusal: BrainError) -> Response:
    if isinstance(refusal, Unauthenticated):
        return PlainTextResponse("This viewer link does not work; ask for a new one.", 404)
    return refusals.to_response(refusal)
