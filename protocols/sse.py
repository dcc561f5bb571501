"""Server-sent events, for a reply that turns into a stream only if there is something to say."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from fanlight.capabilities.calls.events import OnProgress
from fanlight.capabilities.schemas import encode_json

from .http import Exchange
from .outbox import Outbox, drop

MEDIA_TYPE = "text/event-stream"
HEARTBEAT_SECONDS = 15
"""Proxies close a connection that is silent for long."""

_HEADERS = [
    (b"content-type", f"{MEDIA_TYPE}; charset=utf-8".encode()),
    (b"cache-control", b"no-store"),
    (b"x-accel-buffering", b"no"),
]


class EventStream(Outbox):
    """A response that begins with its first event: JSON data, or the bytes that `event` gives."""

    def __init__(self, send: Send) -> None:
        super().__init__(self._send_event)
        self._send = send
        self._heartbeat: asyncio.TimerHandle | None = None

    async def finish(self, last: bytes = b"") -> None:
        self.put(last)
        self.close()
        await self.flush()
        with suppress(OSError):
            await self._send({"type": "http.response.body"})

    def discard(self) -> None:
        super().discard()
        self._send = drop
        if self._heartbeat:
            self._heartbeat.cancel()

    async def _send_event(self, message: object) -> None:
        body = message if isinstance(message, bytes) else event(encode_json(message))
        earlier, loop = self._heartbeat, asyncio.get_running_loop()
        self._heartbeat = loop.call_later(HEARTBEAT_SECONDS, self.put, b": working\n\n")
        if earlier:
            earlier.cancel()
        else:
            await self._send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
        await self._send({"type": "http.response.body", "body": body, "more_body": True})


def event(data: bytes | memoryview, name: str = "") -> bytes:
    return (f"event: {name}\n".encode() if name else b"") + b"data: " + data + b"\n\n"


def streaming(
    respond: Callable[[EventStream], Awaitable[Response]], names: tuple[str, str] = ("", "")
) -> ASGIApp:
    """Send `respond`'s response as it is, or as the last event if others have gone before it.

    `names` are that event's, for a success and for a failure.
    """

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        stream = EventStream(send)
        try:
            response = await respond(stream)
            if stream.is_used:
                name = names[response.status_code >= 400]
                await stream.finish(event(response.body, name) if response.body else b"")
                return
        finally:
            stream.discard()
        await response(scope, receive, send)

    return app


def is_wanted(exchange: Exchange) -> bool:
    return MEDIA_TYPE in exchange.headers.get("accept", "").lower()


def with_progress(exchange: Exchange, respond: Callable[[], Awaitable[Response]]) -> ASGIApp:
    """Stream `progress` events while the request's call runs, and then `result` or `error`."""

    async def told(stream: EventStream) -> Response:
        listener = OnProgress(lambda made: stream.put(event(encode_json(made), "progress")))
        exchange.context.listeners += (listener,)
        return await respond()

    return streaming(told, ("result", "error"))
