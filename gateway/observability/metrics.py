"""Prometheus metrics."""

import os
import time
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.process_collector import ProcessCollector

from fanlight.capabilities.calls.events import CallState, Listener, outcome_of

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
        self._calls, self._seconds = cache(calls.labels), cache(seconds.labels)
        self._requests = cache(requests.labels)

    def on_end(self, call: CallState, error: BaseException | None) -> None:
        self._calls(call.name, call.surface, outcome_of(error)).inc()
        self._seconds(call.name, call.surface).observe(time.perf_counter() - call.began)

    def count_request(self, surface: str, status: int) -> None:
        self._requests(surface, status).inc()

    def exposition(self) -> bytes:
        if SHARED_METRICS_VARIABLE not in os.environ:
            return generate_latest(self._registry)
        all_workers = CollectorRegistry()
        MultiProcessCollector(all_workers)  # type: ignore[no-untyped-call]
        return generate_latest(all_workers)
