"""The web page alone, on loopback, for the person who started it."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import uvicorn
from starlette.applications import Starlette

from brainconnect.auth.local_auth import LocalAuth
from brainconnect.server import launch, page
from brainconnect.server.middleware import AllowedHosts, RequestGuard

_LOOPBACK = "127.0.0.1"


class LocalPage:
    """The server of `brainconnect ui`.

    It listens from the moment that it is made, so a browser may be opened before `run`.
    """

    def __init__(self, home: str | None, port: int) -> None:
        launch.exit_quietly_on_signals()
        self.auth = LocalAuth(home)
        self._socket = launch.listen(_LOOPBACK, port)
        # Otherwise each reply's body waits 40 ms for the acknowledgement of its headers.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://{_LOOPBACK}:{self._socket.getsockname()[1]}/ui/"

    def login_link(self) -> str:
        """Return a new link that logs a browser in, once."""
        # The secret is in the fragment, which a browser never sends in a request.
        return f"{self.url}#login={self.auth.new_link()}"

    def run(self) -> None:
        """Serve the page until a signal comes."""
        guard = RequestGuard(self.auth, AllowedHosts(_LOOPBACK, ()), rate_limit=0)

        @asynccontextmanager
        async def lifespan(_app: Starlette) -> AsyncIterator[None]:
            self.auth.warm_up()
            yield
            self.auth.close()

        routes = page.build_ui_routes(guard, self.auth.recall_k, login="link")
        config = uvicorn.Config(
            Starlette(routes=routes, lifespan=lifespan),
            log_level="warning",
            access_log=False,
            ws="none",
            server_header=False,
        )
        uvicorn.Server(config).run([self._socket])
