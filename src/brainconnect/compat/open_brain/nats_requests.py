"""Open Brain's context-pack request: its envelope, and the same door as over HTTP."""

import json
import logging
import time
import traceback
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from brainconnect.auth.token_auth import TokenAuth
from brainconnect.compat.open_brain.context_pack import Identity, PackRequest, build_context_pack
from brainconnect.compat.open_brain.rows import SHARED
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
_ERROR_CODES = {
    "invalid_request": "bad_request",
    "forbidden": "permission_denied",
    "rate_limited": "temporarily_unavailable",
    "backend_error": "temporarily_unavailable",
}

_log = logging.getLogger("brainconnect")


class _TooLarge(InvalidRequest):
    pass


class _Payload(BaseModel):
    operation: Literal["agent_context_pack"]
    identity: Identity
    body: PackRequest = PackRequest()
    namespace: str | None = None


class _Request(BaseModel):
    id: str
    ts: str
    sender: str = Field(alias="from")
    kind: Literal["context_pack_request"]
    payload: _Payload


class NatsResponder:
    def __init__(self, host: TokenAuth, rate_limit: int) -> None:
        self._host = host
        self._throttle = RateLimiter(rate_limit)
        self._audited = RateLimiter(AUDITED_REFUSALS_PER_MINUTE)
        self._threads = WorkerThreads(THREADS["reads"])

    async def answer(self, data: bytes, headers: Mapping[str, str]) -> bytes:
        actor, started, audited = None, time.perf_counter(), list[str]()
        try:
            if len(data) > _MAX_BYTES:
                raise _TooLarge("The request is over the limit of 64 KiB; shorten its query.")
            actor = await self._threads.run(partial(self._identify, headers))
            self._throttle.take(actor.name)
            pack = partial(self._pack, actor, _parse_request(data), audited)
            outcome = {
                "status": "ok",
                "body": await self._threads.run(pack),
            }
        except BrainError as refusal:
            if refusal.code not in audited:
                self._note(actor, refusal, time.perf_counter() - started)
            code = (
                "payload_too_large"
                if isinstance(refusal, _TooLarge)
                else _ERROR_CODES.get(refusal.code)
            )
            outcome = _encode_failure(code or "tool_error", str(refusal))
        # The edge of a request. The exception's own message may quote what the caller sent.
        except Exception as error:  # noqa: BLE001
            frames = "".join(traceback.format_tb(error.__traceback__))
            _log.error("A request failed with %s:\n%s", type(error).__name__, frames)
            outcome = _encode_failure("internal_error", "The worker failed; its log says where.")
        return _encode_reply(data, outcome | {"namespace_source": "token" if actor else "rejected"})

    def _identify(self, headers: Mapping[str, str]) -> Actor:
        given = (value for name, value in headers.items() if name.lower() == "authorization")
        if not (secret := read_bearer_token(next(given, ""))):
            raise Unauthenticated(
                "This needs a token; send the header `Authorization: Bearer TOKEN`."
            )
        try:
            # A pack goes to a model, so it holds nobody else's proposals.
            return replace(self._host.identify(secret, "nats", None), ceiling="agent")
        except BackendError as error:
            # The cause names the database, which is none of an unknown caller's business.
            _log.error("%s", error)
            raise BackendError(
                "The ledger's database is not available; try again shortly."
            ) from None

    def _pack(self, actor: Actor, request: _Request, audited: list[str]) -> Json:
        actor.require("read", _OPERATION)
        payload = request.payload
        if payload.namespace not in (None, "", actor.name, SHARED):
            raise Forbidden(
                f"This token is {actor.name}; leave the namespace out, or use its token."
            )
        brain = self._host.brain_for(
            actor, scope=None, idempotency_key=None, on_call=lambda _, how, __: audited.append(how)
        )
        me = Caller(brain, actor.may, payload.identity.agent[:40], identity=actor.name)
        pack = build_context_pack(me, payload.identity, payload.body)
        if not audited:
            brain.whoami()
        return pack

    def _note(self, actor: Actor | None, refusal: BrainError, seconds: float) -> None:
        if not self._audited.seconds_to_wait(actor.name if actor else ""):
            holder = refusal.holder if isinstance(refusal, Unauthenticated) else ""
            caller = actor or Actor(holder, "readonly", via="nats")
            self._host.note_refusal(caller, "nats", refusal.code, seconds, is_known=bool(actor))


def _parse_request(data: bytes) -> _Request:
    try:
        return _Request.model_validate_json(data)
    except ValidationError as error:
        wrong = (
            f"{'.'.join(map(str, one['loc'])) or 'it'}: {one['msg']}" for one in error.errors()
        )
        raise InvalidRequest(f"Correct the request ({'; '.join(list(wrong)[:5])}).") from None


def _encode_failure(code: str, message: str) -> Json:
    return {"status": "error", "error": {"code": code, "message": message}}


def _encode_reply(data: bytes, payload: Json) -> bytes:
    """Even a refused request is answered by its id, if it has one."""
    asked: Any = {}
    with suppress(ValueError, RecursionError):
        asked = json.loads(data)
    named = asked if isinstance(asked, dict) else {}
    sent = {k: v[:200] for k in ("id", "from") if isinstance(v := named.get(k), str)}
    reply = {
        "id": str(uuid.uuid4()),
        "ts": times.now(),
        "from": "brainconnect",
        "to": sent.get("from"),
        "kind": "context_pack_response",
        "correlation_id": sent.get("id"),
        "version": 1,
        "payload": {"operation": _OPERATION, **payload},
    }
    return json.dumps(reply).encode()
