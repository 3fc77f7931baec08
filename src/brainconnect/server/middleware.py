"""What every request goes through: the host check, authentication, limits, metrics and audit."""

import asyncio
import ipaddress
import logging
import random
import socket
import time
import traceback
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar
from urllib.parse import unquote, urlsplit

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from brainconnect.auth.token_auth import TokenAuth
from brainconnect.brain import Brain
from brainconnect.core.model import limits
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import (
    BackendError,
    BrainError,
    Forbidden,
    InvalidRequest,
    Unauthenticated,
)
from brainconnect.core.operations import wire
from brainconnect.core.system.network import is_loopback
from brainconnect.server import refusals
from brainconnect.server.load_limits import AUDITED_REFUSALS_PER_MINUTE, RateLimiter, WorkerThreads
from brainconnect.server.metrics import Metrics

T = TypeVar("T")

# Python runs one thread at a time, so more would only queue for it. Each kind of operation has its
# own threads, so that writers who wait for the database's lock never keep a reader waiting.
THREADS = {"reads": 3, "writes": 3, "upkeep": 2}
# An outage is logged at most once in this long.
_OUTAGE_LOG_SECONDS = 10.0
_IDENTIFY_SECONDS = 5.0
# The share of its connections that a busy worker closes.
_SHED_SHARE = 0.1

_log = logging.getLogger("brainconnect")


class AllowedHosts:
    """The names that this server answers to, and the origins whose pages may call it.

    They are checked so that a web page cannot use a visitor's browser to reach the server.
    """

    def __init__(self, bound_to: str, listed: Iterable[str]) -> None:
        self._listed = {_parse_host(name) for name in listed} - {""}
        self._is_public = not is_loopback(bound_to)
        self._own_names = (
            {bound_to.lower(), socket.gethostname().lower()} if self._is_public else set()
        )

    def check(self, headers: Headers) -> None:
        """Raise `Forbidden` unless both the Host and any Origin are allowed."""
        authority = headers.get("host", "")
        origin = headers.get("origin")
        if not self._is_allowed(_parse_host(authority)):
            raise Forbidden(
                "This server does not answer to that host name; start it with --allow-host NAME, "
                "or set [server] public_url."
            )
        is_own_page = origin in (f"http://{authority}", f"https://{authority}")
        if origin is not None and not is_own_page and _parse_host(origin) not in self._listed:
            raise Forbidden(
                "This server takes no requests from pages of that origin; to trust them, "
                "start it with --allow-host NAME."
            )

    def _is_allowed(self, host: str) -> bool:
        if is_loopback(host) or host in self._listed or host in self._own_names:
            return True
        # DNS rebinding needs a name, so a public server accepts any IP address.
        try:
            return self._is_public and bool(ipaddress.ip_address(host))
        except ValueError:
            return False


@dataclass
class RequestContext:
    """A request, and what has been learned about it so far."""

    request: Request
    # The interface's name in the audit log, such as "http" or "ui".
    via: str
    # Set once the caller has been identified.
    actor: Actor | None = None
    started: float = field(default_factory=time.perf_counter)
    # An operation writes its own audit line, so the guard then does not.
    reached_operation: bool = False


Handler = Callable[[RequestContext], Awaitable[Response]]


def read_bearer_token(authorization: str) -> str:
    """Return the token in an Authorization header, with or without the word Bearer."""
    scheme, _, rest = authorization.strip().partition(" ")
    return (rest if scheme.lower() == "bearer" else f"{scheme} {rest}").strip()


