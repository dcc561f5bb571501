"""Prometheus metrics and OpenTelemetry spans for every call, inner calls included."""

import asyncio
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache

from opentelemetry import context as otel_context
from opentelemetry import propagate, trace
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.process_collector import ProcessCollector

from fanlight.capabilities import Context, Failure

SHARED_METRICS_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30)
_tracer = trace.get_tracer("fanlight")


def _is_tracing() -> bool:
    """Even a span that nothing records costs about as much as a trivial call."""
    return not isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider)


class Telemetry:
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

    @contextmanager
    def watch(self, capability: str, context: Context) -> Iterator[None]:
        span = _span(capability, context) if _is_tracing() else nullcontext(trace.INVALID_SPAN)
        started, outcome = time.perf_counter(), "ok"
        with span as current:
            try:
                yield
            except (Failure, asyncio.CancelledError) as error:
                outcome = type(error).__name__ if isinstance(error, Failure) else "cancelled"
                current.set_status(trace.StatusCode.ERROR, outcome)
                raise
            finally:
                current.set_attribute("fanlight.outcome", outcome)
                self._calls(capability, context.surface, outcome).inc()
                self._seconds(capability, context.surface).observe(time.perf_counter() - started)

    def continue_trace(self, headers: Mapping[str, str]) -> AbstractContextManager[None]:
        """Make the caller's span the parent, unless a host application has started one."""
        if "traceparent" in headers and not trace.get_current_span().is_recording():
            return _attached(propagate.extract(headers))
        return nullcontext()

    def count_request(self, surface: str, status: int) -> None:
        self._requests(surface, status).inc()

    def exposition(self) -> bytes:
        if SHARED_METRICS_VARIABLE not in os.environ:
            return generate_latest(self._registry)
        all_workers = CollectorRegistry()
        MultiProcessCollector(all_workers)  # type: ignore[no-untyped-call]
        return generate_latest(all_workers)


def _span(capability: str, context: Context) -> AbstractContextManager[trace.Span]:
    attributes = {
        "fanlight.capability": capability,
        "fanlight.surface": context.surface,
        "fanlight.request_id": context.request_id,
    }
    # A failure's message can quote arguments, so only its tag is recorded.
    return _tracer.start_as_current_span(
        f"call {capability}",
        attributes=attributes,
        record_exception=False,
        set_status_on_exception=False,
    )


@contextmanager
def _attached(parent: otel_context.Context) -> Iterator[None]:
    token = otel_context.attach(parent)
    try:
        yield
    finally:
        otel_context.detach(token)
