"""Prometheus metrics."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.process_collector import ProcessCollector
from prometheus_client.registry import Collector

from fanlight.capabilities.calls.events import CallState, Listener, outcome_of
from fanlight.capabilities.features.declarations import Gauge

SHARED_METRICS_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30)


class Metrics(Listener):
    """Counts and times every call, inner ones included, and counts HTTP requests."""

    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        calls = Counter(
            "fanlight_calls",
            "Capability calls. The outcome is ok, cancelled or a failure's tag.",
            ["capability", "surface", "outcome"],
            registry=self._registry,
        )
        seconds = Histogram(
            "fanlight_call_seconds",
            "Time in the call path.",
            ["capability", "surface"],
            buckets=_BUCKETS,
            registry=self._registry,
        )
        requests = Counter(
            "fanlight_requests",
            "HTTP requests, with those refused before any call.",
            ["surface", "status"],
            registry=self._registry,
        )
        relayed = Counter(
            "fanlight_upstream_calls",
            "Calls of an upstream's tools, resources and prompts.",
            ["upstream", "outcome"],
            registry=self._registry,
        )
        self._relayed, self._gauges = cache(relayed.labels), _Gauges()
        self._registry.register(self._gauges)
        self._calls, self._seconds = cache(calls.labels), cache(seconds.labels)
        self._requests = cache(requests.labels)

    def on_end(self, call: CallState, error: BaseException | None) -> None:
        self._calls(call.name, call.surface, outcome_of(error)).inc()
        self._seconds(call.name, call.surface).observe(time.perf_counter() - call.began)
        if call.upstream:
            self._relayed(call.upstream, outcome_of(error)).inc()

    def add_gauges(self, read: Callable[[], Sequence[Gauge]]) -> None:
        self._gauges.readers.append(read)

    def count_request(self, surface: str, status: int) -> None:
        self._requests(surface, status).inc()

    def exposition(self) -> bytes:
        if SHARED_METRICS_VARIABLE not in os.environ:
            return generate_latest(self._registry)
        all_workers = CollectorRegistry()
        MultiProcessCollector(all_workers)  # type: ignore[no-untyped-call]
        all_workers.register(self._gauges)
        return generate_latest(all_workers)


class _Gauges(Collector):
    """Reads the features' gauges at each scrape, in the worker that answers it."""

    def __init__(self) -> None:
        self.readers: list[Callable[[], Sequence[Gauge]]] = []

    def collect(self) -> Iterator[GaugeMetricFamily]:
        for gauge in (gauge for read in self.readers for gauge in read()):
            family = GaugeMetricFamily(gauge.name, gauge.description, labels=[gauge.label])
            for label, value in gauge.values.items():
                family.add_metric([label], value)
            yield family
