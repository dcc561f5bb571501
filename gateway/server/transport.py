"""Send a response's head and body in one packet."""

import asyncio
from typing import Any


class JoiningTransport:
    """Joins uvicorn's two writes into one, since a write is the largest cost of a small request."""

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport = transport
        self._loop = loop
        self._head = b""
        self.is_closing = transport.is_closing

    def write(self, data: bytes) -> None:
        if self._head or data[:9] != b"HTTP/1.1 ":
            head, self._head = self._head, b""
            self._transport.write(head + data if head else data)
        else:
            self._head = bytes(data)
            self._loop.call_soon(self._flush)  # A stream's first chunk may be long in coming.

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def _flush(self) -> None:
        if self._head and not self.is_closing():
            self.write(b"")
