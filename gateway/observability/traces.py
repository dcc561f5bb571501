"""OpenTelemetry spans."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from opentelemetry import context as otel_context
from opentelemetry import propagate, trace

from fanlight.capabilities.calls.events import CallState, Listener, outcome_of

_NOTHING = nullcontext()
_tracer = trace.get_tracer("fanlight")


class Traces(Listener):
    """Makes a span of every call, inner ones included, once a tracer provider is set."""

    def __init__(self) -> None:
        self._spans: dict[CallState, tuple[trace.Span, Any]] = {}
        self._is_on, self._looked_at = False, float("-inf")

    def on_start(self, call: CallState) -> None:
        # Even a span that nothing records is costly, and so is asking whether anything does.
        if not self._is_on and call.began - self._looked_at > 1:
            self._looked_at, self._is_on = call.began, has_tracer_provider()
        if self._is_on:
            is_remote = call.surface not in ("program", "python", "cli")
            span = _tracer.start_span(
                f"call {call.name}",
                kind=trace.SpanKind.SERVER if is_remote else trace.SpanKind.INTERNAL,
                attributes={
                    "fanlight.capability": call.name,
                    "fanlight.surface": call.surface,
                    "fanlight.request_id": call.request_id,
                },
            )
            self._spans[call] = span, otel_context.attach(trace.set_span_in_context(span))

    def on_end(self, call: CallState, error: BaseException | None) -> None:
        if call in self._spans:
            span, token = self._spans.pop(call)
            span.set_attribute("fanlight.outcome", outcome := outcome_of(error))
            if error:
                span.set_status(trace.StatusCode.ERROR, outcome)
            otel_context.detach(token)
            span.end()


def continue_trace(headers: Mapping[str, str]) -> AbstractContextManager[None]:
    """Make the caller's span the parent, unless a host application has started one."""
    if "traceparent" in headers and not trace.get_current_span().is_recording():
        return _attached(propagate.extract(headers))
    return _NOTHING


def has_tracer_provider() -> bool:
    return not isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider)


@contextmanager
def _attached(parent: otel_context.Context) -> Iterator[None]:
    token = otel_context.attach(parent)
    try:
        yield
    finally:
        otel_context.detach(token)
