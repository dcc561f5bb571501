"""MCP over HTTP: the SDK's two transports, with a size limit and an ear for what they swallow."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

import httpx2
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._per_request_error import PerRequestError

from ..config.entries import Entry
from ..config.templates import Server
from ..failures import PASSING_STATUSES, Oversized, Unreachable, UpstreamFault
from ..http.credentials import Credentials
from ..http.transport import new_client, retry_after
from .calls import Send
from .numbers import rewrite_request, rewrite_response
from .posted_calls import post_call

_CLOSING_SECONDS = 2


class TooLong(httpx2.TransportError):
    """An answer is too large. As a transport error, it fails one request and no others."""


@dataclass
class Delivery:
    """What the server answered to the POSTs of one operation. The SDK does not pass it on."""

    status: int | None = None
    """The last answer's HTTP status, if it was an error."""
    wait: int | None = None
    was_accepted: bool = False
    """One of them succeeded. A task, or a call in several rounds, has then begun."""
    may_lack_session: bool = False


_delivery: ContextVar[Delivery] = ContextVar("delivery")


def watch_delivery() -> Delivery:
    """Record what this task sends from here on. The SDK posts in the sender's context."""
    _delivery.set(delivery := Delivery())
    return delivery


class HttpTransports:
    """Opens the HTTP transports that an MCP server may speak."""

    def __init__(
        self, entry: Entry, server: Server, limit: int, on_end: Callable[[UpstreamFault], None]
    ) -> None:
        self._entry, self._server, self._limit, self._on_end = entry, server, limit, on_end
        self._url = server.url or ""
        self.send: Send | None = None
        """Posts a call, once the Streamable HTTP transport is open."""
        self.has_session_id = False

    @asynccontextmanager
    async def streamable(self) -> AsyncIterator[tuple[Any, Any]]:
        async with (
            self._client() as client,
            streamable_http_client(
                self._url,
                http_client=client,
                max_sse_event_size=self._limit,
                keep_open_on_network_error=True,
            ) as streams,
        ):
            self.send = partial(post_call, client, httpx2.URL(self._url), self._limit)
            yield streams

    @asynccontextmanager
    async def sse(self) -> AsyncIterator[tuple[Any, Any]]:
        def client(headers: Any = None, timeout: Any = None, auth: Any = None) -> Any:
            return self._client(self._watch_stream)

        async with sse_client(
            self._url, httpx_client_factory=client, max_sse_event_size=2 * self._limit
        ) as streams:
            yield streams

    def _client(self, *hooks: Any) -> httpx2.AsyncClient:
        server = self._server
        # Uncompressed, so that the limit on what arrives is a limit on what is held.
        headers = httpx2.Headers({"Accept-Encoding": "identity"}, encoding="utf-8")
        if server.auth_token:
            headers["Authorization"] = f"Bearer {server.auth_token}"
        headers.update(server.headers)
        own = [server.credentials] if server.credentials and "Authorization" not in headers else []
        auth = Credentials(*own, secrets=self._entry.scope.secrets)
        events = {
            "request": [_limit_closing_time, rewrite_request],
            "response": [self._inspect, *hooks, partial(rewrite_response, 2 * self._limit)],
        }
        return new_client(headers=headers, auth=auth, event_hooks=events)

    async def _inspect(self, response: httpx2.Response) -> None:
        request, status = response.request, response.status_code
        if request.method == "POST":
            self.has_session_id |= "mcp-session-id" in request.headers
            delivery = _delivery.get(Delivery())
            delivery.status = status if response.is_error else None
            delivery.wait = retry_after(response)
            delivery.was_accepted |= response.is_success
            # The specification says 404, and most servers built on the npm SDK say 400.
            delivery.may_lack_session = status in (400, 404) and "mcp-session-id" in request.headers
        if not _is_event_stream(response):
            response.stream = _Bounded(response.stream, self._limit)

    def _names_session(self, endpoint: httpx2.URL) -> bool:
        """Return whether the older transport's address for messages can differ between streams."""
        usual = {*httpx2.URL(self._url).path.split("/"), "message", "messages"}
        return bool(endpoint.query) or not usual.issuperset(endpoint.path.split("/"))

    async def _watch_stream(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self.has_session_id |= self._names_session(response.request.url)
        if _is_event_stream(response):
            response.stream = _WatchedStream(response.stream, self._limit, self._on_end)
        elif response.is_error and response.request.method == "POST":
            if response.status_code in PASSING_STATUSES:
                raise PerRequestError  # Any other kind of error ends the SDK's transport.
            self._on_end(Unreachable(f"it answered HTTP {response.status_code}"))


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, inner: Any, limit: int) -> None:
        self._inner, self._limit = inner, limit
        self._size = 0

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._inner:
            self._size += len(chunk)
            if self._size > self._limit:
                raise TooLong("its answer is too large")
            yield chunk

    async def aclose(self) -> None:
        await self._inner.aclose()


class _WatchedStream(_Bounded):
    """The one event stream of the older transport, which ends when it does."""

    def __init__(self, inner: Any, limit: int, on_end: Callable[[UpstreamFault], None]) -> None:
        super().__init__(inner, limit)
        self._on_end = on_end

    async def __aiter__(self) -> AsyncIterator[bytes]:
        try:
            async for chunk in super().__aiter__():
                if b"\n" in chunk:
                    self._size = 0
                yield chunk
        finally:
            is_over = self._size > self._limit
            self._on_end(Oversized() if is_over else Unreachable("its event stream ended"))


def _is_event_stream(response: httpx2.Response) -> bool:
    return response.headers.get("content-type", "").lower().startswith("text/event-stream")


async def _limit_closing_time(request: httpx2.Request) -> None:
    """Give the request that ends a session a short timeout, in case the server hangs."""
    if request.method == "DELETE":
        request.extensions["timeout"] = httpx2.Timeout(_CLOSING_SECONDS).as_dict()