class RequestGuard:
    """The checks and the worker threads that all routes of one server share.

    A handler calls `authenticate`, which is `identify` (who is calling?) followed by `authorize`
    (give me a `Brain` with their rights).
    """

    def __init__(self, auth: TokenAuth, allowed_hosts: AllowedHosts, rate_limit: int) -> None:
        self.auth = auth
        self.metrics = Metrics()
        self._allowed_hosts = allowed_hosts
        self._rate_limiter = RateLimiter(rate_limit)
        self._audit_limiter = RateLimiter(AUDITED_REFUSALS_PER_MINUTE)
        self._threads = {kind: WorkerThreads(count) for kind, count in THREADS.items()}
        # A database that hangs must cost two threads, not one for each caller who gave up.
        self._identify_pool = ThreadPoolExecutor(2)
        self._next_outage_log = 0.0

    def wrap_handler(
        self,
        name: str,
        handle: Handler,
        *,
        via: str = "http",
        refuse: Callable[[BrainError], Response] = refusals.to_response,
    ) -> Callable[[Request], Awaitable[Response]]:
        """Return a Starlette endpoint that checks the host, runs `handle`, and records the outcome.

        `name` labels the route in metrics and in the audit log. `refuse` turns an error into the
        response.
        """

        async def serve(request: Request) -> Response:
            context = RequestContext(request, via)
            try:
                self._allowed_hosts.check(request.headers)
                response = await handle(context)
            except BrainError as refusal:
                self._audit_refusal(context, name, refusal)
                response = refuse(refusal)
            # Every request gets a reply. The error's message is not logged or sent, as it may
            # quote the request.
            except Exception as error:  # noqa: BLE001
                frames = "".join(traceback.format_tb(error.__traceback__))
                _log.error("%s failed with %s:\n%s", name, type(error).__name__, frames)
                failure = f"The server failed ({type(error).__name__}); its log says where."
                response = refuse(BackendError(failure))
            self.metrics.requests.labels(name, response.status_code).inc()
            response.headers.setdefault("Cache-Control", "no-store")
            response.headers["X-Content-Type-Options"] = "nosniff"
            if self._should_close_connection():
                response.headers["Connection"] = "close"
            return response

        return serve

    async def run_in_thread(self, kind: str, work: Callable[[], T]) -> T:
        """Run blocking work in the threads for its kind, which is a key of `THREADS`."""
        return await self._threads[kind].run(work)

    async def identify(self, context: RequestContext, secret: str | None = None) -> Actor:
        """Return who is calling, by `secret` or else by the Authorization header."""
        headers = context.request.headers
        secret = secret or read_bearer_token(headers.get("authorization", ""))
        find_actor = partial(self.auth.identify, secret, context.via, headers.get(wire.ROLE_HEADER))
        return await self.identify_with(context, find_actor)

    async def identify_with(
        self, context: RequestContext, find_actor: Callable[[], Actor]
    ) -> Actor:
        """Look the caller up in a thread, with a time limit, and keep them in the context."""
        try:
            async with asyncio.timeout(_IDENTIFY_SECONDS):
                context.actor = await asyncio.wrap_future(self._identify_pool.submit(find_actor))
        except BackendError as error:
            raise self.hide_database_error(error) from None
        except TimeoutError:
            message = f"The database did not answer within {_IDENTIFY_SECONDS:g} seconds."
            raise self.hide_database_error(BackendError(message)) from None
        return context.actor

    async def authenticate(self, context: RequestContext, secret: str | None = None) -> Brain:
        """Return a `Brain` with the rights of the request's token."""
        return self.authorize(context, await self.identify(context, secret))

    def authorize(self, context: RequestContext, actor: Actor, *, takes_key: bool = True) -> Brain:
        """Count the request against the rate limit, and return a `Brain` that acts as `actor`.

        With `takes_key` false, an Idempotency-Key is not read.
        """
        headers = context.request.headers
        self._rate_limiter.take(actor.name)
        # An MCP client's headers are fixed in its settings, and would repeat the key.
        takes_key = takes_key and context.via in ("http", "ui")

        def on_call(operation: str, outcome: str, seconds: float) -> None:
            context.reached_operation = True
            self.metrics.record_call(operation, outcome, seconds)

        return self.auth.brain_for(
            actor,
            scope=unquote(headers.get(wire.SCOPE_HEADER, "").encode("latin-1")),
            idempotency_key=headers.get(wire.IDEMPOTENCY_HEADER) if takes_key else None,
            on_call=on_call,
        )

    async def read_body(self, context: RequestContext) -> bytes:
        """Return the request's body, and stop reading as soon as it is over the limit."""
        if int(context.request.headers.get("content-length", 0)) > limits.REQUEST_BYTES:
            raise wire.make_too_large_error()
        received = bytearray()
        try:
            async for chunk in context.request.stream():
                received += chunk
                if len(received) > limits.REQUEST_BYTES:
                    raise wire.make_too_large_error()
        except ClientDisconnect:
            raise InvalidRequest("The request was cut off; send it again.") from None
        return bytes(received)

    def hide_database_error(self, error: BackendError) -> BackendError:
        """Log a database error, and return one that is safe to send to an unknown caller.

        The original names the database.
        """
        if time.monotonic() >= self._next_outage_log:
            self._next_outage_log = time.monotonic() + _OUTAGE_LOG_SECONDS
            _log.error("%s", error)
        return BackendError("The ledger's database is not available just now; try again shortly.")

    def _should_close_connection(self) -> bool:
        """Return whether to make this client reconnect, perhaps to a less busy worker.

        Otherwise a client stays with the worker that accepted its connection.
        """
        is_busy = self._threads["reads"].waiting > THREADS["reads"]
        return is_busy and random.random() < _SHED_SHARE

    def _audit_refusal(self, context: RequestContext, name: str, refusal: BrainError) -> None:
        """Write an audit line for a request that was refused before it reached an operation."""
        caller = context.actor.name if context.actor else ""
        if context.reached_operation or self._audit_limiter.try_take(caller):
            return
        holder = refusal.holder if isinstance(refusal, Unauthenticated) else ""
        self.auth.audit_refusal(
            context.actor or Actor(holder, "readonly", via=context.via),
            name,
            refusal.code,
            time.perf_counter() - context.started,
            is_known=context.actor is not None,
        )


def _parse_host(address: str) -> str:
    """Return the host in a name, a name with a port, or a URL; or "" if there is none."""
    try:
        host = urlsplit(address.strip() if "://" in address else f"//{address.strip()}").hostname
    except ValueError:
        return ""
    return (host or "").removesuffix(".")
