"""The POSTs of Streamable HTTP. httpx2's own transport would be half the cost of a relayed call."""

import asyncio
import re
import time
from collections import deque
from functools import partial
from ssl import SSLContext
from typing import Any, NamedTuple
from urllib.request import getproxies

import httpx2

from ..web import IDLE_SECONDS, LIMITS, MOST_CONNECTIONS, MOST_IDLE, tls
from .dialing import dial
from .http_connection import HttpConnection

_PORTS = {"http": 80, "https": 443}
_NAME = re.compile(rb"[\w!#$%&'*+.^`|~-]+")
_VALUE = re.compile(rb"(?![ \t])[\t -~\x80-\xff]*(?<![ \t])")


class _Idle(NamedTuple):
    connection: HttpConnection
    since: float


def transport_for(address: str) -> httpx2.AsyncBaseTransport | None:
    """None where httpx2 must choose one, because the environment names a proxy."""
    url = httpx2.URL(address)
    is_direct = url.scheme in _PORTS and getproxies().keys().isdisjoint(("http", "https", "all"))
    return Posting(url, tls()) if is_direct else None


class Posting(httpx2.AsyncHTTPTransport):
    """Sends plain POSTs to one URL itself, and leaves every other request to httpx2."""

    def __init__(self, url: httpx2.URL, context: SSLContext) -> None:
        super().__init__(verify=context, limits=LIMITS)
        self._url, self._context = url, context
        self._start = b"POST %b HTTP/1.1" % url.raw_path
        self._room = asyncio.Semaphore(MOST_CONNECTIONS)
        self._idle: deque[_Idle] = deque()
        self._busy: set[HttpConnection] = set()

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if (message := await self._message_of(request)) is None:
            return await super().handle_async_request(request)
        await self._room.acquire()
        try:
            connection = self._reuse() or await self._connect()
        except BaseException:
            self._room.release()
            raise
        self._busy.add(connection)
        return await connection.send(message, partial(self._take_back, connection))

    async def __aexit__(self, *details: Any) -> None:
        for connection in [*self._busy, *(idle.connection for idle in self._idle)]:
            connection.close()
        await super().__aexit__(*details)

    async def _message_of(self, request: httpx2.Request) -> bytes | None:
        if request.method != "POST" or request.url != self._url:
            return None
        headers, body = request.headers.raw, await request.aread()
        is_framed = (b"Content-Length", b"%d" % len(body)) in headers
        if not (is_framed and all(_NAME.fullmatch(n) and _VALUE.fullmatch(v) for n, v in headers)):
            return None
        return b"\r\n".join([self._start, *map(b": ".join, headers), b"", body])

    def _reuse(self) -> HttpConnection | None:
        oldest = time.monotonic() - IDLE_SECONDS
        while self._idle and self._idle[0].since < oldest:
            self._idle.popleft().connection.close()
        while self._idle:
            if (connection := self._idle.pop().connection).is_open:
                return connection
        return None

    def _take_back(self, connection: HttpConnection) -> None:
        self._busy.remove(connection)
        self._room.release()
        if connection.is_open:
            self._idle.append(_Idle(connection, time.monotonic()))
            if len(self._idle) > MOST_IDLE:
                self._idle.popleft().connection.close()

    async def _connect(self) -> HttpConnection:
        url, loop = self._url, asyncio.get_running_loop()
        host, is_secure = url.raw_host.decode(), url.scheme == "https"
        try:
            _, connection = await loop.create_connection(
                HttpConnection,
                sock=await dial(host, url.port or _PORTS[url.scheme]),
                ssl=self._context if is_secure else None,
                server_hostname=host if is_secure else None,
            )
        except OSError as error:
            raise httpx2.ConnectError(str(error)) from error
        return connection
