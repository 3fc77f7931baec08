"""The page's login. It is in two halves, and every request needs both.

One is an HttpOnly cookie, which no script can read. The other is kept by the page and sent in a
header, which no other site can do. Browsers hand a cookie to every port of a host, so another
program on this machine may come by the first half, but never the second.
"""

import secrets
from functools import partial

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from brainconnect.auth.token_auth import LOGIN_DAYS
from brainconnect.brain import Brain
from brainconnect.core.model.errors import Forbidden
from brainconnect.core.operations.wire import parse_request
from brainconnect.server.middleware import RequestContext, RequestGuard

KEY_HEADER = "BrainConnect-CSRF"


class _Credential(BaseModel, extra="forbid"):
    token: str


async def log_in(guard: RequestGuard, context: RequestContext) -> Response:
    """Exchange a token or a link's secret for a login: set the cookie, and return the key."""
    _read_page_key(context.request)  # Refuses a request that the page did not make.
    credential = parse_request(_Credential, await guard.read_body(context))
    token = credential.token.strip().removeprefix("Bearer ")
    cookie = secrets.token_hex(32)
    key = secrets.token_hex(32)
    await guard.run_in_thread("writes", partial(guard.auth.log_in, token, f"{cookie} {key}"))
    return _set_cookie(JSONResponse({"key": key}), context.request, cookie, LOGIN_DAYS * 86_400)


async def log_out(guard: RequestGuard, context: RequestContext) -> Response:
    """End the request's login, and clear its cookie."""
    await authenticate(guard, context)
    await guard.run_in_thread("writes", partial(guard.auth.log_out, _read_login(context.request)))
    return _set_cookie(JSONResponse({}), context.request, "", 0)


async def authenticate(guard: RequestGuard, context: RequestContext) -> Brain:
    """Return a `Brain` with the rights of the request's login."""
    find_actor = partial(guard.auth.logged_in, _read_login(context.request))
    return guard.authorize(context, await guard.identify_with(context, find_actor))


def _read_login(request: Request) -> str:
    """Return both halves of the login as one secret."""
    return f"{request.cookies.get(_cookie_name(request), '')} {_read_page_key(request)}"


def _read_page_key(request: Request) -> str:
    if KEY_HEADER not in request.headers:
        raise Forbidden("This address is for the web page itself; a program uses /v1 and a token.")
    return request.headers[KEY_HEADER]


def _cookie_name(request: Request) -> str:
    # Two servers on one host must not log each other's visitor out.
    return f"brainconnect-{request.url.port or 0}"


def _set_cookie(response: Response, request: Request, value: str, seconds: int) -> Response:
    # Only the browser knows of TLS that ends at a proxy. With no path, the cookie goes to the
    # page's own folder, wherever a proxy has put that.
    is_secure = request.headers.get("origin", "").startswith("https:")
    response.set_cookie(
        _cookie_name(request),
        value,
        max_age=seconds,
        path=None,
        secure=is_secure,
        httponly=True,
        samesite="strict",
    )
    return response
