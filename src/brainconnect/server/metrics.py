"""Prometheus metrics. With several workers, each scrape adds up all of them."""

import os

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from brainconnect.core.model.access import Status

_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Metrics:
    """The counters of one worker."""

    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        self.requests = Counter(
            "brainconnect_http_requests",
            "HTTP requests, by route and status.",
            ("route", "status"),
            registry=self._registry,
        )
        self._calls = Counter(
            "brainconnect_calls",
            "Calls of an operation over REST or MCP, by outcome.",
            ("operation", "outcome"),
            registry=self._registry,
        )
        self._seconds = Histogram(
            "brainconnect_call_seconds",
            "How long an operation took, once a thread was free for it.",
            ("operation",),
            registry=self._registry,
            buckets=_BUCKETS,
        )

    def record_call(self, operation: str, outcome: str, seconds: float) -> None:
        """Count a call of an operation, and note how long it took."""
        self._calls.labels(operation, outcome).inc()
        self._seconds.labels(operation).observe(seconds)

    def render(self, status: Status) -> bytes:
        """Return the counters and the ledger's counts in Prometheus's text format."""
        registry = self._registry
        if os.environ.get("PROMETHEUS_MULTIPROC_DIR"):
            registry = CollectorRegistry()
            MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry) + generate_latest(_LedgerGauges(status))


class _LedgerGauges(Collector):
    """Reports a `Status` as gauges, for one scrape."""

    def __init__(self, status: Status) -> None:
        self._status = status

    def collect(self) -> list[GaugeMetricFamily]:
        counts = GaugeMetricFamily(
            "brainconnect_ledger", "What the ledger holds in this token's scopes.", labels=["count"]
        )
        for name, number in self._status.ledger.items():
            counts.add_metric([name], number)
        description = "Whether the answering worker can search by meaning."
        return [
            counts,
            GaugeMetricFamily("brainconnect_semantic", description, self._status.semantic),
        ]
