"""One HTTP/1.1 connection, with the limits that uvicorn leaves to a proxy."""

import asyncio
from http import HTTPStatus
from typing import Any, cast

import httptools
from starlette.types import Scope
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from fanlight.capabilities import Busy
from fanlight.protocols.http import failure_response

from .capacity import Capacity

_MAX_HEAD_BYTES = 64 * 1024
_IDLE_GRACE_SECONDS = 1
_UPGRADING = (b"upgrade", b"connection", b"proxy-connection")


class HttpConnection(HttpToolsProtocol):
    """uvicorn's connection, with limits on the time and size of a head, and on requests at once."""

    def __init__(
        self, *arguments: Any, head_seconds: float, capacity: Capacity, **options: Any
    ) -> None:
        super().__init__(*arguments, **options)
        self._head_seconds, self._capacity = head_seconds, capacity
        self._timeout: asyncio.TimerHandle | None = None
        self._is_in_head = False
        self._head_bytes = 0
        self._declined_upgrade = b""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._peer = self.client[0] if self.client else ""
        self._close_in(self._head_seconds)
        self._capacity.add_idle(self.transport, self._peer)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._unset_keepalive_if_required()
        self._cancel_timeout()
        self._capacity.remove(self.transport)

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self._head_bytes += len(data)
        while data:
            try:
                self.parser.feed_data(data)
                break
            except httptools.HttpParserError:
                self._reject(HTTPStatus.BAD_REQUEST)
                return
            except httptools.HttpParserUpgrade as upgrade:
                # Java's client offers HTTP/2 with each request, and the parser then skips its body.
                data = self._declined_upgrade + data[upgrade.args[0] :]
                self.parser, self._declined_upgrade = httptools.HttpRequestParser(self), b""
        if self._head_bytes > _MAX_HEAD_BYTES:
            self._reject(HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE)
        elif self._timeout is None and (self.cycle is None or self.cycle.response_complete):
            self._close_in(self._head_seconds)

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._is_in_head = True

    def on_headers_complete(self) -> None:
        self._is_in_head, self._head_bytes = False, 0
        if self.parser.should_upgrade():
            self._declined_upgrade = self._head_without_upgrade()
            return
        if self._timeout:
            self._cancel_timeout()
        super().on_headers_complete()
        # Trailers would be added to the request's headers, and a proxy does not vet them.
        self.headers = []

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self._declined_upgrade:
            super().on_message_complete()

    def on_response_complete(self) -> None:
        if self in self.connections:
            self._capacity.add_idle(self.transport, self._peer)
        super().on_response_complete()

    def shutdown(self) -> None:
        """Close the connection, but first answer a client that has begun a request."""
        is_answering = self.cycle is not None and not self.cycle.response_complete
        if is_answering or not (self.cycle is None or self._is_in_head):
            super().shutdown()
        else:
            self.deadline = 0  # No keep-alive after that answer.
            if not self._is_in_head:
                self._close_in(_IDLE_GRACE_SECONDS)

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        if not self._capacity.activate(self.transport, self._peer, cast(Scope, cycle.scope)):
            message = "Too many of your requests are in flight. Try again in 1 s."
            cycle.keep_alive, app = False, failure_response(Busy(message, retry_after=1))
        super()._start_asgi_task(cycle, app)

    def _head_without_upgrade(self) -> bytes:
        method = self.parser.get_method()
        if method == b"CONNECT":
            raise ValueError("This is not a proxy.")  # The parser makes it a parse error.
        lines = [b"%s %s HTTP/1.1" % (method, self.url)]
        lines += [b"%s: %s" % header for header in self.headers if header[0] not in _UPGRADING]
        return b"\r\n".join([*lines, b"", b""])

    def _reject(self, status: HTTPStatus) -> None:
        if self.cycle is None or self.cycle.response_complete or not self.cycle.response_started:
            reason = status.phrase.encode()
            self.transport.write(
                b"HTTP/1.1 %d %s\r\nconnection: close\r\ncontent-type: text/plain\r\n"
                b"content-length: %d\r\n\r\n%s" % (status, reason, len(reason), reason)
            )
        self.transport.close()

    def _close_in(self, seconds: float) -> None:
        self._cancel_timeout()
        self._timeout = self.loop.call_later(seconds, self.transport.close)

    def _cancel_timeout(self) -> None:
        if self._timeout:
            self._timeout.cancel()
            self._timeout = None
