"""The NATS worker: it subscribes to the context-pack subject, and answers until a signal comes."""

import asyncio
import logging
import re
import signal
from collections.abc import Awaitable, Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.errors import Error as NatsError

from brainconnect.auth.token_auth import TokenAuth
from brainconnect.compat.open_brain.nats_requests import NatsResponder
from brainconnect.core.config.settings import Settings
from brainconnect.core.model.access import LaunchToken
from brainconnect.core.model.errors import BackendError, InvalidRequest
from brainconnect.core.system.network import is_loopback
from brainconnect.server.middleware import THREADS

_QUEUE = "brainconnect"
_CONNECT_SECONDS = 5

_log = logging.getLogger("brainconnect")


@dataclass(frozen=True)
class Subscription:
    """What `brainconnect serve-nats` prints once it has subscribed."""

    # Without any user or password.
    server: str
    subject: str
    database: str
    warnings: tuple[str, ...]


def serve(
    settings: Settings,
    tokens: Sequence[LaunchToken],
    url: str,
    env: str,
    announce: Callable[[Subscription], None],
) -> None:
    """Connect, call `announce`, and answer requests until SIGTERM or SIGINT."""
    subject = _make_subject(env)
    server, is_exposed = _parse_server_url(url)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    with closing(TokenAuth(settings, tokens)) as auth:
        if not auth.enforce_tokens():
            raise InvalidRequest(
                "Every request over NATS needs a token, and there is none; make one with "
                "`brainconnect token create NAME --role agent`."
            )
        auth.warm_up()
        warnings = []
        if is_exposed:
            warnings.append(
                "Tokens and entries cross the network unencrypted; use a tls:// address."
            )
        subscription = Subscription(server, subject, auth.location, tuple(warnings))
        asyncio.run(
            _answer_until_stopped(
                auth, settings.server.rate_limit, url.strip(), subscription, announce
            )
        )


async def _answer_until_stopped(
    auth: TokenAuth,
    rate_limit: int,
    url: str,
    subscription: Subscription,
    announce: Callable[[Subscription], None],
) -> None:
    responder = NatsResponder(auth, rate_limit)
    stop = asyncio.Event()
    loop = asyncio.get_running_loop()

    async def answer(message: Msg) -> None:
        if message.reply:
            reply = await responder.answer(message.data, message.headers or {})
            # `respond` would send the request's headers back, and so its token.
            await connection.publish(message.reply, reply)

    async def on_closed() -> None:
        stop.set()

    connection = await _connect(url, subscription.server, on_closed)
    # A subscription handles its messages one at a time, so there is one for each thread.
    for _ in range(THREADS["reads"]):
        await connection.subscribe(subscription.subject, queue=_QUEUE, cb=answer)
    await connection.flush()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
    announce(subscription)
    await stop.wait()
    if connection.is_closed:
        raise BackendError(f"{subscription.server} closed the connection; see its log.")
    if connection.is_connected:
        await connection.drain()
    else:
        await connection.close()


async def _connect(url: str, server: str, on_closed: Callable[[], Awaitable[None]]) -> Client:
    """Return a connection, or refuse if the first attempt fails.

    A connection that is lost later is retried for ever. The client has one setting for both cases,
    so the first error is caught through its callback.
    """
    connection = Client()
    # This is cancelled once connected, and errors are then only logged.
    first_failure = asyncio.Future[Exception]()

    async def on_error(error: Exception) -> None:
        if first_failure.cancelled():
            _log.error("NATS at %s: %s", server, type(error).__name__)
        elif not first_failure.done():
            first_failure.set_result(error)

    connecting = asyncio.ensure_future(
        connection.connect(
            url,
            name=_QUEUE,
            connect_timeout=_CONNECT_SECONDS,
            max_reconnect_attempts=-1,
            error_cb=on_error,
            closed_cb=on_closed,
        )
    )
    outcomes: list[asyncio.Future[Any]] = [connecting, first_failure]
    await asyncio.wait(outcomes, return_when=asyncio.FIRST_COMPLETED)
    if connecting.done() and not connecting.exception():
        first_failure.cancel()
        return connection
    error = first_failure.result() if first_failure.done() else connecting.exception()
    connecting.cancel()
    cause = str(error) if isinstance(error, NatsError) else type(error).__name__
    raise BackendError(f"Cannot connect to {server} ({cause}); start it, or correct --url.")


def _make_subject(env: str) -> str:
    """Return the subject on which Open Brain's clients in this environment ask."""
    name = re.sub(r"[.\s]+", "-", env.strip().lower())
    if not re.fullmatch(r"[\w-]+", name):
        raise InvalidRequest("The environment's name takes letters, digits, _ and -, as in prod.")
    return f"{name}.ob.memory.context_pack"


def _parse_server_url(url: str) -> tuple[str, bool]:
    """Return the address without credentials, and whether traffic to it can be overheard."""
    try:
        parts = urlsplit(url.strip())
        if parts.scheme in ("nats", "tls") and parts.hostname and parts.port != 0:
            is_exposed = parts.scheme == "nats" and not is_loopback(parts.hostname)
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}", is_exposed
    except ValueError:
        pass
    raise InvalidRequest("Write the NATS server's address as nats://HOST:PORT or tls://HOST:PORT.")
