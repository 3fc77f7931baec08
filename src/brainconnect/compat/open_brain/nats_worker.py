"""Subscribes to the context-pack subject, and answers until a signal comes."""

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
    subject, (server, is_exposed) = _make_subject(env), _parse_server_url(url)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    with closing(TokenAuth(settings, tokens)) as host:
        if not host.guard():
            raise InvalidRequest(
                "Every request over NATS needs a token, and there is none; make one with "
                "`brainconnect token create NAME --role agent`."
            )
        host.warm_up()
        plain = "Tokens and entries cross the network unencrypted; use a tls:// address."
        subscribed = Subscription(server, subject, host.location, (plain,) * is_exposed)
        asyncio.run(
            _answer_until_stopped(
                host, settings.server.rate_limit, url.strip(), subscribed, announce
            )
        )


async def _answer_until_stopped(
    host: TokenAuth,
    rate_limit: int,
    url: str,
    subscribed: Subscription,
    announce: Callable[[Subscription], None],
) -> None:
    answerer, ending, loop = (
        NatsResponder(host, rate_limit),
        asyncio.Event(),
        asyncio.get_running_loop(),
    )

    async def answer(message: Msg) -> None:
        if message.reply:
            reply = await answerer.answer(message.data, message.headers or {})
            # `respond` would send the request's headers back, and so its token.
            await connection.publish(message.reply, reply)

    async def closed() -> None:
        ending.set()

    connection = await _connect(url, subscribed.server, closed)
    # A subscription takes its messages one at a time.
    for _ in range(THREADS["reads"]):
        await connection.subscribe(subscribed.subject, queue=_QUEUE, cb=answer)
    await connection.flush()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(ending.set))
    announce(subscribed)
    await ending.wait()
    if connection.is_closed:
        raise BackendError(f"{subscribed.server} closed the connection; see its log.")
    await (connection.drain() if connection.is_connected else connection.close())


async def _connect(url: str, server: str, closed: Callable[[], Awaitable[None]]) -> Client:
    """The first attempt must succeed. A connection that is lost later is tried again for ever."""
    connection, first_failure = Client(), asyncio.Future[Exception]()

    async def failed(error: Exception) -> None:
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
            error_cb=failed,
            closed_cb=closed,
        )
    )
    either: list[asyncio.Future[Any]] = [connecting, first_failure]
    await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
    if connecting.done() and not connecting.exception():
        first_failure.cancel()
        return connection
    error = first_failure.result() if first_failure.done() else connecting.exception()
    connecting.cancel()
    cause = str(error) if isinstance(error, NatsError) else type(error).__name__
    raise BackendError(f"Cannot connect to {server} ({cause}); start it, or correct --url.")


def _make_subject(env: str) -> str:
    name = re.sub(r"[.\s]+", "-", env.strip().lower())
    if not re.fullmatch(r"[\w-]+", name):
        raise InvalidRequest("The environment's name takes letters, digits, _ and -, as in prod.")
    return f"{name}.ob.memory.context_pack"


def _parse_server_url(url: str) -> tuple[str, bool]:
    """Its address for messages, and whether what is sent to it can be overheard."""
    try:
        parts = urlsplit(url.strip())
        if parts.scheme in ("nats", "tls") and parts.hostname and parts.port != 0:
            is_exposed = parts.scheme == "nats" and not is_loopback(parts.hostname)
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}", is_exposed
    except ValueError:
        pass
    raise InvalidRequest("Write the NATS server's address as nats://HOST:PORT or tls://HOST:PORT.")
