"""Calls operations on a server, and tries again where that cannot do a write twice."""

import copy
import secrets
import ssl
import time
from typing import Any, TypeVar
from urllib.parse import quote

import httpx2
from pydantic import TypeAdapter

from brainconnect.core.config.settings import RemoteSettings
from brainconnect.core.model import limits
from brainconnect.core.model.access import Identity
from brainconnect.core.model.actor import Role
from brainconnect.core.model.errors import BackendError, BrainError, InvalidRequest, RateLimited
from brainconnect.core.model.reports import ScopesInUse
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.operations import wire
from brainconnect.core.operations.declaration import Effect, Operation
from brainconnect.core.system.network import is_loopback

R = TypeVar("R")

# Together they outlast a worker's or a database's restart.
PAUSES_SECONDS = (0.1, 0.4, 1.0, 2.0, 3.0)
_LONGEST_RETRY_AFTER = 5
_CONNECT_SECONDS = 3.0
# A little more than the server itself waits for the write lock.
_REPLY_SECONDS = 130.0
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout)
_PROXY_GOT_NO_ANSWER = (502, 504)


class Remote:
    """A connection to a server, through which a session calls operations."""

    def __init__(self, settings: RemoteSettings, role: Role, user_scope: str | None) -> None:
        """With `user_scope`, every call is made as that one user."""
        # The scope of that user and any that they also read, one to a line.
        self.user_scopes = user_scope
        url = _parse_server_url(settings)
        self.url = str(url).rstrip("/")
        self._role = role
        headers = {"Content-Type": "application/json"}
        if token := settings.token.removeprefix("Bearer "):
            if not (token.isascii() and token.isprintable()):
                raise BackendError(
                    "BRAINCONNECT_TOKEN holds a character that no token has; copy it again."
                )
            headers["Authorization"] = f"Bearer {token}"
        # A proxy named in the environment must not be handed a token that was meant for loopback.
        self._client = httpx2.Client(
            base_url=url,
            headers=headers,
            trust_env=not is_loopback(url.host) or url.scheme == "https",
        )

    def as_user(self, scopes: str) -> "Remote":
        """Return this same connection, making every call as the user whose scope comes first."""
        remote = copy.copy(self)
        remote.user_scopes = scopes
        return remote

    def with_role(self, role: Role) -> "Remote":
        """Return this same connection, asking the server to allow no more than this role may."""
        remote = copy.copy(self)
        remote._role = role
        return remote

    def call(
        self,
        declared: Operation,
        arguments: dict[str, Any],
        default_scopes: str,
        key: str | None = None,
    ) -> Any:
        """Call an operation. `default_scopes` has one scope a line.

        `key` is the idempotency key of a caller that may itself send the write again.
        """
        body, reply = _encode_body(declared, arguments), wire.reply_adapter(declared)
        return self._post(declared.name, declared.effect, body, default_scopes, reply, key)

    def ask_scopes_in_use(self, names: list[str]) -> ScopesInUse:
        """Call `scopes_in_use`, which a session needs before it knows its default scopes."""
        body = wire.encode_arguments({"names": names})
        return self._post("scopes_in_use", "reads", body, GLOBAL, TypeAdapter(ScopesInUse))

    def ask_identity(self) -> Identity:
        """Call `whoami`."""
        return self._post("whoami", "reads", "{}", GLOBAL, TypeAdapter(Identity))

    def _post(
        self,
        name: str,
        effect: Effect,
        body: str,
        default_scopes: str,
        reply: TypeAdapter[R],
        key: str | None = None,
    ) -> R:
        """Send a request, and try again after each pause while the failure may pass."""
        scopes = self.user_scopes or default_scopes
        headers = {wire.ROLE_HEADER: self._role, wire.SCOPE_HEADER: quote(scopes, safe=":/")}
        if effect == "writes":
            headers[wire.IDEMPOTENCY_HEADER] = key or secrets.token_hex(16)
        reply_seconds = None if effect == "upkeep" else _REPLY_SECONDS
        timeout = httpx2.Timeout(reply_seconds, connect=_CONNECT_SECONDS)
        pauses = iter(PAUSES_SECONDS)
        may_have_landed = False
        while True:
            try:
                response = self._client.post(
                    f"v1/{name}", content=body, headers=headers, timeout=timeout
                )
                if response.status_code == 200:
                    return self._read_result(reply, response)
                if response.status_code in _PROXY_GOT_NO_ANSWER:
                    may_have_landed = effect != "reads"
                    cause = f"its proxy sent HTTP {response.status_code}"
                    refusal: BrainError = self._unanswered_error(cause, may_have_landed)
                else:
                    refusal = self._read_refusal(response)
                is_worth_retrying = response.status_code >= 429
            except httpx2.HTTPError as error:
                if effect != "reads" and not isinstance(error, _NEVER_SENT):
                    may_have_landed = True
                refusal = self._unreachable_error(error, may_have_landed)
                is_worth_retrying = not (_is_tls_error(error) or type(error) is httpx2.ReadTimeout)
            pause = next(pauses, None)
            retry_after = refusal.retry_after if isinstance(refusal, RateLimited) else 0
            if pause is None or not is_worth_retrying or retry_after > _LONGEST_RETRY_AFTER:
                raise refusal
            time.sleep(max(pause, retry_after))

    def close(self) -> None:
        self._client.close()

    def _read_result(self, reply: TypeAdapter[R], response: httpx2.Response) -> R:
        try:
            return reply.validate_json(response.content)
        except ValueError:
            raise self._foreign_reply_error(response) from None

    def _read_refusal(self, response: httpx2.Response) -> BrainError:
        try:
            refusal = wire.decode_refusal(response.json())
        except (ValueError, LookupError, TypeError):
            return self._foreign_reply_error(response)
        return (
            self._foreign_reply_error(response) if str(refusal) == wire.NO_SUCH_ROUTE else refusal
        )

    def _foreign_reply_error(self, response: httpx2.Response) -> BackendError:
        return BackendError(
            f"{self.url} did not answer as this version of BrainConnect does (HTTP "
            f"{response.status_code}); check BRAINCONNECT_URL, and any proxy in front of it."
        )

    def _unreachable_error(self, error: httpx2.HTTPError, may_have_landed: bool) -> BackendError:
        if _is_tls_error(error):
            return BackendError(
                f"No trusted TLS connection to {self.url} could be made; check that it serves "
                "https, and for a private authority set SSL_CERT_FILE to its certificate."
            )
        return self._unanswered_error(type(error).__name__, may_have_landed)

    def _unanswered_error(self, cause: str, may_have_landed: bool) -> BackendError:
        doubt = " The change may have landed; look before you repeat it." if may_have_landed else ""
        return BackendError(
            f"The server at {self.url} did not answer ({cause}); "
            f"check that it is running, and BRAINCONNECT_URL.{doubt}"
        )


