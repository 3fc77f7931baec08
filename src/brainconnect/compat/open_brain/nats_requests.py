"""Answers one context-pack request from NATS, with the same checks and limits as over HTTP."""

import json
import logging
import time
import traceback
import uuid
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from brainconnect.auth.token_auth import TokenAuth
from brainconnect.compat.open_brain.context_pack import (
    PackRequest,
    build_context_pack,
)
from brainconnect.compat.open_brain.rows import SHARED
from brainconnect.compat.open_brain.scratch import Conversation
from brainconnect.core.model import times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import (
    BackendError,
    BrainError,
    Forbidden,
    InvalidRequest,
    Unauthenticated,
)
from brainconnect.mcp.caller import Caller, Json
from brainconnect.server.load_limits import AUDITED_REFUSALS_PER_MINUTE, RateLimiter, WorkerThreads
from brainconnect.server.middleware import THREADS, read_bearer_token

_MAX_BYTES = 65_536
_OPERATION = "agent_context_pack"
# Open Brain's error code for each of ours. Any other is "tool_error".
_ERROR_CODES = {
    "invalid_request": "bad_request",
    "forbidden": "permission_denied",
    "rate_limited": "temporarily_unavailable",
    "backend_error": "temporarily_unavailable",
}

_log = logging.getLogger("brainconnect")


class _TooLarge(InvalidRequest):
    """A request over `_MAX_BYTES`, for which Open Brain has a code of its own."""


class _Payload(BaseModel):
    operation: Literal["agent_context_pack"]
    identity: Conversation
    body: PackRequest = PackRequest()
    namespace: str | None = None


class _Request(BaseModel):
    id: str
    ts: str
    sender: str = Field(alias="from")
    kind: Literal["context_pack_request"]
    payload: _Payload


class NatsResponder:
    """Turns the bytes of a request into the bytes of its reply. It knows nothing of sockets."""

    def __init__(self, auth: TokenAuth, rate_limit: int) -> None:
        self._auth = auth
        self._rate_limiter = RateLimiter(rate_limit)
        self._audit_limiter = RateLimiter(AUDITED_REFUSALS_PER_MINUTE)
        self._threads = WorkerThreads(THREADS["reads"])

    async def answer(self, data: bytes, headers: Mapping[str, str]) -> bytes:
        """Return the reply to a request. Every failure is a reply too, and is never raised."""
        actor = None
        started = time.perf_counter()
        # The outcomes that operations have written to the audit log for this request.
        audited_outcomes: list[str] = []
        try:
            if len(data) > _MAX_BYTES:
                raise _TooLarge("The request is over the limit of 64 KiB; shorten its query.")
            actor = await self._threads.run(partial(self._identify, headers))
            self._rate_limiter.take(actor.name)
            pack = partial(self._build_pack, actor, _parse_request(data), audited_outcomes)
            outcome = {
                "status": "ok",
                "body": await self._threads.run(pack),
            }
        except BrainError as refusal:
            if refusal.code not in audited_outcomes:
                self._audit_refusal(actor, refusal, time.perf_counter() - started)
            if isinstance(refusal, _TooLarge):
                code = "payload_too_large"
            else:
                code = _ERROR_CODES.get(refusal.code, "tool_error")
            outcome = _encode_failure(code, str(refusal))
        # The error's message is not logged or sent, as it may quote the request.
        except Exception as error:  # noqa: BLE001
            frames = "".join(traceback.format_tb(error.__traceback__))
            _log.error("A request failed with %s:\n%s", type(error).__name__, frames)
            outcome = _encode_failure("internal_error", "The worker failed; its log says where.")
        return _encode_reply(data, outcome | {"namespace_source": "token" if actor else "rejected"})

    def _identify(self, headers: Mapping[str, str]) -> Actor:
        values = (value for name, value in headers.items() if name.lower() == "authorization")
        secret = read_bearer_token(next(values, ""))
        if not secret:
            raise Unauthenticated(
                "This needs a token; send the header `Authorization: Bearer TOKEN`."
            )
        try:
            # A pack goes to a model, so it holds nobody else's proposals.
            return replace(self._auth.identify(secret, "nats", None), ceiling="agent")
        except BackendError as error:
            # The error names the database, which an unknown caller must not learn.
            _log.error("%s", error)
            raise BackendError(
                "The ledger's database is not available; try again shortly."
            ) from None

    def _build_pack(self, actor: Actor, request: _Request, audited_outcomes: list[str]) -> Json:
        actor.require("read", _OPERATION)
        payload = request.payload
        if payload.namespace not in (None, "", actor.name, SHARED):
            raise Forbidden(
                f"This token is {actor.name}; leave the namespace out, or use its token."
            )

        def on_call(_operation: str, outcome: str, _seconds: float) -> None:
            audited_outcomes.append(outcome)

        brain = self._auth.brain_for(actor, scope=None, idempotency_key=None, on_call=on_call)
        caller = Caller(brain, actor.may, payload.identity.agent[:40], identity=actor.name)
        pack = build_context_pack(caller, payload.identity, payload.body)
        if not audited_outcomes:
            # No section needed an operation, and every request must leave an audit line.
            brain.whoami()
        return pack

    def _audit_refusal(self, actor: Actor | None, refusal: BrainError, seconds: float) -> None:
        """Write an audit line for a refusal, unless the caller has had too many this minute."""
        if not self._audit_limiter.try_take(actor.name if actor else ""):
            holder = refusal.holder if isinstance(refusal, Unauthenticated) else ""
            caller = actor or Actor(holder, "readonly", via="nats")
            self._auth.audit_refusal(caller, "nats", refusal.code, seconds, is_known=bool(actor))


def _parse_request(data: bytes) -> _Request:
    try:
        return _Request.model_validate_json(data)
    except ValidationError as error:
        problems = []
        for detail in error.errors()[:5]:
            field = ".".join(map(str, detail["loc"])) or "it"
            problems.append(f"{field}: {detail['msg']}")
        raise InvalidRequest(f"Correct the request ({'; '.join(problems)}).") from None


def _encode_failure(code: str, message: str) -> Json:
    return {"status": "error", "error": {"code": code, "message": message}}


def _encode_reply(data: bytes, payload: Json) -> bytes:
    """Wrap a payload in the reply's envelope, addressed by the request's sender and id."""
    address = _read_return_address(data)
    reply = {
        "id": str(uuid.uuid4()),
        "ts": times.now(),
        "from": "brainconnect",
        "to": address.get("from"),
        "kind": "context_pack_response",
        "correlation_id": address.get("id"),
        "version": 1,
        "payload": {"operation": _OPERATION, **payload},
    }
    return json.dumps(reply).encode()


def _read_return_address(data: bytes) -> dict[str, str]:
    """Return whichever of `id` and `from` a request has, even if it is otherwise invalid."""
    try:
        request = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    if not isinstance(request, dict):
        return {}
    return {key: request[key][:200] for key in ("id", "from") if isinstance(request.get(key), str)}
