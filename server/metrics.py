"""Prometheus metrics. No label holds anything that a caller chose, so none tells of a tenant."""

import asyncio
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from ..engine import Engine, Health
from ..engine.webhooks import EndpointStatus
from ..graph.runtime import GraphQLEndpoint

# Where it is set, the library keeps each process's figures in files, and any worker can add them up.
SHARED_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
SAMPLE_SECONDS = 1.0
LATENCY_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)


class Metrics:
    def __init__(self) -> None:
        self._shared_folder = os.environ.get(SHARED_FOLDER_VARIABLE)
        registry = self._registry = CollectorRegistry()

        def summed(name: str, meaning: str) -> Gauge:
            return Gauge(name, meaning, namespace="taskinbox", registry=registry, multiprocess_mode="livesum")

        latency = Histogram(
            "taskinbox_operation_seconds",
            "Time taken by queries and mutations.",
            ["kind"],
            buckets=LATENCY_BUCKETS,
            registry=registry,
        )
        self._latency = {kind: latency.labels(kind) for kind in ("query", "mutation")}
        self._errors = Counter(
            "taskinbox_errors",
            "Operations that ended in a top-level error.",
            ["kind", "code"],
            registry=registry,
        )
        self._sockets = summed("sockets", "Open WebSockets.")
        self._subscriptions = summed("subscriptions", "Running subscriptions, on sockets and event streams.")
        self._pool_size = summed("pool_connections", "Open database connections.")
        self._pool_in_use = summed("pool_connections_in_use", "Database connections that are at work.")
        summed("workers", "Processes that serve.").set(1)

    def observe(self, kind: str, seconds: float, code: str | None) -> None:
        if latency := self._latency.get(kind):
            latency.observe(seconds)
        if code:
            self._errors.labels(kind, code).inc()

    def sample(self, endpoint: GraphQLEndpoint, engine: Engine) -> None:
        self._sockets.set(endpoint.sockets)
        self._subscriptions.set(endpoint.subscriptions)
        size, in_use = engine.pool_use
        self._pool_size.set(size)
        self._pool_in_use.set(in_use)

    async def keep_sampling(self, endpoint: GraphQLEndpoint, engine: Engine) -> None:
        """A scrape reaches one worker, which must find the others' figures already written."""
        while self._shared_folder:
            self.sample(endpoint, engine)
            await asyncio.sleep(SAMPLE_SECONDS)

    def render(self, health: Health | None, webhooks: Sequence[EndpointStatus] = ()) -> bytes:
        scrape = CollectorRegistry()
        if self._shared_folder:
            _forget_dead_workers(self._shared_folder)
            multiprocess.MultiProcessCollector(scrape, self._shared_folder)
        else:
            scrape.register(self._registry)
        scrape.register(_HealthCollector(health, webhooks))
        return generate_latest(scrape)


class _HealthCollector(Collector):
    """Read afresh for each scrape. With the database away the figures are left out, never stale."""

    def __init__(self, health: Health | None, webhooks: Sequence[EndpointStatus]) -> None:
        self._health, self._webhooks = health, webhooks

    def collect(self) -> Iterator[GaugeMetricFamily]:
        health = self._health
        yield GaugeMetricFamily("taskinbox_database_up", "Whether the database answers.", health is not None)
        if health:
            yield GaugeMetricFamily(
                "taskinbox_executor_lag_seconds",
                "Age of the oldest command that is recorded and not applied.",
                health.executor_lag,
            )
            yield GaugeMetricFamily(
                "taskinbox_feed_lag_seconds",
                "Age of the oldest event that subscribers cannot read yet.",
                health.feed_lag,
            )
            yield GaugeMetricFamily(
                "taskinbox_timers_overdue",
                "Workflows with timers that are past their time.",
                health.timers_overdue,
            )
            queues = GaugeMetricFamily(
                "taskinbox_webhook_workflows",
                "Workflows with events that a webhook has yet to get.",
                labels=["endpoint", "state"],
            )
            for endpoint in self._webhooks:
                for state in ("waiting", "retrying", "given_up"):
                    queues.add_metric([endpoint.name, state], getattr(endpoint, state))
            yield queues


def _forget_dead_workers(folder: str) -> None:
    """A killed worker's counts stay in the totals, but its sockets are gone."""
    for file in Path(folder).glob("gauge_livesum_*.db"):
        try:
            os.kill(int(file.stem.rpartition("_")[2]), 0)
        except ProcessLookupError:
            file.unlink(missing_ok=True)