def _parse_server_url(settings: RemoteSettings) -> httpx2.URL:
    """Return the server's URL, or refuse one that would expose the token."""
    try:
        url = httpx2.URL(settings.url)
    except httpx2.InvalidURL:
        url = httpx2.URL()
    # Either would put a secret into every message that names the server.
    has_secret = url.userinfo or url.query or "/mcp/" in f"{url.path}/"
    if url.scheme not in ("http", "https") or not url.host or has_secret:
        raise BackendError(
            "BRAINCONNECT_URL must be just the server's address, such as https://brain.example.com;"
            " the token goes in BRAINCONNECT_TOKEN."
        )
    if url.scheme == "http" and not (is_loopback(url.host) or settings.allow_http):
        raise BackendError(
            f"Plain HTTP would show the token and every entry to the network on the way to "
            f"{url.host}; use https, or on a network that you trust set BRAINCONNECT_ALLOW_HTTP=1."
        )
    return url


def _encode_body(declared: Operation, arguments: dict[str, Any]) -> str:
    """Return a request's body. The caller's name is always sent, or the server would say `http`."""
    defaults = {
        name: parameter.default
        for name, parameter in declared.parameters.items()
        if name in wire.CALLER_NAMES
    }
    arguments = {name: value for name, value in arguments.items() if name != "progress"}
    try:
        body = wire.encode_arguments(defaults | arguments)
    except (TypeError, ValueError, RecursionError):
        raise InvalidRequest(
            "An argument cannot be sent as JSON; give text, numbers, dates, lists and objects."
        ) from None
    if len(body) > limits.REQUEST_BYTES:
        raise wire.make_too_large_error()
    return body


def _is_tls_error(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLError):
        error = error.__cause__ or error.__context__
    return error is not None
