"""Checks that it is safe to listen, then runs the workers."""

import json
import logging
import multiprocessing
import os
import signal
import socket
import ssl
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING

import uvicorn

from brainconnect.auth.token_auth import TokenAuth
from brainconnect.core import config
from brainconnect.core.config.settings import Settings
from brainconnect.core.model.access import LaunchToken
from brainconnect.core.model.actor import Toolset
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.system.network import is_loopback

if TYPE_CHECKING:
    from starlette.applications import Starlette

# Workers are new processes, and this variable is how they learn what `serve` was told.
_OPTIONS_VARIABLE = "_BRAINCONNECT_LAUNCH"
_SHUTDOWN_SECONDS = 25
# Longer than a proxy keeps an idle connection, so that it never sends into a closing one.
_KEEP_ALIVE_SECONDS = 75


@dataclass(frozen=True)
class ServeOptions:
    """What `brainconnect serve` was told. It is passed to each worker as JSON."""

    home: str | None
    host: str
    port: int
    workers: int
    tokens: list[LaunchToken]
    toolset: Toolset
    allowed_hosts: tuple[str, ...]
    rate_limit: int | None
    max_pending: int | None
    tls_cert: str | None
    tls_key: str | None

    def load_settings(self) -> Settings:
        """Return the ledger's settings, with these options laid over its `[server]` section."""
        settings = config.load(self.home, None)
        allowed_hosts = (*settings.server.allowed_hosts, *self.allowed_hosts)
        server = replace(settings.server, toolset=self.toolset, allowed_hosts=allowed_hosts)
        if self.rate_limit is not None:
            server = replace(server, rate_limit=self.rate_limit)
        if self.max_pending is not None:
            server = replace(server, max_pending=self.max_pending)
        return replace(settings, server=server)


@dataclass(frozen=True)
class ServerInfo:
    """What `brainconnect serve` prints as it starts."""

    url: str
    database: str
    workers: int
    needs_token: bool
    warnings: tuple[str, ...]


def serve(
    options: ServeOptions,
    app_factory: Callable[[], "Starlette"],
    announce: Callable[[ServerInfo], None],
) -> None:
    """Serve until a signal comes and the requests under way are answered.

    Each worker imports `app_factory` by its name, so it must be a module's own function. It calls
    `start_worker`, and returns the application.
    """
    exit_quietly_on_signals()
    # NumPy's helper threads spin between products, on cores that other requests need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _check_tls(options)
    with closing(TokenAuth(options.load_settings(), options.tokens)) as auth:
        if not (is_loopback(options.host) or options.tokens or auth.enforce_tokens()):
            raise InvalidRequest(
                f"With no tokens, anyone who can reach {options.host} could read the ledger; make "
                "one with `brainconnect token create NAME --role agent`, or listen on 127.0.0.1."
            )
        # Binding once here reports a port that is taken, and turns port 0 into a real one.
        with listen(options.host, options.port) as trial:
            options = replace(options, port=trial.getsockname()[1])
        announce(_describe_server(options, auth))
    os.environ[_OPTIONS_VARIABLE] = json.dumps(asdict(options))
    with ExitStack() as stack:
        if options.workers > 1:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="brainconnect-"))
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        uvicorn.run(
            f"{app_factory.__module__}:{app_factory.__name__}",
            factory=True,
            host=options.host,
            port=options.port,
            workers=options.workers,
            ssl_certfile=options.tls_cert,
            ssl_keyfile=options.tls_key,
            # Both would log paths, and a path can hold a token. The audit log has every call.
            access_log=False,
            ws="none",
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
            timeout_worker_healthcheck=30,
        )


def exit_quietly_on_signals() -> None:
    """Make SIGTERM and SIGINT exit with 0 and no traceback.

    This covers a signal during start-up, and the one that uvicorn raises again after shutting down.
    """
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit(0))


def start_worker() -> ServeOptions:
    """Prepare this process to be a worker, and return what `serve` was told."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_exit_with_parent, args=(parent,), daemon=True).start()
    options = ServeOptions(**json.loads(os.environ[_OPTIONS_VARIABLE]))
    return replace(options, tokens=[LaunchToken(*fields) for fields in options.tokens])


def listen(host: str, port: int) -> socket.socket:
    """Return a listening socket, or refuse with the reason why there can be none."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or "not an address").partition(" (")[0]
        raise InvalidRequest(
            f"Cannot listen on {host} port {port} ({cause}); choose another port or address."
        ) from None


def _exit_with_parent(parent: multiprocessing.process.BaseProcess) -> None:
    """Stop this worker when its parent ends, or it would keep the port from the next server."""
    parent.join()
    signal.raise_signal(signal.SIGTERM)


def _check_tls(options: ServeOptions) -> None:
    """Refuse a certificate and key that do not load, before any worker starts."""
    if options.tls_cert or options.tls_key:
        try:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(options.tls_cert or "", options.tls_key, password="")
        except OSError:
            raise InvalidRequest(
                "--tls-cert and --tls-key must be a certificate and its key, as PEM files with no "
                "passphrase; check both."
            ) from None


def _describe_server(options: ServeOptions, auth: TokenAuth) -> ServerInfo:
    """Return the server's address, with warnings about how it is protected."""
    needs_token = auth.enforce_tokens()
    address = f"[{options.host}]" if ":" in options.host else options.host
    warnings = []
    if not needs_token:
        warnings.append(
            "There are no tokens: every program on this machine can recall and propose, and "
            "nobody can promote over HTTP. `brainconnect token create` changes that."
        )
    elif not (options.tokens or auth.has_active_token()):
        warnings.append(
            "This ledger has had a token and now has no active one, so every call is refused; "
            "make one with `brainconnect token create NAME --role agent`."
        )
    warnings += (
        f"The token from {token.given_by} is taken as {token.name}, with the role {token.role}."
        for token in options.tokens
    )
    if options.tokens:
        warnings.append("This ledger will refuse callers without a token from now on.")
    if not (options.tls_cert or is_loopback(options.host)):
        warnings.append("This is plain HTTP; put a TLS proxy in front of it, or give --tls-cert.")
    return ServerInfo(
        url=f"{'https' if options.tls_cert else 'http'}://{address}:{options.port}",
        database=auth.location,
        workers=options.workers,
        needs_token=needs_token,
        warnings=tuple(warnings),
    )
