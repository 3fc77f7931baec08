"""What every request goes through: who is calling, the limits, and a record of how it went."""

import asyncio
import logging
import random
import time
import traceback
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar
from urllib.parse import unquote

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from brainconnect.auth.token_auth import TokenAuth
from brainconnect.brain import Brain
from brainconnect.core.model import limits
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import BackendError, BrainError, InvalidRequest, Unauthenticated
from brainconnect.core.operations import wire
from brainconnect.server import refusals
from brainconnect.server.allowed_hosts import AllowedHosts
from brainconnect.server.load_limits import AUDITED_REFUSALS_PER_MINUTE, RateLimiter, WorkerThreads
from brainconnect.server.metrics import Metrics

T = TypeVar("T")

# Python runs one thread at a time, so more would only queue for it. Each kind has its own, so
# that writers who wait for the lock never keep a reader waiting.
THREADS = {"reads": 3, "writes": 3, "upkeep": 2}
_COMPLAINT_SECONDS = 10.0
_IDENTIFY_SECONDS = 5.0
_SHED_SHARE = 0.1

_log = logging.getLogger("brainconnect")


@dataclass
class RequestContext:
    """One request."""

    request: Request
    via: str
    actor: Actor | None = None
    started: float = field(default_factory=time.perf_counter)
    reached_operation: bool = False


Handler = Callable[[RequestContext], Awaitable[Response]]


def read_bearer_token(authorization: str) -> str:
    scheme, _, rest = authorization.strip().partition(" ")
    return (rest if scheme.lower() == "bearer" else f"{scheme} {rest}").strip()


class RequestGuard:
    def __init__(self, host: TokenAuth, hosts: AllowedHosts, rate_limit: int) -> None:
        self.host = host
        self.metrics = Metrics()
        self._hosts = hosts
        self._throttle = RateLimiter(rate_limit)
        self._audited = RateLimiter(AUDITED_REFUSALS_PER_MINUTE)
        self._threads = {kind: WorkerThreads(count) for kind, count in THREADS.items()}
        # A database that hangs must cost two threads, not one for each caller who gave up.
        self._identifying = ThreadPoolExecutor(2)
        self._quiet_until = 0.0

    def endpoint(
        self,
        name: str,
        handle: Handler,
        *,
        via: str = "http",
        refuse: Callable[[BrainError], Response] = refusals.to_response,
    ) -> Callable[[Request], Awaitable[Response]]:
        async def serve(request: Request) -> Response:
            visit = RequestContext(request, via)
            try:
                self._hosts.check(request.headers)
                response = await handle(visit)
            except BrainError as refusal:
                self._note(visit, name, refusal)
                response = refuse(refusal)
            # The edge of a request. The exception's own message may quote what the caller sent.
            except Exception as error:  # noqa: BLE001
                frames = "".join(traceback.format_tb(error.__traceback__))
                _log.error("%s failed with %s:\n%s", name, type(error).__name__, frames)
                failure = f"The server failed ({type(error).__name__}); its log says where."
                response = refuse(BackendError(failure))
            self.metrics.requests.labels(name, response.status_code).inc()
            response.headers.setdefault("Cache-Control", "no-store")
            response.headers["X-Content-Type-Options"] = "nosniff"
            if self._should_shed():
                response.headers["Connection"] = "close"
            return response

        return serve

    async def in_thread(self, kind: str, work: Callable[[], T]) -> T:
        return await self._threads[kind].run(work)

    async def identify(self, visit: RequestContext, secret: str | None = None) -> Actor:
        """Who is calling: by `secret`, else by the Authorization header, with or without Bearer."""
        headers = visit.request.headers
        secret = secret or read_bearer_token(headers.get("authorization", ""))
        ask = partial(self.host.identify, secret, visit.via, headers.get(wire.ROLE_HEADER))
        return await self.identify_by(visit, ask)

    async def identify_by(self, visit: RequestContext, ask: Callable[[], Actor]) -> Actor:
        try:
            async with asyncio.timeout(_IDENTIFY_SECONDS):
                visit.actor = await asyncio.wrap_future(self._identifying.submit(ask))
        except BackendError as error:
            raise self.unavailable(error) from None
        except TimeoutError:
            silence = f"The database did not answer within {_IDENTIFY_SECONDS:g} seconds."
            raise self.unavailable(BackendError(silence)) from None
        return visit.actor

    async def admit(self, visit: RequestContext, secret: str | None = None) -> Brain:
        return self.let_in(visit, await self.identify(visit, secret))

    def let_in(self, visit: RequestContext, actor: Actor) -> Brain:
        headers = visit.request.headers
        self._throttle.take(actor.name)

        def called(operation: str, outcome: str, seconds: float) -> None:
            visit.reached_operation = True
            self.metrics.called(operation, outcome, seconds)

        return self.host.brain_for(
            actor,
            scope=unquote(headers.get(wire.SCOPE_HEADER, "").encode("latin-1")),
            # An MCP client's headers are fixed in its settings, and would repeat the key.
            idempotency_key=headers.get(wire.IDEMPOTENCY_HEADER) if visit.via == "http" else None,
            on_call=called,
        )

    async def body(self, visit: RequestContext) -> bytes:
        if int(visit.request.headers.get("content-length", 0)) > limits.REQUEST_BYTES:
            raise wire.TooLarge
        received = bytearray()
        try:
            async for chunk in visit.request.stream():
                received += chunk
                if len(received) > limits.REQUEST_BYTES:
                    raise wire.TooLarge
        except ClientDisconnect:
            raise InvalidRequest("The request was cut off; send it again.") from None
        return bytes(received)

    def unavailable(self, error: BackendError) -> BackendError:
        """The cause names the database, so it goes to the log and not to an unknown caller."""
        if time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + _COMPLAINT_SECONDS
            _log.error("%s", error)
        return BackendError("The ledger's database is not available just now; try again shortly.")

    def _should_shed(self) -> bool:
        """A client stays with the worker that took its connection, so a busy one lets some go."""
        is_busy = self._threads["reads"].waiting > THREADS["reads"]
        return is_busy and random.random() < _SHED_SHARE

    def _note(self, visit: RequestContext, name: str, refusal: BrainError) -> None:
        caller = visit.actor.name if visit.actor else ""
        if visit.reached_operation or self._audited.seconds_to_wait(caller):
            return
        holder = refusal.holder if isinstance(refusal, Unauthenticated) else ""
        self.host.note_refusal(
            visit.actor or Actor(holder, "readonly", via=visit.via),
            name,
            refusal.code,
            time.perf_counter() - visit.started,
            is_known=visit.actor is not None,
        )
