"""Send spans to a collector when the standard OpenTelemetry variables name one."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

from opentelemetry import trace

from .traces import has_tracer_provider

logger = logging.getLogger("fanlight.traces")


@contextmanager
def export_traces(service_name: str) -> Iterator[None]:
    """Export traces during the block, unless the app has set up tracing of its own."""
    if not _is_wanted() or has_tracer_provider():
        yield
        return
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor

        from .sampling import drawn_by_chance
    except ImportError:
        # Platforms set these variables for every container, so this must not stop the start.
        logger.warning("No traces are sent: the OTLP exporter needs Fanlight's `otel` extra.")
        yield
        return
    if _otlp_setting("PROTOCOL") == "grpc":
        logger.warning("Traces are sent over HTTP, not gRPC. A collector takes that on port 4318.")

    resource = Resource.create()
    if str(resource.attributes["service.name"]).startswith("unknown_service"):
        resource = resource.merge(Resource({"service.name": service_name}))
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    provider.sampler = drawn_by_chance(provider.sampler)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
    try:
        yield
    finally:
        provider.shutdown()


def _is_wanted() -> bool:
    exporters = os.environ.get("OTEL_TRACES_EXPORTER") or "otlp"
    is_disabled = os.environ.get("OTEL_SDK_DISABLED", "").lower() == "true"
    return bool(_otlp_setting("ENDPOINT")) and "otlp" in exporters and not is_disabled


def _otlp_setting(name: str) -> str | None:
    specific = os.environ.get(f"OTEL_EXPORTER_OTLP_TRACES_{name}")
    return specific or os.environ.get(f"OTEL_EXPORTER_OTLP_{name}")
