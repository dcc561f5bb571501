"""One HTTP/1.1 connection to an upstream, which carries one exchange at a time."""

import asyncio
from collections.abc import AsyncIterator, Callable
from typing import cast

import httptools
import httpx2

_MOST_HEAD_BYTES = 100 * 1024
_MOST_UNREAD_BYTES = 256 * 1024
# An event stream ends just after its last event, which is when its reader leaves.
_LINGER_SECONDS = 0.1


class HttpConnection(asyncio.Protocol):
    """It is reused only after a whole answer, and closes at any byte that nobody asked for."""

    def __init__(self) -> None:
        self._answer: _Answer | None = None

    @property
    def is_open(self) -> bool:
        return not self._transport.is_closing()

    async def send(self, request: bytes, on_free: Callable[[], None]) -> httpx2.Response:
        """`on_free` is called once, when the answer has ended or the connection has."""
        answer = self._answer = _Answer(self._transport)
        self._on_free = on_free
        if self.is_open:
            self._transport.write(request)
        else:
            self.connection_lost(None)
        try:
            return await answer.response()
        except BaseException:
            if not answer.is_over:
                self.close()
            raise

    def close(self) -> None:
        self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        if (answer := self._answer) is None:
            self.close()
            return
        answer.feed(data)
        if answer.is_over:
            # A server that answers early may take the rest of the request for another one.
            if answer.keeps_alive and not self._transport.get_write_buffer_size():
                self._transport.resume_reading()
            else:
                self.close()
            self._free()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._answer:
            self._answer.hang_up(exc)
            self._free()

    def _free(self) -> None:
        self._answer = None
        self._on_free()


class _Answer(httpx2.AsyncByteStream):
    """Parses one response, and is its body. The `on_` methods are the parser's."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self.is_over = self.keeps_alive = False
        self._transport = transport
        self._parser: httptools.HttpResponseParser | None = httptools.HttpResponseParser(self)
        self._status = 0
        self._headers: list[tuple[bytes, bytes]] = []
        self._head_bytes = 0
        self._unread = bytearray()
        self._error: httpx2.TransportError | None = None
        self._stirred = asyncio.Event()

    async def response(self) -> httpx2.Response:
        while not self._status:
            await self._wait()
        return httpx2.Response(self._status, headers=self._headers, stream=self)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while self._unread or self._error or not self.is_over:
            if not self._unread:
                await self._wait()
                continue
            chunk, self._unread = bytes(self._unread), bytearray()
            if not self.is_over:
                self._transport.resume_reading()
            yield chunk

    async def aclose(self) -> None:
        if not self.is_over:
            asyncio.get_running_loop().call_later(_LINGER_SECONDS, self._give_up)

    def feed(self, data: bytes) -> None:
        assert self._parser, "nothing is fed to an answer that is over"
        self._head_bytes += len(data)
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self.keeps_alive = False
            self._end(httpx2.RemoteProtocolError("its answer is not valid HTTP"))
        if self._head_bytes > _MOST_HEAD_BYTES:
            self._end(httpx2.RemoteProtocolError("its answer's headers are too large"))
        if len(self._unread) > _MOST_UNREAD_BYTES:
            self._transport.pause_reading()
        self._stirred.set()

    def hang_up(self, error: Exception | None) -> None:
        names = {name.lower() for name, _ in self._headers}
        if error:
            self._end(httpx2.ReadError(str(error)))
        elif self._status and names.isdisjoint((b"content-length", b"transfer-encoding")):
            self._end(None)
        else:
            self._end(httpx2.RemoteProtocolError("it hung up before its answer was complete"))

    def on_message_begin(self) -> None:
        if self.is_over:
            raise ValueError("One request got two answers.")  # The parser makes it a parse error.
        self._headers = []

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self._status:  # After that, it is a trailer.
            self._headers.append((name, value.rstrip(b" \t")))

    def on_headers_complete(self) -> None:
        assert self._parser
        if (status := self._parser.get_status_code()) >= 200:
            self._status, self._head_bytes = status, 0

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        self._unread += body

    def on_message_complete(self) -> None:
        assert self._parser
        if self._status:
            self.keeps_alive = self._parser.should_keep_alive()
            self._end(None)

    async def _wait(self) -> None:
        if self._error:
            raise self._error
        self._stirred.clear()
        await self._stirred.wait()

    def _end(self, error: httpx2.TransportError | None) -> None:
        if not self.is_over:
            # The parser refers back to this, and would keep it for the garbage collector.
            self.is_over, self._error, self._parser = True, error, None
            self._stirred.set()

    def _give_up(self) -> None:
        if not self.is_over:
            self._transport.abort()
