"""HTTP for a crawl: one request at a time, at a polite rate, and never to a private address."""

import asyncio
import math
import time
from collections.abc import Callable, Coroutine, Mapping
from contextlib import aclosing, suppress
from email.utils import parsedate_to_datetime
from functools import cached_property
from importlib.metadata import version
from ssl import SSLContext
from typing import Any, NamedTuple

import httpx2

from fanlight.capabilities.errors import SetupError

from ...progress import Progress
from ..hosts import require_public, resolve
from .scope import host_of, origin_of

AGENT = "Fanlight"
PAUSE_SECONDS = 0.05
REQUEST_SECONDS = 60
CRAWL_SECONDS = 30 * 60

_CONNECT_SECONDS = 10
_LOOK_SECONDS = 0.1
_TRIES = 3
_MOST_FAILURES = 10
_LONGEST_WAIT, _LONGEST_REST = 60, 7 * 24 * 3600
_ACCEPT = "text/html, text/markdown;q=0.9, */*;q=0.5"


class Unavailable(SetupError):
    """A request failed for a reason that may pass."""


class Reply(NamedTuple):
    status: int
    headers: httpx2.Headers
    media_type: str
    charset: str | None
    body: bytes | None
    """None if it was not wanted, or was too large."""
    is_too_large: bool = False


class Client:
    """Sends the requests of one crawl. It follows no redirect, and uses no cookie or proxy."""

    def __init__(self, progress: Progress, private: Mapping[str, list[str]]) -> None:
        """Take the only origins that may be private, each with its addresses."""
        self.pause = PAUSE_SECONDS
        self.not_before = 0.0
        """The time until which the site has asked to be left alone, in seconds since the epoch."""
        self._progress, self._addresses = progress, dict(private)
        self._headers = {
            "user-agent": f"{AGENT}/{version('fanlight')}",
            "accept": _ACCEPT,
            "accept-encoding": "gzip",
        }
        self._deadline, self._last = time.monotonic() + CRAWL_SECONDS, -math.inf
        self.given_up = ""
        """Why it sends no more requests, if that is so."""
        self._failures = 0
        # Only an event loop can end a request whose bytes come one by one.
        self._runner = asyncio.Runner()
        # One for each origin: a connection's certificate was checked for a single name.
        self._transports: dict[str, httpx2.AsyncHTTPTransport] = {}

    def close(self) -> None:
        with self._runner:
            for transport in self._transports.values():
                self._runner.run(transport.aclose())

    def get(
        self,
        url: str,
        headers: Mapping[str, str] | None = None,
        limit: Callable[[str], int] = lambda media_type: 0,
    ) -> Reply:
        """Return a lasting answer, or raise `Unavailable` or `PrivateHost`.

        `limit` gives the most bytes to take of a type of media, once they are decompressed.
        """
        if self.given_up:
            raise Unavailable(self.given_up)
        self._pin(url)
        wait, cause = 0.0, ""
        for attempt in range(_TRIES):
            self._sleep(max(wait, self._last + self.pause - time.monotonic()))
            self._last = time.monotonic()
            try:
                reply = self._runner.run(self._unless_stopped(self._send(url, headers, limit)))
            except TimeoutError:
                cause = f"it took over {REQUEST_SECONDS} seconds"
                break
            except (httpx2.HTTPError, OSError) as error:
                cause = str(error) or type(error).__name__
                continue
            if reply.status < 500 and reply.status not in (408, 429):
                self._failures = 0
                return reply
            cause = f"HTTP {reply.status}"
            asked = _retry_after(reply.headers.get("retry-after", ""))
            wait = asked or (2**attempt if reply.status == 429 else 0)
            if wait > _LONGEST_WAIT or (wait and attempt == _TRIES - 1):
                self.not_before = time.time() + min(wait, _LONGEST_REST)
                raise self._give_up(f"the site is busy ({cause}), and asks for {wait:,.0f} seconds")
        self._failures += 1
        raise self._give_up(cause) if self._failures >= _MOST_FAILURES else Unavailable(cause)

    def _pin(self, url: str) -> None:
        if (origin := origin_of(url)) not in self._addresses:
            host = host_of(url)
            require_public(host, addresses := resolve(host))
            self._addresses[origin] = addresses

    def _give_up(self, cause: str) -> Unavailable:
        self.given_up = cause
        return Unavailable(cause)

    def _sleep(self, seconds: float) -> None:
        if (end := time.monotonic() + max(seconds, 0)) > self._deadline:
            raise self._give_up(f"the crawl would take over {CRAWL_SECONDS // 60} minutes")
        self._progress.advance(0)
        while (left := end - time.monotonic()) > 0:
            time.sleep(min(left, _LOOK_SECONDS))
            self._progress.advance(0)

    async def _unless_stopped(self, request: Coroutine[Any, Any, Reply]) -> Reply:
        task = asyncio.create_task(asyncio.wait_for(request, REQUEST_SECONDS))
        try:
            while not (await asyncio.wait([task], timeout=_LOOK_SECONDS))[0]:
                self._progress.advance(0)
            return task.result()
        finally:
            task.cancel()

    async def _send(
        self, url: str, headers: Mapping[str, str] | None, limit: Callable[[str], int]
    ) -> Reply:
        async with aclosing(await self._connect(url, headers or {})) as response:
            media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
            status, charset = response.status_code, response.charset_encoding
            reply = Reply(status, response.headers, media_type, charset, None)
            if not (most := limit(media_type) if response.is_success else 0):
                if status == 304:
                    await response.aread()  # That keeps the connection.
                return reply
            body = bytearray()
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > most:
                    return reply._replace(is_too_large=True)
            return reply._replace(body=bytes(body))

    async def _connect(self, url: str, headers: Mapping[str, str]) -> httpx2.Response:
        """Send a request to the first of the checked addresses that takes it."""
        origin, named = origin_of(url), httpx2.URL(url)
        if origin not in self._transports:
            self._transports[origin] = httpx2.AsyncHTTPTransport(verify=self._tls)
        headers = {**self._headers, **headers, "host": named.netloc.decode()}
        options = {"sni_hostname": host_of(url), "timeout": {"connect": _CONNECT_SECONDS}}
        while True:
            first, *others = self._addresses[origin]
            pinned = named.copy_with(host=first)
            request = httpx2.Request("GET", pinned, headers=headers, extensions=options)
            try:
                return await self._transports[origin].handle_async_request(request)
            except (httpx2.ConnectError, httpx2.ConnectTimeout):
                if not others:
                    raise
                self._addresses[origin] = others

    @cached_property
    def _tls(self) -> SSLContext:
        return httpx2.create_ssl_context()


def _retry_after(text: str) -> float:
    with suppress(ValueError, OverflowError):
        seconds = (
            float(text) if text.isdigit() else parsedate_to_datetime(text).timestamp() - time.time()
        )
        return max(seconds, 0)
    return 0
