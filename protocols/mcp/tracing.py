"""Continue a trace that came in a request's `_meta`."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext
from typing import Any

from mcp.server.context import CallNext, HandlerResult
from opentelemetry import context as otel_context
from opentelemetry import propagate

from .requests import Request

_NOTHING = nullcontext()


def continue_trace(meta: Mapping[str, Any] | None) -> AbstractContextManager[object]:
    if not (meta and "traceparent" in meta):
        return _NOTHING
    carrier = {key: value for key, value in meta.items() if isinstance(value, str)}
    attached = ExitStack()
    attached.callback(otel_context.detach, otel_context.attach(propagate.extract(carrier)))
    return attached


async def middleware(ctx: Request, call_next: CallNext) -> HandlerResult:
    """Continue the caller's trace, in place of the SDK's own spans.

    The call path makes those, and the SDK's would record a failure's message, which can quote
    arguments.
    """
    with continue_trace(ctx.meta):
        return await call_next(ctx)
