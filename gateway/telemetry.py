"""Prometheus metrics and OpenTelemetry spans for every call, inner calls included."""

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
_NOTHING = nullcontext()
_tracer = trace.get_tracer("fanlight")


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
        self._is_tracing, self._looked_at = False, float("-inf")

    def watch(self, capability: str, context: Context) -> AbstractContextManager[None]:
        call = _Call(self, capability, context.surface)
        # Even a span that nothing records is costly, and so is asking whether anything does.
        if not self._is_tracing and call.started - self._looked_at > 1:
            self._looked_at, self._is_tracing = call.started, has_tracer_provider()
        return _traced(call, capability, context) if self._is_tracing else call

    def continue_trace(self, headers: Mapping[str, str]) -> AbstractContextManager[None]:
        """Make the caller's span the parent, unless a host application has started one."""
        if "traceparent" in headers and not trace.get_current_span().is_recording():
            return _attached(propagate.extract(headers))
        return _NOTHING

    def count_call(self, capability: str, surface: str, outcome: str, seconds: float) -> None:
        self._calls(capability, surface, outcome).inc()
        self._seconds(capability, surface).observe(seconds)

    def count_request(self, surface: str, status: int) -> None:
        self._requests(surface, status).inc()

    def exposition(self) -> bytes:
        if SHARED_METRICS_VARIABLE not in os.environ:
            return generate_latest(self._registry)
        all_workers = CollectorRegistry()
        MultiProcessCollector(all_workers)  # type: ignore[no-untyped-call]
        return generate_latest(all_workers)


class _Call:
    def __init__(self, telemetry: Telemetry, capability: str, surface: str) -> None:
        self._telemetry, self._capability, self._surface = telemetry, capability, surface
        self.started = time.perf_counter()
        self.outcome = "ok"

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind:
            self.outcome = kind.__name__ if issubclass(kind, Failure) else "cancelled"
        seconds = time.perf_counter() - self.started
        self._telemetry.count_call(self._capability, self._surface, self.outcome, seconds)


@contextmanager
def _traced(call: _Call, capability: str, context: Context) -> Iterator[None]:
    is_remote = context.surface not in ("program", "python", "cli")
    # A failure's message can quote arguments, so only its tag is recorded.
    with _tracer.start_as_current_span(
        f"call {capability}",
        kind=trace.SpanKind.SERVER if is_remote else trace.SpanKind.INTERNAL,
        attributes={
            "fanlight.capability": capability,
            "fanlight.surface": context.surface,
            "fanlight.request_id": context.request_id,
        },
        record_exception=False,
        set_status_on_exception=False,
    ) as span:
        try:
            with call:
                yield
        finally:
            span.set_attribute("fanlight.outcome", call.outcome)
            if call.outcome != "ok":
                span.set_status(trace.StatusCode.ERROR, call.outcome)


def has_tracer_provider() -> bool:
    return not isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider)


@contextmanager
def _attached(parent: otel_context.Context) -> Iterator[None]:
    token = otel_context.attach(parent)
    try:
        yield
    finally:
        otel_context.detach(token)
