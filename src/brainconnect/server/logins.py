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


async def log_in(door: RequestGuard, visit: RequestContext) -> Response:
    _read_page_key(visit.request)
    token = parse_request(_Credential, await door.body(visit)).token.strip().removeprefix("Bearer ")
    cookie, key = secrets.token_hex(32), secrets.token_hex(32)
    await door.in_thread("writes", partial(door.host.log_in, token, f"{cookie} {key}"))
    return _set_cookie(JSONResponse({"key": key}), visit.request, cookie, LOGIN_DAYS * 86_400)


async def log_out(door: RequestGuard, visit: RequestContext) -> Response:
    await authenticate(door, visit)
    await door.in_thread("writes", partial(door.host.log_out, _read_login(visit.request)))
    return _set_cookie(JSONResponse({}), visit.request, "", 0)


async def authenticate(door: RequestGuard, visit: RequestContext) -> Brain:
    ask = partial(door.host.logged_in, _read_login(visit.request))
    return door.let_in(visit, await door.identify_by(visit, ask))


def _read_login(request: Request) -> str:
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
