"""`/health`, `/metrics` and `/wake`: the routes that monitors and webhooks call."""

import time
from contextlib import suppress
from functools import partial
from typing import Any

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.responses import Response

from brainconnect import __version__
from brainconnect.core.model.access import Status
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import BackendError, BrainError, Unauthenticated
from brainconnect.core.model.profiles import PROFILES
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.serialization import dump_json, record
from brainconnect.core.operations import wire
from brainconnect.server import refusals
from brainconnect.server.middleware import RequestContext, RequestGuard

# Clients check this as `schema_version`. It numbers the unversioned routes, not the database.
_CONTRACT_VERSION = 9
# Counting takes longer as the ledger grows, so a slow count is reused for long enough to keep
# counting to this share of a worker's time.
_COUNTING_SHARE = 0.1
_ALWAYS_COUNT_UNDER_SECONDS = 0.05


@record
class ServerHealth:
    ok: bool
    # "healthy". A 503 has "degraded" beside its error.
    status: str
    database: dict[str, bool]
    embedding: dict[str, bool]
    service: str
    role: str
    version: str
    schema_version: int
    ledger_schema: int
    backend: dict[str, Any]
    safety: dict[str, Any]
    profiles: list[str]
    ledger: dict[str, int]


class Probes:
    """The handlers of these routes. Their docstrings appear in the OpenAPI description."""

    def __init__(self, guard: RequestGuard) -> None:
        self._guard = guard
        # For each set of visible scopes: its status, and when that expires.
        self._cached: dict[tuple[str, ...] | None, tuple[Status, float]] = {}

    async def health(self, context: RequestContext) -> Response:
        """Whether the server works. For a caller who may not read, it counts `global` alone."""
        with suppress(Unauthenticated):
            await self._guard.identify(context)
        actor = context.actor
        status = await self._read_status(actor if actor and actor.may("read") else None)
        return Response(dump_json(_describe_health(status)), media_type="application/json")

    async def metrics(self, context: RequestContext) -> Response:
        """Prometheus metrics. The ledger's counts are those of the token's scopes."""
        actor = await self._guard.identify(context)
        actor.require("read", "metrics")
        work = partial(self._guard.metrics.render, await self._read_status(actor))
        return Response(
            await self._guard.run_in_thread("reads", work), media_type=CONTENT_TYPE_PLAIN_0_0_4
        )

    async def wake(self, context: RequestContext) -> Response:
        """Sync the git mirror. A git host's webhook sends a body of its own, which is not read."""
        brain = await self._guard.authenticate(context)
        woken = await self._guard.run_in_thread("upkeep", brain.wake)
        return Response(dump_json(woken), media_type="application/json")

    async def _read_status(self, actor: Actor | None) -> Status:
        scopes = actor.visible_scopes if actor else (GLOBAL,)
        try:
            return await self._guard.run_in_thread("reads", partial(self._count, scopes))
        except BackendError as error:
            raise self._guard.hide_database_error(error) from None

    def _count(self, scopes: tuple[str, ...] | None) -> Status:
        """Return the counts for these scopes, from the cache if counting them is slow."""
        started = time.monotonic()
        if scopes in self._cached:
            cached_status, expires_at = self._cached[scopes]
            if started < expires_at:
                return cached_status
        status = self._guard.auth.status(scopes)
        seconds = time.monotonic() - started
        if seconds > _ALWAYS_COUNT_UNDER_SECONDS:
            self._cached[scopes] = status, started + seconds / _COUNTING_SHARE
        return status


def refuse_health(refusal: BrainError) -> Response:
    """Return the refusal of a health check. In an outage it has a `status` too, for monitors."""
    if not isinstance(refusal, BackendError):
        return refusals.to_response(refusal)
    outage = {"status": "degraded", "database": {"connected": False}}
    return refusals.to_response(refusal, body=wire.encode_refusal(refusal) | outage)


def _describe_health(status: Status) -> ServerHealth:
    promoted = status.ledger["claims_promoted"]
    engine = {"engine": status.safety_engine, "version": status.safety_version}
    return ServerHealth(
        ok=True,
        status="healthy",
        database={"connected": True},
        embedding={"connected": status.semantic},
        service="brainconnect",
        role="trusted memory ledger",
        version=__version__,
        schema_version=_CONTRACT_VERSION,
        ledger_schema=status.schema_version,
        backend={
            "backend": status.backend,
            "ok": True,
            "indexed_claims": promoted,
            "promoted_claims": promoted,
            "embedded_claims": status.embedded_claims,
            "semantic": status.semantic,
            "note": "Search is hybrid." if status.semantic else "Search is keyword-only just now.",
        },
        safety={
            "enabled": True,
            "ok": True,
            "surfaces": ["memory_candidate", "memory_promotion", "memory_recall"],
            "engines": [engine | {"enabled": True, "required": True, "available": True}],
        },
        profiles=list(PROFILES),
        # There is one queue here, so no claim is pending apart from the candidates.
        ledger={**status.ledger, "claims_pending": 0},
    )
